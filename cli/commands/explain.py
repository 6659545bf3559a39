"""`sim explain`: names the source line and the cause of a recording's divergence."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...playback.model.settings import Settings
from .. import cause_view, exit_codes, failure_text, json_view, options, text_view
from ..flags import INT, flag
from ..json_view import present
from ..terminal import print_result, status_line

if TYPE_CHECKING:
    from ...playback.diagnosis.explain import Explained


@options.game
@flag("frames", "N", "Look no further than this.", type=INT)
@options.recording
def run(as_json: bool, **flags: Any) -> int:
    """Name the source line and the cause of a recording's divergence."""
    options.take_recording(flags)
    found = find_cause(options.settings(arguments=options.script_arguments(), **flags))
    print_result(to_json(found) if as_json else to_text(found, options.game_flags(flags)))
    return exit_codes.BY_RESULT[found.result]


def find_cause(settings: Settings) -> Explained:
    from ...playback.diagnosis.explain import explain

    with status_line() as show:
        return explain(settings, show)


def to_text(found: Explained, game_flags: list[str]) -> str:
    lines = [*failure_text.failure(found.replay, found.condition)]
    if found.cause:
        lines += cause_view.lines(found.cause)
    elif not found.condition:
        lines.append(
            "  Nothing diverges under any condition, and it dies this way on every replay."
        )
        lines += text_view.next_command(found.replay, "shrink", [*game_flags, "-record=small"])
    return "\n".join(lines)


def to_json(found: Explained) -> dict[str, Any]:
    cause = found.cause and cause_view.to_json(found.cause)
    more = present(result=found.result, condition=found.condition, cause=cause)
    return json_view.result(found.replay) | more
