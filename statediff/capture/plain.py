"""The walk in plain Python. It defines the format: the compiled walker writes the same bytes."""

import math
import struct
from collections import Counter, deque
from collections.abc import Iterator
from itertools import islice, pairwise
from operator import itemgetter
from typing import Any, NamedTuple

from ..ignore import Scope
from ..insides import collector_off
from ..layout import (
    COPIED_DEPTH,
    COPIED_ITEMS,
    DEEPEST,
    HEAD,
    LAYOUTS,
    LINK,
    LOOK_CELLS,
    LOOK_OBJECTS,
    PAGE,
    PAGE_BYTES,
    PAGE_CELLS,
    ROW_BYTES,
    ROW_CELLS,
    SEGMENT,
    SHEET,
    SHEET_ROWS,
)
from ..snapshots import hash_of
from .cells import cell_of, read_row
from .parts import Part
from .readings import BYTES, FIELDS, OBJECTS, Reading, Readings
from .ties import Ties

_SPARE = 4096  # layouts that may be kept beyond twice the first frame's


def _segment(tag: bytes, key: int, index: int, depth: int, body: bytes, rows: int = 0) -> bytes:
    return SEGMENT.pack(tag, depth, index, key, SEGMENT.size + len(body), rows) + body


def _is_small(value: Any) -> bool:
    bases = (base for base in (tuple, frozenset) if issubclass(type(value), base))
    return all(base.__len__(value) <= COPIED_ITEMS for base in bases)


class _Object(NamedTuple):
    thing: object
    reading: Reading
    depth: int
    #: How many copied values in a row lead to it, itself included.
    in_values: int


