"""Ways to put variables that belong to no object, such as a module's globals, into a state."""

from collections.abc import Callable
from operator import is_
from types import FunctionType
from typing import Any

from ..attributes import Named
from ..facets import Facet
from ..ignore import Scope
from ..labels import attribute_label
from ..layout import Turn
from ..origins import pinned
from ..sources import Sources
from .reader import Reader


@pinned("namespaces.Variables")
class Variables(dict[str, object]):
    """Values under labels, such as `.main()`, that are taken as they are."""


@pinned("namespaces.LastVariables")
class LastVariables(dict[str, object]):
    """As `Variables`, but they name only what nothing else leads to."""


class Namespace:
    """Those of a live dict's names that `is_state` admits at first sight, or that change later."""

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

    def sources(self, rows: list[Any]) -> Sources | None:
        counted = [*self._attributes.values()]
        # Held, so that binding one again ends the watch. To let go of it in a watched read would
        # free its attributes and all that it closes over, which the watch has just taken as alive.
        held = [*rows, *self._code.values(), *counted]
        return Sources(held=held, containers=[rows[0].variables], counted=counted)


def _variables(scope: Scope, turn: Turn = Turn.NOW) -> Facet:
    return Named(scope, lambda variables: variables, str, turn)


READERS: dict[type, Reader] = {
    Variables: Reader((_variables,), attributes=False, is_value=True),
    LastVariables: Reader((lambda scope: _variables(scope, Turn.SPACE),), False, is_value=True),
    Namespace: Reader((_NamespaceFacet,), attributes=False, is_value=True),
}
