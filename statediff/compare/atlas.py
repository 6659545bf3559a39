"""Tells which fields lie in which bytes of a snapshot. Ignored fields are left out."""

import struct
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Protocol

from ..graph import Form
from ..ignore import Patterns
from ..layout import HEAD, SEGMENT
from ..naming import Located, is_kept, item_label, name_nodes, name_of
from ..snapshots import is_format_1
from .decode import RowPlace, decode


class Atlas(Protocol):
    def collection(self, start: int, row: int) -> str | None:
        """The name of one row of the sheet of collections that starts here."""

    def within(self, ranges: Iterable[range]) -> Iterator[Located]:
        """The fields that have a byte in one of these ranges, which are in order and apart."""


def atlas_of(data: bytes, ignore: Sequence[str]) -> Atlas:
    if is_format_1(data):
        from ..format1.atlas import Format1Atlas

        return Format1Atlas(data, ignore)
    return _Atlas(data, ignore)


class _Atlas:
    def __init__(self, data: bytes, ignore: Sequence[str]) -> None:
        self._rows: list[RowPlace] = []
        name_nodes(decode(data, self._rows), Patterns(ignore))

    def collection(self, start: int, row: int) -> str | None:
        head = start + SEGMENT.size + row * HEAD.size
        found = (each for each in self._rows if each.head == head and each.collection)
        kept = (each for each in found if is_kept(each.node, each.layout.text))
        return next((name_of(each.node, each.layout.text) for each in kept), None)

    def within(self, ranges: Iterable[range]) -> Iterator[Located]:
        spans = [*ranges]
        ends = [span.stop for span in spans]

        def is_inside(start: int, end: int) -> bool:
            at = bisect_right(ends, start)
            return at < len(spans) and spans[at].start < end

        for row in self._rows:
            if row.cells and is_inside(row.cells[0][0], row.cells[-1][1]):
                found = (each for each in located(row) if is_inside(each.start, each.end))
                yield from (each for each in found if is_kept(each.node, each.label))


def located(row: RowPlace) -> Iterator[Located]:
    """A key goes by the name of its entry."""
    node, layout, held, cells = row.node, row.layout, row.collection, row.cells
    labels: Iterable[str] = layout.labels or [""] * len(cells)
    if layout.form is Form.PACKED:
        cells = [*pairwise(accumulate(map(struct.calcsize, layout.text), initial=cells[0][0]))]
    elif held:
        each = 2 if held.form is Form.ENTRIES else 1
        labels = (item_label(node, held, index // each) for index in range(len(cells)))
    return (Located(node, label, *span) for label, span in zip(labels, cells, strict=False))
