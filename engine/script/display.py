"""The display that a script sees: presenting it ends a frame, and its sizes are the recording's."""

from collections.abc import Callable
from typing import Any, NoReturn

import pygame

from ..errors import UsageError
from ..stand_ins.in_place import original
from ..stand_ins.patches import Patches

DEFAULT_DESKTOP = (1280, 720)
_LARGEST_SIDE = 16384


def _bounded(width: int, height: int) -> tuple[int, int]:
    return min(max(width, 1), _LARGEST_SIDE), min(max(height, 1), _LARGEST_SIDE)


class _Info:
    def __init__(self, real: Any, size: tuple[int, int]) -> None:
        self._real, (self.current_w, self.current_h) = real, size

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)


class Display:
    def __init__(
        self,
        patches: Patches,
        has_window: bool,
        on_present: Callable[[], None],
        refuse: Callable[[UsageError], NoReturn],
    ) -> None:
        display = pygame.display
        self._has_window, self._on_present, self._refuse = has_window, on_present, refuse
        self._real_set_mode, self._real_info = map(original, (display.set_mode, display.Info))
        self._desktop, self._flags = DEFAULT_DESKTOP, 0
        patches.set(
            display,
            flip=self._presenting(original(display.flip)),
            update=self._presenting(original(display.update)),
            set_mode=self._set_mode,
            Info=self._info,
            get_desktop_sizes=lambda: [self._desktop],
            get_active=lambda: True,
        )
        if not has_window:  # the dummy driver refuses these
            patches.set(
                pygame.mouse, set_cursor=lambda *_, **__: None, set_system_cursor=lambda *_: None
            )
            patches.set(display, toggle_fullscreen=lambda: 1, iconify=lambda: False)
        if window := getattr(pygame, "Window", None):
            own = type("Window", (window,), {"flip": self._presenting(window.flip)})
            patches.set(pygame, Window=own)

    def set_desktop(self, width: int, height: int) -> None:
        self._desktop = _bounded(width, height)

    def resize(self, width: int, height: int) -> None:
        """A real window's surface has followed it already. A replay's must be made to."""
        surface, size = pygame.display.get_surface(), _bounded(width, height)
        follows = self._flags & pygame.RESIZABLE and not self._flags & pygame.SCALED
        if follows and surface is not None and surface.get_size() != size:
            self._real_set_mode(size, self._flags)

    def _presenting(self, real: Callable[..., Any]) -> Callable[..., None]:
        def present(*arguments: Any, **options: Any) -> None:
            real(*arguments, **options)
            self._on_present()

        return present

    def _set_mode(self, size: Any = (0, 0), flags: int = 0, *more: Any, **options: Any) -> Any:
        if not any(size) and not flags & pygame.SCALED:
            size = self._desktop
        if not self._has_window:
            if flags & pygame.OPENGL:
                cure = "Pass -render=yes, under Xvfb if need be."
                self._refuse(UsageError(f"The game uses OpenGL, which needs a display.\n{cure}"))
            # Full screen on the dummy driver would take that driver's own size.
            flags, more, options = flags & ~pygame.FULLSCREEN, more[:1], {**options, "vsync": 0}
        self._flags = flags
        return self._real_set_mode(size, flags, *more, **options)

    def _info(self) -> _Info:
        surface = pygame.display.get_surface()
        return _Info(self._real_info(), self._desktop if surface is None else surface.get_size())
