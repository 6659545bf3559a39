"""Plays copies of the game, and leaves no trace of that in the real one."""

import contextlib
import gc
import os
import sys
from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any, TypeVar

from ....engine import UsageError
from ....engine.hosts.class_game import ClassHost
from ....engine.hosts.class_loop import bound, is_done, swallowed_errors
from ....engine.input.inputs import Controls, Inputs
from ....engine.messages import Emitter, Message
from ....playback.run.driver import new_capture
from ....statediff import Snapshot
from ....statediff.compare.comparison import compare
from .copies import Copier, Frozen
from .module_state import ModuleState
from .uncopyable import copy_error, share_ignored

T = TypeVar("T")

_COLLECT_EVERY = 16  # copies
_LEAK = (
    "A move that was tried on a copy of the game changed the real one, at {}.\n"
    "The copy must still lead to it, as through a library's module, a thread or a __deepcopy__. "
    "Keep that state in the game's object."
)


class StaleError(Exception):
    """A trial changed an image that was shared, so the trials must be run again."""


class GameCopy:
    """One copy of the game. Only the one that was restored last may be played."""

    def __init__(self, game: Any, controls: Controls, simulator: "Simulator") -> None:
        self.game, self.controls = game, controls
        self._update, self._simulator = bound(game, "update"), simulator
        self.is_done = False

    def step(self, controls: Controls) -> tuple[Message, ...]:
        """Plays one frame and returns its messages. The game's exceptions propagate."""
        simulator = self._simulator
        inputs, self.controls = Inputs(controls, self.controls.held), controls
        began = perf_counter()
        try:
            self._update(inputs, simulator.dt)
        except SystemExit as error:
            if error.code:
                raise RuntimeError(f"sys.exit({error.code!r})") from None
            self.is_done = True
        simulator.updating += perf_counter() - began
        if simulator.swallowed:
            raise simulator.swallowed.pop()
        self.is_done = self.is_done or is_done(self.game)
        if not simulator.sent:
            return ()
        sent = tuple(simulator.sent)
        simulator.sent.clear()
        return sent


class Simulator:
    def __init__(self, host: ClassHost, ignored: tuple[str, ...], emit: Emitter) -> None:
        self._host, self.dt, self._ignored, self._emit = host, host.timestep, ignored, emit
        self.sent: list[Message] = []
        self.swallowed: list[BaseException] = []
        self.copier = Copier(host.code.owns)
        own = sys.modules.get(type(host.game).__module__)
        modules = host.code.loaded.values() if host.code.loaded or not own else [own]
        self._module_state = ModuleState(modules, self.copier)
        self._capture = new_capture(host, ignored)
        self._restored = 0
        #: The seconds spent in the copies' `update` and on copying, and the last copy's bytes.
        self.updating, self.copying, self.size = 0.0, 0.0, 0

    def capturer(self, ignored: tuple[str, ...]) -> Callable[[GameCopy], Snapshot]:
        """Returns a function that takes a snapshot of all that the last copy holds."""
        more: dict[str, object] = {".held": None}
        capture = new_capture(self._host, self._ignored + ignored, more)

        def take(world: GameCopy) -> Snapshot:
            more.update(self._module_state.variables())
            more[".held"] = world.controls.held
            return capture(world.game)

        return take

    @contextlib.contextmanager
    def unchanged(self, message: str) -> Iterator[None]:
        """Raises if the block changes the real game. `message` has a `{}` for the field."""
        before = self._capture(self._host.state())
        yield
        if changed := compare(before.data, self._capture(self._host.state()).data).differences:
            raise UsageError(message.format(changed[0].field))

    @contextlib.contextmanager
    def sandbox(self) -> Iterator[Frozen]:
        """Yields a frozen copy of the real game. Copies may be played only inside this block."""
        self.copier.images.refresh()
        self._restored = 0
        with self.unchanged(_LEAK), contextlib.ExitStack() as stack:
            nowhere = stack.enter_context(open(os.devnull, "w", errors="ignore"))
            stack.enter_context(contextlib.redirect_stdout(nowhere))
            stack.enter_context(self._module_state.isolated())
            stack.enter_context(self._emit.diverted(self.sent.append))
            stack.enter_context(swallowed_errors(self.swallowed))
            try:
                yield self.freeze(self._host.game)
            finally:
                is_stale = self.copier.images.restore()
        if is_stale:
            raise StaleError

    def freeze(self, game: object) -> Frozen:
        began, outside = perf_counter(), self._module_state
        parts = game, outside.save(), outside.generators()
        try:
            frozen = self.copier.freeze(*parts)
        except Exception as error:
            share_ignored(game, self.copier, self._ignored, error)
            frozen = self._guarded(game, lambda: self.copier.freeze(*parts))
        self.copying, self.size = self.copying + perf_counter() - began, len(frozen.data)
        return frozen

    def restore(self, frozen: Frozen, controls: Controls) -> GameCopy:
        began, self._restored = perf_counter(), self._restored + 1
        if (count := self._restored) % _COLLECT_EVERY == 0:  # automatic collection is off
            gc.collect(1 if count % _COLLECT_EVERY**2 == 0 else 0)
            if count.bit_count() == 1 and self.copier.images.changed():
                raise StaleError
        game, saved = self._guarded(self._host.game, lambda: self.copier.thaw(frozen))
        self._module_state.restore(saved, frozen.generators)
        self.sent.clear()
        self.swallowed.clear()
        self.copying += perf_counter() - began
        return GameCopy(game, controls, self)

    def _guarded(self, game: object, action: Callable[[], T]) -> T:
        try:
            return action()
        except Exception as error:
            raise copy_error(game, f"{type(error).__name__}: {error}", None) from None
