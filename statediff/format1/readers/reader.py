"""A reader says which facets show the state of one type."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...graph import Role
from ...ignore import Scope
from ..facets import Column, Facet, Fields
from ..packed import Opaque

MakeFacet = Callable[[Scope], Facet]


@dataclass(frozen=True, slots=True)
class Reader:
    own: tuple[MakeFacet, ...] = ()
    #: Whether `__dict__` and `__slots__` are read too. Subclasses keep their own state there.
    attributes: bool = True
    #: Attributes to show under another label or, for None, to leave out.
    relabel: Mapping[str, str | None] = field(default_factory=dict)
    #: Whether two equal objects are as good as one shared one, as with tuples.
    is_value: bool = False


def fields(names: str, values: Callable[[Any], Any]) -> MakeFacet:
    return lambda scope: Fields(scope, [f".{name}" for name in names.split()], values)


def itself(value: Callable[[Any], Any], role: Role = Role.PLAIN) -> MakeFacet:
    return lambda scope: Column(scope, value, "", role)


def label(text: Callable[[Any], str]) -> Reader:
    """For things that are compared by some text that stands for them."""
    return Reader((itself(text, Role.LABEL),), attributes=False, is_value=True)


def hide(*names: str) -> dict[str, str | None]:
    return dict.fromkeys(names)


def opaque(what: str = "", attributes: bool = False) -> Reader:
    return Reader((lambda scope: Opaque(scope, what),), attributes)
