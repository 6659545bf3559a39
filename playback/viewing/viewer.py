"""`sim view`: the window, and what its keys do."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pygame
from pygame import Rect

from ...engine import UsageError, window
from ...engine.headless import environment
from ...engine.paths import shown_path
from .. import destination
from ..interrupts import on_interrupt
from ..results import Divergence, Result
from ..settings import Settings
from . import bar, looks, scene
from .canvas import FAINT, INK, PANEL, WRONG, panel, text
from .film import Film
from .playhead import Playhead
from .takeover import Takeover

_BEHIND = 60  # frames that come with one that is sought, so that a step back is at once
_TICK = 1 / 60
_SETTLE = 0.1  # seconds after a step
_WORDS_SHARE = 5  # times as long as it took to name the fields passes before that is done again
_HELP_HEIGHT = 24
_LEAST_WIDTH = 860
_HELP = (
    "space pause    left, right step (shift: 1 s)    up, down speed    "
    "[ ] marks    d desync    g ghosts    t take over    esc close"
)
_BACK, _ON = (pygame.K_LEFTBRACKET, pygame.K_PAGEUP), (pygame.K_RIGHTBRACKET, pygame.K_PAGEDOWN)
_PRESSES = (pygame.KEYDOWN, pygame.MOUSEBUTTONDOWN, pygame.JOYBUTTONDOWN, pygame.JOYHATMOTION)


@dataclass(frozen=True, slots=True)
class Viewed:
    game: str
    #: The frame that was shown last, and its hash.
    frame: int
    hash: str | None
    divergence: Divergence | None
    takeovers: tuple[Result, ...]


def view(settings: Settings, first: int, takeover: Path) -> Viewed:
    with contextlib.closing(Film(settings, _BEHIND)) as film:
        film.timeline.check("from", first)
        destination.check_apart(settings.playback, takeover)
        try:
            window.check_display()
        except UsageError as error:
            cause = str(error).splitlines()[0]
            raise UsageError(f"{cause}\nsim video writes the frames to a file.") from None
        film.scout()
        viewer = _Viewer(film, first, takeover)
        with on_interrupt(viewer.quit), contextlib.closing(viewer):
            viewer.run()
        shot = viewer.head.shot
        return Viewed(
            settings.game.name, shot.frame, shot.hash or None, film.divergence, tuple(viewer.made)
        )


class _Viewer:
    def __init__(self, film: Film, first: int, takeover: Path) -> None:
        self._film, self._path = film, takeover
        self._bar = bar.Bar(film, 0, film.timeline.last)
        self.head = Playhead(film, first)
        self._shows_ghosts, self._is_open = True, True
        self._dragged: int | None = None
        self._takeover: Takeover | None = None
        self._notice, self._is_sized = "", False
        #: The fields that differ, and when they are to be named again.
        self._worded = 0.0, tuple[str, ...]()
        self.made: list[Result] = []
        self._resize(scene.DEFAULT_SIZE)
        pygame.joystick.init()
        pygame.key.set_repeat(300, 30)

    def quit(self) -> None:
        self._is_open = False

    def close(self) -> None:
        self._hand_back()
        pygame.display.quit()

    def run(self) -> None:
        last = time.monotonic()
        while self._is_open:
            for event in pygame.event.get():
                self._handle(event)
            passed, last = time.monotonic() - last, time.monotonic()
            if self._takeover:
                self._draw_takeover(self._takeover)
                self._takeover.advance(max(_TICK / 4, last + _TICK - time.monotonic()))
                if self._takeover.result:
                    self._hand_back()
            else:
                self.head.advance(passed)
                self._draw()
                time.sleep(max(0.001, last + _TICK - time.monotonic()))

    def _handle(self, event: pygame.event.Event) -> None:
        if event.type == pygame.QUIT:
            self.quit()
        elif self._takeover:
            self._steer(self._takeover, event)
        elif event.type == pygame.KEYDOWN:
            self._notice = ""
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
            pygame.K_END: lambda: head.seek(self._film.last),
            **dict.fromkeys(_BACK, lambda: head.jump(-1, self._bar.marks())),
            **dict.fromkeys(_ON, lambda: head.jump(1, self._bar.marks())),
            pygame.K_d: self._seek_divergence,
            pygame.K_g: self._toggle_ghosts,
            pygame.K_t: self._take_over,
            pygame.K_ESCAPE: self.quit,
        }

    def _toggle_ghosts(self) -> None:
        self._shows_ghosts = not self._shows_ghosts

    def _seek_divergence(self) -> None:
        if found := self._film.divergence:
            self.head.seek(found.frame)
        else:
            self._notice = "No desync" + " so far" * (self._film.scouted is not None)

    def _drag(self, event: pygame.event.Event) -> None:
        """A frame that is not at hand is sought when the button comes up, since that is slow."""
        area = self._areas()[1]
        is_grab = event.type == pygame.MOUSEBUTTONDOWN and event.button == 1
        if self._dragged is not None or (is_grab and area.collidepoint(event.pos)):
            self._dragged = frame = self._bar.frame_at(area, event.pos[0])
            if event.type == pygame.MOUSEBUTTONUP:
                self._dragged = None
            self.head.is_paused = True
            if self._dragged is None or self._film.has(frame):
                self.head.seek(frame)

    def _take_over(self) -> None:
        self.head.is_paused = True
        path = self._path
        if self.made:
            path = path.with_stem(f"{path.stem}-{len(self.made) + 1}")
        try:
            destination.check_apart(self._film.settings.playback, path)
            self._takeover = Takeover(self._film, self.head.frame, path)
            pygame.key.set_repeat()
            for number in range(pygame.joystick.get_count()):
                plugged = pygame.event.Event(pygame.JOYDEVICEADDED, device_index=number)
                self._takeover.devices.handle(plugged)
        except UsageError as error:
            self._notice = str(error).splitlines()[0]

    def _steer(self, takeover: Takeover, event: pygame.event.Event) -> None:
        if event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE:
            self._hand_back()
            return
        if hasattr(event, "pos") and takeover.shot and takeover.shot.picture:
            place = scene.picture_area(takeover.shot, self._areas()[0])
            scale = takeover.shot.size[0] / max(place.width, 1)
            x, y = ((n - start) * scale for n, start in zip(event.pos, place.topleft, strict=True))
            event = pygame.event.Event(event.type, {**event.dict, "pos": (int(x), int(y))})
        takeover.is_playing |= event.type in _PRESSES
        takeover.devices.handle(event)

    def _hand_back(self) -> None:
        takeover, self._takeover = self._takeover, None
        if takeover and (made := takeover.close()):
            self.made.append(made)
            crash = made.crash
            self._notice = f"Recorded {made.frames} frames to {made.recording}" + (
                f", and the game crashed: {crash.type}" if crash else ""
            )
        pygame.key.set_repeat(300, 30)

    def _resize(self, size: tuple[int, int]) -> None:
        below = bar.HEIGHT + _HELP_HEIGHT
        most = Rect((0, 0), pygame.display.get_desktop_sizes()[0]).inflate(-40, -80 - below)
        wanted = Rect((0, 0), size)
        width, height = (
            wanted if most.w >= wanted.w and most.h >= wanted.h else wanted.fit(most)
        ).size
        with environment(SDL_VIDEO_CENTERED="1"):
            pygame.display.set_mode((max(width, _LEAST_WIDTH), height + below), pygame.RESIZABLE)

    def _areas(self) -> tuple[Rect, Rect, Rect]:
        """Of the picture, the bar and the line of help."""
        width, height = pygame.display.get_surface().get_size()
        picture = Rect(0, 0, width, max(1, height - bar.HEIGHT - _HELP_HEIGHT))
        timeline = Rect(0, picture.bottom, width, bar.HEIGHT)
        return picture, timeline, Rect(0, timeline.bottom, width, _HELP_HEIGHT)

    def _draw(self) -> None:
        shot, film = self.head.shot, self._film
        if shot.picture and not self._is_sized:
            self._is_sized = True
            self._resize(shot.size)
        screen, area = pygame.display.get_surface(), self._areas()[0]
        scene.draw_picture(screen, area, shot)
        if self._shows_ghosts:
            scene.draw_differences(screen, area, shot, self._words())
        if shot.frame >= 0:
            self._bar.draw_news(screen, scene.picture_area(shot, area), shot.frame)
        if self.head.is_seeking:
            panel(screen, [text(_replaying(film.reached, self.head.frame))], center=area.center)
        elif self._notice:
            panel(screen, [text(self._notice)], midtop=(area.centerx, 12))
        frame = self.head.frame if self._dragged is None else self._dragged
        self._finish(frame, film.timeline.controls(frame).shown(), self.head.status, _HELP)

    def _words(self) -> tuple[str, ...]:
        """To name fields is slow, so while it plays that is done only now and then."""
        shot, now = self.head.shot, time.monotonic()
        is_still = self.head.is_paused and now > self.head.moved_at + _SETTLE
        if is_still or now > self._worded[0] or not shot.recorded:
            words = looks.differences(shot)
            self._worded = time.monotonic() + _WORDS_SHARE * (time.monotonic() - now), words
        return self._worded[1]

    def _draw_takeover(self, takeover: Takeover) -> None:
        screen, area = pygame.display.get_surface(), self._areas()[0]
        shot = takeover.shot or self.head.shot
        scene.draw_picture(screen, area, shot)
        if takeover.shot is None:
            panel(screen, [text(_replaying(takeover.reached, self.head.frame))], center=area.center)
        elif not takeover.is_playing:
            panel(screen, [text("It is yours. Press a key to play on.", INK)], center=area.center)
        pygame.draw.rect(screen, WRONG, area, 3)
        status = "recording" if takeover.shot else "seeking"
        self._finish(
            shot.frame, takeover.held, status, f"esc ends it    {shown_path(takeover.path)}"
        )

    def _finish(self, frame: int, keys: tuple[str, ...], status: str, words: str) -> None:
        screen, (_, timeline, foot) = pygame.display.get_surface(), self._areas()
        self._bar.draw(screen, timeline, max(frame, 0), keys, status, bool(self._takeover))
        screen.fill(PANEL, foot)
        screen.blit(text(words, FAINT, 18), foot.move(12, 3))
        # While it plays the title stands still, or a desktop would spend its time on that.
        where = f", frame {frame}" * status.startswith("paused")
        title = f"sim view {self._film.timeline.name}: {status}{where}"
        if pygame.display.get_caption()[0] != title:
            pygame.display.set_caption(title)
        pygame.display.flip()


def _replaying(reached: int, frame: int) -> str:
    return f"Replaying to frame {frame}: {min(100, 100 * reached // max(frame, 1))}%"
