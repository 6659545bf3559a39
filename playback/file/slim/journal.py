"""The journal lists the snapshot's changed segments, with their sizes and one-byte checksums."""

import difflib
import sys
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress, count, pairwise, zip_longest
from operator import ne

from xxhash import xxh3_64_intdigest

from ....statediff.compare.segments import lengths

_ROOM = 100  # bytes
_ROOM_WITH_CHUNKS = 76  # past this, bytes are better spent on syndromes than on more checksums
_REST_CHUNKS = 24
_LEAST_CHUNK = 32
_SHARES = (48, 24, 12, 8, 6, 4, 3, 2, 1)
_IS_CUT = 0x80
_LOW_BYTE = 0 if sys.byteorder == "little" else 7
_SAME_SIZE, _RESIZED, _INSERTED, _REMOVED = range(4)

#: A segment's index in the last snapshot and in this one. Either is None if it is not there.
Pair = tuple[int | None, int | None]


@dataclass(frozen=True, slots=True)
class Entry:
    """A segment of the recorded snapshot. If it has no `checks`, it did not change."""

    old: int | None
    size: int
    #: A one-byte checksum for each of its equal chunks.
    checks: bytes = b""
    #: In a sheet of collections, the first row whose length changed, and its new length.
    length: tuple[int, int] | None = None
    #: Whether it covers all segments from `old` on, which did not fit in the journal.
    is_rest: bool = False


def changed_pairs(old: Sequence[bytes], new: Sequence[bytes]) -> list[Pair]:
    if len(old) == len(new):
        return [(n, n) for n in compress(count(), map(ne, old, new))]
    found: list[Pair] = []
    for tag, a, a_end, b, b_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if tag != "equal":
            found += zip_longest(range(a, a_end), range(b, b_end))
    return found


def chunks(size: int, number: int) -> list[range]:
    return [range(*ends) for ends in pairwise(size * n // number for n in range(number + 1))]


def checks(segment: bytes, number: int) -> bytes:
    if number == 1:
        return bytes((xxh3_64_intdigest(segment) & 0xFF,))
    pieces = map(segment.__getitem__, _slices(len(segment), number))
    return array("Q", map(xxh3_64_intdigest, pieces)).tobytes()[_LOW_BYTE::8]


@lru_cache(maxsize=256)
def _slices(size: int, number: int) -> list[slice]:
    return [slice(chunk.start, chunk.stop) for chunk in chunks(size, number)]


def changed_length(old: bytes, new: bytes) -> tuple[int, int] | None:
    before, after = lengths(old) or (), lengths(new) or ()
    if len(before) != len(after) or before == after:
        return None
    row = next(compress(count(), map(ne, before, after)))
    return row, after[row]


def _varint(value: int) -> bytes:
    """Encodes a varint, seven bits to a byte."""
    return bytes((value,)) if value < 0x80 else bytes((value & 0x7F | 0x80,)) + _varint(value >> 7)


def _chunk_count(size: int, share: int) -> int:
    return min(share, size // _LEAST_CHUNK + 1)


def write(old: Sequence[bytes], new: Sequence[bytes]) -> tuple[bytes, int]:
    """Returns the journal, and the total size of the segments that changed."""
    entries: list[tuple[bytes, bytes | None, int]] = []
    at_old = at_new = 0
    used, changed = 1, 0
    for was, now in changed_pairs(old, new):
        skipped = (now or 0) - at_new if was is None else was - at_old
        segment = None if now is None else new[now]
        changed += len(segment or b"")
        head = _head(skipped, None if was is None else old[was], segment)
        entries.append((head, segment, at_new))
        used += len(head) + (segment is not None)
        at_old += skipped + (was is not None)
        at_new += skipped + (now is not None)
        if used > _ROOM:
            return _cut(entries, used, new), sum(map(len, new))
    sizes = [len(segment) // _LEAST_CHUNK + 1 for _, segment, _ in entries if segment is not None]
    share = _share(_ROOM_WITH_CHUNKS - used + len(sizes), *sizes)
    return bytes((share,)) + _joined(entries, share), changed


@lru_cache(maxsize=256)
def _share(spare: int, *sizes: int) -> int:
    """The most checksums that each segment can have."""
    return next((n for n in _SHARES if sum(min(n, size) for size in sizes) <= spare), 1)


def _head(skipped: int, old: bytes | None, new: bytes | None) -> bytes:
    if new is None:
        return _varint(skipped << 2 | _REMOVED)
    if old is None:
        return _varint(skipped << 2 | _INSERTED) + _varint(len(new))
    is_resized = len(old) != len(new)
    head = _varint(skipped << 2 | is_resized) + (_varint(len(new)) if is_resized else b"")
    if lengths(old) is None:
        return head
    found = changed_length(old, new)
    return head + (_varint(found[0] + 1) + _varint(found[1]) if found else b"\0")


def _joined(entries: list[tuple[bytes, bytes | None, int]], share: int) -> bytes:
    return b"".join(
        head if segment is None else head + checks(segment, _chunk_count(len(segment), share))
        for head, segment, _ in entries
    )


def _cut(entries: list[tuple[bytes, bytes | None, int]], used: int, new: Sequence[bytes]) -> bytes:
    """Truncates a journal. It keeps the first entries, since shallow tables say the most."""
    at = 0
    while used > _ROOM - _REST_CHUNKS:
        head, segment, at = entries.pop()
        used -= len(head) + (segment is not None)
    return bytes((1 | _IS_CUT,)) + _joined(entries, 1) + checks(b"".join(new[at:]), _REST_CHUNKS)


def read(journal: bytes, old: Sequence[bytes], size: int) -> list[Entry]:
    """Returns every segment of the recorded snapshot of `size` bytes. Raises ValueError."""
    try:
        found = [*_entries(journal, old)]
    except (IndexError, StopIteration, RuntimeError):
        raise ValueError("its journal does not fit the frame before") from None
    rest = size - sum(entry.size for entry in found)
    if journal[0] & _IS_CUT and rest >= 0:
        found[-1] = Entry(found[-1].old, rest, found[-1].checks, is_rest=True)
    elif rest:
        raise ValueError("its journal does not give its size")
    return found


def _entries(journal: bytes, old: Sequence[bytes]) -> Iterator[Entry]:
    share, is_cut = journal[0] & ~_IS_CUT, journal[0] & _IS_CUT
    end = len(journal) - _REST_CHUNKS if is_cut else len(journal)
    stream, at = iter(journal[1:end]), 0

    def number(byte: int) -> int:
        return byte if byte < 0x80 else byte & 0x7F | number(next(stream)) << 7

    for first in stream:
        skipped, what = divmod(number(first), 4)
        yield from (Entry(n, len(old[n])) for n in range(at, at + skipped))
        at += skipped
        if what != _REMOVED:
            size, length = len(old[at]) if what == _SAME_SIZE else number(next(stream)), None
            if what != _INSERTED and lengths(old[at]) is not None and (row := number(next(stream))):
                length = row - 1, number(next(stream))
            given = bytes([next(stream) for _ in range(max(1, _chunk_count(size, share)))])
            yield Entry(None if what == _INSERTED else at, size, given, length)
        at += what != _INSERTED
    if is_cut:
        yield Entry(at, 0, journal[-_REST_CHUNKS:])
    else:
        yield from (Entry(n, len(old[n])) for n in range(at, len(old)))
