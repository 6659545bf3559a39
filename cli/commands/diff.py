"""`sim diff`: compares two recordings without running their game."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from ...engine.errors import UsageError
from ...engine.wording import count
from ...playback.model.paths import recording_path
from .. import exit_codes, text_view
from ..config import find_config
from ..failure_text import differences
from ..flags import INT, YesNo, flag
from ..json_view import divergence, present
from ..terminal import print_result

if TYPE_CHECKING:
    from ...playback.tools.diff import Compared

_UNCOMPARED_SHOWN = 3


@click.argument("names", nargs=-1, metavar="A B")
@flag("only", "PATTERN", "Compare only these fields. May be repeated.", multiple=True)
@flag("ignore", "PATTERN", "Do not compare these fields. May be repeated.", multiple=True)
@flag("frames", "N", "Compare no further than this.", type=INT)
@flag("input", "yes|no", "With no, go on past different input.", type=YesNo(), default="yes")
def run(names: tuple[str, ...], ignore: tuple[str, ...], as_json: bool, **flags: Any) -> int:
    """Find where two recordings diverge, with no game at hand."""
    from ...playback.tools.diff import DiffScope, compare_recordings

    if len(names) != 2:
        raise UsageError("sim diff needs two recordings, as in: sim diff mine theirs.zip")
    scope = DiffScope(ignore=find_config().ignore + ignore, **flags)
    first, second = map(recording_path, names)
    found = compare_recordings(first, second, scope, any_games=False)
    print_result(to_json(found) if as_json else to_text(found))
    return exit_codes.BY_RESULT[found.result]


def to_text(found: Compared) -> str:
    lines = [*_headline(found)]
    for letter, side in zip("AB", found.sides, strict=True):
        slim = ", slim" * side.is_slim
        lines.append(f"  {letter} is {side.recording} ({count(side.frames, 'frame')}{slim})")
    lines.append(f"  game {found.game}")
    lines += (f"  they differ in {change}" for change in found.changes)
    for title, patterns in (("only", found.scope.only), ("ignored", found.scope.ignore)):
        lines += [f"  {title}: {', '.join(patterns)}"] * bool(patterns)
    shown = found.uncompared[:_UNCOMPARED_SHOWN]
    lines += (f"  not compared: {text_view.uncompared(item)}" for item in shown)
    if len(found.uncompared) > _UNCOMPARED_SHOWN:
        lines.append("  More was not compared, which sim info lists.")
    return "\n".join(lines + ["  The input was not compared."] * (not found.scope.input))


def _headline(found: Compared) -> Iterator[str]:
    diverged, frames = found.divergence, count(found.frames, "frame")
    if diverged is None:
        is_all = all(side.frames == found.frames for side in found.sides)
        yield f"MATCH on {'all' if is_all else 'the first'} {frames}"
        return
    when = f"at frame {diverged.frame} ({diverged.seconds:.2f} s)"
    if found.kind == "length":
        longer = "AB"[found.sides[1].frames > found.sides[0].frames]
        yield f"DESYNC at frame {diverged.frame}: only in length"
        yield f"  They match on the {frames} that both have, and {longer} goes on."
        yield from [f"  Pass -frames={found.frames} to compare just those."] * bool(found.frames)
    elif found.kind == "input":
        yield f"DESYNC {when}: different input"
        yield from differences(diverged, ("A", "B"), with_input=False)
        yield "  The states agree until then, " + (
            "and after it too."
            if found.state_frame is None
            else f"and their hashes first differ on frame {found.state_frame}."
        )
    else:
        is_same_input = found.scope.input and diverged.frame
        yield f"DESYNC {when}: different state" + " under the same input" * bool(is_same_input)
        if all(side.is_slim for side in found.sides) and not diverged.is_complete:
            yield "  Both are slim, so neither has the values that would name the fields."
            if found.scope.ignore:
                yield "  Nor can the ignore patterns be applied, so it may be only in those fields."
            yield "  Play one back with the game, or record one of them without -slim."
        else:
            yield from differences(diverged, ("A", "B"), with_input=bool(diverged.input))
            if found.scope.only and not diverged.is_complete:
                yield "  So -only cannot be applied to this frame, and its fields may still match."


def to_json(found: Compared) -> dict[str, Any]:
    diverged = divergence(found.divergence)
    return present(
        result=found.result,
        game=found.game,
        frames=found.frames,
        recordings=[{"recording": side.recording, "frames": side.frames} for side in found.sides],
        divergence=diverged and diverged | present(kind=found.kind, state_frame=found.state_frame),
        changes=found.changes,
        only=found.scope.only,
        ignored=found.scope.ignore,
        uncompared=tuple(map(asdict, found.uncompared)),
    )
