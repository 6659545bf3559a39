"""OpenGL for headless runs. SDL's dummy driver has none, so they use a hidden window."""

import ctypes
import ctypes.util
import os
import sys
from functools import cache
from typing import Any

import pygame

from ..errors import UsageError
from ..patches import Patches
from ..tool_work import ToolWork
from . import headless, window

_RGBA, _UNSIGNED_BYTE = 0x1908, 0x1401
_LIBRARIES = {"win32": "opengl32", "darwin": "OpenGL"}


class HiddenWindow:
    """Moves pygame from the dummy driver to the real one, when the game asks for OpenGL."""

    def __init__(self, patches: Patches) -> None:
        self._attributes: dict[int, int] = {}
        self.is_open = False
        # Changed in place under rules 1 too, whose recordings hold the real function.
        in_place = Patches(patches.stack, patches.owns)
        in_place.after(pygame.display, "gl_set_attribute", self._attributes.__setitem__)

    def open(self) -> None:
        """The caller must then add `pygame.HIDDEN` to the window's flags."""
        if not self.is_open:
            with ToolWork():
                self._change_driver()
            self.is_open = True

    def _change_driver(self) -> None:
        display = pygame.display
        caption, next_type = display.get_caption(), pygame.event.custom_type()
        display.quit()
        os.environ.pop("SDL_VIDEODRIVER", None)
        os.environ.update(headless.own_video_driver)
        try:
            window.check_display()
            has_display = display.get_driver() != "dummy"
        except UsageError:
            has_display = False
        if not has_display:
            raise UsageError(
                "The game uses OpenGL, which needs a display.\n"
                "Run sim on a desktop, or under Xvfb, as in: xvfb-run sim ..."
            )
        # Shutting the display has reset all of these.
        display.set_caption(*caption or ["pygame window"])
        for attribute, value in self._attributes.items():
            display.gl_set_attribute(attribute, value)
        while next_type > pygame.USEREVENT + 1 and pygame.event.custom_type() < next_type - 1:
            pass


@cache
def _library() -> Any:
    load = getattr(ctypes, "WinDLL", ctypes.CDLL)
    return load(ctypes.util.find_library(_LIBRARIES.get(sys.platform, "GL")))


def gl_picture(size: tuple[int, int]) -> pygame.Surface:
    """Reads OpenGL's back buffer: what is drawn but not yet presented."""
    pixels = ctypes.create_string_buffer(4 * size[0] * size[1])
    _library().glReadPixels(0, 0, *size, _RGBA, _UNSIGNED_BYTE, pixels)
    return pygame.image.frombytes(pixels.raw, size, "RGBX", True)


def drawn_on(display: pygame.Surface) -> pygame.Surface:
    """The display surface, or what OpenGL has drawn if it is an OpenGL window."""
    is_opengl = display.get_flags() & pygame.OPENGL and pygame.display.get_driver() != "dummy"
    return gl_picture(display.get_size()) if is_opengl else display
