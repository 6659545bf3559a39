"""Rebuilds a recorded snapshot from a replayed one that is much like it. Its hash is the proof."""

from collections.abc import Iterator
from itertools import islice

from ...statediff import Snapshot
from . import syndromes
from .matching import Match
from .sketch import Sketch

_MOST_SPLICED = 4  # segments
_MOST_SPLICES = 2000  # places in each
_MOST_GUESSES = 24
_MOST_GROWTH = 1 << 20  # bytes; a stranger's file must not choose how much memory a guess takes


def repair(sketch: Sketch, matches: list[Match], replayed: bytes) -> Snapshot | None:
    known = sum(len(each.before or b"") for each in matches)
    if sketch.size > len(replayed) + known + _MOST_GROWTH:
        return None
    tried = set()
    for guess in islice(_guesses(sketch, matches, replayed), _MOST_GUESSES):
        if len(guess) == sketch.size and guess not in tried:
            tried.add(guess)
            mended = syndromes.mend(guess, sketch.syndromes)
            if mended is not None and (found := Snapshot.of([mended])).hash == sketch.hash:
                return found
    return None


def _guesses(sketch: Sketch, matches: list[Match], replayed: bytes) -> Iterator[bytes]:
    recorded = [(each, each.entry.size) for each in matches if each.entry]
    parts = [_likeliest(each, size, each.replayed, each.before) for each, size in recorded]
    yield b"".join(parts)
    yield replayed
    # The replay may have moved about what the recording hardly touched.
    yield b"".join(
        _likeliest(each, size, each.before, each.replayed) if each.wrong_ranges() else part
        for (each, size), part in zip(recorded, parts, strict=True)
    )
    # A value of another size, such as a longer string, shifts all that follows it in its segment.
    shifted = [n for n, (each, _) in enumerate(recorded) if each.recorded is None and not each.fits]
    for index in shifted:
        each = recorded[index][0]
        (front, back), span = each.ends(), each.shift()
        middle = (span.start + span.stop) // 2
        parts[index] = front[:middle] + back[middle:]
    yield b"".join(parts)
    for index in sorted(shifted, key=lambda n: -len(recorded[n][0].shift()))[:_MOST_SPLICED]:
        ahead, behind = parts[:index], parts[index + 1 :]
        front, back = (b"".join([*ahead, end, *behind]) for end in recorded[index][0].ends())
        yield from syndromes.splices(front, back, sketch.syndromes, _MOST_SPLICES)


def _likeliest(each: Match, size: int, *choices: bytes | None) -> bytes:
    if each.recorded is not None:
        return each.recorded
    there = [choice for choice in choices if choice is not None] or [b""]
    return min(there, key=lambda choice: len(choice) != size)[:size].ljust(size, b"\0")
