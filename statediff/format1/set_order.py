"""Puts the members of sets in an order that depends on what they hold, and on no address or hash.

Most members differ in their own values. Those that do not are told apart by what they lead to and
by what leads to them (colour refinement). Members that are still alike after that are
interchangeable, so it does not matter which of them is put first.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

import xxhash

from ..ignore import Scope
from ..labels import ATOMS
from ..origins import class_name
from .facets import Facet, Members, WeakEntries
from .layout import encode
from .readers import Reading

_Link = tuple[int, Any, Scope]  # where in its holder an unmet object is, the object, and its scope
_Edges = dict[int, list[tuple[int, int]]]

_DEEPEST_VALUE = 16


def _digest(*values: Any) -> int:
    return xxhash.xxh3_64_intdigest(encode(values))


def _sorted_by(keys: list[Any], members: list[Any]) -> list[Any]:
    return [members[index] for index in sorted(range(len(keys)), key=keys.__getitem__)]


def _sort_plain(members: list[Any]) -> list[Any] | None:
    """Sorts atoms, or tuples of atoms. None for anything else."""
    kinds = set(map(type, members))
    if kinds in ({int}, {str}):
        return sorted(members)
    if kinds == {tuple}:
        kinds = set(map(type, chain.from_iterable(members)))
    return _sorted_by([*map(encode, members)], members) if kinds <= ATOMS else None


class SetSorter:
    """`waiting` is each row that the walk has yet to read, with its scope and its facet's index."""

    def __init__(
        self,
        reading: Callable[[type], Reading],
        slot: Callable[[Any], tuple[int, int] | None],
        encode: Callable[[Any], bytes],
        waiting: list[tuple[Any, Scope, int]],
    ) -> None:
        self._reading, self._slot, self._encode, self._waiting = reading, slot, encode, waiting
        self._facets: dict[tuple[type, Scope], list[Facet]] = {}
        self._colours: dict[int, int] | None = None
        self._alive: list[Any] = []

    def sort(self, facet: Members, row: Any, keep: Callable[[Any], bool] | None) -> list[Any]:
        members = facet.members(row)
        if keep:
            members = [*filter(keep, members)]
        if len(members) < 2:
            return members
        if plain := _sort_plain(members):
            return plain
        looks = [self._look_at_member(member, facet.member_scope, 0) for member in members]
        if len({colour for colour, _ in looks}) == len(members):
            return _sorted_by([colour for colour, _ in looks], members)
        if self._colours is None:
            self._colours = self._colour_all()
        colours = self._colours
        keys = [(look[0], colours.get(id(m), 0)) for look, m in zip(looks, members, strict=True)]
        return _sorted_by(keys, members)

    def _look_at_member(self, member: Any, scope: Scope, depth: int) -> tuple[int, list[_Link]]:
        """A member has no place in its set, so only as a node does a tuple stay together."""
        colour, links = self._look(member, scope, depth)
        return colour, [(0, member, scope)] if links else []

    def _look(self, cell: Any, scope: Scope, depth: int) -> tuple[int, list[_Link]]:
        """A digest of what a cell shows at first sight, and the unmet objects that it leads to."""
        kind = type(cell)
        if scope.ignored or kind in ATOMS:
            return xxhash.xxh3_64_intdigest(self._encode([scope.ignored or cell])), []
        reading = self._reading(kind)
        if reading.is_value and depth < _DEEPEST_VALUE:
            return self._open(cell, scope, depth + 1)
        slot = None if reading.is_value else self._slot(cell)
        if slot is not None:
            return _digest(*slot), []
        if depth == 0:
            return self._open(cell, scope, 1)[0], [(0, cell, scope)]
        return _digest(kind.__qualname__), [(0, cell, scope)]

    def _facets_of(self, thing: Any, scope: Scope) -> list[Facet]:
        """Facets of our own, since reading one object with a table's would upset its layout."""
        key = type(thing), scope
        if key not in self._facets:
            self._facets[key] = self._reading(key[0]).facets(scope)
        return self._facets[key]

    def _open(self, thing: Any, scope: Scope, depth: int) -> tuple[int, list[_Link]]:
        shown: list[Any] = [class_name(type(thing))]
        links: list[_Link] = []
        for number, facet in enumerate(self._facets_of(thing, scope)):
            colour, found = self._open_facet(facet, thing, depth)
            shown.append(colour)
            links += [(_digest(number, at), target, inner) for at, target, inner in found]
        return _digest(*shown), links

    def _open_facet(self, facet: Facet, thing: Any, depth: int) -> tuple[int, list[_Link]]:
        if isinstance(facet, WeakEntries) or (isinstance(facet, Members) and facet.is_weak):
            return 0, []  # which of their members still live is up to the collector
        if isinstance(facet, Members):
            looks = [
                self._look_at_member(cell, facet.member_scope, depth)
                for cell in facet.members(thing)
            ]
            places: Iterable[int] = [colour for colour, _ in looks]
            shown = _digest(sorted(places))
        else:
            cells = facet.read([thing])
            self._alive.append(cells)
            layout, lanes = facet.layout, [*zip(cells, facet.lanes(cells), strict=False)]
            looks = [self._look(cell, lane.scope, depth) for cell, lane in lanes]
            places = range(len(looks))
            shown = _digest(layout, [colour for colour, _ in looks])
        links = [
            (_digest(place, at), target, scope)
            for place, (_, found) in zip(places, looks, strict=True)
            for at, target, scope in found
        ]
        return shown, links

    def _colour_all(self) -> dict[int, int]:
        """A colour of its own, by id, for each unmet object that a waiting sheet leads to."""
        marks: dict[int, list[tuple[int, int]]] = defaultdict(list)
        pending: list[tuple[Any, Scope]] = []
        for number, (row, within, index) in enumerate(self._waiting):
            facet = self._facets_of(row, within)[index]
            for at, thing, scope in self._open_facet(facet, row, 1)[1]:
                marks[id(thing)].append((number, at))
                pending.append((thing, scope))
        colours: dict[int, int] = {}
        edges: _Edges = defaultdict(list)
        for thing, scope in pending:
            if id(thing) not in colours:
                colour, links = self._open(thing, scope, 1)
                colours[id(thing)] = _digest(colour, sorted(marks[id(thing)]))
                for at, target, inner in links:
                    edges[id(thing)].append((at, id(target)))
                    edges[id(target)].append((~at, id(thing)))
                    pending.append((target, inner))
        self._alive.append(pending)
        return _separate(colours, edges)


