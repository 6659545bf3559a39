"""Copies of a running game, to try moves on.

They are pickled, which is several times quicker than `deepcopy` and can be restored many times.
The bytes never leave this process. Unlike `deepcopy`, a closure is copied with what it holds:
a shared one would let a trial reach into the real game.
"""

import contextlib
import copy
import io
import pickle
import random
import sys
import types
import weakref
from collections.abc import Callable
from enum import Enum
from typing import Any, NamedTuple

from ....engine.crash import Owns
from ....engine.messages import Emitter
from . import pygame_copies, pymunk_copies

_SHARED = (type, types.ModuleType, types.CodeType, types.MappingProxyType, property, Enum, Emitter)

#: A stack of the shared objects of each Copier that is restoring a copy.
_shared: list[list[object]] = []


class Frozen(NamedTuple):
    data: bytes
    #: The copy of a game that defines __deepcopy__. It is then left out of `data`.
    game: object
    #: Its states of the global generators.
    generators: Any


def _share(number: int) -> object:
    return _shared[-1][number]


def _function(template: types.FunctionType, cells: tuple[types.CellType, ...]) -> object:
    made = types.FunctionType(
        template.__code__, template.__globals__, template.__name__, None, cells
    )
    made.__qualname__ = template.__qualname__
    return made


def _set_all(target: object, values: dict[str, object]) -> None:
    for name, value in values.items():
        setattr(target, name, value)


def _cell() -> types.CellType:
    return types.CellType()


def _dead_reference() -> None:
    """Replaces a dead weak reference."""


#: These rebuild a copy, so they are pickled by name.
_BUILDERS = (_share, _function, _set_all, _cell, *pymunk_copies.BUILDERS, *pygame_copies.BUILDERS)


class Copier:
    def __init__(self, owns: Owns) -> None:
        self.owns, self.images = owns, pygame_copies.SharedImages()
        self._objects: list[object] = []
        self._numbers: dict[int, int] = {}
        self.templates: dict[types.CodeType, types.FunctionType] = {}
        self.reducers: dict[type, Callable[[_Pickler, Any], Any]] = {}
        self.share(vars(random)["_inst"])
        if "numpy.random" in sys.modules:
            self.share(vars(sys.modules["numpy.random"].mtrand)["_rand"])
        #: The pymunk spaces that the last `freeze` came across.
        self.spaces: list[Any] = []

    def share(self, value: object) -> tuple[Any, ...]:
        if id(value) not in self._numbers:
            self._numbers[id(value)] = len(self._objects)
            self._objects.append(value)
        return _share, (self._numbers[id(value)],)

    def is_shared(self, value: object) -> bool:
        return id(value) in self._numbers

    def freeze(self, game: object, rest: object = None, generators: Any = None) -> Frozen:
        own = copy.deepcopy(game) if hasattr(type(game), "__deepcopy__") else None
        return Frozen(self.dump((game if own is None else None, rest)), own, generators)

    def thaw(self, frozen: Frozen) -> tuple[Any, Any]:
        game, rest = self.load(frozen.data)
        return game if frozen.game is None else copy.deepcopy(frozen.game), rest

    def can_copy(self, value: object) -> bool:
        try:
            self.load(self.dump(value))
        except Exception:
            return False
        return True

    def dump(self, value: object) -> bytes:
        self.spaces = []
        pickler = _Pickler(stream := io.BytesIO(), self)
        pickler.dump(value)
        while pickler.later:
            later, pickler.later = pickler.later, []
            pickler.dump(later)
        pickler.dump(None)
        return stream.getvalue()

    def load(self, data: bytes) -> Any:
        _shared.append(self._objects)
        try:
            unpickler = pickle.Unpickler(io.BytesIO(data))
            value = unpickler.load()
            while later := unpickler.load():
                for finish, *arguments in later:
                    finish(*arguments)
            return value
        finally:
            _shared.pop()


class _Pickler(pickle.Pickler):
    def __init__(self, stream: io.BytesIO, copier: Copier) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self._copier = copier
        #: Calls that complete an object. They are pickled last, so they may refer back to it.
        self.later: list[tuple[Any, ...]] = []

    def reducer_override(self, value: Any) -> Any:
        reducers, kind = self._copier.reducers, type(value)
        reducer = reducers.get(kind) or reducers.setdefault(kind, self._find_reducer(kind))
        return reducer(self, value)

    def _find_reducer(self, kind: type) -> Callable[["_Pickler", Any], Any]:
        copier = self._copier
        if issubclass(kind, _SHARED) or kind.__name__ == "_lru_cache_wrapper":
            return lambda _, value: copier.share(value)
        if kind in _BY_TYPE:
            return _BY_TYPE[kind]
        if pymunk_copies.handles(kind):
            return lambda pickler, value: pymunk_copies.reduce(value, pickler.later, copier.spaces)
        if reducer := pygame_copies.reducer(kind, copier.share, copier.images):
            return lambda _, value: reducer(value)
        file = getattr(sys.modules.get(kind.__module__), "__file__", None)
        if file and hasattr(kind, "__deepcopy__") and copier.owns(file):
            return _Pickler._unless_it_shares_itself
        return _Pickler._unless_shared

    def _unless_shared(self, value: Any) -> Any:
        return self._copier.share(value) if self._copier.is_shared(value) else NotImplemented

    def _unless_it_shares_itself(self, value: Any) -> Any:
        is_shared = self._copier.is_shared(value) or value.__deepcopy__({}) is value
        return self._copier.share(value) if is_shared else NotImplemented

    def _function(self, value: types.FunctionType) -> Any:
        if value in _BUILDERS:
            return NotImplemented
        if "<" not in value.__code__.co_qualname or self._copier.is_shared(value):
            return self._copier.share(value)
        # The template has empty cells, or it would keep the copy's objects alive.
        code, templates = value.__code__, self._copier.templates
        if code not in templates:
            cells = tuple(_cell() for _ in code.co_freevars)
            templates[code] = types.FunctionType(code, value.__globals__, None, None, cells)
            self._copier.share(templates[code])
        parts = {"__defaults__": value.__defaults__, "__kwdefaults__": value.__kwdefaults__}
        self.later.append((_set_all, value, parts | vars(value)))
        return _function, (templates[code], value.__closure__ or ())

    def _cell(self, value: types.CellType) -> Any:
        with contextlib.suppress(ValueError):  # it is empty
            self.later.append((_set_all, value, {"cell_contents": value.cell_contents}))
        return _cell, ()

    def _method(self, value: types.MethodType) -> Any:
        return types.MethodType, (value.__func__, value.__self__)

    def _reference(self, value: weakref.ref[Any]) -> Any:
        target = value()
        return self._copier.share(_dead_reference) if target is None else (type(value), (target,))

    def _proxy(self, value: Any) -> Any:
        return weakref.proxy, (value.__reduce_ex__.__self__,)

    def _weak_mapping(self, value: Any) -> Any:
        self.later.append((type(value).update, value, [*value.items()]))
        return type(value), ()


_BY_TYPE: dict[type, Callable[..., Any]] = {
    types.FunctionType: _Pickler._function,
    types.CellType: _Pickler._cell,
    types.MethodType: _Pickler._method,
    **dict.fromkeys((weakref.ref, weakref.WeakMethod), _Pickler._reference),
    **dict.fromkeys(weakref.ProxyTypes, _Pickler._proxy),
    weakref.WeakKeyDictionary: _Pickler._weak_mapping,
    weakref.WeakValueDictionary: _Pickler._weak_mapping,
}
