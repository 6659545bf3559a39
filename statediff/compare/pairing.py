"""Goes through two named graphs side by side, and notes each place where they differ."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from ..difference import Change
from ..graph import ABSENT, Collection, Form, Node, Role, Text, Turn
from ..naming import (
    Agenda,
    fields_of,
    is_ignored,
    item_label,
    key_label,
    key_text,
    name_of,
    scope_at,
)
from .align import Pairs, align, match
from .values import ArrayComparison, identity, same

LAST_TURN = max(Turn) + 1
_KEYS_SHOWN = 4


@dataclass(slots=True)
class Finding:
    """A difference that is not yet named. Most never are, and a name takes time."""

    node: Node
    label: str
    recorded: Any
    replayed: Any
    change: Change = "changed"
    float_size: int = 8

    @property
    def role(self) -> Role:
        return self.node.roles.get(self.label, Role.PLAIN)


def signatures_of(
    named: list[Node], counts: Callable[[Node, str], bool] | None = None
) -> dict[Node, int]:
    """A hash of each node's own values and of those of the nodes named through it.

    Other links count by type alone: with them, one change would reach every object that points
    back at the game. Signatures only choose what is compared with what, and never stand for it.
    With `counts`, only the fields that it accepts are hashed.
    """
    signatures: dict[Node, int] = {}
    for node in reversed(named):
        parts: list[Hashable] = [node.kind, node.numbers and node.numbers.data]
        for label, cell in fields_of(node):
            if counts and not counts(node, label):
                continue
            if type(cell) is not Node:
                parts.append((label, identity(cell)))
            else:
                own = cell.parent is node or cell.is_value
                parts.append((label, signatures.get(cell, cell.kind) if own else cell.kind))
        signatures[node] = hash(frozenset(parts))
    return signatures


class Pairing:
    """One way to tell which object of one world is which of the other.

    With `collections_first`, an object that is in a collection is paired there, and not through a
    field that points at it. Then a `target` that points at another enemy is one difference.
    """

    #: Whether to pass over what only one side has, since the other's format leaves it out.
    is_across_formats = False
    skips_equal = True

    def __init__(self, signatures: dict[Node, int], limit: int, collections_first: bool) -> None:
        self._signatures, self._limit = signatures, limit
        self._collections_first = collections_first
        self._agenda = Agenda()
        self._pair_numbers: dict[Node, int] = {}
        self._paired_values: set[tuple[Node, Node]] = set()
        self.findings: list[Finding] = []
        #: Elements of arrays that differ, beyond those among the findings.
        self.surplus = 0

    def run(self, first: Node, second: Node) -> "Pairing":
        self.is_across_formats = first.is_format_1 != second.is_format_1
        self._nodes(first, second)
        self._agenda.run()
        return self

    def __len__(self) -> int:
        return len(self.findings) + self.surplus

    def _nodes(self, a: Node, b: Node) -> None:
        if self.skips_equal and a.row and a.row == b.row:
            return
        if self.is_across_formats and (a.opaque is None) != (b.opaque is None):
            return
        ours = {(c.prefix, c.form): c for c in a.collections}
        theirs = {(c.prefix, c.form): c for c in b.collections}
        for key, either in (ours | theirs).items():
            empty = Collection(either.form, either.prefix, either.turn, [])
            sides = ours.get(key, empty), theirs.get(key, empty)
            self._agenda.do(partial(self._collections, a, b, *sides), either.turn)
        for label in a.fields | b.fields:
            x, y = a.fields.get(label, ABSENT), b.fields.get(label, ABSENT)
            if type(x) is Node and type(y) is Node:
                wait = self._collections_first and x.home and y.home and not x.is_value
                turn = LAST_TURN if wait else a.turns.get(label, Turn.NOW)
                self._agenda.do(partial(self._cells, a, b, label, label, x, y), turn)
            elif not (same(x, y) or (self.is_across_formats and (x is ABSENT or y is ABSENT))):
                self._cells(a, b, label, label, x, y)
        if a.numbers or b.numbers:
            self._arrays(a, b)

    def _cells(self, a: Node, b: Node, label: str, b_label: str, x: Any, y: Any) -> None:
        if is_ignored(a, label, x) or is_ignored(b, b_label, y):
            return
        if type(x) is not Node or type(y) is not Node or (x.kind, x.module) != (y.kind, y.module):
            if not same(x, y):
                self._unlike(a, label, x, y)
        elif _is_named_by_label(x, y) and not same(x.fields.get(""), y.fields.get("")):
            # Were they paired, another field that holds one of them would seem to have changed.
            self.findings.append(Finding(a, label, x.fields.get(""), y.fields.get("")))
        elif not self._pair(x, y):
            self.findings.append(
                Finding(a, label, link_text(x, a, label), link_text(y, b, b_label))
            )

    def _pair(self, x: Node, y: Node) -> bool:
        """Has two objects of one class compared. False if either has another partner."""
        if x.is_value:
            if (x, y) not in self._paired_values:
                self._paired_values.add((x, y))
                self._agenda.add(partial(self._nodes, x, y))
        elif x not in self._pair_numbers and y not in self._pair_numbers:
            self._pair_numbers[x] = self._pair_numbers[y] = len(self._pair_numbers)
            self._agenda.add(partial(self._nodes, x, y))
        return x.is_value or self._pair_numbers.get(x) == self._pair_numbers.get(y)

    def _unlike(self, a: Node, label: str, x: Any, y: Any) -> None:
        change: Change = "inserted" if x is ABSENT else "removed" if y is ABSENT else "changed"
        lone = y if x is ABSENT else x
        # A class is part of the state from its first variable on, and that is what has come.
        is_scope = change != "changed" and type(lone) is Node and lone.kind == "namespace"
        if is_scope and len(lone.fields) == 1:
            a, (label, value) = lone, next(iter(lone.fields.items()))
            x, y = (ABSENT, value) if x is ABSENT else (value, ABSENT)
        self.findings.append(Finding(a, label, x, y, change))

    def _arrays(self, a: Node, b: Node) -> None:
        x, y = a.numbers, b.numbers
        if not (x and y and (x.dtype, x.shape) == (y.dtype, y.shape)) or x.data == y.data:
            return  # a difference of dtype or shape is among the fields
        comparison = ArrayComparison(x, y)
        if scope_at(a, "").picky or scope_at(a, "[0]").ignored:
            kept = [found for found in comparison if not scope_at(a, found[0]).ignored]
        else:
            kept = [*islice(comparison, self._limit)]
            self.surplus += len(comparison) - len(kept)
        self.findings += (Finding(a, *found, float_size=comparison.float_size) for found in kept)

    def _collections(self, a: Node, b: Node, ours: Collection, theirs: Collection) -> None:
        if _plainly_equal(ours.values, theirs.values) and _plainly_equal(ours.keys, theirs.keys):
            return
        pairs = self._pairs(a, b, ours, theirs)
        for i, j in pairs:
            if i is not None and j is not None:
                x, y = ours.values[i], theirs.values[j]
                if not self._are_plainly_paired(a, b, ours, x, y):
                    self._cells(a, b, item_label(a, ours, i), item_label(b, theirs, j), x, y)
                if ours.keys and type(ours.keys[i]) is Node:
                    self._cells(a, b, key_label(i), key_label(j), ours.keys[i], theirs.keys[j])
            elif i is not None:
                self._lone(a, ours, i, "removed")
            elif j is not None:
                self._lone(b, theirs, j, "inserted")
        if ours.form is Form.ENTRIES:
            self._key_order(a, ours, pairs)

    def _are_plainly_paired(self, a: Node, b: Node, held: Collection, x: Any, y: Any) -> bool:
        """Equal atoms, or equal objects with no links that no other field has led to."""
        if type(x) is not Node or type(y) is not Node:
            return same(x, y)
        if not (self.skips_equal and x.row and x.row == y.row and x.parent is a and y.parent is b):
            return False
        numbers = self._pair_numbers
        if (
            x.is_value
            or x in numbers
            or y in numbers
            or scope_at(a, held.prefix).picky
            or x.home != (a, x.label)
            or y.home != (b, y.label)
        ):
            return False
        numbers[x] = numbers[y] = len(numbers)
        return True

    def _lone(self, node: Node, collection: Collection, index: int, change: Change) -> None:
        label, cell = item_label(node, collection, index), collection.values[index]
        if collection.form is Form.ITEMS:
            # `sparks[*]` ignores what the items hold. How many there are is still state.
            ignored = scope_at(node, collection.prefix).ignored
        else:
            ignored = is_ignored(node, label, cell)
        if not ignored:
            x, y = (cell, ABSENT) if change == "removed" else (ABSENT, cell)
            self.findings.append(Finding(node, label, x, y, change))

    def _key_order(self, a: Node, ours: Collection, pairs: Pairs) -> None:
        both = [(i, j) for i, j in pairs if i is not None and j is not None]
        if both == sorted(both, key=lambda pair: pair[1]):
            return
        both = [
            (i, j) for i, j in both if not is_ignored(a, item_label(a, ours, i), ours.values[i])
        ]
        theirs = sorted(both, key=lambda pair: pair[1])
        start = next((n for n in range(len(both)) if both[n] != theirs[n]), None)
        if start is not None:
            sides = (_keys_from(ours, [i for i, _ in side], start) for side in (both, theirs))
            self.findings.append(Finding(a, ours.prefix, next(sides), next(sides), "reordered"))

    def _pairs(self, a: Node, b: Node, ours: Collection, theirs: Collection) -> Pairs:
        is_as_long = len(ours.values) == len(theirs.values)
        if not self._signatures and is_as_long and _keys_line_up(ours, theirs):
            return [(n, n) for n in range(len(ours.values))]
        return self._pair_up(ours, theirs)

    def _pair_up(self, ours: Collection, theirs: Collection) -> Pairs:
        xs, ys = (
            (ours.keys, theirs.keys) if ours.form is Form.ENTRIES else (ours.values, theirs.values)
        )
        first, second = [*map(self._key, xs)], [*map(self._key, ys)]

        def likeness(i: int, j: int) -> int:
            x, y = xs[i], ys[j]
            if type(x) is not Node or type(y) is not Node or x.kind != y.kind:
                return -1
            if ours.form is not Form.ITEMS and key_text(x) != key_text(y):
                return -1
            shared = x.fields.keys() & y.fields.keys()
            return 1 + sum(self._key(x.fields[n]) == self._key(y.fields[n]) for n in shared)

        return (align if ours.form is Form.ITEMS else match)(first, second, likeness)

    def _key(self, cell: Any) -> Hashable:
        if type(cell) is not Node:
            return identity(cell)
        if cell in self._pair_numbers:
            return self._pair_numbers[cell]
        if cell.row and not self._signatures:
            return cell.row
        # Shapes are often all alike, and differ only in whose they are.
        links = (self._pair_numbers.get(v) for v in cell.fields.values() if type(v) is Node)
        return self._signatures.get(cell), *links


def _is_named_by_label(x: Node, y: Node) -> bool:
    """Such as a function, or an enum member with attributes."""
    has_more = x.kind == "function" or len(x.fields) + len(y.fields) > 2
    return has_more and x.roles.get("") is Role.LABEL


def _keys_line_up(ours: Collection, theirs: Collection) -> bool:
    pairs = zip(ours.keys, theirs.keys, strict=True)
    return all(type(x) is type(y) is Node or same(x, y) for x, y in pairs)


def _plainly_equal(first: list[Any], second: list[Any]) -> bool:
    return len(first) == len(second) and all(map(same, first, second))


def link_text(target: Node, holder: Node, label: str) -> Text:
    """Says which object a link leads to, by a name other than the link's own."""
    own = (holder, label)
    if (target.parent, target.label) != own:
        return Text(f"<{target.kind} {name_of(target)}>")
    if target.home and target.home != own:
        return Text(f"<{target.kind} {name_of(*target.home)}>")
    return Text(f"<another {target.kind}>")


def _keys_from(collection: Collection, order: list[int], start: int) -> Text:
    shown = [key_text(collection.keys[i]) or f"#{i}" for i in order[start : start + _KEYS_SHOWN]]
    more = ["..."] * (len(order) > start + _KEYS_SHOWN)
    return Text(f"<keys {', '.join(['...'] * (start > 0) + shown + more)}>")
