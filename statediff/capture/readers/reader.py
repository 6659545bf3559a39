"""A reader says which parts of one type's objects are state."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from ...graph import Role
from ..parts import Attribute, Fields, Opaque, Part, Watch

if TYPE_CHECKING:
    from ..readings import Readings

#: Reads an attribute without building the object's dict, which would slow the game's use of it.
attribute = object.__getattribute__


@dataclass(frozen=True, slots=True)
class Reader:
    parts: tuple[Part, ...] = ()
    #: Whose `__dict__` and `__slots__` are read too: any object's, a subclass's, or none.
    attributes: Literal["all", "subclass", "none"] = "all"
    #: Attributes to show under another label or, for None, to leave out.
    relabel: Mapping[str, str | None] = field(default_factory=dict)
    #: Whether two equal objects are as good as one shared one, as with tuples.
    is_value: bool = False
    #: Whether such a value is written once, however many links lead to it.
    is_shared: bool = False
    #: Gives a text that stands for an object and never changes, or None if it needs `parts`.
    label: Callable[[Any, Readings], str | None] | None = None


def fields(names: str, values: Callable[[Any], Sequence[Any]], watch: Watch | None = None) -> Part:
    return Fields([f".{name}" for name in names.split()], values, watch=watch)


def itself(
    value: Callable[[Any], Any], role: Role = Role.PLAIN, watch: Watch | None = None
) -> Part:
    return Fields([""], lambda thing: (value(thing),), role, watch)


def label(text: Callable[[Any], str]) -> Reader:
    """For immutable things that are compared by some text that stands for them."""
    return Reader(
        (itself(text, Role.LABEL),), "subclass", is_value=True, label=lambda thing, _: text(thing)
    )


def contents_of(*names: str) -> Watch:
    """Watches the containers that these attributes hold."""
    watched = [Attribute(sys.intern(name)) for name in names]
    return lambda thing: [x for each in watched for x in (each, attribute(thing, each.name))]


def hide(*names: str) -> dict[str, str | None]:
    return dict.fromkeys(names)


def opaque(what: str = "") -> Reader:
    """With `what`, only that is not compared, and the attributes are."""
    return Reader((Opaque(what),), "all" if what else "none")
