"""Facets for numbers that live in C, and so have one type for good: they are read as bytes."""

import struct
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, compress, repeat
from typing import Any, NamedTuple

from ..graph import Form, Role
from ..ignore import ANY_ITEM, Scope
from .facets import Facet, Lane
from .layout import encode, pack_numbers

#: The struct code of each kind of number. A `?` is a bool in a whole word, to keep rows aligned.
_CODES = {"d": "d", "Q": "Q", "I": "I", "?": "Q"}


class Number(NamedTuple):
    label: str
    code: str = "d"
    role: Role = Role.PLAIN


class Block(NamedTuple):
    """Some numbers of an object that tend to change together, and how to read them."""

    numbers: Sequence[Number]
    values: Callable[[Any], Iterable[Any]]


def row_format(codes: Iterable[str]) -> struct.Struct:
    return struct.Struct("<" + "".join(_CODES[code] for code in codes))


class Blocks(Facet):
    """A facet whose one cell is a block of bytes, which goes into the snapshot as it is."""

    def __init__(self, scope: Scope) -> None:
        self._lane = Lane("", scope)

    def lanes(self, cells: list[Any]) -> Iterable[Lane]:
        return repeat(self._lane)


class Opaque(Blocks):
    """Stands for what cannot be compared, so that it can be listed."""

    def __init__(self, scope: Scope, what: str = "") -> None:
        super().__init__(scope)
        self.layout = encode((int(Form.OPAQUE), what))

    def read(self, rows: list[Any]) -> list[Any]:
        return [b""]


class Packed(Blocks):
    """Named numbers."""

    def __init__(self, scope: Scope, block: Block, is_motion: bool = False) -> None:
        super().__init__(scope)
        self._values, self.is_motion = block.values, is_motion
        self._kept = [not scope.step(number.label).ignored for number in block.numbers]
        kept = [*compress(block.numbers, self._kept)]
        self._pack = row_format(number.code for number in kept).pack
        self.layout = encode(
            (int(Form.PACKED), tuple((n.label, n.code, int(n.role)) for n in kept))
        )

    def read(self, rows: list[Any]) -> list[Any]:
        return [b"".join([self._pack(*compress(self._values(row), self._kept)) for row in rows])]


class Points(Blocks):
    """A list of (x, y) from each object."""

    def __init__(
        self, scope: Scope, prefix: str, points: Callable[[Any], Sequence[Sequence[float]]]
    ) -> None:
        super().__init__(scope)
        ignored = scope.step(prefix).step(ANY_ITEM).ignored
        self._prefix, self._points = prefix, (lambda row: ()) if ignored else points

    def read(self, rows: list[Any]) -> list[Any]:
        groups = [*map(self._points, rows)]
        numbers = [*chain.from_iterable(chain.from_iterable(groups))]
        self.layout = encode((int(Form.POINTS), self._prefix, pack_numbers(map(len, groups))))
        return [struct.pack(f"<{len(numbers)}d", *numbers)]
