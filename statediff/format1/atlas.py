"""Tells which fields lie in which bytes of a snapshot."""

import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence

from ..graph import Form, Node
from ..ignore import Patterns
from ..naming import Located, is_kept, item_label, name_nodes, name_of
from .atoms import TUPLE_HEAD, Cursor
from .decode import decode
from .layout import Cell, unpack_numbers
from .packed import row_format


class Format1Atlas:
    """Ignored fields are left out."""

    def __init__(self, data: bytes, ignore: Sequence[str]) -> None:
        self._data, self._sheets = data, dict[int, list[Node]]()
        name_nodes(decode(data, self._sheets), Patterns(ignore))
        self._starts = [*self._sheets]

    def collection(self, start: int, row: int) -> str | None:
        """The name of one row of the sheet of collections that starts here."""
        rows = self._sheets.get(start, [])
        if row >= len(rows):
            return None
        prefix = self._cursor(start).value()[1]
        return name_of(rows[row], prefix) if is_kept(rows[row], prefix) else None

    def within(self, ranges: Iterable[range]) -> Iterator[Located]:
        """The fields that have a byte in one of these ranges, which are in order and apart."""
        spans = [*ranges]
        ends = [span.stop for span in spans]
        numbers = (
            range(
                max(0, bisect_right(self._starts, span.start) - 1),
                bisect_left(self._starts, span.stop),
            )
            for span in spans
        )
        for number in sorted({number for each in numbers for number in each}):
            for found in self._fields(self._starts[number]):
                at = bisect_right(ends, found.start)
                is_inside = at < len(spans) and spans[at].start < found.end
                if is_inside and is_kept(found.node, found.label):
                    yield found

    def _cursor(self, start: int) -> Cursor:
        cursor = Cursor(self._data)
        cursor.at = start
        return cursor

    def _fields(self, start: int) -> Iterator[Located]:
        rows, cursor = self._sheets[start], self._cursor(start)
        form, *details = cursor.value()
        if form == Form.PACKED:
            sizes = [(label, row_format([code]).size) for label, code, _ in details[0]]
            for row in rows:
                for label, size in sizes:
                    yield Located(row, label, cursor.at, cursor.at + size)
                    cursor.at += size
        elif form == Form.POINTS:
            for row, length in zip(rows, unpack_numbers(details[1]), strict=True):
                size = struct.calcsize("<dd") * length
                yield Located(row, details[0], cursor.at, cursor.at + size)
                cursor.at += size
        elif form == Form.FIELDS:
            _, labels, choices = details
            chosen = [labels[n] for n in unpack_numbers(choices)] or labels * len(rows)
            pairs = zip(rows, chosen, strict=True)
            yield from _cells(cursor, start, [(row, n) for row, names in pairs for n in names])
        elif form == Form.ARRAY:
            yield from _cells(cursor, start, [(row, "") for row in rows for _ in range(3)])
        elif form != Form.OPAQUE:
            yield from _cells(cursor, start, _items(rows, Form(form), details[0]))


def _items(rows: list[Node], form: Form, prefix: str) -> list[tuple[Node, str]]:
    """A key goes by the name of its entry."""
    items = [
        (row, item_label(row, held, index))
        for row in rows
        for held in row.collections
        if (held.form, held.prefix) == (form, prefix)
        for index in range(len(held.values))
    ]
    return items * 2 if form is Form.ENTRIES else items


def _cells(cursor: Cursor, start: int, places: list[tuple[Node, str]]) -> Iterator[Located]:
    """A link has no bytes of its own. That it is one, and to what, is told in the sheet's head."""
    kinds = cursor.value()[0]
    cursor.at = head_end = cursor.at + TUPLE_HEAD
    for place, kind in zip(places, kinds * len(places) if len(kinds) == 1 else kinds, strict=False):
        if kind == Cell.ATOM:
            at, _ = cursor.at, cursor.value()
            yield Located(*place, at, cursor.at)
        elif kind == Cell.LINK:
            yield Located(*place, start, head_end)
