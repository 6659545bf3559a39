"""Facets for named values whose names can differ from object to object.

None of them runs a property, `__getattr__` or `__getattribute__` of the game's.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import chain, compress, cycle
from operator import attrgetter
from types import GetSetDescriptorType, MemberDescriptorType
from typing import Any

from . import memory
from .facets import Facet, Lane
from .ignore import Scope
from .inline_values import InlineReader, has_plain_access, overrides
from .labels import attribute_label
from .layout import Form, Role, Turn, encode, pack_numbers
from .route import Pick, masker
from .sources import Sources

Names = tuple[Any, ...]

# Below this many objects, building their dicts costs the game less than avoiding it costs us.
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
        self._kept: Pick | None = None

    def read(self, rows: list[Any]) -> list[Any]:
        names: list[Names] = []
        cells: list[Any] = []
        for mapping in map(self._mapping, rows):
            names.append((*mapping,))
            cells += mapping.values()
        return cells if names == self._names and not self._kept else self._keep(names, cells)

    def _keep(self, names: list[Names], cells: list[Any]) -> list[Any]:
        if names != self._names:
            self._mend(names)
        return cells if self._kept is None else [*self._kept(cells)]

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

    def _mend(self, names: list[Names]) -> None:
        self._names = names
        uniform = names.count(names[0]) == len(names)
        learned = [self._learn(row) for row in (names[:1] if uniform else names)]
        kept = b"".join([mask for _, mask in learned]) * (len(names) if uniform else 1)
        self._kept = masker(kept)
        self._row_lanes = [lanes for lanes, _ in learned]
        numbers = {lanes: n for n, lanes in enumerate(dict.fromkeys(self._row_lanes))}
        labels = tuple(tuple(lane.label for lane in lanes) for lanes in numbers)
        choices = pack_numbers(map(numbers.__getitem__, self._row_lanes)) if labels[1:] else b""
        layout = encode((int(Form.FIELDS), int(Role.PLAIN), labels, choices))
        if layout != self.layout:
            self.layout = layout

    def lanes(self, cells: list[Any]) -> Iterable[Lane]:
        return cycle(chain.from_iterable(self._row_lanes))


class Attributes(Named):
    """What is in each object's `__dict__`, but for the names in `hidden`, which are a library's."""

    def __init__(
        self, scope: Scope, kind: type, label: Callable[[Any], str | None], hidden: frozenset[str]
    ) -> None:
        super().__init__(scope, _dict_getter(kind), label)
        self._hidden = hidden
        self._inline = None if hidden else InlineReader.of(kind)
        self._is_bare = self._was_inline = False

    def read(self, rows: list[Any]) -> list[Any]:
        if self._is_bare and self._hidden.issuperset(set().union(*map(self._mapping, rows))):
            return []
        found = self._inline.read(rows) if len(rows) >= _MANY and self._inline else None
        self._was_inline = found is not None
        return self._keep(*found) if found else Named.read(self, rows)

    def _mend(self, names: list[Names]) -> None:
        super()._mend(names)
        self._is_bare = bool(self._hidden) and all(map(self._hidden.issuperset, names))

    def sources(self, rows: list[Any]) -> Sources | None:
        if self._was_inline:
            return None
        dicts = [*map(self._mapping, rows)]
        pointers = memory.dict_pointers(rows, dicts)
        if pointers is None or set(map(type, dicts)) != {dict}:
            return None
        owners = rows if type(rows[0]).__weakrefoffset__ else []
        found = Sources(is_borrowed=not owners, owners=owners, words=pointers)
        return replace(found, counted=dicts) if self._is_bare else replace(found, containers=dicts)


class Slots(Named):
    """What is in each object's `__slots__`."""

    def __init__(self, scope: Scope, kind: type, label: Callable[[Any], str | None]) -> None:
        self._slots = slots_of(kind)
        super().__init__(scope, self._filled, label)
        names = self._all = tuple(self._slots)
        direct = all(getattr(kind, name, None) is slot for name, slot in self._slots.items())
        self._get = attrgetter(*names) if direct and has_plain_access(kind) else None

    def _filled(self, row: Any) -> dict[str, Any]:
        found = {}
        for name, slot in self._slots.items():
            try:
                found[name] = slot.__get__(row)
            except AttributeError:
                continue
        return found

    def read(self, rows: list[Any]) -> list[Any]:
        if self._get is None:
            return super().read(rows)
        values = map(self._get, rows)
        try:
            cells = [*chain.from_iterable(values)] if self._all[1:] else [*values]
        except AttributeError:
            return super().read(rows)
        return self._keep([self._all] * len(rows), cells)


def slots_of(kind: type, inherited: bool = True) -> dict[str, MemberDescriptorType]:
    found: dict[str, MemberDescriptorType] = {}
    for base in reversed(kind.__mro__) if inherited else [kind]:
        if "__slots__" in vars(base):
            members = vars(base).items()
            found |= {name: slot for name, slot in members if type(slot) is MemberDescriptorType}
    return found


def _dict_getter(kind: type) -> Callable[[Any], Mapping[Any, Any]]:
    getters = [vars(base)["__dict__"] for base in kind.__mro__ if "__dict__" in vars(base)]
    native = [getter for getter in getters if type(getter) in _NATIVE_GETTERS]
    if not native:
        return lambda row: getattr(row, "__dict__", {})
    if native[0] is getters[0] and not overrides(kind, "__getattribute__"):
        return vars
    get: Callable[[Any], Mapping[Any, Any]] = native[0].__get__
    return get


_NATIVE_GETTERS = (GetSetDescriptorType, MemberDescriptorType)
