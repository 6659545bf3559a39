"""Readers for classes, modules, enum members and namespaces.

A class or a module that can be imported by its name is code, and is compared by that name. One
that the game makes as it runs is an object like any other.
"""

from __future__ import annotations

import enum
import sys
import weakref
from collections.abc import Iterator
from operator import is_, itemgetter
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

from ...graph import Role, Turn
from ...insides import class_dict, is_among
from ...labels import ATOMS, attribute_label
from ...namespaces import (
    LastVariables,
    Namespace,
    Owns,
    Variables,
    is_class_variable,
    is_made_module,
    is_own_class,
)
from ...origins import class_name
from ..parts import KeysAsNames, Named, Part, Row, only_itself
from .reader import Reader, attribute, hide, itself

if TYPE_CHECKING:
    from ..readings import Readings

_ENUMS_OWN = ("_name_", "__objclass__", "_sort_order_", "_inverted_", "_value_")
_is_made: weakref.WeakKeyDictionary[type, bool] = weakref.WeakKeyDictionary()


def is_made_class(kind: type, owns: Owns) -> bool:
    """Decided when it is first met, so that every capture of a run agrees."""
    if not is_own_class(kind, owns):
        return False
    if kind not in _is_made:
        found: Any = sys.modules.get(kind.__module__)
        for name in kind.__qualname__.split("."):
            found = getattr(found, "__dict__", {}).get(name)
        _is_made[kind] = found is not kind
    return _is_made[kind]


def held_by_class(kind: type, owns: Owns) -> dict[str, object]:
    """What an object's class holds for it: descriptors of the game's, or all of a made class."""
    found: dict[str, object] = {".__class__": kind} if is_made_class(kind, owns) else {}
    for base in kind.__mro__:
        if is_own_class(base, owns) and not is_made_class(base, owns):
            for name, value in class_dict(base).items():
                if is_class_variable(name, value, owns) and _is_own_descriptor(value, owns):
                    found.setdefault(f".__class__.{name}", value)
    return found


def _is_own_descriptor(value: object, owns: Owns) -> bool:
    kind = type(value)
    return is_own_class(kind, owns) and any("__get__" in vars(base) for base in kind.__mro__)


class _ClassVariables(Named):
    def __init__(self) -> None:
        super().__init__(dict, attribute_label, self._sources)

    def read(self, thing: Any) -> Row:
        owns = self.reading.readings.owns
        found = {n: x for n, x in class_dict(thing).copy().items() if is_class_variable(n, x, owns)}
        if any(is_made_class(base, owns) for base in thing.__bases__):
            found["__bases__"] = thing.__bases__
        return super().read(found)

    @staticmethod
    def _sources(kind: type) -> Iterator[Any]:
        variables = class_dict(kind)
        yield from (kind, variables, kind.__bases__)
        yield from (value for value in [*variables.values()] if type(value) is FunctionType)


def _class_label(kind: type, readings: Readings) -> str | None:
    return None if is_made_class(kind, readings.owns) else class_name(kind)


def _module_name(module: ModuleType) -> str:
    return f"module {str(attribute(module, '__dict__').get('__name__')).rpartition('.')[2]}"


def _module_variables(module: ModuleType) -> dict[str, Any]:
    found = attribute(module, "__dict__").copy().items()
    return {name: value for name, value in found if not str(name).startswith("__")}


def _enum_name(member: enum.Enum) -> str:
    kind = type(member).__qualname__
    return f"{kind}.{member._name_}" if member._name_ else f"{kind}({member._value_!r})"


def _is_fixed(value: object) -> bool:
    return all(map(_is_fixed, value)) if type(value) is tuple else is_among(type(value), ATOMS)


def _enum_label(member: enum.Enum, readings: Readings) -> str | None:
    attributes = attribute(member, "__dict__")
    readings.rely_on(attributes)
    is_bare = attributes.keys() <= {*_ENUMS_OWN} and _is_fixed(member._value_)
    return _enum_name(member) if is_bare else None


def _enum_value(member: enum.Enum) -> dict[str, Any]:
    return {} if _is_fixed(member._value_) else {".value": member._value_}


class _NamespaceVariables(Part):
    """A module with `from pygame.locals import *` has hundreds of names, so it reads in bulk."""

    def _prepare(self, scope: Any) -> None:
        self._names: tuple[str, ...] | None = None
        self.watch = self._sources

    def read(self, thing: Namespace) -> Row:
        variables = thing.variables.copy()
        if (*variables,) != self._names or self._has_code_changed(variables):
            self._lay_out(variables, thing)
        return self.layout, self._state(variables)

    def _has_code_changed(self, variables: dict[str, Any]) -> bool:
        is_same = all(map(is_, self._code(variables), self._code_values))
        return not is_same or any(self._attributes)

    def _lay_out(self, variables: dict[str, Any], space: Namespace) -> None:
        state, code = space.sort(variables)
        labels = {name: attribute_label(name) for name in state}
        kept = [name for name in state if not self.reading.scope.step(labels[name]).ignored]
        self.layout = self.reading.fields([labels[name] for name in kept])
        self._state, self._code = _getter(kept), _getter([*code])
        self._code_values = [*code.values()]
        self._attributes = [
            vars(x) for x in code.values() if type(x) is FunctionType and not vars(x)
        ]
        self._names = (*variables,)

    def _sources(self, space: Namespace) -> Iterator[Any]:
        yield from (space, space.variables)
        yield from (value for value in [*space.variables.values()] if type(value) is FunctionType)


def _getter(names: list[str]) -> Any:
    return itemgetter(*names) if names[1:] else lambda found: [found[name] for name in names]


ENUM = Reader(
    (itself(_enum_name, Role.LABEL, only_itself), Named(_enum_value, watch=only_itself)),
    relabel=hide(*_ENUMS_OWN),
    is_value=True,
    is_shared=True,
    label=_enum_label,
)
READERS: dict[type, Reader] = {
    type: Reader(
        (itself(class_name, Role.LABEL, only_itself), _ClassVariables()),
        "none",
        is_value=True,
        is_shared=True,
        label=_class_label,
    ),
    ModuleType: Reader(
        (itself(_module_name, Role.LABEL), Named(_module_variables, attribute_label, only_itself)),
        "none",
        is_value=True,
        is_shared=True,
        label=lambda module, _: None if is_made_module(module) else _module_name(module),
    ),
    Variables: Reader((KeysAsNames(),), "none", is_value=True, is_shared=True),
    LastVariables: Reader((KeysAsNames(Turn.SPACE),), "none", is_value=True, is_shared=True),
    Namespace: Reader((_NamespaceVariables(),), "none", is_value=True, is_shared=True),
}
