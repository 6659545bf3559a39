"""Hosts a class game: what it draws on, and where its input comes from."""

import contextlib
import random
import sys
from collections.abc import Callable, Iterator
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..statediff.origins import at_home
from . import headless, messages, seeds
from .game import Contract, Setup
from .host import OnStuck, Options
from .inputs import Controls
from .loading import imported
from .loop import ClassLoop
from .monkey import DEFAULT_CONTROLS, Steering, monkey
from .pacing import Pacer
from .run import Run, Source
from .spec import GameSpec

if TYPE_CHECKING:
    from .window import Window


class ClassHost:
    set_up_frames, least_fields = 0, 0

    def __init__(self, spec: GameSpec, options: Options, stack: contextlib.ExitStack) -> None:
        game, self.code = stack.enter_context(imported(spec))
        stack.enter_context(at_home(game.__module__))
        file = getattr(sys.modules.get(game.__module__), "__file__", None)
        self.folder = Path(file).resolve().parent if file else self.code.folder
        self._options, self._contract = options, Contract(game, spec.name)
        has_none = options.is_replay and options.level is None
        self.level = None if has_none else self._contract.level(options.level)
        self.ignore, self.is_drawn = self._contract.ignore, options.render != "no"
        self._size = self._contract.size(needed=self.is_drawn)
        self._window: Window | None = None
        self._surface: Callable[[], Any] | None = None
        self._open_display(stack)

    def _open_display(self, stack: contextlib.ExitStack) -> None:
        contract, render = self._contract, self._options.render
        if render == "yes":
            from . import window

            self._window = window.Window(self._size, contract.game.__name__, self._options.vsync)
            headless.let_mode_change(stack)
        elif render == "offscreen" and contract.has_draw:
            headless.start_pygame(self._size, stack)
        else:
            stack.enter_context(headless.pygame_when_imported(self._size, stack))
        if self.is_drawn and contract.has_draw:
            import pygame

            contract.check_draw()
            self._surface = pygame.display.get_surface

    @property
    def is_closed(self) -> bool:
        return self._window is not None and self._window.closed

    def monkey(self, steering: Steering) -> Source:
        controls = self._contract.controls() if steering.keys is None else steering.keys
        controls = DEFAULT_CONTROLS if controls is None else controls
        return self._live(monkey(controls, self._size, self._options.seed, steering))

    def person(self) -> Source:
        return self._live(self._window.person() if self._window else repeat(Controls()))

    def _live(self, player: Iterator[Controls]) -> Source:
        timestep = self._options.timestep
        if self._window:
            return self._window.live(player, timestep)
        return zip(
            player, repeat(timestep) if timestep else iter(Pacer().measure, None), strict=False
        )

    def replayed(self, source: Source) -> Source:
        return self._window.paced(source) if self._window else source

    def play(self, run: Run, on_stuck: OnStuck) -> bool:
        seeds.seed_global_generators(self._options.seed)
        setup = Setup(self.level, random.Random(self._options.seed), run.emit)
        with messages.sent_through(run.emit):
            return ClassLoop(self._contract, run, self.code.owns).play(setup, self._surface)
