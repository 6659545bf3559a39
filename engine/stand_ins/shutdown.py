"""Does what Python does when a script ends, while its files still go where they should."""

import atexit
import contextlib
import gc
import threading
import time
from collections.abc import Callable, Iterable
from functools import partial
from types import ModuleType
from typing import Any

from .patches import Patches

_THREADS_GRACE = 1.0  # seconds


class Shutdown:
    def __init__(self, patches: Patches) -> None:
        self._callbacks: list[partial[Any]] = []
        self._threads = set(threading.enumerate())
        patches.set_for_game(
            atexit, ("weakref",), register=self._register, unregister=self._unregister
        )

    def _register(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        self._callbacks.append(partial(function, *arguments, **options))
        return function

    def _unregister(self, function: Callable[..., Any]) -> None:
        self._callbacks = [callback for callback in self._callbacks if callback.func != function]

    def run(self, modules: Iterable[ModuleType], grace: float | None = _THREADS_GRACE) -> None:
        deadline = time.monotonic() + (grace or 0)
        for thread in set(threading.enumerate()) - self._threads:
            if not thread.daemon:
                thread.join(grace and max(0, deadline - time.monotonic()))
        while self._callbacks:
            with contextlib.suppress(BaseException):  # the run's result is settled
                self._callbacks.pop()()
        for module in modules:
            # Objects go before the imports and functions that their finalizers use.
            for name, value in reversed([*vars(module).items()]):
                if not (name.startswith("__") or isinstance(value, ModuleType) or callable(value)):
                    vars(module)[name] = value = None
        gc.collect()
