"""Reads the fields that patterns cover, from one snapshot after another.

Decoding a snapshot takes a millisecond or more. So each decoding leaves a plan: the cells that led
to the fields, and those that held them. While a later snapshot has the same rows, keys and links on
that way, the C extension fetches the values alone.
"""

from __future__ import annotations

import struct
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..capture.compiled import walker
from ..errors import StateError
from ..graph import BYTES_FORMS, IGNORED, Form, Node, Text
from ..ignore import ANY_ITEM, UNKNOWN_LABEL, Patterns, Scope
from ..labels import field_name
from ..layout import MOST_PARTS
from ..naming import all_fields, key_label, key_text, name_nodes
from ..snapshots import is_format_1
from .atlas import located
from .decode import Layout, RowPlace, decode, decode_cell, layouts_in, take_bytes
from .values import elements

#: By name. An object that is not looked into is given as text, such as `<Enemy>`.
Fields = dict[str, object]

MOST_FIELDS = 10_000
_MOST_VISITS, _LONGEST_NAME, _MOST_ANCESTORS = 1_000_000, 2000, 8
_MOST_PLANS, _MOST_TABLES = 64, 1024

# As in probe.c.
_LAYOUT, _STEP = struct.Struct(f"<5I{MOST_PARTS}s"), struct.Struct("<4I")
_ROW, _KIND, _KEY, _VALUE = range(4)
_CELLS, _BYTES, _NOTHING = range(3)
_TOP = 2**31 - 1

_Read = Callable[[bytes, Fields], None]


@dataclass(slots=True, eq=False)
class _Visit:
    """An object, and how far a pattern has matched on one way to it."""

    node: Node
    name: str
    scope: Scope
    parent: _Visit | None = None
    label: str = ""
    ancestors: tuple[Node, ...] = ()

    @property
    def is_match(self) -> bool:
        return bool(self.scope.ignored and self.parent and not self.parent.scope.ignored)


@dataclass(frozen=True, slots=True)
class _Plan:
    steps: bytes
    signature: bytes
    #: For each value: the first and last of the fetched pieces that it takes, and its reader.
    reads: list[tuple[int, int, _Read]]
    constants: Fields

    def fields(self, pieces: list[bytes]) -> Fields:
        found = self.constants.copy()
        for first, end, read in self.reads:
            read(b"".join(pieces[first:end]), found)
        return found


class FieldReader:
    def __init__(self, patterns: Sequence[str]) -> None:
        self._roots = [Patterns([text]).root for text in patterns]
        #: The latest to fit is first.
        self._plans: deque[_Plan] = deque(maxlen=_MOST_PLANS)
        self._tables: dict[bytes, bytes] = {}
        self._layout_numbers: dict[str, int] = {}
        self._layouts, self._table = b"\0", b""
        self._pieces: list[bytes] | None = None
        self._fields: Fields = {}

    def read(self, data: bytes) -> Fields:
        """The dict must not be changed, since it may be returned again for equal values."""
        if walker is None or is_format_1(data):
            return _covered(decode(data), self._roots)[0]
        if not data.startswith(self._layouts):
            self._take_layouts(data)
        for index, plan in enumerate(self._plans):
            fetched = walker.probe(data, self._table, plan.steps)
            if fetched and fetched[0] == plan.signature:
                if index:
                    del self._plans[index]
                    self._plans.appendleft(plan)
                if index or fetched[1] != self._pieces:
                    self._pieces, self._fields = fetched[1], plan.fields(fetched[1])
                return self._fields
        return self._decode(data)

    def _take_layouts(self, data: bytes) -> None:
        self._layouts = data[: int.from_bytes(data[8:12], "little")] or b"\0"
        if len(self._tables) > _MOST_TABLES:
            self._tables.clear()
        if self._layouts not in self._tables:
            listed = sorted(layouts_in(self._layouts).items())
            self._tables[self._layouts] = b"".join(self._packed(*ids, x) for ids, x in listed)
        self._table = self._tables[self._layouts]

    def _packed(self, key: int, number: int, layout: Layout) -> bytes:
        name = self._layout_numbers.setdefault(repr(layout), len(self._layout_numbers))
        form = layout.form
        holds = _BYTES if form in BYTES_FORMS else _NOTHING if form is Form.OPAQUE else _CELLS
        return _LAYOUT.pack(key, number, name, holds, len(layout.turns), bytes(layout.turns))

    def _decode(self, data: bytes) -> Fields:
        places: list[RowPlace] = []
        found, visits = _covered(decode(data, places), self._roots)
        planner, self._pieces = _Planner(data, places), None
        if all(map(planner.add, visits)):
            steps = b"".join(planner.steps)
            if fetched := walker.probe(data, self._table, steps):
                plan = _Plan(steps, fetched[0], planner.reads, {})
                varying = plan.fields(fetched[1])
                plan.constants.update(item for item in found.items() if item[0] not in varying)
                self._plans.appendleft(plan)
        return found


