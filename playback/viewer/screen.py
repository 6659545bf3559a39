"""The viewer's window: its size, its parts, and what is drawn in them."""

import time

import pygame
from pygame import Rect

from ...engine.display.headless import environment
from ...engine.wording import shown_path
from . import bar, scene
from .canvas import FAINT, INK, PANEL, WRONG, panel, text
from .frame_cache import FrameCache
from .playhead import ViewerPlayhead
from .shots import Screenshot
from .takeover import Takeover

_SETTLE = 0.1  # seconds after a step
_DIFF_PAUSE = 5  # the wait between two diffs, as a multiple of the time that one took
_HELP_HEIGHT = 24
_LEAST_WIDTH, _FIELDS_WIDTH = 860, 320
_HELP = (
    "space pause    left, right step (shift: 1 s)    up, down speed    "
    "[ ] marks    d desync    g ghosts    t take over    esc close"
)


def _window() -> pygame.Surface:
    surface = pygame.display.get_surface()
    assert surface
    return surface


class Screen:
    def __init__(self, cache: FrameCache, head: ViewerPlayhead) -> None:
        self._cache, self._head = cache, head
        self.bar = bar.Bar(cache, 0, cache.timeline.last)
        self.notice, self._fields_width = "", _FIELDS_WIDTH * bool(cache.fields)
        self._shows_ghosts, self._is_sized = True, False
        #: When the next diff is due, and the lines from the last one.
        self._diff = 0.0, tuple[str, ...]()
        self._resize(scene.DEFAULT_SIZE)

    @property
    def bar_area(self) -> Rect:
        return self._areas()[1]

    def toggle_ghosts(self) -> None:
        self._shows_ghosts = not self._shows_ghosts

    def in_picture(self, shot: Screenshot, point: tuple[int, int]) -> tuple[int, int]:
        """Converts the window's pixels to the game's."""
        place = scene.picture_area(shot, self._areas()[0])
        scale = shot.size[0] / max(place.width, 1)
        return int((point[0] - place.left) * scale), int((point[1] - place.top) * scale)

    def _resize(self, size: tuple[int, int]) -> None:
        below = bar.HEIGHT + _HELP_HEIGHT
        most = Rect((0, 0), pygame.display.get_desktop_sizes()[0]).inflate(
            -40 - self._fields_width, -80 - below
        )
        wanted = Rect((0, 0), size)
        width, height = size if most.w >= wanted.w and most.h >= wanted.h else wanted.fit(most).size
        with environment(SDL_VIDEO_CENTERED="1"):
            pygame.display.set_mode(
                (max(width + self._fields_width, _LEAST_WIDTH), height + below), pygame.RESIZABLE
            )

    def _areas(self) -> tuple[Rect, Rect, Rect]:
        """Returns the areas of the picture, the bar and the line of help."""
        width, height = _window().get_size()
        picture = Rect(
            0, 0, max(1, width - self._fields_width), max(1, height - bar.HEIGHT - _HELP_HEIGHT)
        )
        timeline = Rect(0, picture.bottom, width, bar.HEIGHT)
        return picture, timeline, Rect(0, timeline.bottom, width, _HELP_HEIGHT)

    def draw(self, dragged: int | None) -> None:
        """`dragged` is the frame that the mouse has dragged the timeline to."""
        shot, cache = self._head.shot, self._cache
        if shot.picture and not self._is_sized:
            self._is_sized = True
            self._resize(shot.size)
        screen, area = _window(), self._areas()[0]
        scene.draw_picture(screen, area, shot)
        if self._shows_ghosts:
            scene.draw_differences(screen, area, shot, self._differences())
        if shot.frame >= 0:
            self.bar.draw_messages(screen, scene.picture_area(shot, area), shot.frame)
        if self._head.is_seeking:
            self._draw_progress(cache.reached, area)
        elif self.notice:
            panel(screen, [text(self.notice)], midtop=(area.centerx, 12))
        self._draw_fields(shot)
        frame = self._head.frame if dragged is None else dragged
        self._present(frame, cache.timeline.controls(frame).shown(), self._head.status, _HELP)

    def _draw_fields(self, shot: Screenshot) -> None:
        if self._fields_width:
            picture = self._areas()[0]
            area = Rect(picture.topright, (self._fields_width, picture.height))
            scene.draw_fields(_window(), area, shot)

    def _differences(self) -> tuple[str, ...]:
        """A diff is slow, so during play it is refreshed only now and then."""
        shot, now = self._head.shot, time.monotonic()
        is_still = self._head.is_paused and now > self._head.moved_at + _SETTLE
        if is_still or now > self._diff[0] or not shot.recorded:
            words = scene.describe_differences(shot)
            self._diff = time.monotonic() + _DIFF_PAUSE * (time.monotonic() - now), words
        return self._diff[1]

    def draw_takeover(self, takeover: Takeover) -> None:
        screen, area = _window(), self._areas()[0]
        shot = takeover.shot or self._head.shot
        scene.draw_picture(screen, area, shot)
        if takeover.shot is None:
            self._draw_progress(takeover.reached, area)
        elif not takeover.is_playing:
            panel(screen, [text("It is yours. Press a key to play on.", INK)], center=area.center)
        pygame.draw.rect(screen, WRONG, area, 3)
        self._draw_fields(shot)
        status = "recording" if takeover.shot else "seeking"
        hint = f"esc ends it    {shown_path(takeover.path)}"
        self._present(shot.frame, takeover.held, status, hint, is_live=True)

    def _draw_progress(self, reached: int, area: Rect) -> None:
        frame = self._head.frame
        words = f"Replaying to frame {frame}: {min(100, 100 * reached // max(frame, 1))}%"
        panel(_window(), [text(words)], center=area.center)

    def _present(
        self, frame: int, keys: tuple[str, ...], status: str, words: str, is_live: bool = False
    ) -> None:
        screen, (_, timeline, foot) = _window(), self._areas()
        self.bar.draw(screen, timeline, max(frame, 0), keys, status, is_live)
        screen.fill(PANEL, foot)
        screen.blit(text(words, FAINT, 18), foot.move(12, 3))
        # During play the title has no frame number, since desktops are slow to redraw it.
        is_still = self._head.is_paused and not (is_live or self._head.is_seeking)
        where = f", frame {frame}" * is_still
        title = f"sim view {self._cache.timeline.name}: {status}{where}"
        if pygame.display.get_caption()[0] != title:
            pygame.display.set_caption(title)
        pygame.display.flip()
