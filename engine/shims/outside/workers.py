"""Keeps the workers that `multiprocessing` spawns from reaching outside in a run that may not."""

import sys
from functools import partial
from typing import Any

from ...crash import Owns
from ...patches import Patches, after_the_run, when_imported
from . import backstop
from .game_calls import GameCalls


def install(patches: Patches, is_own: Owns) -> None:
    """`is_own` must be picklable. A forked worker inherits the shims, and needs no more."""

    def add_to_preparation() -> None:
        module: Any = sys.modules["multiprocessing.spawn"]
        real = module.get_preparation_data
        patches.set(
            module, get_preparation_data=lambda name: real(name) | {__name__: _Guard(is_own)}
        )

    patches.stack.enter_context(when_imported("multiprocessing.spawn", add_to_preparation))


class _Guard:
    """The worker unpickles this before it imports the game."""

    def __init__(self, is_own: Owns) -> None:
        self._is_own = is_own

    def __reduce__(self) -> tuple[Any, ...]:
        return _guard, (self._is_own,)


class _WorkersCalls(GameCalls):
    def is_game(self) -> bool:
        return True


def _guard(is_own: Owns) -> None:
    patches = Patches(after_the_run, is_own)
    backstop.install(patches, _WorkersCalls(patches, None), partial(print, file=sys.stderr))
