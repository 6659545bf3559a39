"""Draws the bar under the picture: the timeline and its marks, the keys held, and messages."""

import textwrap
from bisect import bisect_left, bisect_right

import pygame
from pygame import Rect, Surface

from .canvas import FAINT, INK, MESSAGE, PANEL, PLAYED, TRACK, WRONG, Colour, panel, text
from .frame_cache import FrameCache

HEIGHT = 58

_MARGIN = 12
_MESSAGE_SECONDS = 1.5
_MESSAGES_SHOWN = 3


class Bar:
    """Its timeline runs from frame `first` to `last`."""

    def __init__(self, cache: FrameCache, first: int, last: int) -> None:
        self._cache, self._first, self._last = cache, first, last
        self._marked = [n for n in cache.timeline.messages if first <= n <= last]
        self._ticks: tuple[int, set[int]] = (0, set())

    def _track(self, area: Rect) -> Rect:
        return Rect(area.left + _MARGIN, area.top + 13, area.width - 2 * _MARGIN, 6)

    def _x(self, track: Rect, frame: int) -> int:
        share = (frame - self._first) / (self._last - self._first or 1)
        return track.left + round(track.width * min(max(share, 0), 1))

    def frame_at(self, area: Rect, x: int) -> int:
        track = self._track(area)
        share = min(max((x - track.left) / max(track.width, 1), 0), 1)
        return self._first + round(share * (self._last - self._first))

    def marks(self) -> list[int]:
        """Returns the frames that the jump keys stop at."""
        diverged = [self._cache.divergence.frame] if self._cache.divergence else []
        return sorted({self._first, *self._marked, *diverged, self._cache.last})

    def draw(
        self,
        surface: Surface,
        area: Rect,
        frame: int,
        keys: tuple[str, ...],
        status: str,
        is_live: bool = False,
    ) -> None:
        """`is_live` means a takeover, so the recording's times and failures are not shown."""
        surface.fill(PANEL, area)
        self._draw_track(surface, self._track(area), frame)
        seconds, middle = self._cache.timeline.seconds, area.top + 41
        when = "" if is_live else f" of {self._cache.timeline.last}   {seconds[frame]:.2f} s"
        left, right = area.left + _MARGIN, area.right - _MARGIN
        words = [(f"frame {frame}", INK), (when, FAINT), (f"   {status}", PLAYED)]
        for part in (text(*each) for each in words + self._failures() * (not is_live)):
            left = surface.blit(part, part.get_rect(midleft=(left, middle))).right
        for label in map(text, reversed(keys)):
            cap = label.get_rect().inflate(12, 8)
            cap.midright = right, middle
            pygame.draw.rect(surface, TRACK, cap, border_radius=4)
            surface.blit(label, label.get_rect(center=cap.center))
            right = cap.left - 4

    def _failures(self) -> list[tuple[str, Colour]]:
        found, crash = self._cache.divergence, self._cache.crash
        words = [f"   desync at {found.frame}"] if found else []
        words += [f"   {'hang' if crash.is_hang else 'crash'} at {crash.frame}"] if crash else []
        return [(each, WRONG) for each in words]

    def _draw_track(self, surface: Surface, track: Rect, frame: int) -> None:
        found, crash, now = self._cache.divergence, self._cache.crash, self._x(track, frame)
        surface.fill(TRACK, track)
        surface.fill(PLAYED, (track.topleft, (now - track.left, track.height)))
        if self._ticks[0] != track.width:
            self._ticks = track.width, {self._x(track, n) for n in self._marked}
        for x in self._ticks[1]:
            surface.fill(MESSAGE, (x - 1, track.top - 8, 2, 6))
        if found and found.frame <= self._last:
            x = self._x(track, found.frame)
            surface.fill(WRONG, (x, track.bottom + 1, track.right - x, 2))
            surface.fill(WRONG, (x - 1, track.top - 8, 3, 20))
        if crash and crash.frame <= self._last + 1:
            x, y = self._x(track, crash.frame), track.centery
            pygame.draw.polygon(surface, WRONG, [(x - 9, y), (x, y - 9), (x + 9, y), (x, y + 9)])
        pygame.draw.circle(surface, INK, (now, track.centery), 6)

    def draw_messages(self, surface: Surface, area: Rect, frame: int) -> None:
        """Draws the last few messages over the picture and, on the last frame, the crash."""
        timeline, crash = self._cache.timeline, self._cache.crash
        since = timeline.frame_at(timeline.seconds[frame] - _MESSAGE_SECONDS)
        recent = self._marked[bisect_left(self._marked, since) : bisect_right(self._marked, frame)]
        rows = [f"{n}  {each}" for n in recent for each in timeline.messages[n]][-_MESSAGES_SHOWN:]
        if rows:
            lines = [text(each, MESSAGE, 18) for each in rows]
            panel(surface, lines, bottomright=(area.right - 8, area.bottom - 8))
        if crash and frame >= self._cache.last:
            title = text(f"On frame {crash.frame}: {crash.type}", WRONG, 22)
            place = f"{crash.file}:{crash.line}, in {crash.function}" * bool(crash.file)
            most = max(10, area.width // 9)  # characters
            rows = [*textwrap.wrap(crash.message[: 4 * most], most)[:3], place[-most:]]
            rest = (text(line) for line in rows if line)
            panel(surface, [title, *rest], center=area.center)
