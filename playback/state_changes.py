"""A snapshot as what changed since the last: new bytes, and ranges of the old ones to copy.

The changes are a count, that many (new length, old offset, old length), and then the new bytes.
"""

import struct
from collections.abc import Iterable, Iterator
from itertools import accumulate, compress, count
from operator import is_not

from ..statediff import Snapshot
from .format import MAX_SNAPSHOT

_COUNT, _STEP = struct.Struct("<I"), struct.Struct("<III")
_PAGE = 512
_PAGED_FROM = 1 << 14  # a part this large is likely to be a map or an array with few changes
_REST = 32  # frames for which pages are not compared, once that has saved nothing

#: New bytes, or a range of the old snapshot.
_Piece = bytes | tuple[int, int]


def whole(snapshot: Snapshot) -> bytes:
    return b"".join((_COUNT.pack(1), _STEP.pack(snapshot.size, 0, 0), snapshot.data))


class Differ:
    """Leans on this: a part that has not changed is the same bytes object as before."""

    def __init__(self, first: Snapshot) -> None:
        self._last, self._parts = first, first.parts
        self._starts = [0, *accumulate(map(len, self._parts))]
        self._resting = 0

    def changes(self, snapshot: Snapshot) -> bytes:
        last, old, self._last = self._last, self._parts, snapshot
        if snapshot.base is last.base and len(snapshot.patches) >= len(last.patches):
            return self._replace(sorted(snapshot.patches.items()))
        parts = snapshot.parts
        if len(parts) == len(old):
            return self._replace(compress(enumerate(parts), map(is_not, parts, old)))
        pieces = _by_identity(parts, old, self._starts)
        self._parts, self._starts = parts, [0, *accumulate(map(len, parts))]
        return _pack(pieces)

    def _replace(self, parts: Iterable[tuple[int, bytes]]) -> bytes:
        old, starts = self._parts, self._starts
        self._resting -= self._resting > 0
        pieces: list[_Piece] = []
        copied = paged = 0
        has_moved = False
        for index, part in parts:
            before = old[index]
            if part is before:
                continue
            if len(part) < _PAGED_FROM or self._resting:
                pieces += (copied, starts[index]), part
            else:
                pieces += (copied, starts[index]), *_by_page(part, before, starts[index])
                paged += len(part)
            old[index], copied = part, starts[index + 1]
            has_moved = has_moved or len(part) != len(before)
        pieces.append((copied, starts[-1]))
        packed = _pack(pieces)
        if 0 < paged < len(packed):  # it saved little or none
            self._resting = _REST
        if has_moved:
            self._starts = [0, *accumulate(map(len, old))]
        return packed


def _by_identity(parts: list[bytes], old: list[bytes], starts: list[int]) -> list[_Piece]:
    """For when tables have come or gone, and the parts no longer line up."""
    indexes = dict(zip(map(id, old), count()))
    pieces: list[_Piece] = []
    first = following = 0  # the run of old parts that is being copied
    for part in parts:
        if following < len(old) and old[following] is part:
            following += 1
            continue
        pieces.append((starts[first], starts[following]))
        if id(part) in indexes:
            first = indexes[id(part)]
            following = first + 1
        else:
            pieces.append(part)
            first = following
    pieces.append((starts[first], starts[following]))
    return pieces


def _by_page(part: bytes, old: bytes, start: int) -> Iterator[_Piece]:
    import numpy as np

    pages = min(len(part), len(old)) // _PAGE
    new_words, old_words = (
        np.frombuffer(side, np.int64, pages * _PAGE // 8) for side in (part, old)
    )
    same = (new_words == old_words).reshape(pages, _PAGE // 8).all(axis=1).tobytes()
    done = 0
    while (first := same.find(1, done)) >= 0:
        last = same.find(0, first)
        yield part[done * _PAGE : first * _PAGE]
        done = pages if last < 0 else last
        yield start + first * _PAGE, start + done * _PAGE
    yield part[done * _PAGE :]


def _pack(pieces: list[_Piece]) -> bytes:
    steps: list[int] = []
    new: list[bytes] = []
    pending = 0
    for piece in pieces:
        if isinstance(piece, bytes):
            new.append(piece)
            pending += len(piece)
        elif piece[0] != piece[1]:
            steps += pending, piece[0], piece[1] - piece[0]
            pending = 0
    steps += pending, 0, 0
    return b"".join([struct.pack(f"<I{len(steps)}I", len(steps) // 3, *steps), *new])


def apply(old: bytes, changes: bytes) -> bytes:
    """Raises ValueError."""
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
