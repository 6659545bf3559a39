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
from ..model.settings import Settings, frame_span
from . import bar, scene
from .encoders import format_of
from .frame_cache import FrameCache
from .shots import Screenshot

_BEHIND = 30  # frames drawn before the first, for drawing code that keeps state
_WIDTHS = range(160, 4097)
_SPEEDS = (1 / 100, 1000)
_HOLD = 1.0  # seconds for which a crash stays in view
_LONGEST_FRAME = 2.0  # seconds: a script may sleep for a day
_CACHE_BYTES = 100 << 20


@dataclass(frozen=True, slots=True, kw_only=True)
class Clip:
    """A video's range and size. None means the default."""

    first: int | None = None
    to: int | None = None
    fps: int | None = None
    speed: float = 1.0
    width: int | None = None
    overlay: bool = True


@dataclass(frozen=True, slots=True)
class VideoResult:
    video: str
    game: str
    first: int
    last: int
    pictures: int
    size: int
    divergence: Divergence | None
    crash: Crash | None
    warnings: tuple[str, ...]


def export(settings: Settings, path: Path, clip: Clip, progress: Progress) -> VideoResult:
    video_format = format_of(path)
    fps = video_format.default_fps if clip.fps is None else clip.fps
    _check(clip, fps, video_format.max_fps)
    assert settings.playback
    with (
        contextlib.closing(FrameCache(settings, _BEHIND, _CACHE_BYTES)) as cache,
        exported(settings.playback, path) as draft,
    ):
        first, asked = frame_span(clip.first, clip.to, cache.timeline.name, cache.timeline.last)
        last = _scan(cache, first, asked, progress)
        # A script shows nothing before its first frame.
        sized = cache.wait_for(min(last, max(first, settings.game.abilities.set_up_frames)))
        surface, pictures = _surface(sized, clip), 0
        overlay = bar.Bar(cache, first, last) if clip.overlay else None
        with video_format.open(draft, surface.get_size(), fps) as write:
            for frame in _frames(cache, sized.frame, last, clip.speed / fps, fps):
                _draw(surface, cache.wait_for(frame), cache, overlay)
                write(pygame.image.tobytes(surface, "RGB"))
                pictures += 1
                progress(frame, last)
        size, crash = draft.stat().st_size, cache.crash
    is_short = last < asked and not crash
    warnings = (f"The replay ends on frame {last}, ahead of its recording.",) * is_short
    name, game = shown_path(path), settings.game.name
    return VideoResult(name, game, first, last, pictures, size, cache.divergence, crash, warnings)


def still(settings: Settings, frame: int, width: int) -> bytes:
    """Returns one frame with its overlay, as a PNG."""
    with contextlib.closing(FrameCache(settings, _BEHIND, _CACHE_BYTES)) as cache:
        shot = cache.wait_for(frame)
        cache.crash = cache.crash or cache.timeline.crash
        surface, file = _surface(shot, Clip(width=width)), io.BytesIO()
        _draw(surface, shot, cache, bar.Bar(cache, 0, cache.timeline.last))
    pygame.image.save(surface, file, "still.png")
    return file.getvalue()


def _check(clip: Clip, fps: int, max_fps: int) -> None:
    if not 1 <= fps <= max_fps:
        raise UsageError(f"-fps must be from 1 to {max_fps} for this kind of file, and is {fps}.")
    if not _SPEEDS[0] <= clip.speed <= _SPEEDS[1]:
        raise UsageError(f"-speed must be from 1/100 to 1000, and is {clip.speed:g}.")
    if clip.width is not None and clip.width not in _WIDTHS:
        raise UsageError(f"-width must be from {_WIDTHS[0]} to {_WIDTHS[-1]}, and is {clip.width}.")


def _scan(cache: FrameCache, first: int, last: int, progress: Progress) -> int:
    """Returns the last frame that the replay reaches. The scan finds the bar's marks up front."""
    cache.scan(min(last + 1, cache.timeline.last))
    while (reached := cache.scan_position) is not None:
        progress(reached, last)
        time.sleep(0.02)
        cache.receive(first)
    if first > cache.last:
        crash = cache.crash
        how = f"crashes on frame {crash.frame}" if crash else f"ends on frame {cache.last}"
        raise UsageError(f"The replay {how}, so there is no frame {first} to show. Lower -from.")
    return min(last, cache.last)


def _frames(cache: FrameCache, first: int, last: int, step: float, fps: int) -> Iterator[int]:
    """Yields a frame for each picture, evenly in game time, and never skips the divergent one."""
    timeline, frame = cache.timeline, first
    diverged = cache.divergence.frame if cache.divergence else first
    seconds = timeline.seconds[first]
    while frame < last:
        yield frame
        seconds = max(seconds, timeline.seconds[frame + 1] - _LONGEST_FRAME) + step
        following = max(frame, timeline.frame_at(seconds))
        frame = diverged if frame < diverged < following else following
    is_crash = cache.crash and last == cache.last
    yield from itertools.repeat(last, round(_HOLD * fps) if is_crash else 1)


def _surface(shot: Screenshot, clip: Clip) -> Surface:
    """Its width and height are even, as video players require."""
    width, height = shot.size if shot.picture else scene.DEFAULT_SIZE
    wanted = clip.width or max(width, 480 * clip.overlay)
    size = wanted, max(2, round(height * wanted / width)) + bar.HEIGHT * clip.overlay
    return Surface([side + side % 2 for side in size], depth=32)


def _draw(surface: Surface, shot: Screenshot, cache: FrameCache, overlay: bar.Bar | None) -> None:
    width, height = surface.get_size()
    area = Rect(0, 0, width, height - bar.HEIGHT * bool(overlay))
    scene.draw_picture(surface, area, shot)
    if overlay:
        scene.draw_differences(surface, area, shot, scene.describe_differences(shot))
        overlay.draw_messages(surface, area, shot.frame)
        keys = cache.timeline.controls(shot.frame).shown()
        overlay.draw(surface, Rect(0, area.bottom, width, bar.HEIGHT), shot.frame, keys, "")
