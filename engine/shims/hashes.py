"""Takes addresses out of the hashes that libraries ask for.

A UI library keeps `hash((title, font, None))` to tell when it must draw again. That number is in
the state, and with real addresses it would differ in every process.
"""

import builtins
import itertools
import sys
import weakref
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any

from ..in_place import original
from ..tool_work import this_thread
from .callers import AnyCaller

#: What `hash(None)` is from Python 3.12 on.
_NONE = 0xFCA86420


class StableHashes:
    """The game's own calls stay real, since `sim check` reports a game that depends on them."""

    def __init__(self, callers: AnyCaller) -> None:
        self._callers, self._real = callers, original(hash)
        #: By address, each object's number and the reference that removes it when it dies.
        self._numbers: dict[int, tuple[int, object]] = {}
        self._counter = itertools.count(1)

    def install(self) -> None:
        real, callers = self._real, self._callers

        def stable_hash(*given: Any, **options: Any) -> int:
            found: int = real(*given, **options)
            caller = sys._getframe().f_back
            # A `__hash__` must agree with those of equal objects, which Python computes itself.
            if not caller or caller.f_code.co_name == "__hash__" or this_thread.are_shims_off:
                return found
            is_library = callers.is_own(caller) and callers.library
            if not is_library or callers.library in sys.stdlib_module_names:
                return found
            return real(self._without_addresses(*given))  # type: ignore[no-any-return]

        callers.set(builtins, hash=stable_hash)

    def _without_addresses(self, value: Any) -> Any:
        """If it has no address in it, the result has the same hash as the value."""
        if value is None:
            return _NONE
        by: Any = type(value).__hash__
        if by is object.__hash__ or type(value) is FunctionType:
            return self._number(value)
        if by is tuple.__hash__:
            return (*map(self._without_addresses, tuple.__iter__(value)),)
        if by is frozenset.__hash__:
            return frozenset(map(self._without_addresses, frozenset.__iter__(value)))
        if type(value) in (MethodType, BuiltinFunctionType):
            owner = self._number(value.__self__) if value.__self__ is not None else _NONE
            return owner, self._without_addresses(getattr(value, "__func__", value.__name__))
        return value

    def _number(self, thing: object) -> object:
        address, numbers = id(thing), self._numbers
        if address not in numbers:
            try:
                reference = weakref.ref(thing, lambda _: numbers.pop(address, None))
            except TypeError:  # we would not see it die, and the next one there would be the same
                return address
            numbers[address] = self._real((_NONE, next(self._counter))), reference
        return numbers[address][0]
