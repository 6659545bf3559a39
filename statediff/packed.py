"""Facets for numbers that live in C, and so have one type for good: they are read as bytes."""

import struct
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, compress, repeat
from typing import Any, NamedTuple

from .facets import Facet, Lane
from .ignore import ANY_ITEM, Scope
from .layout import Form, Role, encode, pack_numbers
from .sources import Sources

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


class Shortcut(NamedTuple):
    """What a library's insides offer: the same result as the plain read, and its sources."""

    read: Callable[[list[Any]], Any] | None = None
    sources: Callable[[list[Any]], Sources | None] = lambda rows: None
    again: Callable[[], bytes | None] | None = None


def row_format(codes: Iterable[str]) -> struct.Struct:
    return struct.Struct("<" + "".join(_CODES[code] for code in codes))


class Blocks(Facet):
    """A facet whose one cell is a block of bytes, which goes into the snapshot as it is."""

    def __init__(self, scope: Scope, shortcut: Shortcut | None = None) -> None:
        self._lane, self._shortcut = Lane("", scope), shortcut or Shortcut()

    def lanes(self, cells: list[Any]) -> Iterable[Lane]:
        return repeat(self._lane)

    def sources(self, rows: list[Any]) -> Sources | None:
        return self._shortcut.sources(rows)


class Opaque(Blocks):
    """Stands for what cannot be compared, so that it can be listed."""

    def __init__(self, scope: Scope, what: str = "") -> None:
        super().__init__(scope, Shortcut(sources=lambda rows: Sources()))
        self.layout = encode((int(Form.OPAQUE), what))

    def read(self, rows: list[Any]) -> list[Any]:
        return [b""]


class Packed(Blocks):
    """Named numbers."""

    def __init__(
        self, scope: Scope, block: Block, shortcut: Shortcut | None = None, is_motion: bool = False
    ) -> None:
        super().__init__(scope, shortcut)
        self._values, self.is_motion = block.values, is_motion
        self._kept = [not scope.step(number.label).ignored for number in block.numbers]
        kept = [*compress(block.numbers, self._kept)]
        self._pack = row_format(number.code for number in kept).pack
        self._read = (all(self._kept) and self._shortcut.read) or self.read_plainly
        self.again = self._shortcut.again if all(self._kept) else None
        self.layout = encode(
            (int(Form.PACKED), tuple((n.label, n.code, int(n.role)) for n in kept))
        )

    def read_plainly(self, rows: list[Any]) -> bytes:
        return b"".join([self._pack(*compress(self._values(row), self._kept)) for row in rows])

    def read(self, rows: list[Any]) -> list[Any]:
        return [self._read(rows)]


class Points(Blocks):
    """A list of (x, y) from each object."""

    def __init__(
        self,
        scope: Scope,
        prefix: str,
        points: Callable[[Any], Sequence[Sequence[float]]],
        shortcut: Shortcut | None = None,
    ) -> None:
        super().__init__(scope, shortcut)
        ignored = scope.step(prefix).step(ANY_ITEM).ignored
        self._prefix, self._points = prefix, (lambda row: ()) if ignored else points
        self._read = (not ignored and self._shortcut.read) or self.read_plainly
        self._lengths: bytes | None = None

    def read_plainly(self, rows: list[Any]) -> tuple[bytes, bytes]:
        groups = [*map(self._points, rows)]
        numbers = [*chain.from_iterable(chain.from_iterable(groups))]
        return pack_numbers(map(len, groups)), struct.pack(f"<{len(numbers)}d", *numbers)

    def read(self, rows: list[Any]) -> list[Any]:
        lengths, block = self._read(rows)
        if lengths != self._lengths:
            self._lengths = lengths
            self.layout = encode((int(Form.POINTS), self._prefix, lengths))
        return [block]