class PlainWalker:
    """Has the interface of the compiled `Walker`, in _walker.pyi."""

    def __init__(self, readings: Readings, root: Scope) -> None:
        self._readings, self._root = readings, root
        self._opaque_fields: set[tuple[Any, ...]] = set()
        self._last: dict[bytes, bytes] = {}
        self.found_opaque = self.found_not_finite = False
        self._most_layouts = self._walks = 0

    def walk(self, top: object) -> tuple[int, int, list[bytes]] | None:
        if 0 < self._most_layouts < self._readings.size:
            return None
        with collector_off():
            segments = self._walk(top)
        self._walks += 1
        if self._walks <= 2:  # a script's world comes on its second frame
            self._most_layouts = 2 * self._readings.size + _SPARE
        return hash_of(segments), sum(map(len, segments)), segments

    def _walk(self, top: object) -> list[bytes]:
        #: Each object that has a row, by its address, with its number and the key of its type.
        self._met: dict[int, tuple[object, int, int]] = {}
        self._counts: Counter[int] = Counter()
        self._queue: deque[_Object] = deque()
        self._waiting: dict[int, deque[tuple[_Object, Part]]] = {}
        self._definitions: dict[bytes, None] = {}
        self._sheets: dict[tuple[int, int, int, int], tuple[list[bytes], list[bytes]]] = {}
        self._rows: Counter[tuple[int, int, int]] = Counter()
        self._pages: list[bytes] = []
        self._totals = [0, 0, 0]
        try:
            self._link(top, self._readings(top, self._root), None)
            while self._queue or self._waiting:
                self._visit() if self._queue else self._take_turn(min(self._waiting))
        finally:
            self._met, self._queue, self._waiting = {}, deque(), {}
        made = [_segment(LAYOUTS, 0, 0, 0, b"".join(self._definitions))]
        for (key, index, depth, _), (heads, bodies) in self._sheets.items():
            made.append(_segment(SHEET, key, index, depth, b"".join(heads + bodies), len(heads)))
        segments = [self._last.get(segment, segment) for segment in made + self._pages]
        self._last = {segment: segment for segment in segments}
        return segments

    def number_of(self, thing: object) -> int:
        return self._met[id(thing)][1] if id(thing) in self._met else 0

    def _visit(self) -> None:
        found = self._queue.popleft()
        for part in found.reading.parts:
            if part.turn:
                self._waiting.setdefault(part.turn, deque()).append((found, part))
            else:
                self._write_row(found, part)

    def _take_turn(self, turn: int) -> None:
        """What these rows lead to is visited after the last of them."""
        self._ties, rows = Ties(self._readings, self.unread), self._waiting[turn]
        while rows:
            self._write_row(*rows[0])
            rows.popleft()
        del self._waiting[turn], self._ties

    def unread(self) -> Iterator[tuple[object, Part]]:
        yield from ((x.thing, part) for x in self._queue for part in x.reading.parts)
        for turn in sorted(self._waiting):
            yield from ((found.thing, part) for found, part in self._waiting[turn])

    def _write_row(self, found: _Object, part: Part) -> None:
        thing, key, number = found.thing, found.reading.key, found.reading.parts.index(part)
        layout, cells, scopes = read_row(part, thing)
        if type(cells) is bytes:
            self._count(FIELDS, 1, thing)
            starts = range(0, len(cells), PAGE_BYTES) if len(cells) > ROW_BYTES else ()
            pieces = [cells[at : at + PAGE_BYTES] for at in starts]
            body = b"" if pieces else cells
            if part.is_motion:
                numbers = struct.unpack(f"<{len(cells) // 8}d", cells)
                self.found_not_finite |= not all(map(math.isfinite, numbers))
        else:
            self._count(FIELDS, 1 + len(cells), thing)
            if part.is_set and len(cells) > 1:
                cells = self._sorted(cells, layout.scopes[0])
            written = []
            for index, (value, scope) in enumerate(zip(cells, scopes, strict=False)):
                if (cell := cell_of(self._readings, value, scope)) is None:
                    reading = self._readings(value, scope)
                    cell = self._link(value, reading, found)
                    if reading.is_opaque:
                        way = layout, index % len(layout.scopes), reading
                        self.found_opaque |= way not in self._opaque_fields
                        self._opaque_fields.add(way)
                written.append(cell)
            starts = range(0, len(cells), PAGE_CELLS) if len(cells) > ROW_CELLS else ()
            pieces = [b"".join(written[at : at + PAGE_CELLS]) for at in starts]
            body = b"" if pieces else b"".join(written)
        self._count(BYTES, HEAD.size + len(body) + sum(map(len, pieces)), thing)
        self._pages += (_segment(PAGE, key, number, 0, piece) for piece in pieces)
        self._definitions[layout.definition] = None
        sheet = key, number, found.depth
        heads, bodies = self._sheets.setdefault((*sheet, self._rows[sheet] // SHEET_ROWS), ([], []))
        self._rows[sheet] += 1
        heads.append(HEAD.pack(layout.id, len(cells)))
        bodies.append(body)

    def _link(self, thing: object, reading: Reading, holder: _Object | None) -> bytes:
        depth, in_values = (min(holder.depth + 1, DEEPEST), holder.in_values) if holder else (0, 0)
        is_copied = reading.is_copied and in_values < COPIED_DEPTH and _is_small(thing)
        if id(thing) in self._met and self._met[id(thing)][2] != reading.key:
            del self._met[id(thing)]  # another thread has changed its class
        if id(thing) in self._met and not is_copied:
            return LINK.pack(b"@", reading.key, self.number_of(thing))
        self._count(OBJECTS, 1, thing)
        self._counts[reading.key] += 1
        self._met.setdefault(id(thing), (thing, self._counts[reading.key], reading.key))
        self._queue.append(_Object(thing, reading, depth, (in_values + 1) * reading.is_copied))
        return LINK.pack(b"@", reading.key, 0)

    def _count(self, limit: int, more: int, thing: object) -> None:
        self._totals[limit] += more
        if self._totals[limit] > self._readings.limits[limit]:
            raise self._readings.refusal(limit, type(thing))

    def _sorted(self, members: list[Any], scope: Scope) -> list[Any]:
        """A set's members, in an order that no address or hash decides."""
        looks = sorted(((self._look(each, scope), each) for each in members), key=itemgetter(0))
        is_tied = any(a == b and a[:1] == b"@" for (a, _), (b, _) in pairwise(looks))
        return self._ties.broken(looks) if is_tied else [member for _, member in looks]

    def _look(self, member: object, scope: Scope) -> bytes:
        """A member's cell, and the start of the first few rows that it leads to."""
        unmet: list[tuple[object, Reading]] = []

        def shown(value: object, scope: Scope) -> bytes:
            if (cell := cell_of(self._readings, value, scope)) is not None:
                return cell
            reading = self._readings(value, scope)
            number = 0 if reading.is_copied else self.number_of(value)
            if not number and len(unmet) < LOOK_OBJECTS:
                unmet.append((value, reading))
            return LINK.pack(b"@", reading.key, number)

        look = [shown(member, scope)]
        for thing, reading in unmet:
            for part in (part for part in reading.parts if not part.turn):
                layout, cells, scopes = read_row(part, thing)
                look.append(HEAD.pack(layout.id, len(cells)))
                if type(cells) is bytes:
                    look.append(cells[: 8 * LOOK_CELLS])
                else:
                    look += map(shown, islice(cells, LOOK_CELLS), scopes)
        return b"".join(look)
