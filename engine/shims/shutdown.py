"""Runs Python's exit steps for the game (threads, `atexit`, finalizers) under the file shims."""

import atexit
import contextlib
import ctypes
import gc
import logging
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable
from functools import partial
from types import ModuleType
from typing import Any

from ...statediff.insides import is_among
from ...statediff.labels import ATOMS
from ..patches import Patches
from ..tool_work import ToolWork, shims

THREADS_GRACE = 1.0  # seconds
_ALARMS = {"ITIMER_REAL": "SIGALRM", "ITIMER_VIRTUAL": "SIGVTALRM", "ITIMER_PROF": "SIGPROF"}

_never_freed: list[object] = []


class Shutdown:
    def __init__(self, patches: Patches, is_in_child: bool) -> None:
        """In a child process leftover threads are frozen. Otherwise they exit, freeing locks."""
        self._owns, self._is_in_child = patches.owns, is_in_child
        #: Each registered function and its call. `partial.func` differs if it is itself a partial.
        self._callbacks: list[tuple[object, partial[Any]]] = []
        self._threads, self._handlers = set(threading.enumerate()), _log_handlers()
        self._alarms, self._processes = _alarm_handlers(), _processes()
        self._finalizers = set(_finalizers())
        patches.set_for_game(
            atexit, ("weakref",), register=self._register, unregister=self._unregister
        )

    def _register(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        self._callbacks.append((function, partial(function, *arguments, **options)))
        return function

    def _unregister(self, function: Callable[..., Any]) -> None:
        self._callbacks = [(each, call) for each, call in self._callbacks if each != function]

    def run(self, modules: Iterable[ModuleType], grace: float | None = THREADS_GRACE) -> None:
        with ToolWork():
            if grace is None:  # the process is about to exit, and a pool's idle threads must too
                for stop_pool in reversed(vars(threading)["_threading_atexits"]):
                    stop_pool()
            deadline = time.monotonic() + (grace or 0)
            for thread in set(threading.enumerate()) - self._threads:
                if not thread.daemon:
                    thread.join(grace and max(0, deadline - time.monotonic()))
        self.call_at_exit()
        if modules := [*modules]:
            self._stop_alarms()
            self._stop_threads()
            self._stop_processes()
            logging.shutdown([each for each in _log_handlers() if each not in self._handlers])
        # Freeing an open device hangs: pygame waits for its callback, and keeps that from running.
        if devices := _open_audio_devices():
            _never_freed.extend(devices)
            return
        _collect()
        for module in modules:
            _clear(vars(module))
        _collect()

    def call_at_exit(self) -> None:
        while self._callbacks:
            with contextlib.suppress(BaseException):  # they cannot change how the game ended
                self._callbacks.pop()[1]()

    def _stop_processes(self) -> None:
        """Workers would keep our pipes open. Pools stop first, or they wait for killed workers."""
        with ToolWork():
            finalizers = _finalizers()
            keys = (key for key in finalizers.keys() - self._finalizers if key[0] is not None)
            for key in sorted(keys, reverse=True):
                finalizers[key]()
            for process in _processes() - self._processes:
                process.terminate()

    def _stop_alarms(self) -> None:
        """A handler of the game's would find its globals set to None."""
        for timer, handler in _alarm_handlers().items():
            if handler != self._alarms[timer]:
                signal.setitimer(timer, 0)

    def _stop_threads(self) -> None:
        """Stops the game's leftover threads, which would find its globals set to None.

        Each stops as soon as it next runs Python code.
        """
        ours = {thread.ident for thread in self._threads} | {threading.get_ident()}
        stop = _Frozen if self._is_in_child else SystemExit
        # A timer's thread waits in Python's own code, and has yet to call the game's.
        timers = {each.ident for each in threading.enumerate() if isinstance(each, threading.Timer)}
        for thread, innermost in sys._current_frames().items():
            files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(innermost))
            if thread not in ours and (thread in timers or any(map(self._owns, files))):
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(thread), ctypes.py_object(stop)
                )


def _open_audio_devices() -> list[Any]:
    kind = getattr(sys.modules.get("pygame._sdl2.audio"), "AudioDevice", None)
    return [x for x in gc.get_objects() if issubclass(type(x), kind) and x.deviceid] if kind else []


def _processes() -> set[Any]:
    module = sys.modules.get("multiprocessing.process")
    with ToolWork():
        return {*module.active_children()} if module else set()


def _finalizers() -> dict[tuple[Any, int], Callable[[], object]]:
    """What `multiprocessing` does at exit, by priority and number."""
    return dict(getattr(sys.modules.get("multiprocessing.util"), "_finalizer_registry", {}))


def _alarm_handlers() -> dict[int, object]:
    """Maps each interval timer to its signal's handler. Windows has none."""
    names = _ALARMS.items() if hasattr(signal, "setitimer") else ()
    return {
        getattr(signal, timer): signal.getsignal(getattr(signal, name)) for timer, name in names
    }


def _log_handlers() -> list[Any]:
    """Returns weak references to the handlers that `logging` flushes and closes at exit."""
    return [*vars(logging)["_handlerList"]]


def _collect() -> None:
    with ToolWork(), shims(on=True):
        gc.collect()


def _clear(variables: dict[str, Any]) -> None:
    """Clears a module's variables, last first. Code and plain values stay, for finalizers."""
    # Not `isinstance`, which asks a proxy for the class of what it stands for.
    classes = (x for x in variables.values() if issubclass(type(x), type))
    has_finalizer = any("__del__" in vars(kind) for kind in classes)
    for name in [*reversed(variables)]:
        value = variables.get(name)
        is_code = issubclass(type(value), ModuleType) or callable(value)
        if not (is_code or _is_plain(value) or str(name).startswith("__")):
            may_be_in_cycle = gc.is_tracked(value)
            variables[name] = value = None
            if has_finalizer and may_be_in_cycle:
                _collect()


def _is_plain(value: object) -> bool:
    items = value if type(value) is tuple else [value]
    return all(is_among(type(item), ATOMS) for item in items)


class _Frozen(BaseException):
    """Blocks the thread that raises it forever, as Python does to daemon threads at exit."""

    def __init__(self) -> None:
        threading.Event().wait()
