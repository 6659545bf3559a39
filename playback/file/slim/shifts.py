"""Lines a replayed segment up with the checks of the recorded one.

A value of another size, such as a longer string, shifts all that follows it in its segment.
"""

from itertools import groupby
from typing import NamedTuple

from . import journal

_REACH = 24  # bytes by which a run may be shifted, from the start or from the end
# What a chunk costs if it fails its check, and if the shift changes within it. Some shift or other
# often passes one chunk by chance, and that must not pay for the two seams around it.
_MISS, _SEAM = 2, 4


class Aligned(NamedTuple):
    #: The best guess at the recorded segment. In a seam, it has the shift that follows the seam.
    guess: bytes
    #: Each seam's offset, and its bytes with the shift that goes before it.
    seams: list[tuple[int, bytes]]
    #: The ranges of the replayed segment that cannot be as they were recorded.
    wrong: list[range]
    #: How many chunks are in those.
    misses: int


def aligned(near: bytes, size: int, checks: bytes) -> Aligned:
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
    is_sound = [path[n] == path[n + 1] and passes(n, path[n]) for n in range(len(spans))]
    # A seam may lie anywhere among the failing chunks around it.
    for sound, run in groupby(range(len(spans)), is_sound.__getitem__):
        indexes = [*run]
        span = range(spans[indexes[0]].start, spans[indexes[-1]].stop)
        before, after = path[indexes[0]], path[indexes[-1] + 1]
        if not sound:
            start = max(0, span.start + before)
            wrong.append(range(start, max(start + 1, span.stop + after)))
        if before != after:
            seams.append((span.start, shifted(span, before)))
            for index in indexes:
                guess[index] = shifted(spans[index], after)
    return Aligned(b"".join(guess), seams, wrong, is_sound.count(False))
