"""Replays what a program's own loop recorded, given how to make its state and how to step it."""

import contextlib
import inspect
from collections.abc import Callable, Iterator
from functools import reduce
from types import FrameType, ModuleType
from typing import Any

from ...statediff.origins import at_home
from ..errors import UsageError, nearest
from ..game import Setup
from ..host import Options
from ..input.inputs import Inputs
from ..loading.own_code import OwnCode
from ..loading.spec import GameSpec
from .class_game import ClassHost


class OwnLoopHost(ClassHost):
    records_secrets = False  # a LoopRecorder records none

    def __init__(self, spec: GameSpec, options: Options, stack: contextlib.ExitStack) -> None:
        super().__init__(spec, options, stack)
        # A LoopRecorder captures the state that it is given, and nothing else.
        self.outside.has_generators, self.outside.look = False, lambda _: None
        self.bases = ()

    def _load(self, spec: GameSpec, stack: contextlib.ExitStack) -> tuple[type, OwnCode]:
        module, code = self._load_module(spec, stack)
        assert module and spec.loop
        make = _function(spec, module, spec.loop[0], "no arguments", 0)
        step = _function(spec, module, spec.loop[1], "the state and one frame's input", 2)
        stack.enter_context(at_home(spec.stem))

        class OwnLoopGame:
            def __init__(self, setup: Setup) -> None:
                self.world = make()
                if self.world is None:
                    raise UsageError(f"The first function of {spec.name} must return the state.")
                stack.enter_context(at_home(type(self.world).__module__))

            def update(self, inputs: Inputs, dt: float) -> None:
                returned = step(self.world, inputs.controls.loop_input())
                if _is_new_state(returned, self.world):
                    self.world = returned

            def state(self) -> object:
                return self.world

        return OwnLoopGame, code

    @property
    def game(self) -> object:
        return self.state() if self.loop and self.loop.game else None

    @contextlib.contextmanager
    def state_now(self, frame: FrameType) -> Iterator[object]:
        yield self.game


def _is_new_state(returned: object, state: object) -> bool:
    """Whether a step returned the next state. One that changes a dict may return its events."""
    if isinstance(returned, dict) and isinstance(state, dict) and state:
        return not returned.keys().isdisjoint(state)
    return type(returned) is type(state)


def _function(
    spec: GameSpec, module: ModuleType, name: str, takes: str, count: int
) -> Callable[..., Any]:
    try:
        found: Any = reduce(getattr, name.split("."), module)
    except AttributeError:
        classes = ((x, y) for x, y in vars(module).items() if isinstance(y, type))
        known = [*vars(module), *(f"{x}.{member}" for x, y in classes for member in vars(y))]
        like = nearest(name, known) or " Check the name in -game."
        raise UsageError(f"{spec.location} has no {name}.{like}") from None
    try:
        with contextlib.suppress(ValueError):  # a built-in may have no signature
            inspect.signature(found).bind(*[None] * count)
    except TypeError:
        raise UsageError(
            f"{name} in {spec.location} cannot be called with {takes}.\n"
            "In -game=FILE.py:MAKE,STEP, sim calls MAKE() once and then STEP(state, input)."
        ) from None
    return found  # type: ignore[no-any-return]
