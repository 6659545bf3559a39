"""Names each object of a graph by the way to it that has the fewest steps."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from .graph import IGNORED, Collection, Form, Node, Role, Text, Turn
from .ignore import Patterns, Scope
from .labels import field_name, is_bare_key, literal, tuple_literal

Task = Callable[[], None]

_MOST_KEY_PARTS = 1000
_DEEPEST_KEY = 8


class Agenda:
    """Runs tasks breadth first. Those of a later turn wait until all earlier ones are done."""

    def __init__(self) -> None:
        self._now: deque[Task] = deque()
        self._later: dict[int, list[Task]] = {}

    def add(self, task: Task, turn: int = Turn.NOW) -> None:
        (self._later.setdefault(turn, []) if turn else self._now).append(task)

    def do(self, task: Task, turn: int) -> None:
        if turn:
            self.add(task, turn)
        else:
            task()

    def run(self) -> None:
        while self._now or self._later:
            if not self._now:
                self._now += self._later.pop(min(self._later))
            self._now.popleft()()


def name_nodes(top: Node, patterns: Patterns) -> list[Node]:
    """Gives each node that is not ignored its parent, label and scope. Parents come first."""
    agenda, named = Agenda(), [top]
    top.scope = patterns.root

    def reach(parent: Node, label: str, cell: Any, held: bool = False) -> None:
        if type(cell) is not Node or (scope := scope_at(parent, label)).ignored:
            return
        if held and cell.home is None:
            cell.home = parent, label
        if cell.scope is None:
            cell.scope, cell.parent, cell.label = scope, parent, label
            named.append(cell)
            agenda.add(lambda: visit(cell))

    def visit_collection(node: Node, collection: Collection) -> None:
        for index, value in enumerate(collection.values):
            if type(value) is Node:
                reach(node, item_label(node, collection, index), value, held=True)
        for index, key in enumerate(collection.keys):
            if type(key) is Node:
                reach(node, key_label(index), key, held=True)

    def visit(node: Node) -> None:
        for collection in node.collections:
            agenda.do(partial(visit_collection, node, collection), collection.turn)
        for label, cell in node.fields.items():
            if type(cell) is Node:
                agenda.do(partial(reach, node, label, cell), node.turns.get(label, Turn.NOW))

    visit(top)
    agenda.run()
    return named


def scope_at(node: Node, label: str) -> Scope:
    assert node.scope is not None
    return node.scope.step(label)


def is_ignored(node: Node, label: str, cell: Any) -> bool:
    return cell is IGNORED or scope_at(node, label).ignored


def name_of(node: Node, label: str = "") -> str:
    labels = [label]
    step: Node | None = node
    while step is not None:
        labels.append(step.label)
        step = step.parent
    return field_name("".join(reversed(labels)))


def key_label(index: int) -> str:
    return f".keys()[{index}]"


def item_label(node: Node, collection: Collection, index: int) -> str:
    prefix = collection.prefix
    if collection.form is Form.ITEMS:
        return f"{prefix}[{index}]"
    if collection.form is Form.MEMBERS:
        return f"{prefix}{{{key_text(collection.values[index]) or f'#{index}'}}}"
    key = collection.keys[index]
    if is_bare_key(key, at_root=node.scope is not None and node.scope.root):
        return f".{key}"
    return f"{prefix}[{key_text(key) or f'#{index}'}]"


def key_text(cell: Any) -> str | None:
    """Source text for a key or a set's member, or None for an object, which has none."""
    return _key_text(cell, 0, iter(range(_MOST_KEY_PARTS, 0, -1)))


def _key_text(cell: Any, depth: int, room: Iterator[int]) -> str | None:
    """Tuples that share their parts can stand for a text of any length, so it has a budget."""
    if not next(room, 0):
        return None
    if type(cell) is not Node:
        return repr(cell) if type(cell) is Text else literal(cell)
    if not cell.is_value or cell.opaque is not None or depth > _DEEPEST_KEY:
        return None
    if [*cell.fields] == [""] or cell.roles.get("") is Role.LABEL:
        return _key_text(cell.fields[""], depth + 1, room)
    parts = [*cell.fields.values(), *(v for c in cell.collections for v in c.values)]
    text = tuple_literal([_key_text(part, depth + 1, room) for part in parts])
    return f"frozenset({text})" if text and cell.kind == "frozenset" else text


def all_fields(node: Node) -> Iterator[tuple[str, Any]]:
    """The label and value of all that a node holds, arrays apart."""
    yield from node.fields.items()
    for collection in node.collections:
        yield from ((item_label(node, collection, n), v) for n, v in enumerate(collection.values))
        yield from ((key_label(n), k) for n, k in enumerate(collection.keys) if type(k) is Node)


def fields_of(node: Node) -> Iterator[tuple[str, Any]]:
    """Those of a named node that are not ignored."""
    return (
        (label, cell) for label, cell in [*all_fields(node)] if not is_ignored(node, label, cell)
    )


def count_fields(node: Node) -> int:
    cells = [*node.fields.values(), *(v for c in node.collections for v in c.values)]
    plain = sum(type(cell) is not Node and cell is not IGNORED for cell in cells)
    return plain + (math.prod(node.numbers.shape) if node.numbers else 0)


class Located(NamedTuple):
    """A field, and where its bytes are in a snapshot."""

    node: Node
    label: str
    start: int
    end: int

    @property
    def field(self) -> str:
        return name_of(self.node, self.label)


def is_kept(node: Node, label: str) -> bool:
    return node.scope is not None and not scope_at(node, label).ignored
