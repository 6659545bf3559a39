"""The global generators of `random` and numpy, which every run seeds and compares."""

import contextlib
import ctypes
import importlib
import random
import sys
from collections.abc import Callable
from typing import Any

from .patches import when_imported
from .seeds import derive

_RANDOM = vars(random)["_inst"]
_MT19937_BYTES = 624 * 4 + 4


class GlobalGenerators:
    """Seeds the generators of `random` and numpy, and restores them when `stack` is closed.

    numpy is slow to load, so its generator is seeded when it is imported. It is state once it has
    left its seed, since whether it has been imported can depend on whether there is a window.
    """

    def __init__(self, seed: int, stack: contextlib.ExitStack) -> None:
        self._seed, self._stack = seed, stack
        self._numpy: Any = None
        #: Added to each later seed. `sim check` sets it to vary these generators.
        self.offset = 0
        self._has_left_seed: Callable[[], bool] = lambda: False
        stack.callback(random.setstate, random.getstate())
        self.seed(seed)  # a module may draw as it is imported
        stack.enter_context(when_imported("numpy.random", self._take_numpy))

    def _take_numpy(self) -> None:
        self._numpy = vars(sys.modules["numpy.random.mtrand"])["_rand"]
        self._stack.callback(self._numpy.set_state, self._numpy.get_state(legacy=False))
        self._seed_numpy()

    def seed(self, seed: int) -> None:
        self._seed = seed + self.offset
        random.seed(derive(self._seed, "random"))
        if self._numpy:
            self._seed_numpy()

    def _seed_numpy(self) -> None:
        self._numpy.seed(derive(self._seed, "numpy") % 2**32)
        self._has_left_seed = has_moved(self._numpy)

    def states(self) -> dict[str, object]:
        """Returns a comparable copy of each generator's state, labelled as in `variables`."""
        numpy = self._numpy and [
            bytes(x) if hasattr(x, "shape") else x for x in self._numpy.get_state()
        ]
        return {".random": _RANDOM.getstate(), ".numpy.random": numpy}

    def variables(self, format: int) -> dict[str, object]:
        if format == 1 and not self._numpy:
            importlib.import_module("numpy.random")
        if self._numpy and (format == 1 or self._has_left_seed()):
            return {".random": _RANDOM, ".numpy.random": self._numpy}
        return {".random": _RANDOM}


def has_moved(generator: Any) -> Callable[[], bool]:
    """Returns a quick test of whether a RandomState's words are no longer as they are now."""
    source = generator._bit_generator
    if type(source).__name__ != "MT19937":
        return lambda: True
    words = memoryview((ctypes.c_char * _MT19937_BYTES).from_address(source.ctypes.state_address))
    first = words.tobytes()
    return lambda: generator._bit_generator is not source or words.tobytes() != first
