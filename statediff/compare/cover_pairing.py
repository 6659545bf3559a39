"""Pairs two graphs, and notes only the differences in what `only` patterns cover."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import Any

from ..difference import Change
from ..graph import ABSENT, Collection, Form, Node
from ..ignore import ANY_ITEM
from ..naming import is_ignored, item_label, key_text
from .align import Pairs
from .cover import Cover, Place
from .pairing import LAST_TURN, Finding, Pairing, link_text
from .values import ArrayComparison

# Covered links pair objects first. Otherwise an uncovered `target` that points at another enemy
# would pair the wrong two, and `enemies` would seem to differ.
_WILD_ITEMS, _WILD_FIELDS, _UNCOVERED, _NAMESAKES = range(LAST_TURN + 1, LAST_TURN + 5)


class CoverPairing(Pairing):
    """A field counts if it is covered on either side.

    `are_equal` tells whether two objects have the same values, covered or not.
    """

    skips_equal = False  # it also notes what the two have in common

    def __init__(
        self,
        cover: Cover,
        are_equal: Callable[[Node, Node], bool],
        signatures: dict[Node, int],
        limit: int,
        collections_first: bool,
    ) -> None:
        super().__init__(signatures, limit, collections_first)
        self._cover, self._are_equal = cover, are_equal
        #: The covered links that paired two objects.
        self._links: dict[tuple[Node, Node], tuple[Place, Place]] = {}
        #: The covered objects that an uncovered link sets beside an equal, uncovered one.
        self._displaced: set[Node] = set()
        #: Objects that share a name but are no partners, and a copy of the first under that name.
        self._namesakes: dict[tuple[Node, Node], Node] = {}
        self._held_on_both_sides: set[Node] = set()
        self._noted: set[Place] = set()

    def run(self, first: Node, second: Node) -> Pairing:
        super().run(first, second)
        # A `target` that points at another enemy differs, even if the two enemies are alike.
        self.findings[:0] = (
            Finding(*ours, link_text(x, *ours), link_text(y, *theirs))
            for (x, y), (ours, theirs) in self._links.items()
            if x in self._displaced and y in self._displaced
        )
        # The links that a `*` stands for do not count, but a match that comes or goes does.
        for place, cell in self._cover.wild_matches.items():
            if place[0] not in self._held_on_both_sides and place not in self._noted:
                is_first = self._cover.top_of(place[0]) is first
                x, y = (cell, ABSENT) if is_first else (ABSENT, cell)
                self.findings.append(Finding(*place, x, y, "removed" if is_first else "inserted"))
        return self

    def _nodes(self, a: Node, b: Node) -> None:
        if a in self._cover.holders and b in self._cover.holders:
            self._held_on_both_sides |= {a, b}
        super()._nodes(a, b)

    def _cells(self, a: Node, b: Node, label: str, b_label: str, x: Any, y: Any) -> None:
        cover, are_nodes = self._cover, type(x) is Node and type(y) is Node
        if is_ignored(a, label, x) or is_ignored(b, b_label, y):
            return
        if (is_ours := cover.compares(a, label)) or cover.compares(b, b_label):
            if are_nodes and cover.covers(a, label) and x not in self._pair_numbers:
                self._links[x, y] = (a, label), (b, b_label)
            count = len(self.findings)
            super()._cells(a, b, label, b_label, x, y)
            for finding in self.findings[count:]:
                self._noted |= {(a, label), (b, b_label)}
                if are_nodes:
                    self._links.pop((x, y), None)
                if not is_ours and finding.node is a:
                    finding.node, finding.label = b, b_label
        elif are_nodes:
            turn = _UNCOVERED
            if is_wild := cover.leads(a, label) or cover.leads(b, b_label):
                turn = _WILD_FIELDS if x.home and y.home and label in a.fields else _WILD_ITEMS
            link = (self._namesakes.get((a, b), a), label) if is_wild else None
            self._agenda.add(partial(self._follow, x, y, link), turn)

    def _follow(self, x: Node, y: Node, wild_link: Place | None) -> None:
        """Follows a link that does not count itself."""
        if (x.kind, x.module) == (y.kind, y.module):
            if self._pair(x, y):
                return
            for one, other in ((x, y), (y, x)):
                is_covered = self._cover.covers(one, "") and not self._cover.covers(other, "")
                if is_covered and self._are_equal(x, y):
                    self._displaced.add(one)
        if wild_link and (x, y) not in self._namesakes:
            self._namesakes[x, y] = replace(x, parent=wild_link[0], label=wild_link[1])
            self._agenda.add(partial(self._compare_namesakes, x, y), _NAMESAKES)

    def _compare_namesakes(self, x: Node, y: Node) -> None:
        """`*.hp` covers `target.hp`, whichever enemy that is on each side."""
        count = len(self.findings)
        self._nodes(x, y)
        for finding in self.findings[count:]:
            if finding.node in (x, y):
                finding.node = self._namesakes[x, y]

    def _arrays(self, a: Node, b: Node) -> None:
        cover, x, y = self._cover, a.numbers, b.numbers
        if cover.covers(a, ANY_ITEM) or cover.covers(b, ANY_ITEM):
            super()._arrays(a, b)
        elif x and y and (x.dtype, x.shape) == (y.dtype, y.shape) and {a, b} & cover.holders:
            comparison = ArrayComparison(x, y)
            self.findings += (
                Finding(a, *found, float_size=comparison.float_size)
                for found in comparison
                if cover.covers(a, found[0]) or cover.covers(b, found[0])
            )

    def _lone(self, node: Node, collection: Collection, index: int, change: Change) -> None:
        label = item_label(node, collection, index)
        is_length = collection.form is Form.ITEMS and self._cover.covers(node, collection.prefix)
        if is_length or self._cover.compares(node, label):
            self._noted.add((node, label))
            super()._lone(node, collection, index, change)

    def _key_order(self, a: Node, ours: Collection, pairs: Pairs) -> None:
        if self._cover.covers(a, ours.prefix):
            super()._key_order(a, ours, pairs)

    def _pairs(self, a: Node, b: Node, ours: Collection, theirs: Collection) -> Pairs:
        if ours.form is Form.ENTRIES:
            # Keys may be uncovered, and then nothing else would tell (0, 1) from (0, 2).
            return self._pair_up(ours, theirs)
        counted = {
            self._cover.compares(node, item_label(node, side, index))
            for node, side in ((a, ours), (b, theirs))
            for index in range(len(side.values))
        }
        if ours.form is Form.ITEMS and len(counted) > 1:
            # `enemies[1]` is whatever has that index, also after an earlier item has gone.
            return [*zip_longest(range(len(ours.values)), range(len(theirs.values)))]
        return super()._pairs(a, b, ours, theirs)

    def _key(self, cell: Any) -> Hashable:
        return (type(cell) is Node and key_text(cell)) or super()._key(cell)
