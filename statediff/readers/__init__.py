"""The types that the walk knows. The nearest base class that has a reader decides."""

import enum
import importlib
import struct
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from ..attributes import Attributes, Named, Slots, slots_of
from ..errors import StateError
from ..facets import Facet
from ..ignore import Scope
from ..labels import attribute_label
from ..origins import disguised, is_left_out
from ..packed import Opaque
from ..sources import contents_of
from . import namespaces, standard
from .reader import Reader, fields

T = TypeVar("T")

# Imported when one of their types is met, so that a game without pygame never loads it.
_LIBRARIES = {
    "numpy": "numpy_types",
    "pygame": "pygame_types",
    "pymunk": "pymunk_types",
    "random": "random_types",
}
_POINTER = struct.calcsize("P")


_registered: dict[type, Reader] = {**namespaces.READERS}


def leave_out(kind: type) -> None:
    """For the tool's own objects that a game may keep, which are no part of its state."""
    _registered[kind] = Reader(attributes=False, is_value=True)


def add_reader(kind: type[T], read: Callable[[T], object]) -> None:
    def mapping(thing: T) -> Mapping[Any, Any]:
        try:
            found = read(thing)
        except Exception as error:
            raise StateError(
                f"The reader registered for {kind.__qualname__} raised {error!r}. Fix the reader."
            ) from error
        named = type(found) is dict and all(type(key) is str for key in found)
        return found if named and isinstance(found, dict) else {None: found}

    def field_label(key: str | None) -> str:
        return "" if key is None else f".{key}"

    _registered[kind] = Reader((lambda scope: Named(scope, mapping, field_label),), False)


@dataclass(frozen=True, slots=True)
class Reading:
    """A reader fitted to one exact type."""

    kind: type
    reader: Reader
    is_value: bool

    def facets(self, scope: Scope) -> list[Facet]:
        facets = [make(scope) for make in self.reader.own]
        if self.reader.attributes and slots_of(self.kind):
            facets.append(Slots(scope, self.kind, self._label))
        if self.reader.attributes and self.kind.__dictoffset__:
            hidden = frozenset(name for name, label in self.reader.relabel.items() if label is None)
            facets.append(Attributes(scope, self.kind, self._label, hidden))
        return facets

    def _label(self, name: Any) -> str | None:
        relabel = self.reader.relabel
        return relabel[name] if name in relabel else attribute_label(name)


def reading_of(kind: type) -> Reading:
    reader = _find(kind)
    # With attributes an object can hold itself, and only identity ends that walk.
    has_attributes = reader.attributes and bool(kind.__dictoffset__ or slots_of(kind))
    return Reading(kind, reader, reader.is_value and not has_attributes)


def _find(kind: type) -> Reader:
    for base in kind.__mro__:
        if base in _registered:
            return _registered[base]
    if kind in disguised or is_left_out(kind.__module__):
        return Reader(attributes=False, is_value=True)
    if kind in standard.EXACT:
        return standard.EXACT[kind]
    if issubclass(kind, enum.Enum):  # before its mixins: an IntEnum is more than its number
        return standard.ENUM
    for base in kind.__mro__:
        if base is tuple and type(names := getattr(kind, "_fields", None)) is tuple:
            return Reader((fields(" ".join(names), tuple.__iter__, contents_of),), is_value=True)
        reader = _known(base)
        if reader:
            return reader
    if _has_c_state(kind):
        return Reader((Opaque,))
    return Reader()


def _known(base: type) -> Reader | None:
    library = str(getattr(base, "__module__", "")).partition(".")[0]
    if library in _LIBRARIES and library in sys.modules:
        readers = importlib.import_module(f".{_LIBRARIES[library]}", __name__).READERS
        found: Reader | None = readers.get(base)
        return found
    return standard.READERS.get(base) or standard.BY_NAME.get(f"{library}.{base.__qualname__}")


def _has_c_state(kind: type) -> bool:
    """Whether its objects are larger than their slots, dict and weak references account for."""
    slots = sum(len(slots_of(base, inherited=False)) for base in kind.__mro__)
    pointers = slots + (kind.__dictoffset__ > 0) + (kind.__weakrefoffset__ > 0)
    return (
        bool(kind.__itemsize__) or kind.__basicsize__ > object.__basicsize__ + pointers * _POINTER
    )
