"""Asks of one snapshot how much it holds, what it could not compare, and what is not finite."""

import math
from collections import Counter
from collections.abc import Sequence

from ..difference import Uncompared
from ..graph import Node, Role, Turn
from ..ignore import ANY_ITEM, Patterns
from ..labels import any_index, field_name
from ..naming import count_fields, name_nodes, name_of
from .decode import decode

_OPENERS = {"]": "[", "}": "{"}
_LONGEST_NAME = 200
_OBJECT_WEIGHT = 20  # fields


class SnapshotSurvey:
    def __init__(self, data: bytes, ignore: Sequence[str] = ()) -> None:
        self._nodes = name_nodes(decode(data), Patterns(ignore))

    def is_smaller(self, least: int) -> bool:
        """Whether the state holds nothing at all, or fewer values than this."""
        state = self._nodes[0].fields.get("")
        if type(state) is not Node:
            return state is None
        within = {state}
        for node in self._nodes:
            if node.parent in within:
                within.add(node)
        return not (state.fields or state.collections) or sum(map(count_fields, within)) < least

    def field_names(self) -> dict[str, int]:
        """How many fields have each name, with `[*]` for any index."""
        counts: Counter[str] = Counter()
        for node, name in self._patterns().items():
            labels = [label for label, cell in node.fields.items() if type(cell) is not Node]
            counts.update(field_name(name + label) for label in labels)
            if rest := count_fields(node) - len(labels):
                counts[field_name(name + ANY_ITEM)] += rest
        return dict(counts)

    def dominant_field(self) -> str | None:
        """A pattern for the innermost attribute that holds most of the work of capturing."""
        weights = {node: _OBJECT_WEIGHT + count_fields(node) for node in self._nodes}
        for node in reversed(self._nodes[1:]):
            weights[node.parent or node] += weights[node]
        totals: Counter[str] = Counter()
        depths: dict[str, int] = {}
        for node, name in self._patterns().items():
            if node.label.startswith(".") and node.parent is not self._nodes[0].fields.get(""):
                for pattern in (name, f"*{node.label}"):
                    totals[pattern] += weights[node]
                    depths.setdefault(pattern, name.count("."))
        heavy = [name for name, total in totals.items() if 2 * total > weights[self._nodes[0]]]
        # Where a full name covers as much as `*.name`, it is the safer pattern.
        best = max(
            heavy, key=lambda name: (depths[name], totals[name], name[0] != "*"), default=None
        )
        return best and best.removeprefix(".")

    def _patterns(self) -> dict[Node, str]:
        names = {self._nodes[0]: ""}
        for node in self._nodes[1:]:
            label = _any_key(node.label)
            names[node] = (names[node.parent or node] + label)[:_LONGEST_NAME]
        return names

    def count_fields(self) -> int:
        return sum(map(count_fields, self._nodes))

    def uncompared(self, weak: bool) -> list[Uncompared]:
        """With `weak`, also lists weak containers, of which only some members were compared."""
        groups: dict[tuple[str, str], str] = {}
        counts: Counter[tuple[str, str]] = Counter()
        for node in self._nodes:
            if what := _uncompared_part(node, weak):
                name = name_of(node)[:_LONGEST_NAME]
                key = any_index(name), what
                groups[key] = key[0] if key in groups else name
                counts[key] += 1
        return [Uncompared(name, key[1], counts[key]) for key, name in groups.items()]

    def first_not_finite(self) -> tuple[str, float] | None:
        """The name and value of the first part of a body's motion that is NaN or infinite."""
        for node in self._nodes:
            for label, role in node.roles.items():
                value = node.fields[label]
                if role in (Role.VELOCITY, Role.POSITION) and not math.isfinite(value):
                    return name_of(node, label), value
        return None


def _any_key(label: str) -> str:
    """Not a regular expression, which would take minutes over a long label of brackets."""
    start = label.find(_OPENERS[label[-1]]) if label[-1:] in _OPENERS else -1
    return label if start < 0 else label[:start] + ANY_ITEM


def _uncompared_part(node: Node, weak: bool) -> str | None:
    if node.opaque is not None:
        return f"{node.kind} {node.opaque}".strip()
    if weak and any(c.turn is Turn.WEAK and c.prefix in ("", "()") for c in node.collections):
        return f"{node.kind}: what only it refers to"
    return None
