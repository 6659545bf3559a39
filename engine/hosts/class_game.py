"""Hosts a class game: imports it, opens its display, and connects its input."""

import collections
import contextlib
import random
import sys
import traceback
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from itertools import repeat
from pathlib import Path
from types import FrameType, ModuleType
from typing import TYPE_CHECKING, Any

from ...statediff.insides import frame_locals
from ...statediff.origins import at_home
from .. import messages
from ..abilities import CLASS_GAME
from ..display import headless
from ..display.pacing import Pacer
from ..game import Contract, Setup
from ..garbage import Collector
from ..generators import GlobalGenerators
from ..host import DEFAULT_TIMESTEP, OnStuck, Options
from ..in_place import original
from ..input.inputs import Controls
from ..loading.importer import imported, imported_module
from ..loading.own_code import OwnCode
from ..loading.spec import GameSpec
from ..monkey import DEFAULT_CONTROLS, Steering, monkey
from ..outside_state import OutsideState
from ..patches import Patches, when_imported
from ..run import Run, Source
from ..shims import language
from ..shims.files.files import Files
from ..shims.files.saves import Reads
from ..shims.outside.install import install_outside
from ..shims.outside.log import ExchangeLog
from ..shims.randomness import record_library_secrets
from ..shims.shutdown import Shutdown
from ..tool_work import ToolWork
from .class_loop import ClassLoop

if TYPE_CHECKING:
    import pygame

    from ..display.window import Window

_THREADS_GRACE = 0.1  # seconds; short, since every replay waits this long for a thread pool


