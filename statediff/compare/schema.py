"""Tells fields that a game has gained, lost or renamed from values that have changed.

A field is an attribute of a class, or a variable of a module. It counts as gained only if the old
run never has it and the new one always does: one that comes in the course of play is part of play.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from ..graph import Form, Node
from ..ignore import Patterns
from ..labels import any_index
from ..naming import is_ignored, name_nodes, name_of
from .decode import decode

#: Every object of these has names of its own.
_SCOPES = ("Variables", "LastVariables", "namespace")
_CONTAINERS = ("list", "tuple", "dict", "set", "deque")
_FLAGS = ("True", "False")

#: A class's module and name or, for a scope, no module and its field's name.
Owner = tuple[str, str]


@dataclass(slots=True)
class _Field:
    name: str
    first: str
    #: The class of its first value, if that is an object.
    kind: str | None
    #: The frame on which it first changed, and to what.
    second: tuple[int, str] | None = None
    #: How often it was met, and its value the last time.
    count: int = 0
    last: str = ""
    #: Hashes of all its values, and of the frames on which they changed, if they ever did.
    digest: int = 0
    rhythm: int | None = None

    def take(self, value: str, frame: int) -> None:
        if self.count and value != self.last:
            self.rhythm, self.second = hash((self.rhythm, frame)), self.second or (frame, value)
        self.count, self.last, self.digest = self.count + 1, value, hash((self.digest, value))


#: A lost field and a gained one are the same field if one of these gives both the same key.
#: One that only starts alike, or changes in step, counts too: a name must not hide a value.
_Key = Callable[[_Field], object]
_ALIKE: tuple[_Key, ...] = (attrgetter("digest"), attrgetter("first"), attrgetter("rhythm"))
#: Many fields start at 0, and many change on every frame, so these ask for more.
_VERY_ALIKE: tuple[_Key, ...] = (
    attrgetter("digest"),
    lambda field: field.kind and field.first,
    lambda field: None if field.first in _FLAGS else field.second and (field.first, field.second),
    lambda field: field.rhythm and (field.first, field.rhythm),
    lambda field: None if field.kind in _CONTAINERS else field.kind,
)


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
        scope = "top" if node is top else ""  # or it would have the state's name
        yield (scope, f"{name_of(node)}:") if is_scope else (node.module, node.kind), node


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
        #: How often each was met.
        self.counts, self._frame = Counter[Owner](), 0

    def take(self, data: bytes) -> None:
        self._frame += 1
        for owner, node in _owned(data, self._ignore):
            known = self.fields.setdefault(owner, {})
            self.counts[owner] += 1
            for label, cell in node.fields.items():
                if label.startswith(".") and not is_ignored(node, label, cell):
                    value = _sketch(cell)
                    if label not in known:
                        kind = cell.kind if type(cell) is Node else None
                        known[label] = _Field(any_index(name_of(node, label)), value, kind)
                    known[label].take(value, self._frame)


class Migration:
    """What must be done to two runs' snapshots for only their values to differ.

    With `names`, which has the new names that are known, it is lenient. Then a field that only one
    run has is dropped even if it comes in the course of play, and two fields must be more alike to
    count as a renaming.
    """

    def __init__(
        self,
        old: Schema,
        new: Schema,
        ignore: Sequence[str],
        names: Mapping[str, str] | None = None,
    ) -> None:
        self._ignore, self._is_lenient, self._keys = ignore, names is not None, _ALIKE
        if names is not None:
            self._keys = (lambda field: names.get(field.name, field.name), *_VERY_ALIKE)
        self.added: list[str] = []
        self.removed: list[str] = []
        self.renamed: list[tuple[str, str]] = []
        #: For each side, each label's new name, or None for one that is dropped.
        self._edits: tuple[dict[Owner, dict[str, str | None]], ...] = {}, {}
        self._classes = dict(_renamed_classes(old, new))
        for owner in old.fields:
            other = self._classes.get(owner, owner)
            if other != owner:
                self.renamed.append((_class_name(owner), _class_name(other)))
            if other in new.fields:
                self._pair(owner, other, old, new)

    def _pair(self, owner: Owner, other: Owner, old: Schema, new: Schema) -> None:
        ours, theirs = old.fields[owner], new.fields[other]
        lost = {label: each for label, each in ours.items() if label not in theirs}
        gained = {label: each for label, each in theirs.items() if label not in ours}
        edits = self._edits[0][owner] = {}
        for key in self._keys:
            for label in [*lost]:
                wanted = key(lost[label])
                twins = (
                    n for n, each in gained.items() if wanted is not None and key(each) == wanted
                )
                if (twin := next(twins, None)) is not None:
                    edits[label] = twin
                    self.renamed.append((lost.pop(label).name, gained.pop(twin).name))
        if not self._is_lenient:
            lost = {x: each for x, each in lost.items() if each.count == old.counts[owner]}
            gained = {x: each for x, each in gained.items() if each.count == new.counts[other]}
        # From both sides, since a schema of sampled frames may have missed it on the other.
        self._edits[1][other] = dict.fromkeys([*lost, *gained])
        edits |= self._edits[1][other]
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
            node.scope = node.parent = node.home = node.row = None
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
    digests = {each.digest for each in theirs.values()}
    kept = sum(label in theirs or each.digest in digests for label, each in ours.items())
    return kept / (len(ours) or 1)
