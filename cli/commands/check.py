"""`sim check`: replays a run under changed conditions, to provoke a hidden desync."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...engine.errors import UsageError
from ...engine.wording import count, some
from .. import (
    cause_view,
    exit_codes,
    failure_text,
    json_view,
    options,
    rates_check,
    sync_check,
    text_view,
)
from ..config import find_config
from ..flags import INT, flag
from ..json_view import present
from ..terminal import print_result, status_line

if TYPE_CHECKING:
    from ...playback.diagnosis.check import Checked
    from ...playback.diagnosis.provocation import ConditionRow

_MOST_LOOSE = 12


@options.game
@flag("frames", "N", "Default: 2000, or all of a recording.", type=INT)
@options.new_run
@flag("record", "NAME", "Keep the monkey run. Default: as `check`, if it fails.")
@options.recording
@flag("monkey", None, "Play on from the recording's end, and check that run.")
@flag("skip", "CAUSE,CAUSE", "Leave out the conditions for these, such as hash-order.")
@sync_check.options
@rates_check.options
def run(skip: str | None, as_json: bool, **flags: Any) -> int:
    """Replay a monkey run, or a recording, under changed conditions."""
    from ...playback.diagnosis.check import CheckOptions, check

    options.take_recording(flags, is_required=False)
    config = find_config()
    flags["monkey"] = flags["monkey"] or flags["playback"] is None
    if flags["record"] is not None and not flags["monkey"]:
        raise UsageError(
            "sim check records nothing when it is given a recording. Leave -record out."
        )
    if flags["monkey"] and flags["frames"] is None:
        flags["frames"] = config.check.get("frames")
    kinds = options.cause_kinds(config.check.get("skip", ()) if skip is None else skip)
    asked = CheckOptions(
        kinds, sync_check.asked(config.check, flags), rates_check.asked(config.check, flags)
    )
    settings = options.settings(**flags)
    with status_line() as show:
        found = check(settings, asked, show)
    print_result(to_json(found) if as_json else to_text(found, options.game_flags(flags)))
    return exit_codes.BY_RESULT[found.result]


def to_text(found: Checked, game_flags: list[str]) -> str:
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
    if row and row.under and row.note:
        lines.append(f"  it fails with {row.note}")
    if found.loose:
        lines.append(f"  changes, but is not compared: {some(found.loose, _MOST_LOOSE)}")
    lines += text_view.caveats(run)
    lines += (*sync_check.lines(found.sync), *rates_check.lines(found.rates))
    if row and row.failed and row.under:
        lines += ["", *failure_text.failure(row.failed)]
    lines += cause_view.lines(found.cause) if found.cause else ()
    if run.recording and run.recorded_frames is None:
        lines.append(f"The run is kept in {run.recording}.")
    if found.result != "passed" and (not row or row.under):
        lines += text_view.next_command(run, "shrink", [*game_flags, "-record=small"])
    return "\n".join(lines)


def _row(row: ConditionRow, first: ConditionRow) -> str:
    if row.failed is None:
        what = count(row.replays, "replay") if row.replays else ""
        return f"{row.result:8} {', '.join(filter(None, (what, row.note)))}"
    found, crash = row.failed.divergence, row.failed.crash
    if row is not first and first.failed and row.frame >= first.frame:
        return "failed   as the unchanged replay does"
    if found and not found.differences:
        return f"FAILED   frame {found.frame}: more than a slim recording can name"
    if found:
        more = f" and {found.count - 1} more" * (found.count > 1)
        return f"FAILED   frame {found.frame}: {found.differences[0].field}{more}"
    return f"FAILED   {failure_text.crash_summary(crash) if crash else 'it survives the crash'}"


def to_json(found: Checked) -> dict[str, Any]:
    row = found.first_failure
    failed = row.failed if row else None
    return json_view.result(found.run) | present(
        result=found.result,
        divergence=failed and json_view.divergence(failed.divergence),
        crash=json_view.crash(found.run.crash or (failed.crash if failed else None)),
        condition=row and row.name,
        cause=found.cause and cause_view.to_json(found.cause),
        conditions=[*map(_row_json, found.rows)],
        loose_state=found.loose,
        **sync_check.to_json(found.sync),
        **rates_check.to_json(found.rates),
    )


def _row_json(row: ConditionRow) -> dict[str, Any]:
    frame = row.frame if row.failed else None
    return present(
        name=row.name, result=row.result, replays=row.replays, note=row.note, frame=frame
    )
