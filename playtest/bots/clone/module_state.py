"""Copies the state outside a game's object: globals, class attributes, RNGs and events."""

import contextlib
import random
import sys
import types
from collections.abc import Iterable, Iterator
from enum import Enum
from operator import is_
from typing import Any

import numpy.random

from .copies import Copier

_FIXED = (str, bytes, int, float, complex, range, type(None), type, Enum, types.ModuleType)

#: By the index of a module or class, its names that may differ from the real game's.
Bindings = dict[int, dict[str, Any]]
#: The type and attributes of each event in pygame's queue.
Events = list[tuple[int, dict[str, Any]]]


class _Gone:
    """Marks a deleted name. It is a class, so that it survives copying as the same object."""


def _bind(owner: object, name: str, value: object) -> None:
    if value is _Gone:
        delattr(owner, name)
    else:
        setattr(owner, name, value)


def _queue() -> Any:
    pygame = sys.modules.get("pygame")
    return pygame.event if pygame and pygame.display.get_init() else None


def _posted() -> Events:
    events = [(e.type, e.dict) for e in queue.get(pump=False)] if (queue := _queue()) else []
    _post(events)
    return events


def _post(events: Events) -> None:
    if queue := _queue():
        queue.clear(pump=False)
        for kind, attributes in events:
            queue.post(queue.Event(kind, attributes))


def _can_change(value: object) -> bool:
    if isinstance(value, tuple | frozenset):
        return any(map(_can_change, value))
    is_code = isinstance(value, types.FunctionType) or hasattr(type(value), "__get__")
    return not (is_code or isinstance(value, _FIXED))


class ModuleState:
    """Gives each trial its own copy of this state, and restores the real one afterwards."""

    def __init__(self, modules: Iterable[types.ModuleType], copier: Copier) -> None:
        self._modules, self._copier = modules, copier
        self._owners: list[Any] = []
        self._real: list[dict[str, Any]] = []
        self._changing: list[tuple[int, str]] = []
        self._copyable: dict[tuple[int, str], bool] = {}

    @contextlib.contextmanager
    def isolated(self) -> Iterator[None]:
        self._scan()
        rng_states, events = self._rng_states(), _posted()
        try:
            yield
        finally:
            self.restore(({}, rng_states, events))

    def _scan(self) -> None:
        for module in self._modules:
            for owner in (module, *vars(module).values()):
                is_class = isinstance(owner, type) and not issubclass(owner, Enum | tuple)
                is_own = owner is module or (is_class and owner.__module__ == module.__name__)
                if is_own and not any(owner is known for known in self._owners):
                    self._owners.append(owner)
        self._real = [dict(vars(owner)) for owner in self._owners]
        self._changing = [
            (number, name)
            for number, names in enumerate(self._real)
            for name, value in names.items()
            if name[:2] != "__" and _can_change(value) and self._is_copyable(number, name)
        ]

    def _is_copyable(self, number: int, name: str) -> bool:
        """A value that cannot be copied, such as a lock or a window, is shared with trials."""
        if (number, name) not in self._copyable:
            value = self._real[number][name]
            is_hint = type(value).__module__.startswith(("typing", "__future__", "types", "_abc"))
            self._copyable[number, name] = not is_hint and self._copier.can_copy(value)
        return self._copyable[number, name]

    def save(self) -> tuple[Bindings, Any, Events]:
        found: Bindings = {}
        for number, name in self._changing:
            if (value := vars(self._owners[number]).get(name, _Gone)) is not _Gone:
                found.setdefault(number, {})[name] = value
        for number, names in self._rebound():
            found.setdefault(number, {}).update(names)
        return found, self._rng_states(), _posted()

    def restore(self, taken: tuple[Bindings, Any, Events]) -> None:
        bindings, (plain, numpys), events = taken
        _post(events)
        for number, names in self._rebound():
            for name in names:
                _bind(self._owners[number], name, self._real[number].get(name, _Gone))
        for number, names in bindings.items():
            for name, value in names.items():
                _bind(self._owners[number], name, value)
        random.setstate(plain)
        numpy.random.set_state(numpys)

    def _rebound(self) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, (owner, real) in enumerate(zip(self._owners, self._real, strict=True)):
            now = vars(owner)
            if len(now) != len(real) or not all(map(is_, now.values(), real.values())):
                # Importing a submodule adds a name to its package, which must not be undone.
                changed = {
                    name: value
                    for name, value in (dict.fromkeys(real, _Gone) | now).items()
                    if value is not real.get(name, _Gone)
                    and not (name[:2] == "__" or isinstance(value, types.ModuleType))
                }
                yield number, changed

    @staticmethod
    def _rng_states() -> Any:
        return random.getstate(), numpy.random.get_state(legacy=False)
