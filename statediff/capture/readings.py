"""A reading is a reader fitted to one type in one place of the world. Both walkers use them."""

from __future__ import annotations

import json
import struct
import traceback
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from xxhash import xxh3_64_intdigest

from ..errors import MAX_FIELDS, MAX_OBJECTS, MAX_SNAPSHOT, StateError
from ..graph import Form, Role
from ..ignore import Scope
from ..insides import is_among
from ..labels import ATOMS
from ..layout import CELL_TEXT, CELLS_PER_ITEM, DEFINITION
from ..namespaces import Owns
from ..origins import name_and_module
from ..relocation import KnownPaths, Relocation
from .parts import Items, Opaque
from .readers import reader_of

_CELLS_PER_ITEM = {Form.ITEMS: 1, Form.MEMBERS: 1, Form.ENTRIES: 2}
_LIMITS = (
    "has more than {:,} fields",
    "has more than {:,} objects, or has no end",
    "takes more than {:,} bytes",
)
FIELDS, OBJECTS, BYTES = range(len(_LIMITS))
#: `Path(...)` makes the one on Windows, and the other elsewhere.
_SAME_KINDS = {"WindowsPath": "PosixPath", "PureWindowsPath": "PurePosixPath"}


def text_cell(text: str) -> bytes:
    data = text[:CELL_TEXT].encode(errors="surrogatepass")
    return b"u" + struct.pack("<H", len(data)) + data


class Layout:
    """Says what a row's cells are. Its cells take their scopes from `scopes`, round and round."""

    __slots__ = ("definition", "id", "scopes")

    def __init__(self, key: int, text: bytes, form: Form, scopes: tuple[Scope, ...]) -> None:
        digest = xxh3_64_intdigest(text) & 0xFFFFFFFF
        self.id = digest & ~CELLS_PER_ITEM | _CELLS_PER_ITEM.get(form, 0)
        self.definition = DEFINITION.pack(key, self.id, len(text)) + text
        self.scopes = scopes


class Reading:
    def __init__(self, readings: Readings, sample: object, scope: Scope) -> None:
        self.readings, self.kind, self.scope = readings, type(sample), scope
        reader = reader_of(sample, readings.owns)
        try:
            name, module = name_and_module(self.kind)
        except Exception:  # from a metaclass
            name, module = vars(type)["__qualname__"].__get__(self.kind), ""
        name = name if module else _SAME_KINDS.get(name, name)
        turns = [part.turn for part in reader.parts]
        self.key = xxh3_64_intdigest(json.dumps([name, module, turns]).encode()) & 0xFFFFFFFF
        #: Whether each link to one gets a row of its own, so that sharing does not change the hash.
        self.is_copied = reader.is_value and not reader.is_shared
        self.is_value, self._label = reader.is_value, reader.label
        self.has_label = reader.label is not None
        self.is_opaque = any(isinstance(part, Opaque) for part in reader.parts)
        self._described = {"kind": name, "module": module, "value": reader.is_value, "turns": turns}
        self._names = text_cell(name) + text_cell(module)
        self._layouts: dict[tuple[bytes, tuple[Scope, ...]], Layout] = {}
        self.parts = tuple(part.bound(self) for part in reader.parts)
        #: If it is a tuple that can be written within a cell, how that cell begins.
        self.cell_start = self._cell_start()

    def _cell_start(self) -> bytes | None:
        part, *others = self.parts
        if (
            others
            or type(part) is not Items
            or not issubclass(self.kind, tuple)
            or part.ignores_some_items
        ):
            return None
        if any(scope.ignored for scope in part.layout.scopes):
            return None
        return b"(" if self.kind is tuple else b"n" + self._names + text_cell(" ".join(part.labels))

    def layout(self, form: Form, scopes: Sequence[Scope] = (), **details: Any) -> Layout:
        text = json.dumps(self._described | {"form": form} | details, separators=(",", ":"))
        key = text.encode(), (*scopes,)
        if key not in self._layouts:
            self._layouts[key] = Layout(self.key, key[0], form, key[1])
            self.readings.size += 1
            self.readings.found_opaque |= form is Form.OPAQUE
        return self._layouts[key]

    def fields(self, labels: Sequence[str], role: Role = Role.PLAIN) -> Layout:
        return self.layout(Form.FIELDS, [*map(self.scope.step, labels)], role=role, labels=labels)

    def label_cell(self, thing: object) -> bytes | None:
        """The cell for something that is compared by a text, or None if this one needs a row."""
        try:
            text = self._label(thing, self.readings) if self._label else None
        except Exception as error:
            self.raise_unless_from_reader(error)
            return None
        if text is None or len(text) > CELL_TEXT:
            return None
        return b"L" + self._names + text_cell(self.readings.relocate(text))

    def is_held(self, thing: object) -> bool:
        """Whether the state holds this strongly. If not, when it dies is up to the collector."""
        readings = self.readings
        is_atom = is_among(type(thing), ATOMS)
        if is_atom or readings.number_of(thing) or readings(thing, self.scope).is_value:
            return True
        readings.found_opaque |= not readings.dropped_weak
        readings.dropped_weak = True
        return False

    def raise_unless_from_reader(self, error: Exception) -> None:
        """Raises an error that a reader must not hide, such as one from a signal handler.

        One from a special method of the game's, such as a metaclass's `__eq__`, is the reader's.
        """
        codes = (frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__))
        pythons = (x for x in codes if not x.co_filename.endswith((".pyx", ".pxd")))
        entered = next((x.co_name for x in pythons if self.readings.owns(x.co_filename)), "__")
        if isinstance(error, StateError | MemoryError) or not entered.endswith("__"):
            raise error


