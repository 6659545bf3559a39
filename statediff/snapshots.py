"""A world at one moment."""

from dataclasses import dataclass, field
from itertools import accumulate

from xxhash import xxh3_64_intdigest


@dataclass(slots=True, eq=False)
class Snapshot:
    """Every field of a world, as bytes.

    Equal hashes mean equal worlds. Unequal ones mean that `diff` must look: it forgives what the
    bytes do not, such as the sign of a NaN.
    """

    hash: int
    size: int
    # The parts of an earlier snapshot, and by index those that have been replaced since.
    _base: list[bytes] = field(repr=False)
    _patches: dict[int, bytes] = field(repr=False)
    #: The hash of the snapshot before, if only the parts in `fresh` differ, and none in length.
    follows: int | None = field(repr=False)
    fresh: dict[int, bytes] = field(repr=False)
    _data: bytes | None = field(default=None, repr=False)
    #: Set by `snapshot()` if it left out what only a weak reference holds. The bytes do not say.
    dropped_weak: bool = field(default=False, repr=False)

    @classmethod
    def of(cls, parts: list[bytes]) -> "Snapshot":
        data = b"".join(parts)
        return cls(xxh3_64_intdigest(data), len(data), parts, {}, None, {}, data)

    @property
    def parts(self) -> list[bytes]:
        """`data` in pieces, of which most are the same objects from one frame to the next."""
        parts = self._base.copy()
        for index, part in self._patches.items():
            parts[index] = part
        return parts

    @property
    def data(self) -> bytes:
        if self._data is None:
            self._data = b"".join(self.parts)
        return self._data


class Series:
    """Makes the snapshots of one list of parts, and copies only the parts that are new."""

    def __init__(self, parts: list[bytes]) -> None:
        self._base, self._parts = parts, parts.copy()
        self._patches: dict[int, bytes] = {}
        self._fresh: dict[int, bytes] = {}
        self._hash: int | None = None
        self._joined = memoryview(b"")
        self._starts: list[int] = []

    def put(self, index: int, head: bytes, body: bytes) -> None:
        """Takes two parts in a row for the next snapshot."""
        if head is not self._parts[index]:
            self._fresh[index] = head
        if body is not self._parts[index + 1]:
            self._fresh[index + 1] = body

    def snapshot(self) -> Snapshot:
        fresh, self._fresh, follows = self._fresh, {}, self._hash
        parts, joined, starts = self._parts, self._joined, self._starts
        if fresh and not starts:
            starts += 0, *accumulate(map(len, parts))
        for index, part in fresh.items():
            if follows is None or len(part) != len(parts[index]):
                follows = None
            else:
                joined[starts[index] : starts[index + 1]] = part
            parts[index] = part
        if follows is None:
            joined = self._joined = memoryview(bytearray().join(parts))
            starts.clear()
        self._patches, self._hash = self._patches | fresh, xxh3_64_intdigest(joined)
        return Snapshot(self._hash, len(joined), self._base, self._patches, follows, fresh)
