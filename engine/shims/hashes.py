"""Takes addresses out of the hashes that libraries ask for.

A UI library keeps `hash((title, font, None))` to tell when it must draw again. That number is in
the state, and with real addresses it would differ in every process.
"""

import builtins
import itertools
import sys
import weakref
from collections.abc import Callable
from functools import partial, update_wrapper
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any

from xxhash import xxh3_64_intdigest

from ..patches import FunctionShim, Patches
from ..third_party import library_of
from ..tool_work import this_thread

#: What `hash(None)` is from Python 3.12 on.
_NONE = 0xFCA86420
#: These must agree with the hashes of equal objects, which Python computes itself.
_REAL_HASH_METHODS = ("__hash__", "__eq__", "__ne__")


class StableHashes:
    """The game's own calls stay real, since `sim check` reports a game that depends on them."""

    def __init__(self, patches: Patches) -> None:
        self._patches, self._real = patches, hash
        #: By address, each object's number and the reference that removes it when it dies.
        self._numbers: dict[int, tuple[int, object]] = {}
        self._counter = itertools.count(1)

    def install(self) -> None:
        real, patches = self._real, self._patches

        def stable_hash(value: Any, /) -> int:
            found: int = real(value)
            if type(value) is str:
                return found
            if (caller := sys._getframe(1)).f_code.co_name in _REAL_HASH_METHODS:
                return found
            if this_thread.are_shims_off or not library_of(caller.f_globals, patches.owns):
                return found
            has_address = real(self._without_addresses(value, str)) != found
            # Its strings then get stable hashes too, since a shipped game has no fixed hash seed.
            return real(self._without_addresses(value, _text_hash)) if has_address else found

        # Not in place, which would make each look-up by an enum member several times slower.
        patches.stack.callback(setattr, builtins, "hash", real)
        builtins.hash = update_wrapper(FunctionShim(stable_hash), real)

    def _without_addresses(self, value: Any, text: Callable[[str], object]) -> Any:
        inner = partial(self._without_addresses, text=text)
        if type(value) is str:
            return text(value)
        if value is None:
            return _NONE
        hasher: Any = type(value).__hash__
        if hasher is object.__hash__ or type(value) is FunctionType:
            return self._number(value)
        if hasher is tuple.__hash__:
            return (*map(inner, tuple.__iter__(value)),)
        if hasher is frozenset.__hash__:
            return frozenset(map(inner, frozenset.__iter__(value)))
        if type(value) in (MethodType, BuiltinFunctionType):
            owner = self._number(value.__self__) if value.__self__ is not None else _NONE
            return owner, inner(getattr(value, "__func__", value.__name__))
        return value

    def _number(self, thing: object) -> object:
        address, numbers = id(thing), self._numbers
        if address not in numbers:
            try:
                reference = weakref.ref(thing, lambda _: numbers.pop(address, None))
            except TypeError:  # its number would pass to the next object at that address
                return address
            numbers[address] = self._real((_NONE, next(self._counter))), reference
        return numbers[address][0]


def _text_hash(text: str) -> int:
    return xxh3_64_intdigest(text.encode(errors="surrogatepass"))
