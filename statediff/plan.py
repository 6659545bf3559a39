"""The kept plan of a walk: a table for each type at each depth, each with its sheets.

The plan is only a cache, and a fresh one writes the same bytes. It knows objects by address and
holds none of them between frames.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from typing import Any

from . import memory
from .errors import MAX_TABLES, StateError
from .facets import Lane
from .ignore import Scope
from .layout import encode
from .origins import name_and_module
from .packed import Blocks, Opaque
from .readers import Reading, reading_of
from .relocation import Relocation
from .roster import Roster
from .sheet import BlockSheet, Sheet

# These hold unlike things in unlike places, so each place gets its own table: a constant tile map
# is then not read, or stored, each time that a list beside it grows.
_CONTAINERS = (list, tuple, dict, set, frozenset)


class Table:
    """The objects of one type that are first met at one depth."""

    def __init__(self, plan: Plan, kind: type, scope: Scope, level: tuple[int, int]) -> None:
        #: `level` is the phase of the walk, which each deferred turn ends, and the depth in it.
        self.kind, self.scope, self.level = kind, scope, level
        reading, self.roster = plan.kind(kind)
        self.is_value = reading.is_value
        self.sheets = [
            (BlockSheet if isinstance(facet, Blocks) else Sheet)(plan, self, facet)
            for facet in reading.facets(scope)
        ]
        self.is_opaque = any(isinstance(sheet.facet, Opaque) for sheet in self.sheets)
        self.is_event = kind.__name__ == "Event"
        plan.has_met_events |= self.is_event
        turns = bytes(sheet.turn for sheet in self.sheets)
        self.head = encode((*name_and_module(kind), self.is_value, turns))
        #: The addresses sent here so far in the walk under way, and its place in that walk.
        self.inbox: list[bytes] | None = None
        self.ordinal = 0
        #: From the last walk that met it: the addresses sent, which were new, and those.
        self.linked = self.rows = b""
        self.is_new: bytes | None = None
        self.met_on = -1
        #: Gives the rows themselves. It may be called only while they are known to be there.
        self.objects: Callable[[], list[Any]] = list
        self._reviver = plan.reviver

    def admit(self, linked: bytes, is_new: bytes | None) -> bool:
        """Takes the addresses of this walk. True if its rows are other than they were."""
        if linked == self.linked and is_new == self.is_new:
            return False
        rows = linked
        if is_new is not None:
            each = (linked[at : at + 8] for at in range(0, len(linked), 8))
            rows = b"".join(compress(each, is_new))
        self.linked, self.is_new = linked, is_new
        if rows == self.rows:
            return False
        self.rows, self.objects = rows, self._reviver(rows)
        return True


class Plan:
    def __init__(self, places: Mapping[str, str]) -> None:
        self.tables: dict[tuple[Any, ...], Table] = {}
        self._kinds: dict[type, tuple[Reading, Roster]] = {}
        self._opaque_ways: set[tuple[str, str, str]] = set()
        self.encode = Relocation(places).encode
        # An address stands for an object only while that lives, and readers make short-lived ones.
        self._alive: list[Sequence[Any]] = []
        self._by_address: dict[int, Any] = {}
        self.keep = self._alive.append if memory.USABLE else self._keep_by_address
        self.reviver = memory.reviver if memory.USABLE else self._reviver_by_address
        self.frame = 0
        #: How many routes were made.
        self.mends = 0
        #: Set when a kind of field first leads to something that cannot be compared.
        self.found_opaque = False
        self.has_met_events = False

    def _keep_by_address(self, things: Sequence[Any]) -> None:
        self._by_address.update(zip(map(id, things), things, strict=True))

    def _reviver_by_address(self, packed: bytes) -> Callable[[], list[Any]]:
        return lambda: [*map(self._by_address.__getitem__, memoryview(packed).cast("Q"))]

    def let_go(self) -> None:
        self._alive.clear()
        self._by_address.clear()

    def kind(self, kind: type) -> tuple[Reading, Roster]:
        if kind not in self._kinds:
            self._kinds[kind] = reading_of(kind), Roster()
        return self._kinds[kind]

    def table(self, parent: Table, place: tuple[int, int], kind: type, lane: Lane) -> Table:
        owner = (parent, lane.label) if kind in _CONTAINERS else None
        key = place, kind, lane.scope, owner
        if key not in self.tables:
            if len(self.tables) >= MAX_TABLES:
                raise StateError(
                    f"The state nests too deeply, or for ever, at a {kind.__qualname__}. "
                    "Ignore that field, or register a reader that gives plain values."
                )
            self.tables[key] = Table(self, kind, lane.scope, place)
        table = self.tables[key]
        if table.is_opaque:
            way = parent.kind.__qualname__, lane.label, kind.__qualname__
            self.found_opaque |= way not in self._opaque_ways
            self._opaque_ways.add(way)
        return table
