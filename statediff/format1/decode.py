"""From a snapshot's bytes to a graph. It goes through the tables in the order of the walk."""

import math
import re
import struct
import sys
from collections.abc import Callable, Iterator
from itertools import islice, repeat
from typing import Any

import numpy as np

from ..errors import MAX_FIELDS, SnapshotError
from ..graph import IGNORED, Collection, Form, Node, Numbers, Role, Text, Turn
from .atoms import Cursor
from .layout import MAX_SPARE_LINKS, MAX_TABLES, Cell, Sharing, unpack_numbers
from .packed import row_format

# Only what numpy can show any value of. Any other array is compared as its bytes.
_DTYPE = re.compile(
    r"[<>|=@]?([?bBhHiIlLqQefdgFDGucSUV][0-9]{0,9}|m8|[mM]8\[([1-9][0-9]{0,8})?[A-Za-z]{1,2}\])"
)
_MOST_AXES = 32  # of an array, in any numpy

_Place = tuple[list[Any], int]  # a cell that waits for the node that it links to
_MALFORMED = (ArithmeticError, AttributeError, LookupError, StopIteration, TypeError, ValueError)


def decode(data: bytes, sheets: dict[int, list[Node]] | None = None) -> Node:
    """The top of the world: its fields are the state, under an empty label, and the extras.

    `sheets` is given the rows of each sheet, by the offset at which it starts.
    """
    try:
        return _Decoder(data, {} if sheets is None else sheets).read()
    except (*_MALFORMED, struct.error) as error:
        raise SnapshotError(f"it is malformed ({type(error).__name__})") from error


