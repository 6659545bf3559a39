"""Copies the state outside a game's object: globals, class attributes, RNGs and events."""

import contextlib
import random
import sys
import types
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from itertools import chain, islice
from operator import is_
from typing import Any, NamedTuple

import numpy.random

from ....engine.generators import has_moved
from ....statediff.capture.readers.random_types import state_text
from .copies import Copier

_RANDOM, _NUMPY = vars(random)["_inst"], vars(numpy.random.mtrand)["_rand"]
_FIXED = (str, bytes, int, float, complex, range, type(None), type, Enum, types.ModuleType)

#: The type and attributes of each event in pygame's queue.
Events = list[tuple[int, dict[str, Any]]]


class Generators(NamedTuple):
    """The states of the global generators. Copies share it for as long as they draw nothing."""

    plain: Any
    #: Changes whenever `plain` does, and is many times quicker to read.
    mark: Any
    numpy: Any


class _Gone:
    """Marks a deleted name. It is a class, so that it survives copying as the same object."""


def _bind(owner: object, name: str, value: object) -> None:
    if value is not _Gone:
        setattr(owner, name, value)
    elif name in vars(owner):
        delattr(owner, name)


def _mark() -> object:
    return state_text(_RANDOM), _RANDOM.gauss_next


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
        #: What each module or class held when it was last looked at.
        self._last: list[dict[str, Any]] = []
        #: The real game's value of each name that a trial may change, by its owner's index.
        self._real: dict[tuple[int, str], Any] = {}
        self._copyable: dict[tuple[int, str], bool] = {}
        self._generators = Generators(None, None, None)
        self._has_numpy_moved: Callable[[], bool] = lambda: True

    @contextlib.contextmanager
    def isolated(self) -> Iterator[None]:
        self._scan()
        generators, events = self.generators(), _posted()
        try:
            yield
        finally:
            self.restore(([], events), generators)

    def _scan(self) -> None:
        for module in self._modules:
            for owner in (module, *vars(module).values()):
                is_class = isinstance(owner, type) and not issubclass(owner, Enum | tuple)
                is_own = owner is module or (is_class and owner.__module__ == module.__name__)
                if is_own and not any(owner is known for known in self._owners):
                    self._owners.append(owner)
        self._last = [dict(vars(owner)) for owner in self._owners]
        self._real = {
            (number, name): value
            for number, names in enumerate(self._last)
            for name, value in names.items()
            if name[:2] != "__" and _can_change(value) and self._is_copyable(number, name)
        }
        self._has_numpy_moved = lambda: True

    def _is_copyable(self, number: int, name: str) -> bool:
        """A value that cannot be copied, such as a lock or a window, is shared with trials."""
        if (number, name) not in self._copyable:
            value = self._last[number][name]
            is_hint = type(value).__module__.startswith(("typing", "__future__", "types", "_abc"))
            self._copyable[number, name] = not is_hint and self._copier.can_copy(value)
        return self._copyable[number, name]

    def _note_rebound(self) -> None:
        for number, last in enumerate(self._last):
            now = vars(self._owners[number])
            if len(now) != len(last) or not all(map(is_, now.values(), last.values())):
                for name, value in (dict.fromkeys(last, _Gone) | now).items():
                    # Importing a submodule adds a name to its package, which must not be undone.
                    is_kept = name[:2] == "__" or isinstance(value, types.ModuleType)
                    if value is not last.get(name, _Gone) and not is_kept:
                        self._real.setdefault((number, name), last.get(name, _Gone))
                self._last[number] = dict(now)

    def save(self) -> tuple[list[Any], Events]:
        self._note_rebound()
        return [self._last[number].get(name, _Gone) for number, name in self._real], _posted()

    def variables(self) -> dict[str, object]:
        """Returns what `save` does, by the labels that a snapshot takes."""
        values, events = self.save()
        labels = (f".{self._owners[number].__name__}.{name}" for number, name in self._real)
        return dict(zip(labels, values, strict=True)) | {".pygame.event.get()": events}

    def generators(self) -> Generators:
        last = self._generators
        if (mark := _mark()) != last.mark:
            last = last._replace(plain=random.getstate(), mark=mark)
        if self._has_numpy_moved():
            last = last._replace(numpy=numpy.random.get_state(legacy=False))
            self._watch_numpy(last.numpy)
        self._generators = last
        return last

    def _watch_numpy(self, state: Any) -> None:
        """Drawing a cached Gaussian changes nothing that `has_moved` can see."""
        self._has_numpy_moved = (lambda: True) if state["has_gauss"] else has_moved(_NUMPY)

    def restore(self, saved: tuple[list[Any], Events], generators: Generators) -> None:
        """A name that was first rebound after `save` gets the real game's value."""
        values, events = saved
        _post(events)
        self._note_rebound()
        later = islice(self._real.values(), len(values), None)
        for (number, name), value in zip(self._real, chain(values, later), strict=True):
            if (last := self._last[number]).get(name, _Gone) is not value:
                _bind(self._owners[number], name, value)
                last[name] = value
        if _mark() != generators.mark:
            random.setstate(generators.plain)
        if generators.numpy is not self._generators.numpy or self._has_numpy_moved():
            numpy.random.set_state(generators.numpy)
            self._watch_numpy(generators.numpy)
        self._generators = generators
