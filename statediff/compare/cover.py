"""Finds the fields that `only` patterns cover, by any of their names.

An object has a name for each way to it, so each pattern is walked through the whole graph.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ..graph import Node
from ..ignore import ANY_ITEM, UNKNOWN_LABEL, Patterns, Scope
from ..labels import field_name
from ..naming import fields_of, name_of
from .values import number_in

# With no bound, a `*` would take quadratic memory on a linked list. Forgetting only covers more.
_MOST_PASSED = 32
_NO_VALUE = object()

Place = tuple[Node, str]  # an object, and the label of one of its fields


@dataclass(slots=True, eq=False)
class _Visit:
    """An object, and how far one pattern and the ignore patterns have matched on the way to it."""

    top: Node
    node: Node
    only: Scope
    ignore: Scope
    #: The objects that every such way has passed before the pattern matched.
    passed: frozenset[Node] = frozenset()
    #: The first way here, and whether a `*` stood for any step of it.
    parent: _Visit | None = None
    label: str = ""
    is_wild: bool = False
    #: Each last step of a way here, and whether the pattern spells that step out.
    steps: dict[tuple[_Visit, str], bool] = field(default_factory=dict)

    def covers(self, label: str) -> bool:
        return self.only.step(label).ignored and not self.ignore.step(label).ignored

    def name(self, label: str) -> str:
        labels, visit = [label], self
        while visit.parent:
            labels.append(visit.label)
            visit = visit.parent
        return field_name("".join(reversed(labels)))


class Cover:
    """What the patterns cover in some named graphs."""

    def __init__(self, tops: Iterable[Node], patterns: Iterable[str]) -> None:
        self._visits: dict[Node, list[_Visit]] = {}
        #: The links that lead to a match, and that a pattern spells out.
        self._spelled: dict[Place, _Visit] = {}
        #: All the links that lead to a match, those that a `*` stands for included.
        self._leading: set[Place] = set()
        #: The objects that have a field at which a match ends.
        self.holders: set[Node] = set()
        #: The values of those fields, where only a `*` led to them.
        self.wild_matches: dict[Place, Any] = {}
        roots = [Patterns([text]).root for text in patterns]
        for top in tops:
            for root in roots:
                self._walk(top, root)

    def covers(self, node: Node, label: str) -> bool:
        return any(visit.covers(label) for visit in self._visits.get(node, ()))

    def compares(self, node: Node, label: str) -> bool:
        """Whether a difference here counts: if `boss` is gone, so is `boss.hp`."""
        return (node, label) in self._spelled or self.covers(node, label)

    def leads(self, node: Node, label: str) -> bool:
        """Whether this field is covered, or is on a way to one that is."""
        return (node, label) in self._leading or self.covers(node, label)

    def name(self, node: Node, label: str) -> str:
        """The field's usual name if a pattern covers that, and otherwise one that it does cover."""
        visits = [visit for visit in self._visits.get(node, ()) if visit.covers(label)]
        if not visits and (node, label) in self._spelled:
            visits = [self._spelled[node, label]]
        names, usual = [visit.name(label) for visit in visits], name_of(node, label)
        return names[0] if names and usual not in names else usual

    def top_of(self, node: Node) -> Node:
        """The top of the graph that a visited object is in."""
        return self._visits[node][0].top

    def _walk(self, top: Node, root: Scope) -> None:
        assert top.scope
        anything = root.step(UNKNOWN_LABEL)
        queue = deque([_Visit(top, top, anything if anything.ignored else root, top.scope)])
        self._visits.setdefault(top, []).append(queue[0])
        visits: dict[tuple[Node, Scope, Scope], _Visit] = {}
        ends = dict.fromkeys(queue if anything.ignored else ())
        while queue:
            visit = queue.popleft()
            passed = visit.passed
            if not visit.only.ignored and len(passed) < _MOST_PASSED:
                passed |= {visit.node}
            unspelled = visit.only.step(UNKNOWN_LABEL).branches
            for label, cell in _cells(visit):
                only, ignore = visit.only.step(label), visit.ignore.step(label)
                if ignore.ignored:
                    continue
                if only.ignored and not visit.only.ignored:
                    ends[visit] = None
                    self._note_match(visit, label, cell)
                for branch in only.branches if type(cell) is Node else ():
                    is_wild = branch in unspelled
                    # Or `player.game` would make every pattern cover the whole game.
                    if is_wild and cell in passed:
                        continue
                    there = visits.get((cell, branch, ignore))
                    if there is None:
                        there = _Visit(top, cell, branch, ignore, passed, visit, label)
                        there.is_wild = visit.is_wild or is_wild
                        visits[cell, branch, ignore] = there
                        self._visits.setdefault(cell, []).append(there)
                        queue.append(there)
                    elif not there.passed <= passed:
                        there.passed &= passed
                        queue.append(there)
                    if not branch.ignored:
                        there.steps[visit, label] = not is_wild
        self._mark_ways([*ends])

    def _note_match(self, visit: _Visit, label: str, cell: Any) -> None:
        node = visit.node
        if node.numbers and label not in node.fields:
            # Arrays of different shapes or types have no elements to compare.
            self._spelled |= {(node, ".shape"): visit, (node, ".dtype"): visit}
            label, cell = ".shape", node.fields[".shape"]
        if visit.is_wild and cell is not _NO_VALUE:
            self.wild_matches[node, label] = cell

    def _mark_ways(self, pending: list[_Visit]) -> None:
        self.holders.update(visit.node for visit in pending)
        seen = {*pending}
        while pending:
            for (visit, label), is_spelled in pending.pop().steps.items():
                self._leading.add((visit.node, label))
                if is_spelled:
                    self._spelled.setdefault((visit.node, label), visit)
                if visit not in seen:
                    seen.add(visit)
                    pending.append(visit)


def _cells(visit: _Visit) -> Iterator[tuple[str, Any]]:
    """Also what has a name and no cell: an empty `space.bodies`, and the elements of an array."""
    node = visit.node
    yield from fields_of(node)
    yield from ((each.prefix, _NO_VALUE) for each in node.collections if not each.values)
    if node.numbers:
        shape = node.numbers.shape or (1,)
        yield ANY_ITEM, _NO_VALUE
        named = (label for label in visit.only.items if number_in(shape, label) is not None)
        yield from ((label, _NO_VALUE) for label in named)
