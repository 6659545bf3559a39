"""A world at one moment."""

from itertools import accumulate

from xxhash import xxh3_64_intdigest


class Snapshot:
    """Every field of a world, as bytes.

    Equal hashes mean equal worlds. Unequal ones mean that `diff` must look: it forgives what the
    bytes do not, such as the sign of a NaN.
    """

    __slots__ = ("_data", "base", "hash", "patches", "size")

    def __init__(
        self, joined: bytes | bytearray, base: list[bytes], patches: dict[int, bytes]
    ) -> None:
        self.hash, self.size = xxh3_64_intdigest(joined), len(joined)
        #: The parts of an earlier snapshot, and by index those that have been replaced since.
        self.base, self.patches = base, patches
        self._data = joined if type(joined) is bytes else None

    @classmethod
    def of(cls, parts: list[bytes]) -> "Snapshot":
        return cls(b"".join(parts), parts, {})

    @property
    def parts(self) -> list[bytes]:
        """`data` in pieces, of which most are the same objects from one frame to the next."""
        parts = self.base.copy()
        for index, part in self.patches.items():
            parts[index] = part
        return parts

    @property
    def data(self) -> bytes:
        if self._data is None:
            self._data = b"".join(self.parts)
        return self._data

    def __repr__(self) -> str:
        return f"Snapshot(hash={self.hash})"


class Series:
    """Makes the snapshots that follow a first, and copies only the parts that are new."""

    def __init__(self, parts: list[bytes]) -> None:
        self._base, self._parts = parts, parts.copy()
        self._patches: dict[int, bytes] = {}
        # Both are empty while a part's new length has moved the others.
        self._joined = bytearray()
        self._starts: list[int] = []

    def put(self, index: int, part: bytes) -> None:
        old = self._parts[index]
        if part is old:
            return
        self._parts[index] = self._patches[index] = part
        if len(part) != len(old):
            self._joined, self._starts = bytearray(), []
        elif self._joined:
            starts = self._starts = self._starts or [0, *accumulate(map(len, self._parts))]
            memoryview(self._joined)[starts[index] : starts[index + 1]] = part

    def snapshot(self) -> Snapshot:
        self._joined = self._joined or bytearray().join(self._parts)
        return Snapshot(self._joined, self._base, self._patches.copy())