class _Decoder:
    def __init__(self, data: bytes, sheets: dict[int, list[Node]]) -> None:
        self._cursor, self._sheets = Cursor(data), sheets
        self._wiring = iter(unpack_numbers(self._cursor.value()))
        self._top: list[Any] = [None]
        self._inboxes: list[list[_Place]] = [[(self._top, 0)]]
        self._rosters: dict[int, list[Node]] = {}
        self._waiting: dict[Turn, list[list[Node]]] = {}
        # Cells go to their nodes last, when the links among them have been filled in.
        self._fills: list[Callable[[], None]] = []
        self._room, self._links = MAX_FIELDS, len(data) + MAX_SPARE_LINKS

    def read(self) -> Node:
        done = 0
        while done < len(self._inboxes) or self._waiting:
            if done < len(self._inboxes):
                self._table(self._inboxes[done])
                done += 1
                continue
            turn = min(self._waiting)
            for rows in self._waiting.pop(turn):
                self._sheet(rows, turn)
        if self._cursor.at != len(self._cursor.data):
            raise SnapshotError("it goes on past its last table")
        for fill in self._fills:
            fill()
        top: Node = self._top[0]
        top.is_format_1 = True
        return top

    def _table(self, inbox: list[_Place]) -> None:
        kind, module, is_value, turns = self._cursor.value()
        sharing = Sharing(self._cursor.take(1)[0])
        roster = (
            [] if sharing is Sharing.VALUES else self._rosters.setdefault(next(self._wiring), [])
        )
        slots: Any = range(len(roster), len(roster) + len(inbox))
        if sharing is Sharing.LISTED:
            slots = unpack_numbers(self._cursor.take(4 * len(inbox)))
        rows = []
        for (cells, index), slot in zip(inbox, slots, strict=True):
            if slot == len(roster):
                rows.append(Node(_text(kind), bool(is_value), module=_text(module)))
                roster.append(rows[-1])
            else:
                roster.append(roster[slot])
            cells[index] = roster[-1]
        inbox.clear()
        for turn in map(Turn, turns if rows else b""):
            if turn is Turn.NOW:
                self._sheet(rows, turn)
            else:
                self._waiting.setdefault(turn, []).append(rows)

    def _sheet(self, rows: list[Node], turn: Turn) -> None:
        self._spend(len(rows))  # a sheet with no cells is work too
        self._sheets[self._cursor.at] = rows
        form, *details = self._cursor.value()
        match Form(form):
            case Form.FIELDS:
                self._fields(rows, turn, *details)
            case Form.ARRAY:
                cells = self._cells(3 * len(rows))
                self._fills.append(lambda: _fill_arrays(rows, iter(cells)))
            case Form.PACKED:
                self._packed(rows, *details)
            case Form.POINTS:
                self._points(rows, *details)
            case Form.OPAQUE:
                for row in rows:
                    row.opaque = _text(details[0])
            case Form.ITEMS | Form.ENTRIES | Form.MEMBERS:
                self._collections(rows, Form(form), turn, *details)
            case _:
                raise SnapshotError("a sheet has a form that format 1 does not")

    def _spend(self, count: int) -> None:
        self._room -= count
        if self._room < 0:
            raise SnapshotError(f"it has more than {MAX_FIELDS:,} fields")

    def _cells(self, count: int) -> list[Any]:
        self._spend(count)
        kinds, child_count, choices = self._cursor.value()
        if type(kinds) is not bytes:
            raise SnapshotError("a sheet has no kinds of cell")
        kinds = kinds * count if len(kinds) == 1 else kinds
        cells: list[Any] = [*self._cursor.value(depth=1)]
        if len(kinds) != count or len(cells) != kinds.count(Cell.ATOM):
            raise SnapshotError("a sheet has the wrong number of cells")
        if len(cells) == count:
            return cells
        self._links -= kinds.count(Cell.LINK)
        if self._links < 0:
            raise SnapshotError("it has too many objects for its size")
        atoms = iter(cells)
        cells = [next(atoms) if kind == Cell.ATOM else IGNORED for kind in kinds]
        inboxes = [self._inbox(next(self._wiring)) for _ in range(child_count)]
        targets = iter(unpack_numbers(choices)) if choices else repeat(0)
        for index, kind in enumerate(kinds):
            if kind == Cell.LINK:
                inboxes[next(targets)].append((cells, index))
        return cells

    def _inbox(self, ordinal: int) -> list[_Place]:
        if ordinal == len(self._inboxes):
            if ordinal > MAX_TABLES:
                raise SnapshotError(f"it has more than {MAX_TABLES:,} tables")
            self._inboxes.append([])
        return self._inboxes[ordinal]

    def _fields(self, rows: list[Node], turn: Turn, role: int, labels: Any, choices: bytes) -> None:
        labels = [[*map(_text, row)] for row in labels]
        if (len(choices) // 4 if choices else len(labels) * len(rows)) != len(rows):
            raise SnapshotError("a sheet has the wrong number of rows")
        chosen = [labels[n] for n in unpack_numbers(choices)] if choices else labels * len(rows)
        cells = self._cells(sum(map(len, chosen)))
        role = Role(role)

        def fill() -> None:
            values = iter(cells)
            if role is not Role.PLAIN:
                values = (Text(cell) if type(cell) is str else cell for cell in cells)
            for row, names in zip(rows, chosen, strict=True):
                row.fields.update(zip(names, values, strict=False))
                if role is not Role.PLAIN:
                    row.roles.update(dict.fromkeys(names, Role(role)))
                if turn is not Turn.NOW:
                    row.turns.update(dict.fromkeys(names, turn))

        self._fills.append(fill)

    def _collections(
        self, rows: list[Node], form: Form, turn: Turn, prefix: str, packed: bytes
    ) -> None:
        lengths = unpack_numbers(packed)
        total = sum(lengths)
        cells = self._cells(2 * total if form is Form.ENTRIES else total)

        def fill() -> None:
            keys, values = iter(cells[: len(cells) - total]), iter(cells[len(cells) - total :])
            for row, length in zip(rows, lengths, strict=True):
                found = [*islice(values, length)], [*islice(keys, length)]
                row.collections.append(Collection(form, _text(prefix), turn, *found))

        self._fills.append(fill)

    def _packed(self, rows: list[Node], numbers: Any) -> None:
        self._spend(len(rows) * len(numbers))
        packer = row_format(code for _, code, _ in numbers)
        labels = [_text(label) for label, _, _ in numbers]
        roles = {label: Role(role) for label, _, role in numbers if role}
        flags = [label for label, code, _ in numbers if code == "?"]
        for row in rows:
            row.fields.update(
                zip(labels, packer.unpack(self._cursor.take(packer.size)), strict=True)
            )
            row.fields.update({label: bool(row.fields[label]) for label in flags})
            row.roles.update(roles)

    def _points(self, rows: list[Node], prefix: str, packed: bytes) -> None:
        for row, length in zip(rows, unpack_numbers(packed), strict=True):
            self._spend(2 * length)
            pairs = struct.iter_unpack("<dd", self._cursor.take(16 * length))
            points = [Node("Vec2d", True, {".x": x, ".y": y}) for x, y in pairs]
            row.collections.append(Collection(Form.ITEMS, _text(prefix), Turn.NOW, points))


def _text(value: object) -> str:
    if type(value) is not str:
        raise SnapshotError("a name is not text")
    return value


def _fill_arrays(rows: list[Node], cells: Iterator[Any]) -> None:
    for row, dtype, shape, data in zip(rows, cells, cells, cells, strict=True):
        row.fields |= {".dtype": Text(_text(dtype)), ".shape": Text(_text(shape))}
        lengths = tuple(map(int, re.findall(r"\d+", shape)))
        if type(data) is bytes and _are_numbers(dtype, lengths, data):
            row.numbers = Numbers(np.dtype(dtype).str.replace("|", "<"), lengths, data)
            row.fields[".dtype"] = Text(np.dtype(dtype))
        else:
            row.fields[""] = data


def _are_numbers(dtype: str, lengths: tuple[int, ...], data: bytes) -> bool:
    if len(lengths) > _MOST_AXES or not _item_size(dtype) * math.prod(lengths) == len(data) > 0:
        return False
    found = np.dtype(dtype)
    # numpy makes a string of any numbers, and Python fails on those that are no characters.
    return found.kind != "U" or np.frombuffer(data, f"{found.byteorder}u4").max() <= sys.maxunicode


def _item_size(dtype: str) -> int:
    try:
        found = np.dtype(dtype) if _DTYPE.fullmatch(dtype) else None
    except TypeError:
        return 0
    return 0 if found is None or found.hasobject else found.itemsize