def _separate(colours: dict[int, int], edges: _Edges) -> dict[int, int]:
    """Recolours the nodes of a graph until no two are alike."""
    while tied := _tied(colours):
        before = len(set(colours.values()))
        colours |= {
            node: _digest(colours[node], sorted((at, colours[other]) for at, other in edges[node]))
            for node in tied
        }
        if len(set(colours.values())) > before:
            continue
        # Groups of tied nodes that do not touch are each other's copies, so one node of each can
        # be told apart at once. One at a time would be quadratic in a set of equal objects.
        colour = min(colours[node] for node in tied)
        groups = sorted(_groups(tied, edges), key=len)
        firsts = [next((node for node in group if colours[node] == colour), 0) for group in groups]
        for number, node in enumerate(filter(None, firsts)):
            colours[node] = _digest(colour, number)
    return colours


def _tied(colours: dict[int, int]) -> set[int]:
    counts = Counter(colours.values())
    return {node for node, colour in colours.items() if counts[colour] > 1}


def _groups(nodes: set[int], edges: _Edges) -> list[list[int]]:
    groups, left = [], set(nodes)
    while left:
        group = [left.pop()]
        for node in group:
            near = left.intersection(other for _, other in edges[node])
            left -= near
            group += near
        groups.append(group)
    return groups
