"""`sim view`: the main loop, and what the keys and the mouse do."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pygame

from ...engine import UsageError
from ...engine.display import window
from ..file import destination
from ..model.results import Divergence, Result
from ..model.settings import Settings, check_frame
from ..process.interrupts import on_interrupt
from ..tools.show import RecordedValues
from .frame_cache import FrameCache
from .playhead import ViewerPlayhead
from .screen import Screen
from .takeover import Takeover

_BEHIND = 60  # frames cached before a seek's target, so that stepping back is instant
_TICK = 1 / 60
_KEY_REPEAT = 300, 30  # milliseconds before the first, and between the rest
_BACK, _FORWARD = (
    (pygame.K_LEFTBRACKET, pygame.K_PAGEUP),
    (pygame.K_RIGHTBRACKET, pygame.K_PAGEDOWN),
)
_PRESSES = (pygame.KEYDOWN, pygame.MOUSEBUTTONDOWN, pygame.JOYBUTTONDOWN, pygame.JOYHATMOTION)


@dataclass(frozen=True, slots=True)
class ViewResult:
    game: str
    #: The frame that was shown last, and its hash.
    frame: int
    hash: str | None
    divergence: Divergence | None
    takeovers: tuple[Result, ...]


def view(settings: Settings, first: int, takeover: Path, fields: tuple[str, ...]) -> ViewResult:
    with contextlib.closing(FrameCache(settings, _BEHIND, fields=fields)) as cache:
        check_frame("from", first, cache.timeline.name, cache.timeline.last)
        destination.check_apart(settings.playback, takeover)
        if fields and settings.playback and not cache.timeline.header.slim:
            with contextlib.closing(RecordedValues(settings.playback, lambda: settings)) as values:
                values.check(fields)
        try:
            window.check_display()
        except UsageError as error:
            cause = str(error).splitlines()[0]
            raise UsageError(f"{cause}\nsim video writes the frames to a file.") from None
        cache.scan()
        viewer = _Viewer(cache, first, takeover)
        with on_interrupt(viewer.quit), contextlib.closing(viewer):
            viewer.run()
        shot, game, takeovers = viewer.head.shot, settings.game.name, tuple(viewer.takeovers)
        return ViewResult(game, shot.frame, shot.hash or None, cache.divergence, takeovers)


class _Viewer:
    def __init__(self, cache: FrameCache, first: int, takeover: Path) -> None:
        self._cache, self._path = cache, takeover
        self.head = ViewerPlayhead(cache, first)
        self._screen = Screen(cache, self.head)
        self._is_open = True
        self._dragged: int | None = None
        self._takeover: Takeover | None = None
        self.takeovers: list[Result] = []
        pygame.joystick.init()
        pygame.key.set_repeat(*_KEY_REPEAT)

    def quit(self) -> None:
        self._is_open = False

    def close(self) -> None:
        self._end_takeover()
        pygame.display.quit()

    def run(self) -> None:
        last = time.monotonic()
        while self._is_open:
            for event in pygame.event.get():
                self._handle(event)
            passed, last = time.monotonic() - last, time.monotonic()
            if self._takeover:
                self._screen.draw_takeover(self._takeover)
                self._takeover.advance(max(_TICK / 4, last + _TICK - time.monotonic()))
                if self._takeover.result:
                    self._end_takeover()
            else:
                self.head.advance(passed)
                self._screen.draw(self._dragged)
                time.sleep(max(0.001, last + _TICK - time.monotonic()))

    def _handle(self, event: pygame.event.Event) -> None:
        if event.type == pygame.QUIT:
            self.quit()
        elif self._takeover:
            self._steer(self._takeover, event)
        elif event.type == pygame.KEYDOWN:
            self._screen.notice = ""
            self._keys(bool(event.mod & pygame.KMOD_SHIFT)).get(event.key, lambda: None)()
        elif event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEMOTION, pygame.MOUSEBUTTONUP):
            self._drag(event)

    def _keys(self, is_shifted: bool) -> dict[int, Callable[[], None]]:
        head = self.head
        return {
            pygame.K_SPACE: head.toggle,
            pygame.K_LEFT: lambda: head.step(-1, is_shifted),
            pygame.K_RIGHT: lambda: head.step(1, is_shifted),
            pygame.K_UP: lambda: head.change_speed(1),
            pygame.K_DOWN: lambda: head.change_speed(-1),
            pygame.K_HOME: lambda: head.seek(0),
            pygame.K_END: lambda: head.seek(self._cache.last),
            **dict.fromkeys(_BACK, lambda: head.jump(-1, self._screen.bar.marks())),
            **dict.fromkeys(_FORWARD, lambda: head.jump(1, self._screen.bar.marks())),
            pygame.K_d: self._seek_divergence,
            pygame.K_g: self._screen.toggle_ghosts,
            pygame.K_t: self._take_over,
            pygame.K_ESCAPE: self.quit,
        }

    def _seek_divergence(self) -> None:
        if found := self._cache.divergence:
            self.head.seek(found.frame)
        else:
            self._screen.notice = "No desync" + " so far" * (self._cache.scan_position is not None)

    def _drag(self, event: pygame.event.Event) -> None:
        """Seeking to an uncached frame is slow, so it waits until the button is released."""
        area = self._screen.bar_area
        is_grab = event.type == pygame.MOUSEBUTTONDOWN and event.button == 1
        if self._dragged is not None or (is_grab and area.collidepoint(event.pos)):
            self._dragged = frame = self._screen.bar.frame_at(area, event.pos[0])
            if event.type == pygame.MOUSEBUTTONUP:
                self._dragged = None
            self.head.is_paused = True
            if self._dragged is None or self._cache.has(frame):
                self.head.seek(frame)

    def _take_over(self) -> None:
        self.head.is_paused = True
        path = self._path
        if self.takeovers:
            path = path.with_stem(f"{path.stem}-{len(self.takeovers) + 1}")
        try:
            destination.check_apart(self._cache.settings.playback, path)
            self._takeover = Takeover(self._cache, self.head.frame, path)
            pygame.key.set_repeat()
            for number in range(pygame.joystick.get_count()):
                plugged = pygame.event.Event(pygame.JOYDEVICEADDED, device_index=number)
                self._takeover.devices.handle(plugged)
        except UsageError as error:
            self._screen.notice = str(error).splitlines()[0]

    def _steer(self, takeover: Takeover, event: pygame.event.Event) -> None:
        if event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE:
            self._end_takeover()
            return
        if hasattr(event, "pos") and takeover.shot and takeover.shot.picture:
            point = self._screen.in_picture(takeover.shot, event.pos)
            event = pygame.event.Event(event.type, {**event.dict, "pos": point})
        takeover.is_playing |= event.type in _PRESSES
        takeover.devices.handle(event)

    def _end_takeover(self) -> None:
        takeover, self._takeover = self._takeover, None
        if takeover and (made := takeover.close()):
            self.takeovers.append(made)
            crash = f", and the game crashed: {made.crash.type}" if made.crash else ""
            self._screen.notice = f"Recorded {made.frames} frames to {made.recording}{crash}"
        pygame.key.set_repeat(*_KEY_REPEAT)
