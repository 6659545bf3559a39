"""The walk: breadth first, one table at a time. A table is one type's objects at one depth."""

from __future__ import annotations

import gc
import math
import struct
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from ..errors import MAX_FIELDS, StateError
from ..graph import Turn
from ..ignore import Patterns, Scope
from ..namespaces import Variables
from ..origins import name_and_module
from ..snapshots import Snapshot
from .facets import Facet, Lane, Members, WeakEntries
from .layout import MAX_TABLES, Sharing, encode, pack_numbers
from .packed import Blocks, Opaque
from .readers import Reading, reading_of
from .relocation import Relocation
from .route import make_route
from .set_order import SetSorter

# Each place that holds one of these gets a table of its own.
_CONTAINERS = (list, tuple, dict, set, frozenset)
_VALUES = bytes([Sharing.VALUES])
_SHARED_TUPLE_ITEMS = 4096  # past this many items in a table, a shared tuple is stored once
_SPARE_TABLES = 2000

#: The phase of the walk, which each deferred turn ends, and the depth in it.
_Level = tuple[int, int]


class _Table:
    def __init__(self, reading: Reading, scope: Scope, level: _Level) -> None:
        self.reading, self.scope, self.level = reading, scope, level
        self.facets = reading.facets(scope)
        turns = bytes(facet.turn for facet in self.facets)
        self.head = encode((*name_and_module(reading.kind), reading.is_value, turns))
        self.inbox: list[Any] = []
        self.rows: list[Any] = []
        self.ordinal = 0


class _Roster(dict[int, int]):
    """Numbers the links to one type, by address. An object's slot is that of its first link."""

    ordinal = links = 0


