"""Fills the arrays that numpy would leave as it found them, with other junk in each setting."""

import gc
import inspect
import math
import sys
from collections.abc import Callable
from types import BuiltinFunctionType, CodeType, FrameType
from typing import Any

from ....engine.host import Host
from ....engine.in_place import original, redirected
from ....engine.patches import when_imported
from ....engine.shims.callers import module_name
from ....engine.tool_work import this_thread
from ..call_sites import CallSiteRecorder
from ..run_conditions import STILL
from .kind import CauseKind, ConditionShim
from .partial_ufuncs import PartialUfuncs

#: By setting: what a float holds, and what an integer does. Only NaN outlasts `array *= 0`.
_JUNK = ((0.0, 0), (7001.5, 101), (-9002.25, -77), (math.nan, 1))
_MOST_BYTES = 64 << 20  # a game may reserve far more than it will ever touch
#: numpy's other functions fill what they allocate.
_LEAVE_EMPTY = ("masked_all", "masked_all_like", "empty", "empty_like")


def fill(array: Any, setting: int) -> None:
    real, whole = _JUNK[setting]
    kind = array.dtype.kind
    if array.dtype.names:  # field by field, since padding is nobody's to fill
        for name in array.dtype.names:
            fill(array[name], setting)
    elif kind in "fcbiumMSU":
        value: object = real if kind in "fc" else abs(whole) if kind == "u" else whole
        array[...] = ("j" * bool(whole)) if kind in "SU" else value
        if array.size > 1 and kind in "fciu" and setting != STILL:  # so that `argmax` shows it
            array.flat[array.size // 2] = 113


class _Junk(ConditionShim):
    def __init__(self, call_sites: CallSiteRecorder, setting: int) -> None:
        self._call_sites, self._setting = call_sites, setting
        call_sites.stack.enter_context(when_imported("numpy", self._install))

    def start(self, host: Host) -> None:
        code, stack = host.code, self._call_sites.stack
        ufuncs, before = PartialUfuncs(stack, self._spoil), code.on_compiled

        def on_compiled(module: CodeType) -> None:
            before(module)
            ufuncs.look_at(module)

        stack.callback(setattr, code, "on_compiled", before)
        code.on_compiled = on_compiled
        for module in code.compiled:
            ufuncs.look_at(module)

    def _install(self) -> None:
        import numpy

        self._array_type = numpy.ndarray
        for function in (numpy.empty, inspect.unwrap(numpy.empty_like)):
            if type(function) is BuiltinFunctionType:
                shim = self._filling(original(function))
                self._call_sites.stack.enter_context(redirected(function, shim))

        def initialise(array: Any, *_: object, **__: object) -> None:
            if type(array) is numpy.ndarray and array.base is None:
                self._spoil(array, sys._getframe(1))

        # Only a member that the type itself has can be replaced.
        gc.get_referents(vars(numpy.ndarray))[0].setdefault("__init__", object.__init__)
        self._call_sites.set(numpy.ndarray, __init__=initialise)

    def _filling(self, real: Callable[..., Any]) -> Callable[..., Any]:
        def make(*arguments: Any, **options: Any) -> Any:
            array = real(*arguments, **options)
            self._spoil(array, sys._getframe(1))
            return array

        return make

    def _spoil(self, array: Any, caller: FrameType) -> None:
        if this_thread.are_shims_off or _will_fill(caller):
            return
        if issubclass(type(array), self._array_type) and self._call_sites.note(caller):
            # A subclass, such as a masked array, would run code of its own.
            plain = self._array_type.view(array, self._array_type).ravel("K")
            setting = self._setting if self._call_sites.is_chosen else STILL
            fill(plain[: _MOST_BYTES // (plain.itemsize or 1)], setting)


def _will_fill(caller: FrameType) -> bool:
    is_numpy = module_name(caller).partition(".")[0] == "numpy"
    return is_numpy and caller.f_code.co_name not in _LEAVE_EMPTY


KIND = CauseKind(
    name="uninitialised-memory",
    meaning="the state depends on what a new array happened to hold",
    advice="Make the array with numpy.zeros or numpy.full, since some of it is read or compared "
    "before it is written.",
    conditions={"empty arrays": [1, 2, 3, STILL]},
    precedence=25,
    needs_use=True,
    install=_Junk,
    held_as="empty arrays",
    source="an array that is left empty",
    varies_by_line=True,
)
