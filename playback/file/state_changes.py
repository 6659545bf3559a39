"""A snapshot as what changed since the last: new bytes, and ranges of the old ones to copy.

The changes are a count, that many (new length, old offset, old length), and then the new bytes.
"""

import struct
from collections.abc import Callable
from itertools import accumulate

from ...statediff.errors import MAX_SNAPSHOT
from .encoder import compiled

_COUNT, _STEP = struct.Struct("<I"), struct.Struct("<III")


def plain_changes(old: list[bytes], new: list[bytes]) -> bytes:
    """Copies only whole segments. The compiled version also finds what is left within one."""
    starts = dict(zip(old, accumulate(map(len, old), initial=0), strict=False))
    steps: list[list[int]] = []
    for segment in new:
        last, start = steps[-1] if steps else [0, 0, 0], starts.get(segment)
        if start is None:
            steps.append([len(segment), 0, 0])
        elif last[2] and last[1] + last[2] == start:
            last[2] += len(segment)
        else:
            steps.append([0, start, len(segment)])
    added = [segment for segment in new if segment not in starts]
    return b"".join([_COUNT.pack(len(steps)), *(_STEP.pack(*step) for step in steps), *added])


changes: Callable[[list[bytes], list[bytes]], bytes] = (
    compiled.changes if compiled else plain_changes
)


def apply(old: bytes, changes: bytes) -> bytes:
    """Raises ValueError."""
    return (compiled and compiled.apply(old, changes, MAX_SNAPSHOT)) or plain_apply(old, changes)


def plain_apply(old: bytes, changes: bytes) -> bytes:
    steps = _COUNT.unpack_from(changes.ljust(_COUNT.size, b"\xff"))[0]
    at = _COUNT.size + steps * _STEP.size
    if at > len(changes):
        raise ValueError("its changes are cut short")
    listed = changes[_COUNT.size : at]
    # Before anything is copied: a few steps can ask for the old snapshot many times over.
    if sum(new + length for new, _, length in _STEP.iter_unpack(listed)) > MAX_SNAPSHOT:
        raise ValueError("its state is too large")
    pieces: list[bytes] = []
    for new, start, length in _STEP.iter_unpack(listed):
        if start + length > len(old) or at + new > len(changes):
            raise ValueError("its changes do not fit the frame before")
        pieces += changes[at : at + new], old[start : start + length]
        at += new
    return b"".join(pieces)