class Readings:
    """Called with an object and its scope, it returns their reading."""

    def __init__(self, places: Mapping[str, str], paths: KnownPaths, owns: Owns) -> None:
        self.relocate = Relocation(paths.places() | dict(places))
        self._paths, self.owns = paths.texts, owns
        self.limits = MAX_FIELDS, MAX_OBJECTS, MAX_SNAPSHOT
        self._known: dict[tuple[int, Scope], Reading] = {}
        #: Set by the walker: an object's number, or 0 if the walk under way has not met it.
        self.number_of: Callable[[object], int] = lambda _: 0
        #: A token that is replaced for each walk, so that a reader can tell walks apart.
        self.walk = object()
        #: How many layouts were made.
        self.size = 0
        self.found_opaque = self.dropped_weak = False
        #: If one of these changes size, the labels that a walker has kept must be asked for again.
        self.relied_on: dict[int, dict[str, Any]] = {}

    def __call__(self, thing: object, scope: Scope) -> Reading:
        key = id(type(thing)), scope
        if key in self._known:
            return self._known[key]
        made = Reading(self, thing, scope)  # by when another thread may have changed its class
        return self._known.setdefault((id(made.kind), scope), made)

    def rely_on(self, attributes: dict[str, Any]) -> None:
        """Notes that a label stands for an object only while that gains no attribute."""
        self.relied_on[id(attributes)] = attributes

    def atom_cell(self, atom: Any) -> bytes | None:
        """None for a long str or bytes, which needs a row."""
        kind = type(atom)
        if kind is float:
            return struct.pack("<cd", b"g", atom)
        if kind is int:
            if -(2**31) <= atom < 2**31:
                return struct.pack("<ci", b"i", atom)
            if -(2**63) <= atom < 2**63:
                return struct.pack("<cq", b"q", atom)
            data: bytes = atom.to_bytes(atom.bit_length() // 8 + 1, "little", signed=True)
            return struct.pack("<cI", b"l", len(data)) + data
        if kind is str:
            if len(atom) > CELL_TEXT:
                return None
            text = atom.replace("\\", "/") if atom in self._paths else self.relocate(atom)
            return text_cell(text) if len(text) <= CELL_TEXT else None
        if kind is bytes:
            return struct.pack("<cH", b"s", len(atom)) + atom if len(atom) <= CELL_TEXT else None
        if kind is complex:
            return struct.pack("<cdd", b"y", atom.real, atom.imag)
        return b"N" if atom is None else b"T" if atom else b"F"

    def check_count(self, objects: int, last: object) -> None:
        if objects > self.limits[OBJECTS]:
            raise self.refusal(OBJECTS, type(last))

    def refusal(self, limit: int, kind: type) -> StateError:
        return StateError(
            f"The state {_LIMITS[limit].format(self.limits[limit])}. "
            f"The limit was reached at a {kind.__qualname__}.\n"
            "Ignore that field, or register a reader that gives less."
        )
