"""The display that a script sees: presenting it ends a frame, and its sizes are the recording's."""

import contextlib
import importlib
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

import pygame

from ...display.opengl import HiddenWindow, gl_picture
from ...errors import UsageError
from ...in_place import original
from ...patches import Patches, when_imported
from ...tool_work import ToolWork, shims
from .. import overrides
from ..answers import Answers
from .mouse import point

DEFAULT_DESKTOP = (1280, 720)
_LARGEST_SIDE = 16384
_RENDERERS = ("pygame._sdl2.video", "pygame._render")
#: The display surface's flags that depend on the video driver.
_DRIVERS_FLAGS = pygame.FULLSCREEN | pygame.OPENGL
#: Functions whose results are recorded in a person's run, and their defaults in other runs.
_QUERIES = {
    "list_modes": [(1024, 768)],
    "get_num_displays": 1,
    "get_current_refresh_rate": 60,
    "get_desktop_refresh_rates": [60],
}
DESKTOP_LISTS = ("get_desktop_sizes", "list_modes")
#: Settings that only a real window honours: module, name after `set_`, and initial value.
_SWITCHES = (
    ("event", "grab", False),
    ("event", "keyboard_grab", False),
    ("mouse", "visible", True),
    ("mouse", "relative_mode", False),
)


def _bounded(width: int, height: int) -> tuple[int, int]:
    return min(max(width, 1), _LARGEST_SIDE), min(max(height, 1), _LARGEST_SIDE)


class DisplayInfo:
    def __init__(self, real: Any, size: tuple[int, int]) -> None:
        self._real, (self.current_w, self.current_h) = real, size

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def __repr__(self) -> str:
        before = repr(self._real).partition("current_w")[0]
        return f"{before}current_w = {self.current_w}, current_h = {self.current_h}\n>\n"


