"""A pack, two recordings' comparison, a viewing and a video, as people read them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..engine.wording import count
from ..playback.model.command_lines import command_line
from . import text_view
from .failure_text import crash_summary, differences
from .info_text import size_text

if TYPE_CHECKING:
    from ..playback.tools.diff import Compared
    from ..playback.tools.pack import PackResult
    from ..playback.viewer.video import Exported
    from ..playback.viewer.viewer import Viewed

_UNCOMPARED_SHOWN = 3


def packed(made: PackResult) -> str:
    lines = [
        f"Packed {count(made.frames, 'frame')} of {made.game} to {made.pack} "
        f"({size_text(made.size)})",
        "  Attach it to the bug report, and paste in the report.md that it holds.",
        *[f"  save files inside: {', '.join(made.saves)}"] * bool(made.saves),
        *(f"Warning: {warning}" for warning in made.warnings),
        f"next: {command_line(['sim', 'info', made.pack])}",
    ]
    return "\n".join(lines)


def compared(found: Compared) -> str:
    lines = [*_parting(found)]
    for letter, side in zip("AB", found.sides, strict=True):
        slim = ", slim" * side.is_slim
        lines.append(f"  {letter} is {side.recording} ({count(side.frames, 'frame')}{slim})")
    lines.append(f"  game {found.game}")
    lines += (f"  unalike in {change}" for change in found.changes)
    for title, patterns in (("only", found.scope.only), ("ignored", found.scope.ignore)):
        lines += [f"  {title}: {', '.join(patterns)}"] * bool(patterns)
    lines += (
        f"  not compared: {item.field} ({item.what}{f', {item.count} of them' * (item.count > 1)})"
        for item in found.uncompared[:_UNCOMPARED_SHOWN]
    )
    if len(found.uncompared) > _UNCOMPARED_SHOWN:
        lines.append("  More was not compared, which sim info lists.")
    return "\n".join(lines + ["  The input was not compared."] * (not found.scope.input))


def _parting(found: Compared) -> Iterator[str]:
    parted, frames = found.divergence, count(found.frames, "frame")
    if parted is None:
        is_all = all(side.frames == found.frames for side in found.sides)
        yield f"MATCH on {'all' if is_all else 'the first'} {frames}"
        return
    when = f"at frame {parted.frame} ({parted.seconds:.2f} s)"
    if found.kind == "length":
        longer = "AB"[found.sides[1].frames > found.sides[0].frames]
        yield f"DESYNC at frame {parted.frame}: only in length"
        yield f"  They match on the {frames} that both have, and {longer} goes on."
        yield from [f"  Pass -frames={found.frames} to compare just those."] * bool(found.frames)
    elif found.kind == "input":
        yield f"DESYNC {when}: different input"
        yield from differences(parted, ("A", "B"), with_input=False)
        yield "  The states agree until then, " + (
            "and after it too."
            if found.state_frame is None
            else f"and their hashes first differ on frame {found.state_frame}."
        )
    else:
        is_same_input = found.scope.input and parted.frame
        yield f"DESYNC {when}: different state" + " under the same input" * bool(is_same_input)
        if all(side.is_slim for side in found.sides) and not parted.is_complete:
            yield "  Both are slim, so neither has the values that would name the fields."
            if found.scope.ignore:
                yield "  Nor can the ignore patterns be applied, so it may be only in those fields."
            yield "  Play one back with the game, or record one of them without -slim."
        else:
            yield from differences(parted, ("A", "B"), with_input=bool(parted.input))
            if found.scope.only and not parted.is_complete:
                yield "  So -only cannot be applied to this frame, and its fields may still match."


def viewed(found: Viewed, game_flags: list[str]) -> str:
    lines = [f"Closed at frame {found.frame} of {found.game}, hash {found.hash}"]
    if found.divergence:
        lines.append(f"  The replay leaves the recording on frame {found.divergence.frame}.")
    lines += (text_view.result(each, game_flags) for each in found.takeovers)
    return "\n".join(lines)


def exported(made: Exported) -> str:
    lines = [
        f"Wrote frames {made.first} to {made.last} of {made.game} to {made.video} "
        f"({count(made.pictures, 'picture')}, {size_text(made.size)})"
    ]
    if made.divergence:
        lines.append(f"  The replay leaves the recording on frame {made.divergence.frame}.")
    if made.crash:
        lines.append(f"  The replay ends in {crash_summary(made.crash)}.")
    return "\n".join([*lines, *(f"Warning: {warning}" for warning in made.warnings)])