def _covered(top: Node, roots: list[Scope]) -> tuple[Fields, list[_Visit]]:
    """The fields, and the objects that were looked into for them. Parents come first."""
    name_nodes(top, Patterns())
    found: Fields = {}
    visits = [_Visit(top, "", root) for root in roots]
    seen: set[tuple[Node, Scope]] = set()
    for visit in visits:
        node, scope = visit.node, visit.scope
        cells = [*all_fields(node)]
        _add_rest(visit.name, node, scope, visit.is_match and not cells, found)
        if visit.is_match and node.collections and not node.is_value:
            count = sum(len(each.values) for each in node.collections)
            found[field_name(visit.name)] = Text(f"<{node.kind} of {count}>")
        for label, cell in cells:
            if scope.ignored and label.startswith(".keys()["):  # an entry's name shows its key
                continue
            inner, name = scope.step(label), visit.name + label
            if type(cell) is not Node:
                _add_plain(name, cell, inner, found)
            elif len(name) < _LONGEST_NAME and _follows(visit, cell, label, seen):
                ancestors = (*visit.ancestors, node)[:_MOST_ANCESTORS]
                visits.append(_Visit(cell, name, inner, visit, label, ancestors))
            elif inner.ignored:
                found[field_name(name)] = Text(f"<{cell.kind}>")
        if len(found) > MOST_FIELDS or len(visits) > _MOST_VISITS:
            raise StateError(f"That covers more than {MOST_FIELDS:,} fields. Name fewer.")
    return found, visits


def _follows(visit: _Visit, cell: Node, label: str, seen: set[tuple[Node, Scope]]) -> bool:
    """Below a match it follows only the link that names an object, and so not `player.game`."""
    scope, inner = visit.scope, visit.scope.step(label)
    if scope.ignored:
        is_item = visit.is_match and label.startswith(("[", "{"))
        return cell.is_value or cell.parent is visit.node or is_item
    if inner.ignored or not inner.branches or cell.is_value:
        return bool(inner.branches)
    is_wild = label.startswith(".") and inner is scope.step(UNKNOWN_LABEL)
    if is_wild and (cell is visit.node or cell in visit.ancestors):
        return False
    is_new = (cell, inner) not in seen
    seen.add((cell, inner))
    return is_new


def _add_rest(name: str, node: Node, scope: Scope, is_empty: bool, found: Fields) -> None:
    """Adds what an object has besides cells: an array's elements, or a word for having nothing."""
    if node.numbers:
        wanted = None if scope.step(ANY_ITEM).ignored else scope.items
        for label, value in elements(node.numbers, wanted, MOST_FIELDS + 1):
            _add_plain(name + label, value, scope.step(label), found)
    elif is_empty:
        found[field_name(name)] = Text(f"<{'empty ' * bool(node.collections)}{node.kind}>")


