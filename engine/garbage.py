"""Collects the game's garbage in a way that a replay repeats.

Python collects by counting allocations, and a recording and its replay allocate differently. So a
run collects between frames, by frame number. Within a frame that makes much garbage, as loading
does, the method depends on whether the game's code can tell when an object dies:

- If it cannot, Python's own collector runs.
- If it has a `__del__` or uses `weakref`, the objects that it makes of its own classes are counted.
"""

import builtins
import contextlib
import dataclasses
import gc
import math
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import Any

from .in_place import original
from .loading.own_code import OwnCode, names_used
from .patches import Patches
from .run import Listener, Step
from .tool_work import ToolWork, shims

_EVERY_FRAMES = (8, 64, 1024)  # frames between collections of each generation
_EVERY_OBJECTS = (128, 1280, 12800)  # the same in objects made, where those are counted
_THRESHOLDS_IN_SET_UP = (700, 10, 10)  # Python's own
_HEAVY_FRAME = 1000  # allocations: no ordinary frame leaves so many behind
_FINALIZER_NAMES = {"__del__", "weakref"}


@contextlib.contextmanager
def collector_held() -> Iterator[None]:
    """Switches Python's garbage collector off, so that a `Collector` can schedule it."""
    thresholds = gc.get_threshold()
    gc.collect(1)
    gc.freeze()  # so that a full collection looks at the game's objects only
    gc.set_threshold(0)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.unfreeze()


class Collector(Listener):
    """Create this before importing the game. The host calls `pause` before each capture."""

    def __init__(self, patches: Patches, code: OwnCode, set_up_frames: int) -> None:
        self._patches, self._set_up_frames = patches, set_up_frames
        self._is_counting = self._is_in_frame = False
        self._made = 0
        if not patches.is_legacy:
            code.on_compiled = self._look_for_finalizers
            for name, source in code.sources.items():  # of a class that was imported before the run
                self._look_for_finalizers(compile(source, name, "exec", dont_inherit=True))

    def begin_set_up(self) -> None:
        if self._is_counting:
            _collect(2)  # the same start, however the game was imported
        self._resume(_THRESHOLDS_IN_SET_UP)

    def before(self, step: Step) -> None:
        if (frame := step.frame) % _EVERY_FRAMES[0] == 0:
            _collect((frame % _EVERY_FRAMES[1] == 0) + (frame % _EVERY_FRAMES[2] == 0))
        if frame <= self._set_up_frames:
            self.begin_set_up()
        else:
            self._resume((gc.get_count()[0] + _HEAVY_FRAME, 2, 2))

    def pause(self, frame: int) -> None:
        if not self._patches.is_legacy:
            self._is_in_frame = False
            gc.set_threshold(0)
            if frame == self._set_up_frames and not self._is_counting:
                _collect(2)  # so that no trace is left of when Python's collector ran

    def _resume(self, thresholds: tuple[int, int, int]) -> None:
        self._made, self._is_in_frame = 0, True
        if not (self._is_counting or self._patches.is_legacy):
            gc.set_threshold(*thresholds)

    def _look_for_finalizers(self, module: CodeType) -> None:
        if self._is_counting or _FINALIZER_NAMES.isdisjoint(names_used(module)):
            return
        self._is_counting = True
        gc.set_threshold(0)
        _collect(2)
        kinds: list[type] = [object]
        for kind in kinds:
            kinds += type.__subclasses__(kind)
            self._count_objects_of(kind)
        build = original(builtins.__build_class__)

        def build_class(*arguments: Any, **options: Any) -> Any:
            return self._count_objects_of(build(*arguments, **options))

        self._patches.set(builtins, __build_class__=build_class)
        # A dataclass is given its `__init__` after it is built.
        process = vars(dataclasses)["_process_class"]
        self._patches.set(
            dataclasses, _process_class=lambda *given: self._count_objects_of(process(*given))
        )

    def _count_objects_of(self, kind: Any) -> Any:
        method = vars(kind).get("__init__") if isinstance(kind, type) else None
        if type(method) is FunctionType and self._patches.owns(_file_of(method)):
            self._patches.stack.callback(type.__setattr__, kind, "__init__", method)
            type.__setattr__(kind, "__init__", _Counted(method, self._count))
        return kind

    def _count(self) -> None:
        if not (self._is_in_frame and self._patches.is_game_thread()):
            return
        self._made += 1
        if self._made % _EVERY_OBJECTS[0] == 0:
            rounds, rest = divmod(self._made, _EVERY_OBJECTS[2])
            # Full collections come ever farther apart, or a large world would take quadratic time.
            is_full = not rest and math.isqrt(rounds) ** 2 == rounds
            _collect(2 if is_full else int(self._made % _EVERY_OBJECTS[1] == 0))


class _Counted:
    """Counts the calls of a method, and adds no frame to the stack while that runs."""

    def __init__(self, method: FunctionType, count: Callable[[], None]) -> None:
        self._method, self._count = method, count

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        if instance is not None:
            self._count()
        return self._method.__get__(instance, owner)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self._method(*arguments, **options)


def _file_of(method: FunctionType) -> str:
    """Returns a method's source file. A generated one has none, so its module's is used."""
    return str(method.__globals__.get("__file__", method.__code__.co_filename))


def _collect(generation: int) -> None:
    if gc.isenabled():
        with ToolWork(), shims(on=True):  # finalizers are the game's code
            gc.collect(generation)
