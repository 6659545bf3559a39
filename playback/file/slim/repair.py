"""Rebuilds a recorded snapshot from a similar replayed one. The hash confirms the result."""

from collections.abc import Iterator
from itertools import islice

from ....statediff import Snapshot
from ....statediff.compare.segments import with_head_of
from . import syndromes
from .matching import MOST_GROWTH, Match, aligned
from .sketch import Sketch

_MOST_GUESSES = 24


def repair(sketch: Sketch, matches: list[Match], replayed: bytes) -> Snapshot | None:
    known = sum(len(each.before or b"") for each in matches)
    if sketch.size > len(replayed) + known + MOST_GROWTH:
        return None
    tried = set()
    for guess in islice(_guesses(sketch, matches, replayed), _MOST_GUESSES):
        if len(guess) == sketch.size and guess not in tried:
            tried.add(guess)
            corrected = syndromes.correct(guess, sketch.syndromes)
            if corrected is not None and (found := Snapshot.of(corrected)).hash == sketch.hash:
                return found
    return None


def _guesses(sketch: Sketch, matches: list[Match], replayed: bytes) -> Iterator[bytes]:
    recorded = [(each, each.entry.size) for each in matches if each.entry]
    parts = [_likeliest(each, size, each.replayed, each.before) for each, size in recorded]
    yield b"".join(parts)
    yield replayed
    # The replay may have changed a lot that the recording hardly touched.
    yield b"".join(
        _likeliest(each, size, each.before, each.replayed) if each.is_doubtful() else part
        for (each, size), part in zip(recorded, parts, strict=True)
    )
    doubtful = {n: each for n, (each, _) in enumerate(recorded) if each.recorded is None}
    doubtful = {n: each for n, each in doubtful.items() if each.is_doubtful()}
    nearest = [each.replayed or each.before or b"" for each in doubtful.values()]
    # The replay may have given an object another attribute, or a dict another key.
    reheaded = [*map(with_head_of, (each.before for each in doubtful.values()), nearest)]
    for sources in dict.fromkeys(map(tuple, (nearest, reheaded))):
        seams, misses = [], 0
        for (index, each), near in zip(doubtful.items(), sources, strict=True):
            assert each.entry
            found = aligned(near, each.entry.size, each.entry.checks)
            parts[index], ahead = found.guess, sum(map(len, parts[:index]))
            seams += [(ahead + start, data) for start, data in found.seams]
            misses += found.misses
        if 2 * misses <= len(sketch.syndromes):
            yield from syndromes.spliced(b"".join(parts), seams, sketch.syndromes)


def _likeliest(each: Match, size: int, *choices: bytes | None) -> bytes:
    if each.recorded is not None:
        return each.recorded
    there = [choice for choice in choices if choice is not None] or [b""]
    return min(there, key=lambda choice: len(choice) != size)[:size].ljust(size, b"\0")
