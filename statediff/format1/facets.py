"""Facets: each reads one side of a batch of objects of one type, as a flat list of cells.

A facet keeps what it learned of the batch's shape, and never an object of the game's: that would
put off the object's `__del__`, and keep its weak references alive.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain, compress, cycle, repeat
from typing import Any, NamedTuple

from ..graph import Form, Role, Turn
from ..ignore import ANY_ITEM, Scope
from ..labels import is_bare_key, literal
from .layout import encode, pack_numbers


class Lane(NamedTuple):
    """The way from a row to some of its cells."""

    label: str
    scope: Scope


class Facet:
    turn = Turn.NOW
    #: Describes the cells last read. The same object for as long as their shape is the same.
    layout = b""
    #: Whether some cells may be ignored, which only `lanes` can tell.
    picky = False
    #: Whether its cell is a block of floats of which each should be finite.
    is_motion = False

    def read(self, rows: list[Any]) -> list[Any]:
        """The cells of these objects, in a new list."""
        raise NotImplementedError

    def lanes(self, cells: list[Any]) -> Iterable[Lane]:
        """The lane of each cell last read. It may run on past the last."""
        raise NotImplementedError


class Fields(Facet):
    """The same few values from every object."""

    def __init__(
        self,
        scope: Scope,
        labels: Sequence[str],
        values: Callable[[Any], Iterable[Any]],
        role: Role = Role.PLAIN,
    ) -> None:
        self._values = values
        lanes = [Lane(label, scope.step(label)) for label in labels]
        self._lanes = [lane for lane in lanes if not lane.scope.ignored]
        self._kept = [not lane.scope.ignored for lane in lanes] if lanes != self._lanes else None
        kept = tuple(lane.label for lane in self._lanes)
        self.layout = encode((int(Form.FIELDS), int(role), (kept,), b""))

    def read(self, rows: list[Any]) -> list[Any]:
        cells = [*chain.from_iterable(map(self._values, rows))]
        return cells if self._kept is None else [*compress(cells, cycle(self._kept))]

    def lanes(self, cells: list[Any]) -> Iterable[Lane]:
        return cycle(self._lanes)


class Column(Fields):
    """One value from every object. With no label, it is the value of the object itself."""

    def __init__(
        self, scope: Scope, value: Callable[[Any], Any], label: str = "", role: Role = Role.PLAIN
    ) -> None:
        super().__init__(scope, [label], value, role)

    def read(self, rows: list[Any]) -> list[Any]:
        return [*map(self._values, rows)] if self._lanes else []


class Array(Fields):
    """Numbers in bulk. `values` gives an object's dtype, its shape as text, and its bytes."""

    def __init__(self, scope: Scope, values: Callable[[Any], tuple[str, str, Any]]) -> None:
        super().__init__(scope, ["", "", ""], values)
        self.layout = encode((int(Form.ARRAY),))


class Items(Facet):
    """The items of sequences. Without `contents`, the objects are plain lists or tuples."""

    form = Form.ITEMS

    def __init__(
        self,
        scope: Scope,
        contents: Callable[[Any], Collection[Any]] | None = None,
        prefix: str = "",
        turn: Turn = Turn.NOW,
    ) -> None:
        self._contents, self._prefix, self.turn = contents, prefix, turn
        self._scope = scope.step(prefix)
        self._lane = Lane(prefix + ANY_ITEM, self._scope.step(ANY_ITEM))
        self._lengths: list[int] | None = None
        self.picky = self._scope.picky or self._lane.scope.ignored

    def _groups(self, rows: list[Any]) -> list[Any]:
        if self._scope.ignored:
            groups: list[Any] = [{}] * len(rows)
        else:
            groups = rows if self._contents is None else [*map(self._contents, rows)]
        lengths = [*map(len, groups)]
        if lengths != self._lengths:
            self._lengths = lengths
            self.layout = encode((int(self.form), self._prefix, pack_numbers(lengths)))
        return groups

    def read(self, rows: list[Any]) -> list[Any]:
        cells: list[Any] = []
        for group in self._groups(rows):
            cells += group
        return cells

    def lanes(self, cells: list[Any]) -> Iterable[Lane]:
        if not self._scope.picky:
            return repeat(self._lane)
        indexes = chain.from_iterable(map(range, self._lengths or ()))
        return (Lane(self._lane.label, self._scope.step(f"[{index}]")) for index in indexes)


class Entries(Items):
    """The keys and values of mappings. Without `contents`, the objects are plain dicts."""

    form = Form.ENTRIES

    def read(self, rows: list[Any]) -> list[Any]:
        keys: list[Any] = []
        values: list[Any] = []
        for group in self._groups(rows):
            keys += group.keys()
            values += group.values()
        keys += values
        return keys

    def lanes(self, cells: list[Any]) -> Iterable[Lane]:
        keys = cells[: len(cells) // 2]
        key_lane = Lane(".keys()", self._scope.step(".keys()").step(ANY_ITEM))
        if not self.picky:
            return chain(repeat(key_lane, len(keys)), repeat(self._lane))
        lanes = [Lane(self._lane.label, self._scope.step(self._label(key))) for key in keys]
        return chain((lane if lane.scope.ignored else key_lane for lane in lanes), lanes)

    def _label(self, key: object) -> str:
        return f".{key}" if is_bare_key(key, self._scope.root) else f"[{literal(key)}]"


class Members(Items):
    """The members of sets. The walk takes each set's `members`, sorts them, and reads the lists."""

    form = Form.MEMBERS

    def __init__(
        self,
        scope: Scope,
        members: Callable[[Any], Iterable[Any]],
        prefix: str = "",
        turn: Turn = Turn.SETS,
    ) -> None:
        super().__init__(scope, None, prefix, turn)
        self._members = members
        self.member_scope = self._lane.scope
        self.is_weak = turn is Turn.WEAK

    def members(self, row: Any) -> list[Any]:
        return [] if self._scope.ignored else [*self._members(row)]

    def lanes(self, cells: list[Any]) -> Iterable[Lane]:
        if not self._scope.picky:
            return repeat(self._lane)
        return (Lane(self._lane.label, self._scope.step(f"[{literal(cell)}]")) for cell in cells)


class WeakEntries(Entries):
    """A mapping with weak keys or values. The walk keeps the entries that the state holds."""

    def __init__(self, scope: Scope, weak_side: int) -> None:
        super().__init__(scope, None, "", Turn.WEAK)
        self._weak_side = weak_side

    def held(self, row: Any, is_held: Callable[[Any], bool]) -> "Pairs":
        return Pairs([pair for pair in row.items() if is_held(pair[self._weak_side])])


class Pairs(list[tuple[Any, Any]]):
    """Entries in order. Copying them to a dict would call the game's `__hash__` and `__eq__`."""

    def keys(self) -> list[Any]:
        return [key for key, _ in self]

    def values(self) -> list[Any]:
        return [value for _, value in self]
