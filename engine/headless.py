"""Gives a game with no window the pygame that it would have with one, if it imports pygame at all.

A game may load fonts and convert images in `__init__`, which needs pygame started and a video mode.
"""

import contextlib
import os
import sys
from collections.abc import Iterator
from typing import Any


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


def no_devices() -> contextlib.AbstractContextManager[None]:
    return environment(SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")


def let_mode_change(stack: contextlib.ExitStack) -> None:
    """pygame cannot give a renderer to a window that had none, and ours came before the game's."""
    import pygame

    original = pygame.display.set_mode

    def set_mode(*arguments: Any, **options: Any) -> Any:
        try:
            return original(*arguments, **options)
        except pygame.error:
            pygame.display.quit()
            pygame.display.init()
            return original(*arguments, **options)

    pygame.display.set_mode = set_mode
    stack.callback(setattr, pygame.display, "set_mode", original)


def start_pygame(size: tuple[int, int], stack: contextlib.ExitStack) -> None:
    import pygame

    pygame.init()
    let_mode_change(stack)
    surface = pygame.display.get_surface()
    if surface is None or (pygame.display.get_driver() == "dummy" and surface.get_size() != size):
        pygame.display.set_mode(size)


def to_screen(x: float, y: float) -> tuple[float, float]:
    """For a game with no camera. One that draws with pymunk may have told it that y is up."""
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