class ClassHost:
    #: Whether the randomness that libraries take from the system is recorded.
    records_secrets = True

    def __init__(self, spec: GameSpec, options: Options, stack: contextlib.ExitStack) -> None:
        self._options, self._seed = options, options.seed
        self.exchanges = ExchangeLog(options.outside, options.warn, None)
        generators = GlobalGenerators(options.seed, stack)
        game, self.code = self._load(spec, stack)
        # Its own globals are not state, so those of -into's packages are found as a library's are.
        self.outside = OutsideState(self.code.without_packages(), generators, options.format)
        self.kind, self._contract = game, Contract(game, spec.name)
        self.levels = self._contract.levels()
        self.bases = tuple(base for base in game.__mro__ if {"update", "draw"} & {*vars(base)})
        self.loop: ClassLoop | None = None
        has_no_level = options.is_replay and options.level is None
        self.level = None if has_no_level else self._contract.level(options.level)
        self.ignore, self.is_drawn = self._contract.ignore, options.render != "no"
        self.has_picture, self.has_window = self._contract.has_draw, options.render == "yes"
        self.timestep = options.timestep or DEFAULT_TIMESTEP
        self.size = self._contract.size(needed=self.is_drawn)
        self._window: Window | None = None
        self._surface: Callable[[], Any] | None = None
        with ToolWork():
            self._open_display(stack)

    def _load(self, spec: GameSpec, stack: contextlib.ExitStack) -> tuple[type, OwnCode]:
        """Imports the game's class, and sets `folder`."""
        game, code = stack.enter_context(imported(spec, partial(self._install_shims, stack)))
        stack.enter_context(at_home(game.__module__))
        file = getattr(sys.modules.get(game.__module__), "__file__", None)
        self.folder = Path(file).resolve().parent if file else code.folder
        return game, code

    def _load_module(
        self, spec: GameSpec, stack: contextlib.ExitStack
    ) -> tuple[ModuleType | None, OwnCode]:
        """Imports the game's module, and sets `folder`, for a subclass that makes the class."""
        install = partial(self._install_shims, stack)
        module, code = stack.enter_context(imported_module(spec, install))
        self.folder = spec.path.parent if spec.path else code.folder
        return module, code

    def _install_shims(self, stack: contextlib.ExitStack, code: OwnCode) -> None:
        options = self._options
        options.on_code(code)
        patches = Patches(stack, code.owns, options.rules)
        language.install(patches, options.other_machine, options.disk)
        reads = Reads(code, options.machine)
        Files(
            patches,
            options.disk,
            reads,
            code,
            self.exchanges,
            is_script=False,
            is_in_child=options.is_in_child,
        )
        install_outside(patches, self.exchanges, code, options.is_in_child)
        if self.records_secrets and not patches.is_legacy:
            record_library_secrets(patches, self.exchanges)
        if options.disk.folder or options.is_replay:
            # Always the current rules: their `atexit` shim looks real to any snapshot.
            shutdown = Shutdown(Patches(stack, code.owns), options.is_in_child)
            stack.callback(self._shut_down, shutdown, code)
        stack.callback(setattr, self.exchanges.progress, "is_over", True)
        self.collector = Collector(patches, code, CLASS_GAME.set_up_frames)
        self.collector.begin_set_up()

    def _shut_down(self, shutdown: Shutdown, code: OwnCode) -> None:
        """Runs the game's exit code now, so that its writes go to the overlay or are reported."""
        self.loop = None
        # Emptying the modules stops the game's threads, and one may be halfway through a real save.
        modules = reversed(code.loaded.values()) if self._options.disk.folder else ()
        shutdown.run(modules, _THREADS_GRACE)

    def _open_display(self, stack: contextlib.ExitStack) -> None:
        contract, render = self._contract, self._options.render
        patches = Patches(stack, self.code.owns)
        if render == "yes":
            from ..display import window

            self._window = window.Window(self.size, self.kind.__name__, self._options.vsync)
            _allow_set_mode(patches, has_window=True)
        elif render == "offscreen" and contract.has_draw:
            _start_pygame(self.size, patches)
        else:
            start = partial(_start_pygame, self.size, patches)
            stack.enter_context(when_imported("pygame", start))
        if self.is_drawn and contract.has_draw:
            import pygame

            contract.check_draw()
            self._surface = pygame.display.get_surface

    @property
    def is_closed(self) -> bool:
        return self._window is not None and self._window.closed

    def declared_controls(self) -> Sequence[str] | None:
        return self._contract.controls()

    def controls(self) -> Sequence[str]:
        declared = self.declared_controls()
        return DEFAULT_CONTROLS if declared is None else declared

    def monkey(self, steering: Steering) -> Source:
        controls = self.controls() if steering.keys is None else steering.keys
        return self._live(monkey(controls, self.size, self._options.seed, steering))

    def person(self) -> Source:
        self.exchanges.live.is_person = self.has_window
        return self._live(self._window.person() if self._window else repeat(Controls()))

    def _live(self, player: Iterator[Controls]) -> Source:
        timestep = self._options.timestep
        if self._window:
            return self._window.live(player, timestep)
        dts = repeat(timestep) if timestep else iter(Pacer().measure, None)
        return zip(player, dts, strict=False)

    def steered(self, controls: Iterator[Controls]) -> Source:
        return zip(controls, repeat(self.timestep))

    as_played = steered

    def to_screen(self, x: float, y: float) -> tuple[float, float]:
        convert = getattr(self.kind, "screen_position", None)
        return convert(self.game, x, y) if convert else headless.to_screen(x, y)

    def picture(self) -> "pygame.Surface | None":
        if not self._surface or (surface := self._surface()) is None:
            return None
        from ..display.opengl import drawn_on

        return drawn_on(surface)

    def replayed(self, source: Source) -> Source:
        return self._window.paced(source) if self._window else source

    @contextlib.contextmanager
    def starting_with(self, seed: int, level: str | None) -> Iterator[None]:
        usual = self._seed, self.level
        self._seed, self.level = seed, level
        try:
            yield
        finally:
            self._seed, self.level = usual

    def play(self, run: Run, on_stuck: OnStuck) -> bool:
        collections.deque(self.frames(run), maxlen=0)
        return self.is_done

    @property
    def is_done(self) -> bool:
        return bool(self.loop and self.loop.is_done)

    def frames(self, run: Run) -> Generator[None, None, None]:
        """Like `play`, but yields after every frame except the last."""
        self.outside.generators.seed(self._seed)
        self.exchanges.start_game()
        setup = Setup(self.level, random.Random(self._seed), run.emit)
        self.loop = ClassLoop(self._contract, run, self)
        with messages.sent_through(run.emit):
            yield from self.loop.frames(setup, self._surface, self._options.draws)

    @property
    def game(self) -> object:
        """The game object, or None until its `__init__` has returned."""
        return self.loop and self.loop.game

    def deciding_fields(self, was_drawn: bool) -> Sequence[str]:
        return ()

    def state(self) -> object:
        """Returns the state to compare. Call it between frames."""
        return self.loop and self.loop.state()

    @contextlib.contextmanager
    def state_now(self, frame: FrameType) -> Iterator[object]:
        """During set-up `state()` cannot be called yet, so this yields the half-built game."""
        if self.loop and self.game is not None:
            yield self.loop.state()
            return
        stack = [running for running, _ in traceback.walk_stack(frame)]
        inits = (each for each in reversed(stack) if each.f_code.co_name == "__init__")
        selves = (next(iter(frame_locals(each).values()), None) for each in inits)
        yield next((one for one in selves if isinstance(one, self.kind)), None)


def _allow_set_mode(patches: Patches, has_window: bool) -> None:
    """Lets the game replace our video mode. pygame cannot add a renderer to an open window."""
    import pygame

    from ..display.opengl import HiddenWindow

    real = original(pygame.display.set_mode)
    hidden = None if has_window else HiddenWindow(patches)

    def set_mode(size: Any = (0, 0), flags: int = 0, *more: Any, **options: Any) -> Any:
        if hidden and flags & pygame.OPENGL:
            hidden.open()
            flags = flags & ~pygame.FULLSCREEN | pygame.HIDDEN
        try:
            return real(size, flags, *more, **options)
        except pygame.error:
            pygame.display.quit()
            pygame.display.init()
            return real(size, flags, *more, **options)

    patches.set(pygame.display, set_mode=set_mode)


def _start_pygame(size: tuple[int, int], patches: Patches) -> None:
    import pygame

    pygame.init()
    _allow_set_mode(patches, has_window=False)
    surface = pygame.display.get_surface()
    if surface is None or (pygame.display.get_driver() == "dummy" and surface.get_size() != size):
        pygame.display.set_mode(size)
