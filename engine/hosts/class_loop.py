"""The loop of a class game. Any exception, even one that pymunk swallows, is a crash."""

import contextlib
import numbers
import sys
from collections.abc import Callable, Generator, Iterator
from typing import Any

from ..crash import GameCrashedError, crash_from, describe_place, is_clean_exit, is_interrupt
from ..errors import LevelError, UsageError
from ..game import Contract, Setup
from ..host import Host
from ..messages import MessageContext
from ..run import Run

#: Returns the surface to draw on, if there is one. None if nothing is ever drawn.
_Target = Callable[[], Any] | None


@contextlib.contextmanager
def swallowed_errors(found: list[BaseException]) -> Iterator[None]:
    """Collects the exceptions of pymunk's callbacks, which cffi would print and discard."""
    previous = sys.unraisablehook

    def on_unraisable(unraisable: Any) -> None:
        if "cffi" in str(unraisable.err_msg) and unraisable.exc_value is not None:
            found.append(unraisable.exc_value)
        else:
            previous(unraisable)

    on_unraisable.__module__ = "loop"  # its name in recordings
    sys.unraisablehook = on_unraisable
    try:
        yield
    finally:
        sys.unraisablehook = previous


class ClassLoop:
    def __init__(self, contract: Contract, run: Run, host: Host) -> None:
        self._contract, self._run, self._owns = contract, run, host.code.owns
        self._collector, self._outside = host.collector, host.outside
        self._exchanges = host.exchanges
        self._swallowed: list[BaseException] = []
        self._exited = self.is_done = False
        self.game: object = None
        #: Set it to False to go on after `game.done`, as a rollback may.
        self.stops_when_done = True
        self._context: MessageContext | None = None

    def adopt(self, game: object) -> None:
        """Plays this object from now on. Call it between frames."""
        self.game, self._update = game, bound(game, "update")
        self._state = self._contract.has_state and bound(game, "state")
        self._draw = self._contract.has_draw and bound(game, "draw")
        if self._context:
            self._context.game = game

    def state(self) -> object:
        return bound(self.game, "state")() if self._contract.has_state else self.game

    def frames(
        self, setup: Setup, surface: _Target, draws: Callable[[int], int]
    ) -> Generator[None, None, None]:
        """Yields after every frame except the last."""
        with swallowed_errors(self._swallowed), contextlib.ExitStack() as stack:
            yield from self._play(setup, surface, draws, stack)

    def _play(
        self,
        setup: Setup,
        surface: _Target,
        draws: Callable[[int], int],
        stack: contextlib.ExitStack,
    ) -> Iterator[None]:
        run, call, kind = self._run, self._call, self._contract.game
        self._collector.begin_set_up()
        game = self.game = call(kind, setup)
        if self._exited:
            raise UsageError(
                "The game called sys.exit() during set-up, so there is nothing to run."
            )
        self.adopt(game)
        if self._contract.has_entities:
            self._context = MessageContext(game, run.messages)
            stack.enter_context(run.emit.diverted(self._context.send))
        while True:
            if self._context and run.messages:
                self._context.end_frame()
            self._collector.pause(run.frame)
            self._outside.look(run.frame)
            run.end_frame(call(self._state) if self._state else self.game)
            self._exchanges.end_frame()
            if self._draw and surface:
                for _ in range(draws(run.frame)):
                    if not self._exited and (target := surface()) is not None:
                        call(self._draw, target)
            if self._exited or (self.stops_when_done and call(is_done, self.game)):
                self.is_done = True
                return
            yield
            step = run.begin_frame()
            if step is None:
                return
            call(self._update, step.inputs, step.dt)

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            result = function(*arguments)
        except BaseException as error:
            result = None
            self._swallowed.append(error)
        if self._swallowed:
            self._raise(self._swallowed[0])
        return result

    def _raise(self, error: BaseException) -> None:
        self._swallowed.clear()
        if is_clean_exit(error):
            self._exited = True
        elif is_interrupt(error):
            raise KeyboardInterrupt from None
        elif isinstance(error, LevelError):
            raise error
        elif isinstance(error, UsageError):
            raise UsageError(f"{error}{describe_place(error, self._owns)}") from None
        else:
            raise GameCrashedError(crash_from(error, self._run.frame, self._owns)) from error


def bound(game: object, name: str) -> Any:
    """Binds the class's method, even if the instance has an attribute of that name."""
    member = next(vars(base)[name] for base in type(game).__mro__ if name in vars(base))
    return member.__get__(game, type(game)) if hasattr(member, "__get__") else member


def is_done(game: object) -> bool:
    """Whether `game.done` is True or 1. Other values, such as a method or a list, don't count."""
    done = getattr(game, "done", False)
    if done is False:
        return False
    is_flag = isinstance(done, numbers.Integral) or type(done).__name__.startswith("bool")
    return is_flag and done == 1
