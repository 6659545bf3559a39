"""The host of an environment: a class game's, with another way to load and another monkey."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from types import FrameType
from typing import Any

from ....statediff.origins import at_home
from ...host import Options
from ...loading.own_code import OwnCode
from ...loading.spec import GameSpec
from ...monkey import Steering
from ...run import Source
from ..class_game import ClassHost
from . import making
from .frameworks import environment_packages, layers
from .game import Environment, EnvironmentGame
from .monkey import monkey
from .state import DECIDING_FIELDS

_SEEDS = 2**32  # numpy's older generator takes no more


class EnvironmentHost(ClassHost):
    records_secrets = False  # it is often a library, whose unseeded generators must not be hidden

    def __init__(self, spec: GameSpec, options: Options, stack: contextlib.ExitStack) -> None:
        super().__init__(spec, options, stack)
        # The environment's class is not known until it is made, which a trace must already see.
        # So a class stands for each package that it may come from.
        packages = dict.fromkeys(environment_packages(self.code.compiled))
        self.bases = tuple(type(name, (), {"__module__": name}) for name in packages)
        # Drawing from a global generator is a fault only if it shows in the environment's state.
        self.outside.has_generators = False
        self.outside.outputs = self._environment.outputs
        self._generators_at: tuple[int, dict[str, object]] | None = None

    def _load(self, spec: GameSpec, stack: contextlib.ExitStack) -> tuple[type, OwnCode]:
        module, code = self._load_module(spec, stack)
        stack.enter_context(at_home(module.__name__ if module else ""))
        maker = making.find_maker(spec, module)
        self._environment = Environment(partial(self._make, maker, spec), stack)
        members = {
            "environment": self._environment,
            "seed": lambda _: self._seed % _SEEDS,
            "is_seen": self._options.render == "yes" or self._options.needs_picture,
        }
        return type(spec.environment, (EnvironmentGame,), members), code

    def _make(self, maker: Any, spec: GameSpec) -> Any:
        env = making.make(maker, spec, self.code)
        for kind in (base for layer in layers(env) for base in type(layer).__mro__):
            package = kind.__module__.partition(".")[0]
            if package not in (*self.code.libraries, *self.code.loaded, *sys.stdlib_module_names):
                self.code.libraries.append(package)  # so that the recording has its version
        return env

    def controls(self) -> Sequence[str]:
        return ()

    def monkey(self, steering: Steering) -> Source:
        seed = steering.seed or self._options.seed
        return self._live(monkey(lambda: self._environment.episodes, seed))

    @property
    def game(self) -> object:
        return self._environment.state()

    def deciding_fields(self, was_drawn: bool) -> Sequence[str]:
        """Narrows the comparison once a reuse or `render()` may have left harmless traces."""
        return DECIDING_FIELDS if self._environment.is_used or self.is_drawn or was_drawn else ()

    @contextlib.contextmanager
    def state_now(self, frame: FrameType) -> Iterator[object]:
        """Adds each global generator that this frame has drawn from, so a trace finds the line."""
        number, now = self.exchanges.progress.frame, self.outside.generators.states()
        if self._generators_at is None or self._generators_at[0] != number:
            self._generators_at = number, now
        state, before = self._environment.state(), self._generators_at[1]
        generators = self.outside.generators.variables(self.outside.format)
        state.update({x: generators[x] for x in generators if now[x] != before.get(x)})
        yield state
