"""The types that the walk knows. The nearest base class that has a reader decides."""

import enum
import importlib
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from ...ignore import Scope
from ...insides import filled_slots, has_c_state, slots_of
from ...labels import attribute_label
from ...origins import disguised, is_left_out
from ...registry import registered, registered_fields
from ..attributes import Attributes, Named
from ..facets import Facet
from ..packed import Opaque
from . import namespaces, standard
from .reader import Reader, fields

# Imported when one of their types is met, so that a game without pygame never loads it.
_LIBRARIES = {
    "numpy": "numpy_types",
    "pygame": "pygame_types",
    "pymunk": "pymunk_types",
    "random": "random_types",
}


def _registered(kind: type, read: Callable[[Any], object] | None) -> Reader:
    def field_label(key: str | None) -> str:
        return "" if key is None else f".{key}"

    if read is None:
        return Reader(attributes=False, is_value=True)
    mapping = partial(registered_fields, kind, read)
    return Reader((lambda scope: Named(scope, mapping, field_label),), False)


@dataclass(frozen=True, slots=True)
class Reading:
    """A reader fitted to one exact type."""

    kind: type
    reader: Reader
    is_value: bool

    def facets(self, scope: Scope) -> list[Facet]:
        facets = [make(scope) for make in self.reader.own]
        if self.reader.attributes and slots_of(self.kind):
            facets.append(Named(scope, partial(filled_slots, slots_of(self.kind)), self._label))
        if self.reader.attributes and self.kind.__dictoffset__:
            hides_some = None in self.reader.relabel.values()
            facets.append(Attributes(scope, self.kind, self._label, hides_some))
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
        if base in namespaces.READERS:
            return namespaces.READERS[base]
        if base in registered:
            return _registered(base, registered[base])
    if kind in disguised or is_left_out(getattr(kind, "__module__", "")):
        return Reader(attributes=False, is_value=True)
    if kind in standard.EXACT:
        return standard.EXACT[kind]
    if issubclass(kind, enum.Enum):  # before its mixins: an IntEnum is more than its number
        return standard.ENUM
    for base in kind.__mro__:
        if base is tuple and type(names := getattr(kind, "_fields", None)) is tuple:
            return Reader((fields(" ".join(names), tuple.__iter__),), is_value=True)
        reader = _known(base)
        if reader:
            return reader
    if has_c_state(kind):
        return Reader((Opaque,))
    return Reader()


def _known(base: type) -> Reader | None:
    library = str(getattr(base, "__module__", "")).partition(".")[0]
    if library in _LIBRARIES and library in sys.modules:
        readers = importlib.import_module(f".{_LIBRARIES[library]}", __name__).READERS
        found: Reader | None = readers.get(base)
        return found
    return standard.READERS.get(base) or standard.BY_NAME.get(f"{library}.{base.__qualname__}")
