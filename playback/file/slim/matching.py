"""Matches the segments of a replayed snapshot to the journal's entries, and aligns their bytes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import NamedTuple

from ....statediff.compare.segments import split
from . import journal
from .journal import Entry
from .sketch import Sketch

#: In bytes. It keeps an untrusted file from choosing how much memory a guess takes.
MOST_GROWTH = 1 << 20
_REACH = 24  # the largest shift that is tried, in bytes, from the segment's start or end
# The cost of a chunk that fails its checksum, and of a seam: a chunk in which the shift changes.
# A wrong shift often passes one chunk by luck, so two seams must cost more than that saves.
_MISS, _SEAM = 2, 4

#: A segment's position: the last old segment up to it, and the count of new ones since that.
_Key = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Match:
    #: None for a segment that only the replay has.
    entry: Entry | None
    #: The segment on the frame before, and in the replay. None where it is not there.
    before: bytes | None
    replayed: bytes | None
    #: Where it starts in the replayed snapshot.
    start: int = 0

    @property
    def recorded(self) -> bytes | None:
        """The recorded bytes. They are known only if the recording left the segment unchanged."""
        return self.before if self.entry and not self.entry.checks else None

    @property
    def fits(self) -> bool:
        return bool(self.entry and self.replayed and len(self.replayed) == self.entry.size)

    def is_doubtful(self) -> bool:
        """Whether the replayed segment differs. A difference is missed once in 256 times."""
        entry, replayed = self.entry, self.replayed
        if self.recorded is not None:
            return replayed != self.recorded
        if not (entry and entry.checks and replayed and self.fits):
            return True
        checks = entry.checks
        return replayed == self.before or journal.checks(replayed, len(checks)) != checks

    def wrong_ranges(self) -> list[range]:
        """Returns the byte ranges that may be wrong, in a replayed segment that differs."""
        entry, replayed = self.entry, self.replayed or b""
        size, found = len(replayed), []
        if entry and entry.checks and replayed and entry.size <= MOST_GROWTH + size:
            found = aligned(replayed, entry.size, entry.checks).wrong
        return [range(span.start, min(span.stop, size)) for span in found] or [range(size)]


def match(sketch: Sketch, replayed: bytes, before: bytes | None) -> list[Match]:
    """Returns matches in recorded order, then the replay's extra segments. Raises ValueError.

    `before` is the recorded snapshot of the frame before, or None if that is not known.
    """
    if before is None or not sketch.journal:
        return [Match(Entry(0, sketch.size, is_rest=True), None, replayed)]
    old, new = split(before), split(replayed)
    starts = [0, *accumulate(map(len, new))]
    indexes = {key: index for index, key in enumerate(_keys(_origins(old, new)))}
    entries = journal.read(sketch.journal, old, sketch.size)
    found, following = [], 0
    for entry, key in zip(entries, _keys([entry.old for entry in entries]), strict=True):
        was = None if entry.old is None or entry.is_rest else old[entry.old]
        if entry.is_rest:
            found.append(Match(entry, None, replayed[starts[following] :], starts[following]))
            indexes = {key: index for key, index in indexes.items() if index < following}
        elif (index := indexes.pop(key, None)) is None:
            found.append(Match(entry, was, None))
        else:
            found.append(Match(entry, was, new[index], starts[index]))
            following = index + 1
    return found + [Match(None, None, new[index], starts[index]) for index in indexes.values()]


def _origins(old: Sequence[bytes], new: Sequence[bytes]) -> list[int | None]:
    """Returns for each new segment the index of the old one that it came from."""
    pairs = journal.changed_pairs(old, new)
    changed, gone = {now: was for was, now in pairs}, {was for was, _ in pairs}
    kept = (index for index in range(len(old)) if index not in gone)
    return [changed[index] if index in changed else next(kept) for index in range(len(new))]


def _keys(origins: list[int | None]) -> list[_Key]:
    keys = [(-1, 0)]
    for origin in origins:
        keys.append((keys[-1][0], keys[-1][1] + 1) if origin is None else (origin, 0))
    return keys[1:]


class Aligned(NamedTuple):
    #: The best guess at the recorded segment. In a seam, it has the shift that follows the seam.
    guess: bytes
    #: Each seam's offset, and its bytes with the shift that goes before it.
    seams: list[tuple[int, bytes]]
    #: The ranges of the replayed segment that cannot be as they were recorded.
    wrong: list[range]
    #: How many chunks those ranges cover.
    misses: int


def aligned(near: bytes, size: int, checks: bytes) -> Aligned:
    """Aligns `near` with the checksums of the recorded segment, which has `size` bytes.

    A value of another size, such as a longer string, shifts all that follows it in its segment.
    """
    spans, total = journal.chunks(size, len(checks) or 1), len(near) - size

    def shifted(span: range, shift: int) -> bytes:
        start = span.start + shift
        found = near[max(0, start) : max(0, span.stop + shift)]
        return (bytes(min(max(0, -start), len(span))) + found).ljust(len(span), b"\0")

    def passes(index: int, shift: int) -> bool:
        return journal.checks(shifted(spans[index], shift), 1) == checks[index : index + 1]

    # For each shift, the cheapest way to end on it: its cost, and the shift after each chunk.
    ways: dict[int, tuple[int, tuple[int, ...]]] = {0: (0, ())}
    shifts = sorted({end + n for end in (0, total) for n in range(-_REACH, _REACH + 1)})
    for index in range(len(spans)):
        cost, path = min(ways.values())
        turned = {shift: (cost + _SEAM, (*path, shift)) for shift in shifts}
        for shift, (cost, path) in ways.items():
            kept = cost + _MISS * (not passes(index, shift)), (*path, shift)
            turned[shift] = min(turned[shift], kept)
        ways = turned
    path = 0, *ways[total][1]
    guess = [shifted(span, shift) for span, shift in zip(spans, path[1:], strict=True)]
    seams, wrong = [], []
    is_intact = [path[n] == path[n + 1] and passes(n, path[n]) for n in range(len(spans))]
    # A seam may lie anywhere among the failing chunks around it.
    for intact, run in groupby(range(len(spans)), is_intact.__getitem__):
        indexes = [*run]
        span = range(spans[indexes[0]].start, spans[indexes[-1]].stop)
        before, after = path[indexes[0]], path[indexes[-1] + 1]
        if not intact:
            start = max(0, span.start + before)
            wrong.append(range(start, max(start + 1, span.stop + after)))
        if before != after:
            seams.append((span.start, shifted(span, before)))
            for index in indexes:
                guess[index] = shifted(spans[index], after)
    return Aligned(b"".join(guess), seams, wrong, is_intact.count(False))
