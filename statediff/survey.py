"""Asks of one snapshot how much it holds, what it could not compare, and what is not finite."""

import math
import re
from collections import Counter

from .decode import decode
from .difference import Uncompared
from .graph import Node
from .ignore import Patterns
from .layout import Role, Turn
from .naming import count_fields, name_nodes, name_of

_INDEX = re.compile(r"\[#?\d+\]|\{#\d+\}")
_LONGEST_NAME = 200


class Survey:
    def __init__(self, data: bytes) -> None:
        self._nodes = name_nodes(decode(data), Patterns())

    def is_empty(self) -> bool:
        state = self._nodes[0].fields.get("")
        if type(state) is not Node:
            return state is None
        return not (state.fields or state.collections)

    def count_fields(self) -> int:
        return sum(map(count_fields, self._nodes))

    def uncompared(self, weak: bool) -> list[Uncompared]:
        """With `weak`, also lists weak containers, of which only some members were compared."""
        groups: dict[tuple[str, str], str] = {}
        counts: Counter[tuple[str, str]] = Counter()
        for node in self._nodes:
            if what := _uncompared_part(node, weak):
                name = name_of(node)[:_LONGEST_NAME]
                key = _INDEX.sub("[*]", name), what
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


def _uncompared_part(node: Node, weak: bool) -> str | None:
    if node.opaque is not None:
        return f"{node.kind} {node.opaque}".strip()
    if weak and any(c.turn is Turn.WEAK and c.prefix in ("", "()") for c in node.collections):
        return f"{node.kind}: what only it refers to"
    return None
