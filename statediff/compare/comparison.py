"""From two snapshots to their differences, likeliest origin first."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import Any

from ..difference import Comparison, Difference
from ..graph import Node, Role, Text
from ..ignore import Patterns
from ..insides import collector_off
from ..naming import key_text, name_nodes, name_of
from .cover import Cover
from .cover_pairing import CoverPairing
from .decode import decode
from .pairing import Finding, Pairing, signatures_of
from .values import float_distance, same

_LONGEST_LITERAL = 60
_LARGE, _FEW = 40_000, 50  # objects in both worlds, and differences
_INDEX = re.compile(r"\[(\d+)\]$")


def compare(
    recorded: bytes,
    replayed: bytes,
    ignore: Iterable[str] = (),
    limit: int = 50,
    before: bytes | None = None,
    only: Sequence[str] = (),
) -> Comparison:
    """Unlike `diff`, it does not list what is uncompared, and so costs nothing for equal bytes."""
    if recorded == replayed:
        return Comparison(0, ())
    with collector_off():  # it would take as long again, to find no garbage
        return compare_graphs(decode(recorded), decode(replayed), ignore, limit, before, only)


def compare_graphs(
    first: Node,
    second: Node,
    ignore: Iterable[str],
    limit: int,
    before: bytes | None = None,
    only: Sequence[str] = (),
) -> Comparison:
    """They must not have been named yet. With `only`, just what those patterns cover counts."""
    patterns = Patterns(ignore)
    named = [*name_nodes(first, patterns), *name_nodes(second, patterns)]
    whole = cache(partial(signatures_of, named))
    cover = Cover((first, second), only) if only else None
    pairing: Callable[[dict[Node, int], int, bool], Pairing] = Pairing
    if cover:
        pairing = partial(CoverPairing, cover, lambda x, y: whole()[x] == whole()[y])
    # Equal but for ignored fields is common, and needs no signatures: everything pairs in place.
    is_large = len(named) > _LARGE and not cover
    if not (best := pairing({}, limit if is_large else 1, False).run(first, second)):
        return Comparison(0, ())
    moving: set[tuple[Node, str]] = set()
    if is_large and _is_plain(best):
        if len(best) > 1 and before is not None:
            moving = _moving_in_place(best.findings[:_LARGE], decode(before), first)
    else:
        signatures = signatures_of(named, cover.leads) if cover else whole()
        best = pairing(signatures, limit, False).run(first, second)
        if len(best) > 1:
            best = min(best, pairing(signatures, limit, True).run(first, second), key=len)
        if len(best) > 1 and before is not None:
            earlier = decode(before)
            signatures = whole() | signatures_of(name_nodes(earlier, patterns))
            changes = Pairing(signatures, limit, collections_first=True).run(first, earlier)
            moving = {(finding.node, finding.label) for finding in changes.findings}
    ranked = sorted(best.findings, key=lambda f: _rank(f, (f.node, f.label) in moving))
    name = cover.name if cover else name_of
    listed = (_difference(found, name(found.node, found.label)) for found in ranked[:limit])
    return Comparison(len(best), tuple(listed))


def _is_plain(found: Pairing) -> bool:
    """Whether pairing by signatures could hardly do better: few differ, or only in their atoms."""
    sides = (side for each in found.findings for side in (each.recorded, each.replayed))
    return len(found) <= _FEW or not any(type(side) in (Node, Text) for side in sides)


def _moving_in_place(findings: list[Finding], earlier: Node, top: Node) -> set[tuple[Node, str]]:
    """The fields that had another value a frame before, in the object that had the same place."""
    partners: dict[Node, Node | None] = {top: earlier}
    moving = set()
    for finding in findings:
        way, node = [], finding.node
        while node not in partners and node.parent:
            way.append(node)
            node = node.parent
        for node in reversed(way):
            partners[node] = _in_same_place(node, partners.get(node.parent or top))
        was = partners.get(finding.node)
        if not (was and same(was.fields.get(finding.label, finding.recorded), finding.recorded)):
            moving.add((finding.node, finding.label))
    return moving


def _in_same_place(node: Node, holder: Node | None) -> Node | None:
    found = holder and holder.fields.get(node.label)
    if holder and found is None and (index := _INDEX.search(node.label)):
        lists = (
            held.values for held in holder.collections if held.prefix == node.label[: index.start()]
        )
        found = next(
            (values[int(index[1])] for values in lists if int(index[1]) < len(values)), None
        )
    return found if type(found) is Node else None


def _rank(finding: Finding, is_moving: bool) -> tuple[int, int]:
    """Sorts causes before their effects. Within a rank, fields with fewer steps come first.

    A field that the recording left alone on this frame, yet differs, was written by the replay
    alone. One that changes on every frame is more often downstream. An extra draw from a generator
    upsets all that is drawn after it, and a body's motion follows from everything else.
    """
    role = finding.role
    if finding.change != "changed":
        return 0, 0
    if role in (Role.PLAIN, Role.LABEL):
        return (3 if is_moving else 1), 0
    return (2, 0) if role is Role.RANDOM else (4, role)


def _difference(finding: Finding, name: str) -> Difference:
    recorded, replayed = _shown(finding.recorded), _shown(finding.replayed)
    if type(finding.recorded) is type(finding.replayed) is Node and recorded == replayed:
        sides = finding.recorded, finding.replayed
        recorded, replayed = (Text(f"<{node.module or '__main__'}.{node.kind}>") for node in sides)
    elif type(recorded) is Text and recorded == replayed:  # two objects that go by one name
        replayed = Text(f"{replayed}, but not the same one")
    distance, ulps = float_distance(recorded, replayed, finding.float_size)
    return Difference(name, recorded, replayed, finding.change, distance, ulps)


def _shown(cell: Any) -> Any:
    if type(cell) is not Node:
        return cell
    if cell.kind in ("Variables", "LastVariables") and cell.module == "namespaces":
        return Text(f"<{', '.join(label.lstrip('.') for label in cell.fields)}>")
    text = key_text(cell)
    if text is None or len(text) > _LONGEST_LITERAL:
        return Text(f"<{cell.kind}>")
    is_whole = cell.kind in ("tuple", "frozenset") or cell.roles.get("") is Role.LABEL
    return Text(text if is_whole else f"<{cell.kind} {text}>")
