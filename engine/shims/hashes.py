"""Gives a library a `hash` with no address in it, since it may keep one to notice a change."""

import builtins
import functools
import itertools
import sys
import weakref
from types import MethodType
from typing import Any

from xxhash import xxh3_64_intdigest

from ..patches import FunctionShim, Patches
from ..third_party import library_of
from ..tool_work import this_thread

#: These must agree with the hashes that C code takes.
_KEEP_REAL = ("__hash__", "__eq__", "__ne__")
_NONE, _OBJECT = 0x6E6F6E65, 0x6F626A65  # any numbers that a game is unlikely to use


def install(patches: Patches) -> None:
    """Not in place, which would make each look-up of an enum member several times slower."""
    real, count = builtins.hash, itertools.count()
    numbers: dict[int, tuple[int, weakref.ref[Any]]] = {}

    def stable(value: Any) -> Any:
        kind = type(value)
        if kind is str:
            return xxh3_64_intdigest(value.encode(errors="surrogatepass"))
        if kind.__hash__ is tuple.__hash__ or kind is frozenset:
            return (frozenset if kind is frozenset else tuple)(map(stable, value))
        if kind is MethodType:
            return stable(value.__self__), stable(value.__func__)
        if value is None:
            return _NONE
        if kind.__hash__ is not object.__hash__ or not kind.__weakrefoffset__:
            return value
        if (key := id(value)) not in numbers:
            numbers[key] = next(count), weakref.ref(value, lambda _: numbers.pop(key, None))
        return _OBJECT, numbers[key][0]

    def hash_(value: Any, /) -> int:
        found = real(value)
        if type(value) is str or (caller := sys._getframe(1)).f_code.co_name in _KEEP_REAL:
            return found
        is_librarys = not this_thread.are_shims_off and library_of(caller.f_globals, patches.owns)
        return real(stable(value)) if is_librarys else found

    patches.stack.callback(setattr, builtins, "hash", real)
    builtins.hash = functools.update_wrapper(FunctionShim(hash_), real)
