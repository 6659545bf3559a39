"""Results as people read them."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..playback import Crash, Divergence, Result
from ..playback.paths import short_name
from ..statediff import Difference
from ..statediff.graph import Text
from ..statediff.labels import literal

if TYPE_CHECKING:
    from ..playback.info import Info

_DIFFERENCES_SHOWN = 10
_WIDEST_VALUE, _WIDEST_FIELD = 48, 70
_INPUT = "input on that frame"
_ENDINGS = {
    "frames": "",
    "done": "the game ended it",
    "interrupted": "interrupted",
    "closed": "the window was closed",
    "crashed": "the game crashed",
    "error": "an error ended it",
}


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _size(size: int) -> str:
    return (
        f"{size / 1e6:.1f} MB"
        if size >= 1e6
        else f"{size / 1e3:.1f} kB"
        if size >= 1e3
        else f"{size} B"
    )


def summary(found: Result) -> str:
    warnings = (f"Warning: {warning}" for warning in found.warnings)
    return "\n".join([*_headline(found), *_details(found), *warnings])


def result(found: Result, game_flag: str | None) -> str:
    """`game_flag` is the -game that was given, which the next command needs too."""
    flags = _next_flags(found)
    if found.recording is None or flags is None:
        return summary(found)
    game = [f"-game={game_flag}"] if game_flag else []
    command = ["sim", *game, f"-playback={short_name(found.recording)}", *flags]
    return f"{summary(found)}\nnext: {shlex.join(command)}"


def _headline(found: Result) -> Iterator[str]:
    if found.divergence:
        yield from _divergence(found.divergence, found.recorded_frames)
    if found.crash:
        yield from _crash(found.crash)
    if found.divergence or found.crash:
        return
    ending = _ENDINGS[found.ending or "frames"]
    frames = f"{_count(found.frames, 'frame')} ({found.seconds:.2f} s)"
    if found.result == "match":
        is_part = found.compared != found.recorded_frames
        compared = _count(found.compared or 0, "frame")
        yield (
            f"MATCH on the first {compared} of {found.recorded_frames}"
            if is_part
            else f"MATCH on all {compared}"
        )
    elif found.compared is not None:
        where = f"frame {found.frames} of {found.recorded_frames}"
        yield f"STOPPED at {where}: {ending}. No difference until then."
    elif found.recorded_frames is not None:
        yield f"Played {frames}, comparing nothing" + f": {ending}" * bool(ending)
    elif found.recording:
        yield f"Recorded {frames} to {found.recording}" + f": {ending}" * bool(ending)
    else:
        yield f"Ran {frames}" + f": {ending}" * bool(ending)


def _details(found: Result) -> Iterator[str]:
    level = f", level {found.level}" * (found.level is not None)
    yield f"  game {found.game}{level}, seed {found.seed}" + f", hash {found.hash}" * (
        not found.divergence and bool(found.hash)
    )
    if found.result == "match":
        held = (
            "input, dt, seed and hash seed" if found.hash_seed is not None else "input, dt and seed"
        )
        yield f"  held fixed: {held}. A fault that needs one of them to vary does not show."
    if found.crash and found.recorded_frames is None and found.recording:
        yield f"  {found.recording} holds all that led up to it."
    yield from _recorded_end(found)
    for change in found.changes:
        yield f"  changed since the recording: {change}"
    if found.divergence and found.recorded_drawn != found.drawn:
        was, now = ("drawn", "was not") if found.recorded_drawn else ("not drawn", "was")
        yield f"  The recording was {was} and this replay {now}: draw() may be changing the state."
        yield "  If those fields serve only drawing, add them to the game's `ignore`."
    if found.saves:
        yield f"  save files, read as the recording found them: {', '.join(found.saves)}"
    if found.avoided:
        yield f"  the monkey kept off what made the game quit: {', '.join(found.avoided)}"
    if found.unreached is not None:
        yield f"  never reached: {_count(len(found.unreached), 'function')}"
        yield from (f"    {function}" for function in found.unreached)
    if found.ignored:
        yield f"  ignored: {', '.join(found.ignored)}"
    if found.uncompared:
        total = sum(item.count for item in found.uncompared)
        named = ", ".join(f"{item.field} ({item.what})" for item in found.uncompared[:3])
        more = ", ... sim info lists them" * (len(found.uncompared) > 3)
        yield f"  not compared: {_count(total, 'object')}: {named}{more}"


def _recorded_end(found: Result) -> Iterator[str]:
    recorded = found.recorded_crash
    if recorded:
        what = _crash_summary(recorded)
        yield (
            "  "
            + {
                "same": "It died the same way as the recording.",
                "different": f"It died another way: the recording ended in {what}.",
                "survived": f"It now survives: the recording ended in {what}.",
                None: f"This replay did not get to the recording's {what}.",
            }[found.crash_outcome]
        )
    elif found.recorded_frames is not None and found.crash:
        yield "  The recording notes no crash."
    elif found.recorded_frames is not None and found.truncated:
        yield "  The recording has no end: its run was killed, or the file was cut."


def _crash_summary(crash: Crash) -> str:
    return f"{crash.type} on frame {crash.frame}" + f" ({crash.file}:{crash.line})" * bool(
        crash.file
    )


def _next_flags(found: Result) -> list[str] | None:
    if found.divergence and found.recorded_drawn != found.drawn:
        return ["-render=offscreen" if found.recorded_drawn else "-render=no"]
    if found.recorded_frames is None:
        return []
    failure = found.divergence or found.crash
    return [f"-break={failure.frame}"] if failure and failure.frame else None


def _crash(crash: Crash) -> Iterator[str]:
    word = "HANG" if crash.is_hang else "CRASH"
    when = f"at frame {crash.frame}" if crash.frame else "at frame 0 (set-up)"
    yield f"{word} {when}: {crash.type}: {crash.message}".removesuffix(": ")
    yield from (f"  {line}" for line in crash.traceback.splitlines())


def _divergence(found: Divergence, total: int | None) -> Iterator[str]:
    yield f"DESYNC at frame {found.frame} of {total} ({found.seconds:.2f} s)"
    rows = [_row(difference) for difference in found.differences[:_DIFFERENCES_SHOWN]]
    widths = [max(len(row[column]) for row in rows) for column in range(3)]
    widths[0] = max(widths[0], len(_INPUT))
    for row in rows:
        field, recorded, replayed = (
            text.ljust(width) for text, width in zip(row, widths, strict=False)
        )
        yield f"  {field}   recorded {recorded}   replayed {replayed}   {row[3]}".rstrip()
    if found.count > len(rows):
        yield f"  and {found.count - len(rows)} more"
    if found.frame:
        yield f"  {_INPUT.ljust(widths[0])}   {', '.join(found.input) or 'none'}"


def _row(found: Difference) -> tuple[str, str, str, str]:
    note = "" if found.change == "changed" else f"({found.change})"
    if found.ulps is not None:
        ulps = f"{found.ulps:,}" if found.ulps < 10**6 else f"{found.ulps:.1e}"
        note = f"(off by {found.distance:.3g}, {ulps} ulp)"
    texts = [
        repr(side) if type(side) is Text else literal(side) or ""
        for side in (found.recorded, found.replayed)
    ]
    # Of two long values, the part shown is where they start to differ.
    start = max(0, _common_length(*texts) - _WIDEST_VALUE // 3)
    recorded, replayed = (
        _excerpt(text, start if max(map(len, texts)) > _WIDEST_VALUE else 0) for text in texts
    )
    field = found.field
    if len(field) > _WIDEST_FIELD:
        field = f"{field[: _WIDEST_FIELD // 2]}...{field[-_WIDEST_FIELD // 2 :]}"
    return field, recorded, replayed, note


def _common_length(first: str, second: str) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(first), len(second)))


def _excerpt(text: str, start: int) -> str:
    end = start + _WIDEST_VALUE
    return "..." * (start > 0) + text[start:end] + "..." * (len(text) > end)


def info(found: Info) -> str:
    header = found.header
    timestep = f"{header.timestep:g} s" if header.timestep else "real"
    hash_seed = "not fixed" if header.hash_seed is None else header.hash_seed
    ending = (
        "none: the run was killed, or the file was cut"
        if found.ending is None
        else _ENDINGS[found.ending]
    )
    rows = {
        "game": header.game,
        "level": header.level,
        "frames": f"{found.frames} ({found.seconds:.2f} s), "
        + "not " * (not header.drawn)
        + "drawn",
        "end": _crash_summary(found.crash) + f": {found.crash.message}" if found.crash else ending,
        "state": f"{_count(found.fields, 'field')} on the last frame, hash {found.hash}",
        "seed": f"{header.seed} (hash seed {hash_seed})",
        "timestep": timestep if header.game_class else "the script's own",
        "size": f"{_size(found.size)}, format {found.format}",
        "made": f"{header.created} on {header.platform}",
        "versions": ", ".join(f"{name} {version}" for name, version in header.versions.items()),
        "code": _count(len(found.code), "file") + f", commit {header.build}" * bool(header.build),
        "messages": ", ".join(f"{kind} {count}" for kind, count in found.messages.items())
        or "none",
        "arguments": shlex.join(header.arguments),
        "save files": ", ".join(
            f"{name} ({'absent' if size is None else _size(size)})"
            for name, size in found.saves.items()
        ),
        "ignored": ", ".join(header.ignore),
        "not compared": f"\n{'':16}".join(
            f"{item.field} ({item.what}{f', {item.count} of them' * (item.count > 1)})"
            for item in found.uncompared
        )
        or "nothing",
    }
    lines = [found.recording, *(f"  {name:13} {text}" for name, text in rows.items() if text)]
    lines += (f"  {count:7}  {name}" for name, count in sorted((found.field_names or {}).items()))
    return "\n".join([*lines, *(f"Warning: {warning}" for warning in found.warnings)])
