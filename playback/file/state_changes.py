"""A snapshot as what changed since the last: new bytes, and ranges of the old ones to copy.

The changes are a count, that many (new length, old offset, old length), and then the new bytes.
"""

import struct
from collections.abc import Iterable, Iterator
from itertools import accumulate, compress, count
from operator import is_not

from ...statediff import Snapshot
from .format import MAX_SNAPSHOT

_COUNT, _STEP = struct.Struct("<I"), struct.Struct("<III")
_PAGE = 512
_PAGED_FROM = 1 << 14  # a part this large is likely to be a map or an array with few changes
_REST = 32  # frames for which pages are not compared, once that has saved nothing
_MOST_KNOWN = 256

#: New bytes, or a range of the old snapshot.
_Piece = bytes | tuple[int, int]


def whole(snapshot: Snapshot) -> bytes:
    return b"".join((_COUNT.pack(1), _STEP.pack(snapshot.size, 0, 0), snapshot.data))


class Differ:
    """Relies on the rule that a part that has not changed is the same bytes object as before."""

    def __init__(self, first: Snapshot) -> None:
        self._last = first
        self._starts = [0, *accumulate(map(len, first.parts))]
        #: On most frames the same few parts change: the steps for each such set, and its order.
        self._known: dict[tuple[int, ...], tuple[bytes, list[int]]] = {}
        self._resting = 0

    def changes(self, snapshot: Snapshot) -> bytes:
        last, self._last, fresh = self._last, snapshot, snapshot.fresh
        if snapshot.follows == last.hash:
            if known := self._known.get((*fresh,)):
                return b"".join([known[0], *map(fresh.__getitem__, known[1])])
            order = sorted(fresh)
            packed = self._replace(order, fresh, last.parts)
            lengths = [*map(len, fresh.values())]
            if max(lengths, default=0) < _PAGED_FROM and len(self._known) < _MOST_KNOWN:
                self._known[(*fresh,)] = packed[: len(packed) - sum(lengths)], order
            return packed
        old, parts = last.parts, snapshot.parts
        if len(parts) == len(old):
            packed = self._replace(compress(count(), map(is_not, parts, old)), parts, old)
        else:
            packed = _pack(_by_identity(parts, old, self._starts))
        self._starts = [0, *accumulate(map(len, parts))]
        self._known.clear()
        return packed

    def _replace(
        self, changed: Iterable[int], parts: list[bytes] | dict[int, bytes], old: list[bytes]
    ) -> bytes:
        self._resting -= self._resting > 0
        pieces: list[_Piece] = []
        starts, copied, paged = self._starts, 0, 0
        for index in changed:
            pieces.append((copied, starts[index]))
            part, copied = parts[index], starts[index + 1]
            if len(part) < _PAGED_FROM or self._resting:
                pieces.append(part)
            else:
                pieces += _by_page(part, old[index], starts[index])
                paged += len(part)
        packed = _pack([*pieces, (copied, starts[-1])])
        if 0 < paged < len(packed):  # it saved little or none
            self._resting = _REST
        return packed


def _by_identity(parts: list[bytes], old: list[bytes], starts: list[int]) -> list[_Piece]:
    """Matches parts by identity, for when tables were added or removed."""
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
