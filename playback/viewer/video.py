"""`sim video`: a range of frames as a file, with the viewer's overlay and no window."""

import contextlib
import io
import itertools
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pygame
from pygame import Rect, Surface

from ...engine import UsageError
from ...engine.crash import Crash
from ...engine.wording import shown_path
from ..file.destination import exported
from ..model.results import Divergence, Progress
from ..model.settings import Settings
from . import bar, looks, scene
from .encoders import format_of
from .frame_cache import FrameCache
from .shots import Shot

_BEHIND = 30  # frames that are drawn ahead of the first, for what a game's drawing keeps
_WIDTHS = range(160, 4097)
_SPEEDS = (1 / 100, 1000)
_HOLD = 1.0  # seconds for which a crash stays in view
_LONGEST_FRAME = 2.0  # seconds: a script may sleep for a day
_KEPT_BYTES = 100 << 20


@dataclass(frozen=True, slots=True, kw_only=True)
class Cut:
    """None takes the default."""

    first: int | None = None
    to: int | None = None
    fps: int | None = None
    speed: float = 1.0
    width: int | None = None
    overlay: bool = True


@dataclass(frozen=True, slots=True)
class Exported:
    video: str
    game: str
    first: int
    last: int
    pictures: int
    size: int
    divergence: Divergence | None
    crash: Crash | None
    warnings: tuple[str, ...]


def export(settings: Settings, path: Path, cut: Cut, progress: Progress) -> Exported:
    form = format_of(path)
    fps = form.default_fps if cut.fps is None else cut.fps
    _check(cut, fps, form.most_fps)
    assert settings.playback
    with (
        contextlib.closing(FrameCache(settings, _BEHIND, _KEPT_BYTES)) as frame_cache,
        exported(settings.playback, path) as draft,
    ):
        first, asked = _range(frame_cache, cut)
        last = _scouted(frame_cache, first, asked, progress)
        # A script shows nothing before its first frame.
        sized = frame_cache.wait_for(min(last, max(first, settings.game.abilities.set_up_frames)))
        surface, timeline = _surface(sized, cut), bar.Bar(frame_cache, first, last)
        pictures = 0
        with form.open(draft, surface.get_size(), fps) as write:
            for frame in _frames(frame_cache, sized.frame, last, cut.speed / fps, fps):
                _draw(
                    surface,
                    frame_cache.wait_for(frame),
                    frame_cache,
                    timeline if cut.overlay else None,
                )
                write(pygame.image.tobytes(surface, "RGB"))
                pictures += 1
                progress(frame, last)
        size, crash = draft.stat().st_size, frame_cache.crash
    is_short = last < asked and not crash
    warnings = (f"The replay ends on frame {last}, ahead of its recording.",) * is_short
    name, game = shown_path(path), settings.game.name
    return Exported(
        name, game, first, last, pictures, size, frame_cache.divergence, crash, warnings
    )


def still(settings: Settings, frame: int, width: int) -> bytes:
    """One frame with its overlay, as a PNG."""
    with contextlib.closing(FrameCache(settings, _BEHIND, _KEPT_BYTES)) as frame_cache:
        shot = frame_cache.wait_for(frame)
        frame_cache.crash = frame_cache.crash or frame_cache.timeline.crash
        surface, file = _surface(shot, Cut(width=width)), io.BytesIO()
        _draw(surface, shot, frame_cache, bar.Bar(frame_cache, 0, frame_cache.timeline.last))
    pygame.image.save(surface, file, "still.png")
    return file.getvalue()


def _check(cut: Cut, fps: int, most_fps: int) -> None:
    if not 1 <= fps <= most_fps:
        raise UsageError(f"-fps must be from 1 to {most_fps} for this kind of file, and is {fps}.")
    if not _SPEEDS[0] <= cut.speed <= _SPEEDS[1]:
        raise UsageError(f"-speed must be from 1/100 to 1000, and is {cut.speed:g}.")
    if cut.width is not None and cut.width not in _WIDTHS:
        raise UsageError(f"-width must be from {_WIDTHS[0]} to {_WIDTHS[-1]}, and is {cut.width}.")


def _range(frame_cache: FrameCache, cut: Cut) -> tuple[int, int]:
    first, last = cut.first or 0, frame_cache.timeline.last if cut.to is None else cut.to
    frame_cache.timeline.check("from", first)
    frame_cache.timeline.check("to", last)
    if first > last:
        raise UsageError(f"-from={first} is after -to={last}. Swap them.")
    return first, last


def _scouted(frame_cache: FrameCache, first: int, last: int, progress: Progress) -> int:
    """The last frame that the replay gets to. Its marks are then known for the first picture."""
    frame_cache.scout(min(last + 1, frame_cache.timeline.last))
    while (reached := frame_cache.scouted) is not None:
        progress(reached, last)
        time.sleep(0.02)
        frame_cache.listen(first)
    if first > frame_cache.last:
        how = (
            f"crashes on frame {frame_cache.crash.frame}"
            if frame_cache.crash
            else f"ends on frame {frame_cache.last}"
        )
        raise UsageError(f"The replay {how}, so there is no frame {first} to show. Lower -from.")
    return min(last, frame_cache.last)


def _frames(frame_cache: FrameCache, first: int, last: int, step: float, fps: int) -> Iterator[int]:
    """One for each picture, by game time. The divergent frame is never passed over."""
    timeline, frame = frame_cache.timeline, first
    parted = frame_cache.divergence.frame if frame_cache.divergence else first
    seconds = timeline.seconds[first]
    while frame < last:
        yield frame
        seconds = max(seconds, timeline.seconds[frame + 1] - _LONGEST_FRAME) + step
        following = max(frame, timeline.frame_at(seconds))
        frame = parted if frame < parted < following else following
    is_crash = frame_cache.crash and last == frame_cache.last
    yield from itertools.repeat(last, round(_HOLD * fps) if is_crash else 1)


def _surface(shot: Shot, cut: Cut) -> Surface:
    """Of an even size, as video players need."""
    width, height = shot.size if shot.picture else scene.DEFAULT_SIZE
    wanted = cut.width or max(width, 480 * cut.overlay)
    size = wanted, max(2, round(height * wanted / width)) + bar.HEIGHT * cut.overlay
    return Surface([side + side % 2 for side in size], depth=32)


def _draw(surface: Surface, shot: Shot, frame_cache: FrameCache, timeline: bar.Bar | None) -> None:
    width, height = surface.get_size()
    area = Rect(0, 0, width, height - bar.HEIGHT * bool(timeline))
    scene.draw_picture(surface, area, shot)
    if timeline:
        scene.draw_differences(surface, area, shot, looks.differences(shot))
        timeline.draw_news(surface, area, shot.frame)
        keys = frame_cache.timeline.controls(shot.frame).shown()
        timeline.draw(surface, Rect(0, area.bottom, width, bar.HEIGHT), shot.frame, keys, "")
