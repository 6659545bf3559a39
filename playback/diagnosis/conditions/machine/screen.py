"""Varies the size of the screen that the game is told of."""

import sys
from typing import Any

from .....engine.in_place import original
from .....engine.loading.own_files import TOOL_PACKAGES
from .....engine.patches import when_imported
from .....engine.shims import overrides
from .....engine.shims.callers import past_shims
from ....run.computer import SCREEN, TITLES
from ...call_sites import CallSiteRecorder
from .row import IF_ONLY_SHOWN, MachineShim, is_made_of, machine_kind

_SIZES = ((1920, 1080), (1024, 600), (2560, 1600))


class _Screen(MachineShim):
    def __init__(self, call_sites: CallSiteRecorder, setting: int) -> None:
        super().__init__(call_sites, setting)
        self._size = _SIZES[setting - 1] if self.is_varied else None
        #: Once the game has set a video mode, `Info` tells of that and not of the screen.
        self._has_mode = False
        call_sites.set(overrides, desktop=self._ask)
        call_sites.stack.enter_context(when_imported("pygame", self._install_in_pygame))

    def is_answer(self, value: object) -> bool:
        return is_made_of(value, self._size or ())

    def _ask(self) -> tuple[int, int] | None:
        return self._size if self.note_call() else None

    def _install_in_pygame(self) -> None:
        """For a class game. A script's own shims lie over these, and ask `overrides`."""
        import pygame

        from .....engine.shims.devices.display import DESKTOP_LISTS, DisplayInfo, is_zero

        display, call_sites = pygame.display, self.call_sites
        real_info, real_set_mode = original(display.Info), original(display.set_mode)

        def info() -> Any:
            real = real_info()
            if self._has_mode or not (size := self._ask()):
                return real
            call_sites.disguise(DisplayInfo, type(real))
            return DisplayInfo(real, size)

        def set_mode(size: Any = (0, 0), flags: Any = 0, *more: Any, **options: Any) -> Any:
            caller = past_shims(sys._getframe(), *TOOL_PACKAGES)
            self._has_mode |= bool(caller and call_sites.is_own_frame(caller))
            if is_zero(size) and not flags & pygame.SCALED and (desktop := self._ask()):
                # Full screen on the dummy driver would take that driver's own size.
                size, flags = desktop, flags & ~pygame.FULLSCREEN
            return real_set_mode(size, flags, *more, **options)

        def listing(real: Any) -> Any:
            def sizes(*given: Any, **options: Any) -> Any:
                found = real(*given, **options)
                return [size] if (size := self._ask()) else found

            return sizes

        lists = {name: listing(original(vars(display)[name])) for name in DESKTOP_LISTS}
        call_sites.set_checked(display, None, Info=info, set_mode=set_mode, **lists)


KIND = machine_kind(
    "screen size",
    [f"a screen of {width}x{height}" for width, height in _SIZES],
    advice="Give the world a fixed size, and scale it to the screen as you draw, as "
    f"pygame.SCALED does. {IF_ONLY_SHOWN}",
    install=_Screen,
    source=TITLES[SCREEN],
)
