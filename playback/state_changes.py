"""A snapshot as what changed since the last: new bytes, and ranges of the old ones to copy.

The changes are a count, that many (new length, old offset, old length), and then the new bytes.
"""

import struct
from collections.abc import Iterator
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
    return b"".join((_COUNT.pack(1), _STEP.pack(len(snapshot.data), 0, 0), snapshot.data))


class Differ:
    """Leans on this: a part that has not changed is the same bytes object as before."""

    def __init__(self, first: Snapshot) -> None:
        self._parts = first.parts
        self._starts = [0, *accumulate(map(len, first.parts))]
        self._shape: tuple[list[int], list[int]] | None = None
        self._steps = b""
        self._resting = 0

    def changes(self, snapshot: Snapshot) -> bytes:
        old, starts, parts = self._parts, self._starts, snapshot.parts
        self._parts = parts
        if len(parts) != len(old):
            self._starts, self._shape = [0, *accumulate(map(len, parts))], None
            return _pack(_by_identity(parts, old, starts))
        changed = [*compress(count(), map(is_not, parts, old))]
        new = [*map(parts.__getitem__, changed)]
        lengths = [*map(len, new)]
        self._resting -= self._resting > 0
        paged_from = _PAGED_FROM if not self._resting else MAX_SNAPSHOT
        # On most frames the same few parts change, and keep their lengths.
        if (changed, lengths) == self._shape and self._resting != 1:
            return self._steps + b"".join(new)
        pieces: list[_Piece] = []
        copied = 0
        for index, part in zip(changed, new, strict=True):
            pieces.append((copied, starts[index]))
            pieces += (
                [part] if len(part) < paged_from else _by_page(part, old[index], starts[index])
            )
            copied = starts[index + 1]
        packed = _pack([*pieces, (copied, starts[-1])])
        if max(lengths, default=0) >= paged_from and len(packed) > sum(lengths):  # it saved none
            self._resting = _REST
        self._shape = None
        if lengths != [len(old[index]) for index in changed]:
            self._starts = [0, *accumulate(map(len, parts))]
        elif max(lengths, default=0) < paged_from and self._resting != 1:
            self._shape, self._steps = (changed, lengths), packed[: len(packed) - sum(lengths)]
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
