"""`sim why`: names the lines that gave a field its value."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ...engine.errors import UsageError
from ...engine.wording import some
from .. import cause_view, json_view, options, text_view
from ..failure_text import short_value
from ..flags import INT, flag
from ..json_view import present
from ..terminal import print_result, status_line

if TYPE_CHECKING:
    from ...playback.diagnosis.why import FieldWrite, Why


@flag("field", "FIELD", "Such as player.health.")
@flag("frame", "N", "Default: the last.", type=INT)
@flag("count", "N", "How many writes to list. Default 5.", type=INT, default="5")
@options.game
@options.recording
def run(field: str | None, frame: int | None, count: int, as_json: bool, **flags: Any) -> None:
    """Name the lines that gave a field its value on a frame, the latest first."""
    from ...playback.diagnosis.why import why

    name = options.take_recording(flags)
    if field is None:
        raise UsageError(f"sim why needs a field, as in: sim why {name} -field=player.health")
    settings = options.settings(**flags)
    with status_line() as show:
        found = why(settings, field, frame, count, show)
    print_result(to_json(found) if as_json else to_text(found))


def to_text(found: Why) -> str:
    held = [f"{name} is {short_value(value)}" for name, value in found.values.items()]
    lines = [f"On frame {found.frame}, {some(held, 3) or 'it is absent'}"]
    for each in found.writes:
        lines += _write_lines(each)
    lines.append(
        "Nothing else has changed it since set-up."
        if found.is_complete
        else "There are earlier writes, which a larger -count lists."
    )
    return "\n".join([*lines, *text_view.warnings(found.warnings)])


def _write_lines(found: FieldWrite) -> Iterator[str]:
    frame, field, before, after = found.change
    yield f"frame {frame}: {field} from {short_value(before)} to {short_value(after)}"
    if found.write:
        yield from cause_view.write_lines(found.write, "written")
        yield from cause_view.caller_lines(found.write)
    else:
        yield "  written by no line of the game's own"
    yield f"  input on that frame: {', '.join(found.input) or 'none'}"


def to_json(found: Why) -> dict[str, Any]:
    return present(
        result="ok",
        game=found.game,
        recording=found.recording,
        frame=found.frame,
        values={name: json_view.value(value) for name, value in found.values.items()},
        writes=[*map(_write_json, found.writes)],
        complete=found.is_complete,
        warnings=found.warnings,
    )


def _write_json(found: FieldWrite) -> dict[str, Any]:
    frame, field, before, after = found.change
    values = {"before": json_view.value(before), "after": json_view.value(after)}
    place = cause_view.write_json(found.write) if found.write else {}
    return {"frame": frame, "field": field, **values, **place, "input": found.input}
