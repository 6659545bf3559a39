"""`sim explain`: names the source line and the cause of a recording's divergence."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from ...playback.model.paths import recording_path
from ...playback.model.settings import Settings
from .. import cause_view, exit_codes, failure_text, json_view, options, text_view
from ..flags import INT, flag
from ..json_view import present
from ..terminal import print_result, status_line
from . import diff

if TYPE_CHECKING:
    from ...playback.diagnosis.explain import Explained, ExplainedPair


@options.game
@flag("frames", "N", "Look no further than this.", type=INT)
@options.recording
@click.argument("other", required=False, metavar="[OTHER]")
def run(other: str | None, as_json: bool, **flags: Any) -> int:
    """Name the line and the cause of a recording's divergence, or of two peers' desync."""
    from ...playback.diagnosis.explain import explain_pair

    options.take_recording(flags)
    settings = options.settings(**flags)
    if other is not None:
        with status_line() as show:
            pair = explain_pair(settings, recording_path(other), show)
        print_result(_pair_json(pair) if as_json else _pair_text(pair))
        return exit_codes.DIVERGED
    found = find_cause(settings)
    print_result(to_json(found) if as_json else to_text(found, options.game_flags(flags)))
    return exit_codes.BY_RESULT[found.result]


def _pair_text(pair: ExplainedPair) -> str:
    lines = [diff.to_text(pair.compared)]
    if pair.diverging:
        lines.append(f"A replay diverges from {' and from '.join(pair.diverging)} on that frame.")
    return "\n".join([*lines, *cause_view.lines(pair.cause, is_traced=bool(pair.replay))])


def _pair_json(pair: ExplainedPair) -> dict[str, Any]:
    replayed = pair.replay and pair.replay.recording
    cause = cause_view.to_json(pair.cause)
    return diff.to_json(pair.compared) | present(recording=replayed, cause=cause)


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
