"""`sim view`: shows a recording in a window."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...playback.model.paths import recording_path
from .. import options, text_view
from ..flags import INT, flag
from ..json_view import divergence, present
from ..terminal import hide_pygame_banner, print_result

if TYPE_CHECKING:
    from ...playback.viewer.viewer import ViewResult


@flag("from", "FRAME", "The frame to open at. Default 0.", type=INT)
@flag("record", "OUT", "Where a takeover is recorded. Default: NAME-takeover.")
@flag("field", "PATTERN", "Show these beside the picture. May be repeated.", multiple=True)
@options.writes
@options.game
@options.recording
def run(
    first: int | None, record: str | None, field: tuple[str, ...], as_json: bool, **flags: Any
) -> None:
    """Watch a recording in a window: pause, step, seek, and take over."""
    hide_pygame_banner()
    from ...playback.viewer.viewer import view

    name = options.take_recording(flags)
    takeover = record or f"{recording_path(name).stem.replace('.', '-')}-takeover"
    settings = options.settings(**flags)
    found = view(settings, first or 0, recording_path(takeover), field)
    print_result(to_json(found) if as_json else to_text(found, options.game_flags(flags)))


def to_text(found: ViewResult, game_flags: list[str]) -> str:
    lines = [f"Closed at frame {found.frame} of {found.game}, hash {found.hash}"]
    if found.divergence:
        lines.append(f"  The replay leaves the recording on frame {found.divergence.frame}.")
    lines += (text_view.result(each, game_flags) for each in found.takeovers)
    return "\n".join(lines)


def to_json(found: ViewResult) -> dict[str, Any]:
    return present(
        result="ok",
        game=found.game,
        frames=found.frame,
        hash=found.hash,
        takeovers=tuple(each.recording for each in found.takeovers),
        divergence=divergence(found.divergence),
    )
