"""Facets for named values whose names can differ from object to object.

None of them runs a property, `__getattr__` or `__getattribute__` of the game's.
"""

from collections.abc import Callable, Iterable, Mapping
from itertools import chain, compress, cycle
from typing import Any

from ..graph import Form, Role, Turn
from ..ignore import Scope
from ..insides import dict_getter
from ..labels import attribute_label
from .facets import Facet, Lane
from .layout import encode, pack_numbers

Names = tuple[Any, ...]

_MANY = 64
_KNOWN_NAMES_KEPT = 256


class Named(Facet):
    """The values of the mapping that `mapping` gives for each object.

    `label` names a key's field, or gives None to leave it out.
    """

    def __init__(
        self,
        scope: Scope,
        mapping: Callable[[Any], Mapping[Any, Any]],
        label: Callable[[Any], str | None] = attribute_label,
        turn: Turn = Turn.NOW,
    ) -> None:
        self._scope, self._mapping, self._label, self.turn = scope, mapping, label, turn
        self._names: list[Names] = []
        self._known: dict[Names, tuple[tuple[Lane, ...], bytes]] = {}
        self._row_lanes: list[tuple[Lane, ...]] = []
        self._kept = b""

    def read(self, rows: list[Any]) -> list[Any]:
        return self._read(map(self._mapping, rows))

    def _read(self, mappings: Iterable[Mapping[Any, Any]]) -> list[Any]:
        names: list[Names] = []
        cells: list[Any] = []
        for mapping in map(dict, mappings):
            names.append((*mapping,))
            cells += mapping.values()
        if names != self._names:
            self._lay_out(names)
        return [*compress(cells, self._kept)]

    def _learn(self, names: Names) -> tuple[tuple[Lane, ...], bytes]:
        if names not in self._known:
            if len(self._known) >= _KNOWN_NAMES_KEPT:
                self._known.clear()
            labels = [self._label(name) for name in names]
            lanes = [
                None if text is None else Lane(text, self._scope.step(text)) for text in labels
            ]
            kept = bytes(lane is not None and not lane.scope.ignored for lane in lanes)
            self._known[names] = tuple(filter(None, compress(lanes, kept))), kept
        return self._known[names]

    def _lay_out(self, names: list[Names]) -> None:
        self._names = names
        uniform = names.count(names[0]) == len(names)
        learned = [self._learn(row) for row in (names[:1] if uniform else names)]
        self._kept = b"".join([mask for _, mask in learned]) * (len(names) if uniform else 1)
        self._row_lanes = [lanes for lanes, _ in learned]
        numbers = {lanes: n for n, lanes in enumerate(dict.fromkeys(self._row_lanes))}
        labels = tuple(tuple(lane.label for lane in lanes) for lanes in numbers)
        choices = pack_numbers(map(numbers.__getitem__, self._row_lanes)) if labels[1:] else b""
        self.layout = encode((int(Form.FIELDS), int(Role.PLAIN), labels, choices))

    def lanes(self, cells: list[Any]) -> Iterable[Lane]:
        return cycle(chain.from_iterable(self._row_lanes))


class Attributes(Named):
    """What is in each object's `__dict__`."""

    def __init__(
        self, scope: Scope, kind: type, label: Callable[[Any], str | None], hides_some: bool
    ) -> None:
        super().__init__(scope, dict_getter(kind), label)
        self._is_bare = kind.__basicsize__ == _Bare.__basicsize__ and not hides_some
        self._order: Names | None = None

    def read(self, rows: list[Any]) -> list[Any]:
        """Among many objects, those with the first one's attributes have them in its order."""
        found = [*map(self._mapping, rows)]
        if self._is_bare and len(rows) >= _MANY:
            self._order = order = self._order or (*found[0],)
            for index, row in enumerate(found):
                if (*row,) != order and row.keys() == {*order}:
                    found[index] = {name: row[name] for name in order}
        return self._read(found)


class _Bare:
    pass
