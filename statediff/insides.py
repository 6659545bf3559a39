"""Reads objects and frames without running a property, `__getattr__` or other code of theirs."""

import contextlib
import ctypes
import gc
import struct
import sys
import types
from collections.abc import Callable, Container, Iterator, Mapping
from types import GetSetDescriptorType, MemberDescriptorType
from typing import Any

#: The types of routine, each with the prefix of its attributes and the one for what it awaits.
SUSPENDED = {
    types.GeneratorType: ("gi", "gi_yieldfrom"),
    types.CoroutineType: ("cr", "cr_await"),
    types.AsyncGeneratorType: ("ag", "ag_await"),
}
# `async for` and `__await__` put one of these between two routines.
_WRAPPERS = ("async_generator_asend", "async_generator_athrow", "coroutine_wrapper")
_POINTER = struct.calcsize("P")
_generic_dict = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_void_p)(
    ("PyObject_GenericGetDict", ctypes.pythonapi)
)


@contextlib.contextmanager
def collector_off() -> Iterator[None]:
    """A collection would run the game's finalizers."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def is_among(kind: type, kinds: Container[type]) -> bool:
    """For built-in `kinds`. Unlike `in`, it runs no `__eq__` or `__hash__` of a metaclass."""
    return type(kind) is type and kind in kinds


def slots_of(kind: type, inherited: bool = True) -> dict[str, MemberDescriptorType]:
    found: dict[str, MemberDescriptorType] = {}
    for base in reversed(kind.__mro__) if inherited else [kind]:
        if "__slots__" in vars(base):
            members = vars(base).items()
            found |= {name: slot for name, slot in members if type(slot) is MemberDescriptorType}
    return found


def filled_slots(slots: Mapping[str, MemberDescriptorType], thing: object) -> dict[str, Any]:
    found = {}
    for name, slot in slots.items():
        with contextlib.suppress(AttributeError):
            found[name] = slot.__get__(thing)
    return found


def dict_getter(kind: type) -> Callable[[Any], dict[Any, Any]]:
    for base in kind.__mro__:
        if type(getter := vars(base).get("__dict__")) in (
            GetSetDescriptorType,
            MemberDescriptorType,
        ):
            return getter.__get__  # type: ignore[no-any-return, union-attr]
    return lambda thing: getattr(thing, "__dict__", {})


def own_dict(thing: object) -> dict[Any, Any]:
    """The dict that holds its attributes, whatever its class has put under `__dict__`."""
    return _generic_dict(id(thing), None)  # type: ignore[no-any-return]


def has_c_state(kind: type, beyond: int = 0) -> bool:
    """Whether its objects are larger than their slots, dict and weak references account for."""
    slots = sum(len(slots_of(base, inherited=False)) for base in kind.__mro__)
    pointers = slots + (kind.__dictoffset__ > 0) + (kind.__weakrefoffset__ > 0)
    known = object.__basicsize__ + pointers * _POINTER + beyond
    return bool(kind.__itemsize__) or kind.__basicsize__ > known


def peek(address: int, size: int) -> bytes:
    """Reads memory that is known to be there. A reader first checks the result on a sample."""
    return ctypes.string_at(address, size)


def peek_word(address: int) -> int:
    return ctypes.c_size_t.from_address(address).value


def class_dict(kind: type) -> dict[str, Any]:
    """The dict behind `vars(kind)`."""
    found: dict[str, Any] = gc.get_referents(type.__dict__["__dict__"].__get__(kind))[0]
    return found


def frame_locals(frame: types.FrameType) -> dict[str, Any]:
    """A copy of a function's variables."""
    view = frame.f_locals
    found = dict(view)
    if type(view) is dict:
        # Before Python 3.13 this is a copy that the frame keeps, along with all that it holds.
        if sys.gettrace():
            # When a trace function returns, the copy is written back, unless that is done first.
            ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(frame), 0)
        for name in frame.f_code.co_varnames + frame.f_code.co_cellvars:
            view.pop(name, None)
    return found


def is_running(routine: Any) -> bool:
    prefix = SUSPENDED[type(routine)][0]
    if prefix == "ag":  # `ag_running` is true during an `await` too
        return routine.ag_frame is not None and routine.ag_frame.f_back is not None
    return bool(getattr(routine, f"{prefix}_running"))


def awaited_by(routine: Any) -> Any:
    """Asking one that is running can crash Python 3.11."""
    return None if is_running(routine) else getattr(routine, SUSPENDED[type(routine)][1])


def await_chain(routine: Any) -> Iterator[tuple[Any, types.CodeType]]:
    """A routine, the one that it awaits, and so on, each with its code."""
    while type(routine) in SUSPENDED:
        yield routine, getattr(routine, f"{SUSPENDED[type(routine)][0]}_code")
        routine = awaited_by(routine)
        if type(routine).__name__ in _WRAPPERS:
            routine = next((x for x in gc.get_referents(routine) if type(x) in SUSPENDED), None)
