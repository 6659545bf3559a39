"""`sim video`: writes a recording's frames as a GIF or an MP4."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...engine.wording import count
from ...playback.model.paths import recording_path
from .. import options, text_view
from ..failure_text import crash_summary
from ..flags import FLOAT, INT, YesNo, flag
from ..json_view import crash, divergence, present
from ..terminal import hide_pygame_banner, print_result, progress_bar
from ..text_view import size_text

if TYPE_CHECKING:
    from ...playback.viewer.video import VideoResult


@flag("out", "FILE", "A .gif or an .mp4. Default: NAME.gif.")
@flag("from", "FRAME", "Default 0.", type=INT)
@flag("to", "FRAME", "Default: the last.", type=INT)
@flag("fps", "N", "Pictures a second. Default 25 for a GIF, 60 for an MP4.", type=INT)
@flag("speed", "X", "Such as 1/4 or 2. Default 1.", type=FLOAT, default="1")
@flag("width", "PIXELS", "Default: the game's own.", type=INT)
@flag("overlay", "yes|no", "With no, only the game's picture.", type=YesNo(), default="yes")
@options.game
@options.recording
def run(out: str | None, as_json: bool, **flags: Any) -> None:
    """Write a range of frames as a GIF or an MP4, with no window."""
    hide_pygame_banner()
    from ...playback.viewer.video import Clip, export

    name = options.take_recording(flags)
    clip = Clip(
        **{key: flags.pop(key) for key in ("first", "to", "fps", "speed", "width", "overlay")}
    )
    settings = options.settings(**flags)
    stem = recording_path(name).stem
    path = options.out_path(out, f"{stem}.gif", "a file's name, such as bug.gif")
    with progress_bar() as show:
        made = export(settings, path, clip, show)
    print_result(to_json(made) if as_json else to_text(made))


def to_text(made: VideoResult) -> str:
    lines = [
        f"Wrote frames {made.first} to {made.last} of {made.game} to {made.video} "
        f"({count(made.pictures, 'picture')}, {size_text(made.size)})"
    ]
    if made.divergence:
        lines.append(f"  The replay leaves the recording on frame {made.divergence.frame}.")
    if made.crash:
        lines.append(f"  The replay ends in {crash_summary(made.crash)}.")
    return "\n".join([*lines, *text_view.warnings(made.warnings)])


def to_json(made: VideoResult) -> dict[str, Any]:
    return present(
        result="ok",
        game=made.game,
        video=made.video,
        frames=made.last - made.first + 1,
        **{"from": made.first, "to": made.last},
        pictures=made.pictures,
        size=made.size,
        divergence=divergence(made.divergence),
        crash=crash(made.crash),
        warnings=made.warnings,
    )
