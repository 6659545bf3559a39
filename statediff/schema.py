"""Tells fields that a game has gained, lost or renamed from values that have changed.

A field is an attribute of a class, or a variable of a module. It counts as gained only if the old
run has it on no frame: one that merely comes at another time is a change in play.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

import xxhash

from .decode import decode
from .graph import Node
from .ignore import Patterns
from .layout import Form
from .naming import is_ignored, name_nodes, name_of

_INDEX = re.compile(r"\[#?\d+\]|\{#\d+\}")
#: Every object of these has names of its own.
_SCOPES = ("Variables", "LastVariables", "namespace")

#: A class's module and name or, for a scope, no module and its field's name.
Owner = tuple[str, str]


@dataclass(slots=True)
class _Field:
    name: str
    first: str
    values: Any = field(default_factory=xxhash.xxh3_64)

    def digest(self) -> bytes:
        return bytes(self.values.digest())


def _owned(data: bytes, ignore: Sequence[str]) -> Iterator[tuple[Owner, Node]]:
    """The top first. The keys of a dict that is the state itself are made its fields."""
    top = decode(data)
    state = top.fields.get("")
    if type(state) is Node:
        for held in [c for c in state.collections if c.form is Form.ENTRIES and not c.prefix]:
            if all(type(key) is str and key.isidentifier() for key in held.keys):
                state.fields |= {f".{k}": v for k, v in zip(held.keys, held.values, strict=True)}
                state.collections.remove(held)
    for node in name_nodes(top, Patterns(ignore)):
        is_scope = node.kind in _SCOPES or (node is state and node.kind == "dict")
        yield ("", f"{name_of(node)}:") if is_scope else (node.module, node.kind), node


def _sketch(cell: Any) -> str:
    if type(cell) is not Node:
        return hex(cell) if type(cell) is int else ascii(cell)
    plain = sorted(_sketch(each) for each in cell.fields.values() if type(each) is not Node)
    return f"{cell.kind} {[len(held.values) for held in cell.collections]} {plain}"


class Schema:
    """The fields that one run has, on any frame."""

    def __init__(self, ignore: Sequence[str]) -> None:
        self._ignore = ignore
        self.fields: dict[Owner, dict[str, _Field]] = {}

    def take(self, data: bytes) -> None:
        for owner, node in _owned(data, self._ignore):
            known = self.fields.setdefault(owner, {})
            for label, cell in node.fields.items():
                if label.startswith(".") and not is_ignored(node, label, cell):
                    value = _sketch(cell)
                    if label not in known:
                        known[label] = _Field(_INDEX.sub("[*]", name_of(node, label)), value)
                    known[label].values.update(ascii(value).encode())


class Migration:
    """What must be done to two runs' snapshots for only their values to differ."""

    def __init__(self, old: Schema, new: Schema, ignore: Sequence[str]) -> None:
        self._ignore = ignore
        self.added: list[str] = []
        self.removed: list[str] = []
        self.renamed: list[tuple[str, str]] = []
        #: For each side, each label's new name, or None for one that is dropped.
        self._edits: tuple[dict[Owner, dict[str, str | None]], ...] = {}, {}
        self._classes = dict(_renamed_classes(old, new))
        for owner, ours in old.fields.items():
            other = self._classes.get(owner, owner)
            if other != owner:
                self.renamed.append((_class_name(owner), _class_name(other)))
            if other in new.fields:
                self._pair(owner, other, ours, new.fields[other])

    def _pair(
        self, owner: Owner, other: Owner, ours: dict[str, _Field], theirs: dict[str, _Field]
    ) -> None:
        lost = {label: each for label, each in ours.items() if label not in theirs}
        gained = {label: each for label, each in theirs.items() if label not in ours}
        edits = self._edits[0][owner] = {}
        # One that only starts alike counts too, or a new name could hide a new value.
        for key in (_Field.digest, attrgetter("first")):
            for label in [*lost]:
                twins = (new for new, each in gained.items() if key(each) == key(lost[label]))
                if (twin := next(twins, None)) is not None:
                    edits[label] = twin
                    self.renamed.append((lost.pop(label).name, gained.pop(twin).name))
        edits |= dict.fromkeys(lost)
        self._edits[1][other] = dict.fromkeys(gained)
        self.removed += (each.name for each in lost.values())
        self.added += (each.name for each in gained.values())

    def graphs(self, old: bytes, new: bytes) -> tuple[Node, Node]:
        return self._edited(old, 0), self._edited(new, 1)

    def _edited(self, data: bytes, side: int) -> Node:
        found = [*_owned(data, self._ignore)]
        for owner, node in found:
            for label, renamed in self._edits[side].get(owner, {}).items():
                cell = node.fields.pop(label, self)
                if renamed is not None and cell is not self:
                    node.fields[renamed] = cell
            if not side and owner in self._classes:
                node.module, node.kind = self._classes[owner]
            node.scope = node.parent = node.home = None
        return found[0][1]


def _class_name(owner: Owner) -> str:
    return "class " + ".".join(filter(None, owner))


def _renamed_classes(old: Schema, new: Schema) -> Iterable[tuple[Owner, Owner]]:
    """One that has gone, and one that has come with the same name or most of the same fields."""
    come = [owner for owner in new.fields if owner not in old.fields and owner[1][-1] != ":"]
    for owner, fields in old.fields.items():
        if owner not in new.fields and owner[1][-1] != ":":
            shares = {c: (c[1] == owner[1]) + _share(fields, new.fields[c]) for c in come}
            if shares and shares[twin := max(shares, key=shares.__getitem__)] > 0.5:
                come.remove(twin)
                yield owner, twin


def _share(ours: dict[str, _Field], theirs: dict[str, _Field]) -> float:
    """Of our fields, that they have under the same name or with the same values."""
    digests = {each.digest() for each in theirs.values()}
    kept = sum(label in theirs or each.digest() in digests for label, each in ours.items())
    return kept / (len(ours) or 1)
