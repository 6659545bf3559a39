"""Changes what a built-in function or a C type's method does, and keeps the object itself.

A reference that was taken earlier, like the one `bz2` has to `open`, then calls the shim too. The
function keeps its name, type and pickling.
"""

import contextlib
import ctypes
import gc
import sys
from collections.abc import Callable, Iterator
from ctypes import c_int, c_ulong, c_void_p, py_object
from types import BuiltinFunctionType, ModuleType
from typing import Any

_VARARGS_AND_KEYWORDS = 3  # such a C function is called just as `PyObject_Call` is
_IMMUTABLE = 1 << 8
_TYPE_FLAGS = object.__basicsize__ + 19 * ctypes.sizeof(c_void_p)

_new_function = ctypes.PYFUNCTYPE(py_object, c_void_p, c_void_p, c_void_p, c_void_p)(
    ("PyCMethod_New", ctypes.pythonapi)
)
_type_modified = ctypes.PYFUNCTYPE(None, py_object)(("PyType_Modified", ctypes.pythonapi))
add_reference = ctypes.PYFUNCTYPE(None, py_object)(("Py_IncRef", ctypes.pythonapi))


class _Definition(ctypes.Structure):
    """`PyMethodDef`."""

    _fields_ = (("name", c_void_p), ("call", c_void_p), ("flags", c_int), ("doc", c_void_p))


class _Body(ctypes.Structure):
    """`PyCFunctionObject`, after the head that every object has."""

    _fields_ = tuple(
        (name, c_void_p) for name in ("definition", "receiver", "module", "weak", "vectorcall")
    )


def _body(function: object) -> _Body:
    return _Body.from_address(id(function) + object.__basicsize__)


def _flags(kind: type) -> c_ulong:
    return c_ulong.from_address(id(kind) + _TYPE_FLAGS)


if _body(sys.getsizeof).receiver != id(sys) or _flags(int).value != int.__flags__:
    raise ImportError(f"simreplay does not know the objects of Python {sys.version}.")


class _Detour:
    """Makes a built-in call its `__self__`, which stays a module, as pickle and repr expect."""

    def __init__(self, function: BuiltinFunctionType) -> None:
        self._function, self._body = function, (body := _body(function))
        self.real = _new_function(body.definition, body.receiver, body.module, None)
        self.current: Callable[..., Any] = self.real
        known = _Definition.from_address(body.definition)
        call = ctypes.cast(ctypes.pythonapi.PyObject_Call, c_void_p)
        self._definition = _Definition(known.name, call, _VARARGS_AND_KEYWORDS, known.doc)
        self._receiver = type("module", (ModuleType,), {})(function.__module__ or "builtins")
        self._plain = body.definition, body.receiver, body.vectorcall
        # Leak these: the function may be called after this module is freed at exit.
        for needed in self._receiver, self._receiver, self._definition, function.__self__:
            add_reference(needed)

    def redirect(self, target: Callable[..., Any]) -> None:
        self.current = target
        type(self._receiver).__call__ = staticmethod(target)
        detour = ctypes.addressof(self._definition), id(self._receiver), None
        body, words = self._body, self._plain if target is self.real else detour
        # One line with no call in it, so that no thread or signal handler sees it half changed.
        body.definition, body.receiver, body.vectorcall = words


#: Keyed by the function's address, since redirecting it changes its hash.
_detours: dict[int, _Detour] = {}


def original(function: Any) -> Any:
    """Returns what `function` currently runs. A shim must call that, or it would call itself."""
    return _detour(function).current if type(function) is BuiltinFunctionType else function


def _detour(function: BuiltinFunctionType) -> _Detour:
    if id(function) not in _detours:
        _detours[id(function)] = _Detour(function)
    return _detours[id(function)]


@contextlib.contextmanager
def redirected(function: Any, shim: Callable[..., Any]) -> Iterator[None]:
    detour = _detour(function)
    before = detour.current
    detour.redirect(shim)
    try:
        yield
    finally:
        detour.redirect(before)


def is_immutable(target: object) -> bool:
    return isinstance(target, type) and bool(target.__flags__ & _IMMUTABLE)


@contextlib.contextmanager
def member_replaced(kind: type, name: str, member: object) -> Iterator[None]:
    """Replaces a member of a C type, which refuses `setattr`. It must not be inherited."""
    before = vars(kind)[name]
    _set_member(kind, name, member)
    try:
        yield
    finally:
        _set_member(kind, name, before)


def _set_member(kind: type, name: str, member: object) -> None:
    if name.startswith("__"):  # only `setattr` also updates the C slot behind such a name
        _flags(kind).value &= ~_IMMUTABLE
        try:
            setattr(kind, name, member)
        finally:
            _flags(kind).value |= _IMMUTABLE
    else:
        gc.get_referents(vars(kind))[0][name] = member
        _type_modified(kind)