class Format1Capture:
    """Has the interface of `capture.Capture`."""

    def __init__(
        self,
        *,
        ignore: Iterable[str] = (),
        extras: Callable[[], Mapping[str, object]] = dict,
        places: Mapping[str, str] | None = None,
        owns: object = None,
    ) -> None:
        self.patterns, self._relocate = Patterns(ignore), Relocation(places or {})
        self._extras = extras
        self._readings: dict[type, Reading] = {}
        self._known: dict[tuple[Any, ...], _Table] = {}
        self._top = _Table(self.reading(Variables), self.patterns.root, (0, 0))
        self._rosters: dict[type, _Roster] = {}
        self._tables: list[_Table] = []
        self.dropped_weak = self.found_opaque = self.found_not_finite = False

    def __call__(self, state: object) -> Snapshot:
        if len(self._known) > 2 * len(self._tables) + _SPARE_TABLES:
            self._known.clear()
        collecting = gc.isenabled()
        gc.disable()
        self._tables, self._parts = [self._top], [b"", self._top.head, _VALUES]
        self._wiring: list[int] = []
        self._waiting: dict[Turn, list[tuple[_Table, int]]] = {}
        try:
            top = Variables({"": state, **self._extras()})
            self._write(self._top, self._top.facets[0], [top], (0, 1))
            self._walk()
        finally:
            self._rosters.clear()
            for table in self._tables:
                table.inbox, table.rows = [], []
            if collecting:
                gc.enable()
        self._parts[0] = encode(pack_numbers(self._wiring))
        return Snapshot.of(b"".join(self._parts))

    def reading(self, kind: type) -> Reading:
        if kind not in self._readings:
            self._readings[kind] = reading_of(kind)
        return self._readings[kind]

    def slot(self, thing: object) -> tuple[int, int] | None:
        """Which object this is, if the walk has met it."""
        roster = self._rosters.get(type(thing), _Roster())
        return (roster.ordinal, roster[id(thing)]) if id(thing) in roster else None

    def encode(self, atoms: Any) -> bytes:
        encoded = encode(atoms)
        if not any(folder in encoded for folder in self._relocate.folders):
            return encoded
        return encode(type(atoms)(self._relocate(x) if type(x) is str else x for x in atoms))

    def _walk(self) -> None:
        done = phase = 1
        while done < len(self._tables) or self._waiting:
            if done < len(self._tables):
                level, done = self._tables[done:], len(self._tables)
                for table, sharing in zip(level, [*map(self._admit, level)], strict=True):
                    self._visit(table, sharing)
            else:
                self._take_turn(phase)
                phase += 1

    def _admit(self, table: _Table) -> bytes:
        """Gives the table its rows, and returns how they are shared."""
        kind, linked = table.reading.kind, table.inbox
        are_many = kind is tuple and sum(map(len, linked)) >= _SHARED_TUPLE_ITEMS
        if table.reading.is_value and not are_many:
            table.rows = linked
            return _VALUES
        if kind not in self._rosters:
            self._rosters[kind] = _Roster()
            self._rosters[kind].ordinal = len(self._rosters) - 1
        roster = self._rosters[kind]
        numbered = [*enumerate(linked, roster.links)]
        roster.links += len(linked)
        slots = [roster.setdefault(id(thing), number) for number, thing in numbered]
        table.rows = [thing for number, thing in numbered if roster[id(thing)] == number]
        if len(table.rows) == len(linked):
            return bytes([Sharing.ALL_NEW])
        return bytes([Sharing.LISTED]) + pack_numbers(slots)

    def _visit(self, table: _Table, sharing: bytes) -> None:
        self._parts += table.head, sharing
        if sharing is not _VALUES:
            self._wiring.append(self._rosters[table.reading.kind].ordinal)
        for index, facet in enumerate(table.facets if table.rows else ()):
            if facet.turn:
                self._waiting.setdefault(facet.turn, []).append((table, index))
            else:
                self._write(table, facet, table.rows, (table.level[0], table.level[1] + 1))

    def _take_turn(self, phase: int) -> None:
        waiting = (sheet for turn in sorted(self._waiting) for sheet in self._waiting[turn])
        rows = [(row, table.scope, index) for table, index in waiting for row in table.rows]
        sets = SetSorter(self.reading, self.slot, self.encode, rows)
        for table, index in self._waiting.pop(min(self._waiting)):
            facet, arranged = table.facets[index], table.rows
            if isinstance(facet, WeakEntries):
                arranged = [facet.held(row, self._is_held) for row in arranged]
            elif isinstance(facet, Members):
                keep = self._is_held if facet.is_weak else None
                arranged = [sets.sort(facet, row, keep) for row in arranged]
            self._write(table, facet, arranged, (phase, 0))

    def _is_held(self, thing: object) -> bool:
        held = self.reading(type(thing)).is_value or self.slot(thing) is not None
        if not held and not self.dropped_weak:
            self.dropped_weak = self.found_opaque = True
        return held

    def _write(self, table: _Table, facet: Facet, rows: list[Any], level: _Level) -> None:
        cells = facet.read(rows)
        if isinstance(facet, Blocks):
            self._parts += facet.layout, cells[0]
            numbers = struct.iter_unpack("<d", cells[0]) if facet.is_motion else ()
            self.found_not_finite |= not all(math.isfinite(number) for (number,) in numbers)
            return
        if len(cells) > MAX_FIELDS:
            raise StateError(f"The state has more than {MAX_FIELDS:,} fields. Ignore some.")
        route = make_route(facet, cells, partial(self._target, table, level))
        self._parts += route.head, self.encode(route.atoms)
        for target, linked in route.links.items():
            if not target.inbox:
                target.ordinal = len(self._tables)
                self._tables.append(target)
            target.inbox += linked
            self._wiring.append(target.ordinal)

    def _target(self, parent: _Table, level: _Level, kind: type, lane: Lane) -> _Table:
        key = level, kind, lane.scope, (parent, lane.label) if kind in _CONTAINERS else None
        if key not in self._known:
            if len(self._known) >= MAX_TABLES:
                raise StateError(f"The state nests too deeply, at a {kind.__qualname__}.")
            self._known[key] = table = _Table(self.reading(kind), lane.scope, level)
            if any(isinstance(facet, Opaque) for facet in table.facets):
                self.found_opaque = True
        return self._known[key]
