"""A real window: it shows frames in real time and reads the player's input."""

import contextlib
import os
import time
import warnings
from collections.abc import Iterator

import pygame

from ..errors import UsageError
from ..input.devices import Devices
from ..input.inputs import Controls
from ..run import Source
from .headless import environment
from .pacing import Pacer

_HEADLESS_DRIVERS = ("dummy", "offscreen")
_SHORTEST_REAL_FRAME = 1 / 250  # so that a game with no vsync does not spin
_PAUSED_POLL = 0.02
_MOST_POSTED = 256


class Window:
    def __init__(self, size: tuple[int, int], title: str, vsync: bool) -> None:
        self._devices, self._title = Devices(), title
        self._paused = False
        self.closed = False
        try:
            _open(size, vsync)
        except pygame.error as error:
            raise _no_display(f" ({error})") from None
        pygame.display.set_caption(title)

    def person(self) -> Iterator[Controls]:
        while True:
            yield self._devices.controls()

    def live(self, controls: Iterator[Controls], timestep: float | None) -> Source:
        """Reads each frame's controls when it is due. With no timestep, dt is measured."""
        # A measured dt already makes up for a slow frame, so there is then nothing to catch up.
        pacer, stopwatch = Pacer() if timestep else Pacer(longest_lag=0), Pacer()
        stopwatch.measure()
        while self._wait(pacer, timestep or _SHORTEST_REAL_FRAME):
            yield next(controls), timestep or stopwatch.measure()

    def paced(self, source: Source) -> Source:
        pacer = Pacer()
        for controls, dt in source:
            if not self._wait(pacer, dt):
                return
            yield controls, dt

    def _wait(self, pacer: Pacer, dt: float) -> bool:
        """Returns False if the player or the game has closed the window."""
        self.closed |= not pygame.display.get_init()
        if not self.closed:
            pacer.wait(dt, pygame.display.flip)
            self._pump()
        while self._paused and not self.closed:
            time.sleep(_PAUSED_POLL)
            pygame.display.flip()
            self._pump()
        return not self.closed

    def _pump(self) -> None:
        events = pygame.event.get()
        # Put back the game's own events, so that it sees them as it does in a headless run.
        for event in [event for event in events if event.type >= pygame.USEREVENT][-_MOST_POSTED:]:
            pygame.event.post(event)
        for event in events:
            if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
                self.closed = True
            elif event.type == pygame.KEYDOWN and event.key == pygame.K_PAUSE:
                self._paused = not self._paused
                pygame.display.set_caption(self._title + " (paused)" * self._paused)
            else:
                self._devices.handle(event)


def check_display() -> None:
    try:
        pygame.display.init()
    except pygame.error as error:
        raise _no_display(f" ({error})") from None
    # With no display, SDL silently falls back on a driver that shows nothing.
    if pygame.display.get_driver() in _HEADLESS_DRIVERS and not os.environ.get("SDL_VIDEODRIVER"):
        raise _no_display("")


def audio_fallback() -> dict[str, str]:
    """Returns the environment variables that let a game load sounds with no sound card."""
    if not pygame.mixer or pygame.mixer.get_init():
        return {}
    try:
        pygame.mixer.init()
    except pygame.error:
        return {"SDL_AUDIODRIVER": "dummy"}
    pygame.mixer.quit()
    return {}


def _open(size: tuple[int, int], vsync: bool) -> None:
    check_display()
    with environment(**audio_fallback()):
        pygame.init()
    if vsync:
        with contextlib.suppress(pygame.error), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # pygame warns if there is no fast renderer
            pygame.display.set_mode(size, pygame.SCALED | pygame.RESIZABLE, vsync=1)
            return
    pygame.display.set_mode(size)


def _no_display(reason: str) -> UsageError:
    return UsageError(
        f"There is no display to open a window on{reason}.\n"
        "Pass -render=no to run without drawing, or -render=offscreen to draw without a window."
    )
