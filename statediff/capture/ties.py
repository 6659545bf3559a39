"""Orders the members of a set that look alike, by all that they lead to and that leads to them.

The method is colour refinement. Members that are still alike after it are interchangeable, so it
does not matter which of them is put first.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from xxhash import xxh3_64_intdigest

from ..graph import Turn
from .cells import cell_of, read_row
from .parts import Part
from .readings import Reading, Readings

#: Where in its holder an unmet object is, the object, and its reading.
_Link = tuple[int, Any, Reading]
_Edges = dict[int, list[tuple[int, int]]]


def _digest(*values: Any) -> int:
    return xxh3_64_intdigest(ascii(values).encode())


class Ties:
    """Serves one turn of one walk. `unread` gives every row that the walk has yet to write."""

    def __init__(
        self, readings: Readings, unread: Callable[[], Iterable[tuple[object, Part]]]
    ) -> None:
        self._readings, self._unread = readings, unread
        self._colours: dict[int, int] | None = None
        self._found: list[_Link] = []  # keeps them alive, so that no address is used again

    def broken(self, looks: list[tuple[bytes, Any]]) -> list[Any]:
        colours = self._colours = self._colour_all() if self._colours is None else self._colours
        return [x for _, x in sorted(looks, key=lambda it: (it[0], colours.get(id(it[1]), 0)))]

    def _open(self, thing: object, part: Part) -> tuple[int, list[_Link]]:
        """Returns a digest of a row, and the unmet objects that it leads to."""
        if part.turn is Turn.WEAK:  # which of its members still live is up to the collector
            return 0, []
        layout, cells, scopes = read_row(part, thing)
        if type(cells) is bytes:
            return xxh3_64_intdigest(cells, layout.id), []
        shown, links = [], []
        for index, (value, scope) in enumerate(zip(cells, scopes, strict=False)):
            if (cell := cell_of(self._readings, value, scope)) is None:
                reading = self._readings(value, scope)
                number = 0 if reading.is_copied else self._readings.number_of(value)
                cell = b"@%d %d" % (reading.key, number)
                if not number:
                    links.append((_digest(layout.id, 0 if part.is_set else index), value, reading))
            shown.append(cell)
        return _digest(layout.id, sorted(shown) if part.is_set else shown), links

    def _colour_all(self) -> dict[int, int]:
        """Returns, by address, a colour of its own for each object that the walk will yet meet."""
        marks: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for number, (holder, part) in enumerate([*self._unread()]):
            for link in self._open(holder, part)[1]:
                marks[id(link[1])].append((number, link[0]))
                self._found.append(link)
        colours: dict[int, int] = {}
        edges: _Edges = defaultdict(list)
        for _, thing, reading in self._found:
            if id(thing) not in colours:
                rows = [self._open(thing, part) for part in reading.parts]
                colours[id(thing)] = _digest([row[0] for row in rows], sorted(marks[id(thing)]))
                for link in (link for _, links in rows for link in links):
                    edges[id(thing)].append((link[0], id(link[1])))
                    edges[id(link[1])].append((~link[0], id(thing)))
                    self._found.append(link)
                self._readings.check_count(len(colours), thing)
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
