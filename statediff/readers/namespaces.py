"""Ways to put variables that belong to no object, such as a module's globals, into a state."""

from collections.abc import Callable
from typing import Any

from ..attributes import Named
from ..facets import Facet, dict_sources
from ..ignore import Scope
from ..labels import attribute_label
from ..watch import Sources
from .reader import Reader


class Variables(dict[str, object]):
    """Values under labels, such as `.main()`, that are taken as they are."""


class Namespace:
    """Those of a live dict's names that `is_state` admits when it first sees them."""

    def __init__(self, variables: dict[str, Any], is_state: Callable[[str, Any], bool]) -> None:
        self.variables, self.is_state = variables, is_state

    @classmethod
    def of(cls, variables: dict[str, Any], is_state: Callable[[str, Any], bool]) -> "Namespace":
        # A class each, and so a table each: a busy module then costs the quiet ones nothing.
        own: type[Namespace] = type("namespace", (cls,), {"__module__": "builtins"})
        return own(variables, is_state)


class _NamespaceFacet(Named):
    def __init__(self, scope: Scope) -> None:
        super().__init__(scope, lambda space: space.variables, self._label_of)
        self._space: Namespace | None = None
        self._labels: dict[str, str | None] = {}

    def read(self, rows: list[Any]) -> list[Any]:
        (self._space,) = rows
        return super().read(rows)

    def _label_of(self, name: str) -> str | None:
        if name not in self._labels and self._space:
            is_state = self._space.is_state(name, self._space.variables[name])
            self._labels[name] = attribute_label(name) if is_state else None
        return self._labels[name]

    def sources(self, rows: list[Any]) -> Sources | None:
        return dict_sources([], [rows[0].variables], Sources(held=rows))


def _variables(scope: Scope) -> Facet:
    return Named(scope, lambda variables: variables, str)


READERS: dict[type, Reader] = {
    Variables: Reader((_variables,), attributes=False, is_value=True),
    Namespace: Reader((_NamespaceFacet,), attributes=False, is_value=True),
}