class Display:
    """With `keeps_picture`, it copies each picture that cannot be read after being presented."""

    def __init__(
        self,
        patches: Patches,
        answers: Answers,
        has_window: bool,
        keeps_picture: bool,
        on_present: Callable[[], None],
        refuse: Callable[[UsageError], NoReturn],
    ) -> None:
        display = pygame.display
        self._patches, self._answers, self._has_window = patches, answers, has_window
        self._keeps_picture = keeps_picture and not patches.is_legacy
        self._on_present, self._refuse = on_present, refuse
        self._real_set_mode, self._real_info = map(original, (display.set_mode, display.Info))
        self._hidden = None if has_window else HiddenWindow(patches)
        #: `_flags` are the flags that the game passed to `set_mode`.
        self._desktop, self._flags = DEFAULT_DESKTOP, 0
        self._position = (0, 0)
        #: The `pygame.Window` that the game made last, if it has made one.
        self.window: Any = None
        self._picture: pygame.Surface | None = None
        self.is_minimized = False
        for name in ("flip", "update"):
            present = self._presenting(original(getattr(display, name)), self._display_picture)
            patches.set_checked(display, None, **{name: present})
        patches.set_checked(display, None, set_mode=self._set_mode, Info=self._info)
        if not has_window:  # the dummy driver refuses these

            def set_cursor(*_: Any, **__: Any) -> None: ...

            set_cursor.__qualname__ = "Display.__init__.<locals>.<lambda>#3"  # under rules 1
            patches.set(pygame.mouse, set_cursor=set_cursor, set_system_cursor=lambda *_: None)
            patches.set(display, toggle_fullscreen=lambda: 1, iconify=lambda: False)
        if patches.is_legacy:
            self._install_legacy()
        else:
            self._install_answers()
            self._install_other_windows()

    def _install_legacy(self) -> None:
        patches = self._patches
        patches.set(
            pygame.display, get_desktop_sizes=lambda: [self._desktop], get_active=lambda: True
        )
        if window := getattr(pygame, "Window", None):
            flip = self._presenting(window.flip, lambda *_: None)
            patches.set(pygame, Window=type("Window", (window,), {"flip": flip}))

    def _install_answers(self) -> None:
        patches, display, real_flags = self._patches, pygame.display, pygame.Surface.get_flags

        def get_flags(surface: pygame.Surface, /) -> int:
            flags = real_flags(surface)
            if surface is not display.get_surface():
                return flags
            asked = self._flags & _DRIVERS_FLAGS
            given = self._answers.ask(f"flags for {asked}", lambda: flags & _DRIVERS_FLAGS, asked)
            return flags & ~_DRIVERS_FLAGS | given

        def toggled() -> None:
            self._flags ^= pygame.FULLSCREEN
            if surface := display.get_surface():
                self._fit(surface, surface.get_size())

        defaults: dict[str, Callable[..., Any]] = {
            "get_desktop_sizes": lambda: [self._desktop],
            "get_window_position": lambda: self._position,
            "get_window_size": lambda: _surface().get_size(),
            "is_fullscreen": lambda: bool(_surface().get_flags() & pygame.FULLSCREEN),
            "mode_ok": lambda size, flags=0, depth=0, display=0: (
                (depth or 24)
                * (not flags & pygame.FULLSCREEN or (*size,) in _QUERIES["list_modes"])  # type: ignore[operator]
            ),
        }
        for name in (*_QUERIES, *defaults):
            if real := original(getattr(display, name, None)):
                ask = partial(self._ask, real, defaults.get(name), _QUERIES.get(name))
                patches.set_checked(display, _check_on_first_display, **{name: ask})
        patches.set_checked(
            display, get_active=lambda: display.get_surface() is not None and not self.is_minimized
        )
        patches.set_checked(pygame.Surface, None, get_flags=get_flags)
        patches.after(display, "toggle_fullscreen", toggled)
        patches.after(display, "set_window_position", self._note_position)
        for module, name, first in _SWITCHES:
            if hasattr(getattr(pygame, module), f"get_{name}"):
                self._install_switch(getattr(pygame, module), name, first)

    def _install_switch(self, module: Any, name: str, first: bool) -> None:
        value, real = first, original(getattr(module, f"get_{name}"))

        def note(given: Any) -> None:
            nonlocal value
            value = bool(given)

        def get() -> bool:
            return self._answers.ask(f"{name} when set to {value}", real, value)

        self._patches.after(module, f"set_{name}", note)
        self._patches.after(pygame, "quit", partial(note, first))
        self._patches.set_checked(module, **{f"get_{name}": get})

    def _note_position(self, *given: Any) -> None:
        self._position = point(given)

    def _ask(self, real: Any, compute: Any, default: Any, *given: Any, **options: Any) -> Any:
        default = compute(*given, **options) if compute else default
        answer = self._answers.shim(real, default)(*given, **options)
        if real.__name__ in DESKTOP_LISTS and (desktop := overrides.desktop()):
            return [desktop]
        return answer

    def _install_other_windows(self) -> None:
        patches = self._patches

        def replace_present(module: str) -> None:
            kind = importlib.import_module(module).Renderer
            present = self._presenting(kind.present, lambda renderer: renderer.to_surface())
            patches.set_checked(kind, None, present=present)

        for module in _RENDERERS:
            patches.stack.enter_context(when_imported(module, partial(replace_present, module)))
        if window := getattr(pygame, "Window", None):
            real_init = window.__init__

            def init(made: Any, *arguments: Any, **options: Any) -> None:
                if options.get("opengl") and self._open_for_opengl():
                    options["hidden"] = True
                real_init(made, *arguments, **options)
                self.window = made
                size = self._answers.ask("size of a window", lambda: made.size, (0, 0))
                self._resize_window(size)

            def picture(shown: Any) -> pygame.Surface:
                return gl_picture(shown.size) if shown.opengl else shown.get_surface().copy()

            patches.set(window, __init__=init)
            patches.set_checked(window, None, flip=self._presenting(window.flip, picture))

    def set_desktop(self, width: int, height: int) -> None:
        self._desktop = _bounded(width, height)

    def resize(self, width: int, height: int) -> None:
        """Resizes the surface in a replay. A real window has already resized its own."""
        surface, size = pygame.display.get_surface(), _bounded(width, height)
        self._resize_window(size)
        follows = self._flags & pygame.RESIZABLE and not self._flags & pygame.SCALED
        if follows and surface is not None and surface.get_size() != size:
            self._set_plain_mode(size)

    def _resize_window(self, size: tuple[int, int]) -> None:
        with contextlib.suppress(pygame.error):  # the game has destroyed it
            if self.window and all(size) and not self._answers.record and self.window.size != size:
                self.window.set_windowed()
                self.window.size = _bounded(*size)

    def picture(self) -> pygame.Surface | None:
        """Returns the picture that was last presented."""
        return self._picture or pygame.display.get_surface()

    def _display_picture(self, *_: Any) -> pygame.Surface | None:
        return gl_picture(_surface().get_size()) if self._flags & pygame.OPENGL else None

    def _presenting(
        self, real: Callable[..., Any], picture: Callable[..., pygame.Surface | None]
    ) -> Callable[..., None]:
        def present(*arguments: Any, **options: Any) -> None:
            if self._keeps_picture:
                with ToolWork():
                    self._picture = picture(*arguments)
            real(*arguments, **options)
            self._on_present()

        return present

    def _set_mode(
        self, size: Any = (0, 0), flags: Any = 0, depth: Any = 0, display: Any = 0, vsync: Any = 0
    ) -> Any:
        if is_zero(size) and not flags & pygame.SCALED:
            size = overrides.desktop() or self._desktop
        if self._has_window:
            # With no display named, pygame chooses the one that the mouse is on.
            chosen = {"display": display} if display else {}
            surface = self._real_set_mode(size, flags, depth, vsync=vsync, **chosen)
        else:
            hidden = pygame.HIDDEN if flags & pygame.OPENGL and self._open_for_opengl() else 0
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "no fast renderer")  # true only of our driver
                # Full screen on the dummy driver would take that driver's own size.
                surface = self._real_set_mode(size, flags & ~pygame.FULLSCREEN | hidden, depth)
        self._flags, self.is_minimized = flags, False
        return surface if self._patches.is_legacy else self._fit(surface, size)

    def _fit(self, surface: pygame.Surface, asked: Any) -> Any:
        """A real screen may give another size than was asked for, so a replay gets that size."""
        default = int(asked[0]), int(asked[1])
        size = self._answers.ask(f"size for {default}, {self._flags}", surface.get_size, default)
        is_right = surface.get_size() == size or not all(size)
        return surface if is_right else self._set_plain_mode(_bounded(*size))

    def _set_plain_mode(self, size: tuple[int, int]) -> Any:
        hidden = pygame.HIDDEN if self._hidden and self._hidden.is_open else 0
        return self._real_set_mode(size, self._flags & ~pygame.FULLSCREEN | hidden)

    def _open_for_opengl(self) -> bool:
        """Switches a headless run to the real driver. Returns whether to hide the window."""
        try:
            if self._hidden:
                self._hidden.open()
        except UsageError as error:
            self._refuse(error)
        return bool(self._hidden)

    def _info(self) -> DisplayInfo:
        surface, real = pygame.display.get_surface(), self._real_info()
        self._patches.disguise(DisplayInfo, type(real))
        size = (overrides.desktop() or self._desktop) if surface is None else surface.get_size()
        return DisplayInfo(real, size)


def is_zero(size: Any) -> bool:
    """A size of the wrong type is left for pygame to refuse."""
    try:
        return not any(size) and len(size) == 2
    except TypeError:
        return False


def _surface() -> pygame.Surface:
    if (surface := pygame.display.get_surface()) is None:
        raise pygame.error("No open window")
    return surface


def _check_on_first_display(real: Any, *given: Any, **options: Any) -> None:
    """The recording's machine may have had more displays than this one."""
    with shims(on=False):
        try:
            real(*given, **options)
        except ValueError as error:
            if "display index" not in str(error):
                raise
