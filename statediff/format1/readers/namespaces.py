"""Readers for variables that belong to no object."""

from operator import is_
from types import FunctionType
from typing import Any

from ...graph import Turn
from ...ignore import Scope
from ...labels import attribute_label
from ...namespaces import LastVariables, Namespace, Variables
from ..attributes import Named
from ..facets import Facet
from .reader import Reader


class _NamespaceFacet(Named):
    def __init__(self, scope: Scope) -> None:
        super().__init__(scope, lambda space: space.variables, self._label_of)
        self._space: Namespace | None = None
        self._labels: dict[str, str | None] = {}
        # What was taken for code, and the attributes of the functions among it.
        self._code: dict[str, Any] = {}
        self._attributes: dict[str, dict[str, Any]] = {}

    def read(self, rows: list[Any]) -> list[Any]:
        (self._space,) = rows
        now = [*map(rows[0].variables.get, self._code)]
        if not all(map(is_, now, self._code.values())) or any(self._attributes.values()):
            self._admit_changed(now)
        return super().read(rows)

    def _admit_changed(self, now: list[Any]) -> None:
        """A name that is bound again, or a function given attributes, is state after all."""
        for (name, was), value in zip([*self._code.items()], now, strict=True):
            if value is not was or self._attributes.get(name):
                self._labels[name] = attribute_label(name)
                del self._code[name]
                self._attributes.pop(name, None)
        self._known.clear()
        self._names = []

    def _label_of(self, name: str) -> str | None:
        if name not in self._labels and self._space:
            value = self._space.variables[name]
            is_state = self._space.is_state(name, value)
            self._labels[name] = attribute_label(name) if is_state else None
            if not is_state and not str(name).startswith("__"):
                self._code[name] = value
                if type(value) is FunctionType and not vars(value):
                    self._attributes[name] = vars(value)
        return self._labels[name]


def _variables(scope: Scope, turn: Turn = Turn.NOW) -> Facet:
    return Named(scope, lambda variables: variables, str, turn)


READERS: dict[type, Reader] = {
    Variables: Reader((_variables,), attributes=False, is_value=True),
    LastVariables: Reader((lambda scope: _variables(scope, Turn.SPACE),), False, is_value=True),
    Namespace: Reader((_NamespaceFacet,), attributes=False, is_value=True),
}
