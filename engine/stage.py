"""Sets the stage for a class game: what it draws on, and where its input comes from."""

import contextlib
from collections.abc import Callable, Iterator
from itertools import repeat
from typing import TYPE_CHECKING, Any, Literal

from . import headless
from .game import Contract
from .inputs import Controls
from .pacing import Pacer
from .run import Source

if TYPE_CHECKING:
    from .window import Window

Render = Literal["yes", "no", "offscreen"]


@contextlib.contextmanager
def devices_for(render: Render) -> Iterator[None]:
    """Enter this before the game is imported, since it may start pygame as it is."""
    with (
        # SDL would turn Ctrl-C into a closed window, and only when there is one.
        headless.environment(PYGAME_HIDE_SUPPORT_PROMPT="1", SDL_NO_SIGNAL_HANDLERS="1"),
        contextlib.nullcontext() if render == "yes" else headless.no_devices(),
        headless.pygame_left_as_found(),
    ):
        yield


class Stage:
    def __init__(
        self, contract: Contract, render: Render, vsync: bool, stack: contextlib.ExitStack
    ) -> None:
        self.size = contract.size(needed=render != "no")
        self._window: Window | None = None
        #: Gives the surface to draw on, or None once the game has shut the display.
        self.surface: Callable[[], Any] | None = None
        if render == "yes":
            from . import window

            self._window = window.Window(self.size, contract.game.__name__, vsync)
            headless.let_mode_change(stack)
        elif render == "offscreen" and contract.has_draw:
            headless.start_pygame(self.size, stack)
        else:
            stack.enter_context(headless.pygame_when_imported(self.size, stack))
        if render != "no" and contract.has_draw:
            import pygame

            contract.check_draw()
            self.surface = pygame.display.get_surface

    @property
    def is_closed(self) -> bool:
        return self._window is not None and self._window.closed

    def live(self, player: Iterator[Controls] | None, timestep: float | None) -> Source:
        """With no player, a person plays if there is a window. With no timestep, dt is measured."""
        if self._window:
            return self._window.live(player or self._window.person(), timestep)
        steps = repeat(timestep) if timestep else iter(Pacer().measure, None)
        return zip(player or repeat(Controls()), steps, strict=False)

    def replayed(self, source: Source) -> Source:
        return self._window.paced(source) if self._window else source
