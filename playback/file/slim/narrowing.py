"""Narrows down which fields differ when the recorded snapshot cannot be rebuilt."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ....engine.wording import count
from ....statediff import Comparison, Difference
from ....statediff.compare.atlas import Atlas, atlas_of
from ....statediff.compare.comparison import compare
from ....statediff.compare.segments import has_values, lengths
from ....statediff.difference import Suspect
from ....statediff.errors import SnapshotError
from ....statediff.graph import Role, Text
from ....statediff.naming import Located
from .journal import changed_length
from .matching import Match

_INDEX = re.compile(r"(?<=\[)\d+(?=\])")
_MOTION = (Role.POSITION, Role.VELOCITY)


def narrow(
    matches: list[Match],
    replayed: bytes,
    ignore: Sequence[str],
    limit: int,
    only: Sequence[str] = (),
) -> Comparison:
    if len(matches) == 1 and not (matches[0].entry and matches[0].entry.checks):
        return Comparison(0, (), is_complete=False)
    atlas = atlas_of(replayed, ignore)
    wrong = [each for each in matches if each.is_doubtful()]
    resized = [found for each in wrong if (found := _length(each, atlas))]
    # These have one name each, which does not show whether `only` covers them.
    known = Comparison(0, ()) if only else Comparison(len(resized), tuple(resized[:limit]))
    # Once rows have come or gone, the cells of a sheet no longer line up with the replay's.
    if not resized and all(map(_keeps_structure, wrong)):
        try:
            known = compare(_with_known(wrong, replayed), replayed, ignore, limit, None, only)
            wrong = [each for each in wrong if each.recorded is None]
        except SnapshotError:
            pass
    suspects = _suspects(sorted(wrong, key=lambda each: each.start), atlas, replayed)
    return Comparison(known.count, known.differences, False, suspects[:limit])


def _keeps_structure(each: Match) -> bool:
    if each.entry and each.entry.is_rest:
        return each.fits
    return each.entry is not None and has_values(each.replayed or b"")


def _with_known(wrong: list[Match], replayed: bytes) -> bytes:
    """Returns the replayed snapshot with the recording's unchanged segments restored."""
    for each in sorted(wrong, key=lambda each: -each.start):
        if each.recorded is not None:
            end = each.start + len(each.replayed or b"")
            replayed = replayed[: each.start] + each.recorded + replayed[end:]
    return replayed


def _length(each: Match, atlas: Atlas) -> Difference | None:
    """Finds a collection whose length differs. The journal has each sheet's first such change."""
    before, now = lengths(each.before or b"") or (), lengths(each.replayed or b"") or ()
    if not (each.entry and each.before and each.replayed) or len(before) != len(now):
        return None
    theirs, ours = each.entry.length, changed_length(each.before, each.replayed)
    if theirs == ours or (theirs and theirs[0] >= len(now)):
        return None
    row = min(side[0] for side in (theirs, ours) if side)
    recorded = theirs[1] if theirs and theirs[0] == row else before[row]
    name = atlas.collection(each.start, row)
    return Difference(name, _items(recorded), _items(now[row])) if name else None


def _items(number: int) -> Text:
    return Text(f"<{count(number, 'item')}>")


def _suspects(wrong: list[Match], atlas: Atlas, replayed: bytes) -> tuple[Suspect, ...]:
    """Ranks fields that the replay changed on this frame first, and among those motion last."""
    groups: dict[str, dict[str, None]] = {}
    ranks: dict[str, tuple[bool, bool]] = {}
    for each in wrong:
        for found in atlas.within(_snapshot_ranges(each)):
            name = found.field
            key = _INDEX.sub("*", name)
            groups.setdefault(key, {})[name] = None
            rank = (
                _is_unchanged(found, each, replayed),
                found.node.roles.get(found.label) in _MOTION,
            )
            ranks[key] = min(rank, ranks.get(key, rank))
    order = sorted(groups, key=lambda key: (ranks[key], -len(groups[key])))
    return tuple(_suspect(groups[key]) for key in order)


def _snapshot_ranges(each: Match) -> Iterator[range]:
    return (range(each.start + s.start, each.start + s.stop) for s in each.wrong_ranges() if s)


def _is_unchanged(found: Located, each: Match, replayed: bytes) -> bool:
    if each.before is None or len(each.before) != len(each.replayed or b""):
        return False
    before = each.before[found.start - each.start : found.end - each.start]
    return before == replayed[found.start : found.end]


def _suspect(fields: Iterable[str]) -> Suspect:
    names = [*fields]
    columns = zip(*([*map(int, _INDEX.findall(name))] for name in names), strict=False)
    spans = (f"{min(c)}..{max(c)}" if min(c) < max(c) else str(c[0]) for c in columns)
    return Suspect(_INDEX.sub(lambda found: next(spans, found[0]), names[0]), len(names))
