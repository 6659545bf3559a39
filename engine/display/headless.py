"""Sets pygame up for a headless run as it would be with a window, if the game imports it.

A game may load fonts and convert images in `__init__`, which needs pygame started and a video mode.
"""

import contextlib
import os
import sys
from collections.abc import Iterator


@contextlib.contextmanager
def environment(**values: str) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value


#: The user's own SDL_VIDEODRIVER, if any, saved while `no_devices` overrides it.
own_video_driver: dict[str, str] = {}


def no_devices() -> contextlib.AbstractContextManager[None]:
    own_video_driver.clear()
    own_video_driver.update(item for item in os.environ.items() if item[0] == "SDL_VIDEODRIVER")
    return environment(SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")


def to_screen(x: float, y: float) -> tuple[float, float]:
    """Converts world to screen for a game with no camera. pymunk's drawing may have y up."""
    surface = sys.modules["pygame"].display.get_surface()
    is_up = getattr(sys.modules.get("pymunk.pygame_util"), "positive_y_is_up", False)
    return x, surface.get_height() - y if is_up and surface else y


@contextlib.contextmanager
def pygame_left_as_found() -> Iterator[None]:
    """Shuts the display that a run started, so that the next run in this process can choose."""

    def is_started() -> bool:
        return "pygame.display" in sys.modules and sys.modules["pygame.display"].get_init()

    was_started = is_started()
    try:
        yield
    finally:
        if is_started() and not was_started:
            # Not `pygame.quit()`, after which a font that a game has cached crashes the process.
            sys.modules["pygame.display"].quit()
