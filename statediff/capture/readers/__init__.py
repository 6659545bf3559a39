"""The table of types that the walk knows. The nearest base class that has a reader decides."""

import enum
import importlib
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from types import FunctionType
from typing import Any

from ...insides import has_c_state, slots_of
from ...namespaces import Owns, is_own_class
from ...origins import disguised, is_left_out, module_of
from ...registry import registered, registered_fields
from ..parts import Attributes, Buffer, Constants, Items, Named, Opaque, Part, Slots
from . import definitions, running, standard
from .reader import Reader, opaque

#: Each is imported when one of its types is met, so that a game without pygame never loads it.
LIBRARIES = {
    "Box2D": "box2d_types",
    "numpy": "numpy_types",
    "pygame": "pygame_types",
    "pymunk": "pymunk_types",
    "random": "random_types",
}
_READERS = standard.READERS | running.READERS | definitions.READERS
_BY_NAME = standard.BY_NAME | running.BY_NAME
_PADDING = 15  # bytes that a C object may have for its alignment
_NOTHING = Reader(attributes="none", is_value=True)


def reader_of(sample: object, owns: Owns) -> Reader:
    """Returns the reader for this object's type, with parts for its attributes added."""
    try:
        reader, base = _find(sample)
        more = [*_attributes(type(sample), reader, base, owns)]
    except Exception:  # as from a metaclass
        return opaque()
    if more and not reader.is_shared:
        reader = replace(reader, label=None)
    return replace(reader, parts=(*reader.parts, *more) or (Constants({}),))


def _find(sample: object) -> tuple[Reader, type]:
    kind = type(sample)
    if kind in standard.EXACT:
        return standard.EXACT[kind], kind
    for base in kind.__mro__:
        if base in registered:
            return _registered(base, registered[base]), base
    if kind in disguised or is_left_out(_package(kind, whole=True)):
        return _NOTHING, kind
    if issubclass(kind, enum.Enum):  # before its mixins: an IntEnum is more than its number
        return definitions.ENUM, enum.Enum
    for base in kind.__mro__:
        if base is tuple and type(names := getattr(kind, "_fields", None)) is tuple:
            return Reader((Items(labels=[f".{name}" for name in names]),), is_value=True), base
        if reader := _known(base):
            return reader, base
    return (_unknown(sample) if has_c_state(kind) else Reader()), object


def _package(kind: type, whole: bool = False) -> str:
    module = str(getattr(kind, "__module__", ""))
    return module if whole else module.partition(".")[0]


def _registered(kind: type, read: Callable[[Any], object] | None) -> Reader:
    if read is None:
        return _NOTHING
    part = Named(partial(registered_fields, kind, read), lambda key: f".{key}" * (key is not None))
    return Reader((part,), "none")


def _known(base: type) -> Reader | None:
    library = _package(base)
    if library in LIBRARIES and library in sys.modules:
        readers = importlib.import_module(f".{LIBRARIES[library]}", __name__).READERS
        found: Reader | None = readers.get(base)
        return found
    if (name := f"{library}.{base.__qualname__}") in _BY_NAME:
        return _BY_NAME[name](base)
    return _READERS.get(base)


def _unknown(sample: Any) -> Reader:
    """A C object is compared by its buffer, if it has one. What else it holds is listed."""
    kind = type(sample)
    if any(type(vars(base).get("__buffer__")) is FunctionType for base in kind.__mro__):
        return Reader((Opaque(),))
    try:
        with memoryview(sample) as view:
            is_all = not has_c_state(kind, beyond=view.nbytes + _PADDING)
    except (TypeError, ValueError, BufferError):
        return Reader((Opaque(),))
    return Reader((Buffer(),) if is_all else (Buffer(), Opaque("apart from its buffer")))


def _attributes(kind: type, reader: Reader, base: type, owns: Owns) -> Iterator[Part]:
    if reader.attributes == "none":
        return
    slots = slots_of(kind)
    if reader.attributes == "subclass":
        subclasses = [
            each
            for each in kind.__mro__[: kind.__mro__.index(base)]
            if module_of(each) or is_own_class(each, owns)
        ]
        if not subclasses:
            return
        slots = {name: slot for name, slot in slots.items() if slot.__objclass__ in subclasses}
    if slots:
        yield Slots(slots, reader.relabel)
    if kind.__dictoffset__:
        yield Attributes(reader.relabel)
    if not reader.is_shared and (held := definitions.held_by_class(kind, owns)):
        yield Constants(held)
