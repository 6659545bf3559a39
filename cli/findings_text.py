"""What `check`, `explain` and `shrink` find, as people read it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..engine.wording import count, some
from ..playback import Result
from ..playback.diagnosis.causes import Cause, Remark, SourceLine, Write
from . import failure_text, text_view

if TYPE_CHECKING:
    from ..playback.diagnosis.check import Checked
    from ..playback.diagnosis.explain import Explained
    from ..playback.diagnosis.provocation import ConditionRow
    from ..playback.diagnosis.shrinking.edits import Action
    from ..playback.diagnosis.shrinking.shrink import Shrunk

_LONGEST_SOURCE = 110
_MOST_CALLERS, _MOST_STEPS, _MOST_LOOSE = 8, 60, 12
_STOPS = {
    "minimal": "",
    "budget": " The time ran out: shrink the result again, or raise -budget.",
    "interrupted": " It was interrupted: shrink the result again to go on.",
}


def _place(line: SourceLine) -> str:
    return f"{line.file}:{line.line}" + f", in {line.function}" * bool(line.function)


def _source(line: SourceLine) -> str:
    return line.source[:_LONGEST_SOURCE] + "..." * (len(line.source) > _LONGEST_SOURCE)


def _write(write: Write) -> Iterator[str]:
    where = " inside space.step," * write.is_in_step + " by a thread," * write.is_in_thread
    where = " in draw()," if write.is_in_draw else where
    what = ", ".join(write.fields[:2]) + ", ..." * bool(write.fields[2:]) or "a differing value"
    when = "first written" if write.is_compared else "given its last value"
    yield f"  {when}{where} {'at' if write.is_exact else 'near'} {_place(write.stack[0])}"
    yield f"      {_source(write.stack[0])}"
    yield f"    which changes {what} on frame {write.frame}"
    for caller in write.stack[1 : _MOST_CALLERS + 1]:
        yield f"    called from {_place(caller)}"


def _listed(title: str, remarks: tuple[Remark, ...]) -> Iterator[str]:
    if remarks:
        yield f"  {title}:"
        yield from (f"    {_place(remark.at)}: {remark.what}" for remark in remarks)


def cause(found: Cause) -> Iterator[str]:
    yield f"CAUSE {found.kind}: {found.meaning}"
    if found.write:
        yield from _write(found.write)
    elif not found.file:
        yield "  no line of the replay was seen to write those fields on that frame"
    for origin in found.origins:
        if found.write and origin.at == found.write.stack[0]:
            yield f"  it comes from {origin.what}, on that line"
        else:
            yield f"  it comes from {origin.what}, at {_place(origin.at)}"
            yield f"      {_source(origin.at)}"
    yield from _listed(
        "earlier lines that wrote it on that frame, any of which may differ", found.writers
    )
    yield from _listed("lines that drew from the generator", found.draws)
    yield from _listed("lines that touched the space on that frame", found.touches)
    if found.write and found.write.is_in_step and not found.touches:
        yield "  no line of the game touched the space on that frame"
    title = "tried:" if found.kind == "unknown" else "evidence:"
    for number, sentence in enumerate(found.evidence):
        yield f"  {title if not number else ' ' * len(title)} {sentence}"
    yield f"  cure: {found.advice}"


def _failure(replay: Result) -> Iterator[str]:
    if replay.divergence:
        yield from failure_text.divergence(replay.divergence, replay.recorded_frames)
    elif replay.crash:
        yield from failure_text.crash(replay.crash)
    elif replay.recorded_crash:
        what = failure_text.crash_summary(replay.recorded_crash)
        yield f"DESYNC of a crash: the recording ends in {what}, and this replay survives"


def _needs(condition: str | None) -> Iterator[str]:
    if condition:
        yield f"  A plain playback does not show this. It needs one change: {condition}."


def _shrink_next(run: Result, game_flags: list[str]) -> list[str]:
    return text_view.next_command(run, "shrink", [*game_flags, "-record=small"])


def explained(found: Explained, game_flags: list[str]) -> str:
    replay = found.replay
    lines = [*_failure(replay)]
    lines += _needs(found.condition)
    if found.cause:
        lines += cause(found.cause)
    elif not found.condition:
        lines.append(
            "  Nothing diverges under any condition, and it dies this way on every replay."
        )
        lines += _shrink_next(replay, game_flags)
    return "\n".join(lines)


def _row(row: ConditionRow, first: ConditionRow) -> str:
    if row.failed is None:
        what = count(row.replays, "replay") if row.replays else ""
        return f"{row.result:8} {', '.join(filter(None, (what, row.note)))}"
    found, crash = row.failed.divergence, row.failed.crash
    if row is not first and first.failed and row.frame >= first.frame:
        return "failed   as it does unchanged"
    if found and not found.differences:
        return f"FAILED   frame {found.frame}: more than a slim recording can name"
    if found:
        more = f" and {found.count - 1} more" * (found.count > 1)
        return f"FAILED   frame {found.frame}: {found.differences[0].field}{more}"
    return f"FAILED   {failure_text.crash_summary(crash) if crash else 'it survives the crash'}"


def checked(found: Checked, game_flags: list[str]) -> str:
    run, row = found.run, found.first_failure
    frames = run.frames if run.recorded_frames is None or not row else run.recorded_frames
    frames = min(frames, found.limit or frames)
    tried = sum(each.result != "skipped" for each in found.rows[1:])
    lines = [*failure_text.crash(run.crash)] if run.crash else []
    if row:
        lines.append(f"FAILED the check of {count(frames, 'frame')}")
    elif found.rows:
        word = "Until then it matches on" if run.crash else "PASSED on"
        lines.append(
            f"{word} {count(frames, 'frame')}, unchanged and under {count(tried, 'condition')}"
        )
    lines.append(text_view.game_line(run))
    if run.ending == "done" and run.recorded_frames is None:
        lines.append("  The game ended the run itself. Nothing later was checked.")
    lines += (f"  {each.name:20} {_row(each, found.rows[0])}" for each in found.rows)
    if found.loose:
        lines.append(f"  changes, but is not compared: {some(found.loose, _MOST_LOOSE)}")
    lines += text_view.caveats(run)
    if row and row.failed:
        lines += ["", *_failure(row.failed), *(cause(found.cause) if found.cause else ())]
    if run.recording and run.recorded_frames is None:
        lines.append(f"The run is kept in {run.recording}.")
    if found.result != "passed":
        lines += _shrink_next(run, game_flags)
    return "\n".join(lines)


def _action(action: Action) -> str:
    if action.kind == "hold" and action.frames is None:
        return f"press {action.name}, and keep it down"
    if action.kind == "hold":
        held = f"hold {action.name} for {action.frames} frames"
        return f"tap {action.name}" if action.frames == 1 else held
    if action.kind == "event":
        return f"send {action.name} {action.value or ''}".rstrip()
    return f"move {action.name or 'the mouse'} to {action.value}"


def shrunk(found: Shrunk, game_flags: list[str]) -> str:
    run, (frames, presses) = found.run, (found.frames, found.presses)
    lines = [
        f"SHRUNK from {count(frames[0], 'frame')} to {frames[1]}, and from "
        f"{presses[0]} press{'es' * (presses[0] != 1)} to {presses[1]}, in {run.recording}",
        f"  Inputs tried: {found.tries}.{_STOPS[found.stop]}",
        text_view.game_line(run),
    ]
    for step in found.steps[:_MOST_STEPS]:
        lines.append(f"  frame {step.frame:<5} {step.seconds:6.2f} s   {_action(step)}")
    if len(found.steps) > _MOST_STEPS:
        lines.append(f"  and {len(found.steps) - _MOST_STEPS} more steps, which -json lists")
    if not found.steps:
        lines.append("  It needs no input at all.")
    lines += _failure(run)
    lines += _needs(found.condition)
    if run.crash and not found.condition:
        flags = [*game_flags, f"-break={frames[1]}"]
        return "\n".join([*lines, *text_view.next_command(run, None, flags)])
    return "\n".join([*lines, *text_view.next_command(run, "explain", game_flags)])
