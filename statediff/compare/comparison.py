"""From two snapshots to their differences, likeliest origin first."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import Any

from ..difference import Comparison, Difference
from ..graph import Node, Role, Text
from ..ignore import Patterns
from ..naming import key_text, name_nodes, name_of
from .cover import Cover
from .cover_pairing import CoverPairing
from .decode import decode
from .pairing import Finding, Pairing, sign
from .values import apart

_LONGEST_LITERAL = 60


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
    whole = cache(partial(sign, named))
    cover = Cover((first, second), only) if only else None
    pairing: Callable[[dict[Node, int], int, bool], Pairing] = Pairing
    if cover:
        pairing = partial(CoverPairing, cover, lambda x, y: whole()[x] == whole()[y])
    # Equal but for ignored fields is common, and needs no signatures: everything pairs in place.
    if not pairing({}, 1, False).run(first, second):
        return Comparison(0, ())
    signatures = sign(named, cover.leads) if cover else whole()
    best = pairing(signatures, limit, False).run(first, second)
    if len(best) > 1:
        best = min(best, pairing(signatures, limit, True).run(first, second), key=len)
    moving: set[tuple[Node, str]] = set()
    if len(best) > 1 and before is not None:
        earlier = decode(before)
        signatures = whole() | sign(name_nodes(earlier, patterns))
        changes = Pairing(signatures, limit, collections_first=True).run(first, earlier)
        moving = {(finding.node, finding.label) for finding in changes.findings}
    ranked = sorted(best.findings, key=lambda f: _rank(f, (f.node, f.label) in moving))
    name = cover.name if cover else name_of
    listed = (_difference(found, name(found.node, found.label)) for found in ranked[:limit])
    return Comparison(len(best), tuple(listed))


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
    distance, ulps = apart(recorded, replayed, finding.float_size)
    return Difference(name, recorded, replayed, finding.change, distance, ulps)


def _shown(cell: Any) -> Any:
    if type(cell) is not Node:
        return cell
    text = key_text(cell)
    if text is None or len(text) > _LONGEST_LITERAL:
        return Text(f"<{cell.kind}>")
    is_whole = cell.kind in ("tuple", "frozenset") or cell.roles.get("") is Role.LABEL
    return Text(text if is_whole else f"<{cell.kind} {text}>")