def _add_plain(name: str, cell: Any, scope: Scope, found: Fields, is_below: bool = False) -> None:
    """For an atom, or an object that has no link."""
    if type(cell) is not Node:
        if scope.ignored and cell is not IGNORED:
            found[field_name(name)] = cell
        return
    cells = [*all_fields(cell)]
    _add_rest(name, cell, scope, scope.ignored and not (cells or is_below), found)
    for label, inner in cells:
        _add_plain(name + label, inner, scope.step(label), found, scope.ignored)


class _Planner:
    def __init__(self, data: bytes, places: list[RowPlace]) -> None:
        self._data, self._pieces = data, 0
        self._rows: dict[Node, list[RowPlace]] = defaultdict(list)
        for row in places:
            self._rows[row.node].append(row)
        self._links: dict[tuple[_Visit, str], int] = {}
        self.steps: list[bytes] = []
        self.reads: list[tuple[int, int, _Read]] = []

    def add(self, visit: _Visit) -> bool:
        """False if a name or a value here depends on a row that no step can fetch."""
        if visit.node not in self._rows:  # it is written within a cell
            return True
        owner = self._links[visit.parent, visit.label] if visit.parent else _TOP
        for row in self._rows[visit.node]:
            step = partial(_STEP.pack, owner, row.part)
            self.steps.append(step(0, _ROW))
            if row.layout.form in BYTES_FORMS:
                self.steps += (step(index, _VALUE) for index in range(len(row.cells)))
                self._expect(len(row.cells), _bytes_reader(visit, row.layout))
            elif not all(self._add_cells(visit, row, step)):
                return False
        return True

    def _add_cells(
        self, visit: _Visit, row: RowPlace, step: Callable[[int, int], bytes]
    ) -> Iterator[bool]:
        held, cells = row.collection, dict(all_fields(visit.node))
        for index, (_, label, start, _) in enumerate(located(row)):
            is_link, is_tuple = self._data[start] == ord("@"), self._data[start] in b"(n"
            is_key = bool(held and held.form is Form.ENTRIES and not index % 2)
            if held and (is_key or held.form is Form.MEMBERS):
                yield not (is_link and key_text((held.keys or held.values)[index // (1 + is_key)]))
                self.steps.append(step(index, _KEY))
            if is_key and (visit.scope.ignored or (label := key_label(index // 2)) not in cells):
                continue
            scope = visit.scope.step(label)
            if not scope.branches:
                continue
            if is_link:
                yield not scope.ignored or type(cells[label]) is Node
                self._links[visit, label] = len(self.steps)
            elif scope.ignored or is_tuple:
                self._expect(1, _cell_reader(visit, label, bool(row.layout.roles)))
            is_value = not is_link and (scope.ignored or is_tuple)
            self.steps.append(step(index, _VALUE if is_value else _KIND))

    def _expect(self, pieces: int, read: _Read) -> None:
        self.reads.append((self._pieces, self._pieces + pieces, read))
        self._pieces += pieces


def _cell_reader(visit: _Visit, label: str, is_text: bool) -> _Read:
    name, scope, is_below = visit.name + label, visit.scope.step(label), visit.scope.ignored

    def read(data: bytes, found: Fields) -> None:
        cell = decode_cell(data)
        _add_plain(
            name, Text(cell) if is_text and type(cell) is str else cell, scope, found, is_below
        )

    return read


def _bytes_reader(visit: _Visit, layout: Layout) -> _Read:
    name, scope = visit.name, visit.scope
    labels = enumerate(layout.labels)
    wanted = [(at, field_name(name + label)) for at, label in labels if scope.step(label).ignored]

    def read_numbers(data: bytes, found: Fields) -> None:
        numbers = struct.unpack(f"<{layout.text}", data)
        for at, field in wanted:
            found[field] = numbers[at]

    def read_whole(data: bytes, found: Fields) -> None:
        take_bytes(node := Node(layout.kind, layout.is_value), layout, data)
        _add_plain(name, node, scope, found)

    return read_numbers if layout.form is Form.PACKED else read_whole
