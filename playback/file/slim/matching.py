"""Lays the segments of a replayed snapshot beside what a journal tells of the recorded ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from ....statediff.segments import split
from . import journal
from .journal import Entry
from .shifts import aligned
from .sketch import Sketch

#: In bytes. A stranger's file must not choose how much memory a guess takes.
MOST_GROWTH = 1 << 20

#: The last segment of the frame before that is at or ahead of it, and how many new ones on it is.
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
        """If that is known: the recording left it alone."""
        return self.before if self.entry and not self.entry.checks else None

    @property
    def fits(self) -> bool:
        return bool(self.entry and self.replayed and len(self.replayed) == self.entry.size)

    def is_doubtful(self) -> bool:
        """Whether the replayed segment differs. One that does passes once in 256 times."""
        entry, replayed = self.entry, self.replayed
        if self.recorded is not None:
            return replayed != self.recorded
        if not (entry and entry.checks and replayed and self.fits):
            return True
        return (
            replayed == self.before or journal.checks(replayed, len(entry.checks)) != entry.checks
        )

    def wrong_ranges(self) -> list[range]:
        """Of a doubtful replayed segment."""
        entry, replayed = self.entry, self.replayed or b""
        is_checked = (
            entry and entry.checks and replayed and entry.size <= MOST_GROWTH + len(replayed)
        )
        found = aligned(replayed, entry.size, entry.checks).wrong if entry and is_checked else []
        ends = [min(span.stop, len(replayed)) for span in found]
        return [*map(range, (span.start for span in found), ends)] or [range(len(replayed))]


def match(sketch: Sketch, replayed: bytes, before: bytes | None) -> list[Match]:
    """In the recorded order, and then those that only the replay has. Raises ValueError.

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
    """For each new segment, the old one that it came of."""
    pairs = journal.changed_pairs(old, new)
    changed, gone = {now: was for was, now in pairs}, {was for was, _ in pairs}
    kept = (index for index in range(len(old)) if index not in gone)
    return [changed[index] if index in changed else next(kept) for index in range(len(new))]


def _keys(origins: list[int | None]) -> list[_Key]:
    keys = [(-1, 0)]
    for origin in origins:
        keys.append((keys[-1][0], keys[-1][1] + 1) if origin is None else (origin, 0))
    return keys[1:]
