"""A world at one moment."""

import struct
from dataclasses import dataclass, field

from xxhash import xxh3_64_intdigest

from .layout import LAYOUTS, PAGE, SEGMENT, SHEET


def is_format_1(data: bytes) -> bool:
    """Tells for a snapshot, or any segment of one."""
    return data[:1] not in (LAYOUTS, SHEET, PAGE)


def split(data: bytes) -> list[bytes]:
    """The segments of format 2. If the sizes are wrong, the last one has the rest."""
    found, at = [], 0
    while at < len(data):
        size = SEGMENT.unpack_from(data, at)[4] if at + SEGMENT.size <= len(data) else 0
        end = at + size if size >= SEGMENT.size else len(data)
        found.append(data[at:end])
        at = end
    return found


def hash_of(segments: list[bytes]) -> int:
    """A hash of hashes, so that a segment which has not changed need not be hashed again."""
    return xxh3_64_intdigest(struct.pack(f"<{len(segments)}Q", *map(xxh3_64_intdigest, segments)))


@dataclass(slots=True, eq=False)
class Snapshot:
    """Every field of a world, as bytes.

    Equal hashes mean equal worlds. Unequal ones mean that `diff` must look: it forgives what the
    bytes do not, such as the sign of a NaN.
    """

    hash: int
    size: int
    #: `data` in pieces. One that has not changed since the last frame is the same object.
    parts: list[bytes] = field(repr=False)
    _data: bytes | None = field(default=None, repr=False)
    #: Set by `snapshot()` if it left out what only a weak reference holds. The bytes do not say.
    dropped_weak: bool = field(default=False, repr=False)

    @classmethod
    def of(cls, data: bytes) -> "Snapshot":
        if is_format_1(data):
            return cls(xxh3_64_intdigest(data), len(data), [data], data)
        segments = split(data)
        return cls(hash_of(segments), len(data), segments, data)

    @property
    def data(self) -> bytes:
        if self._data is None:
            self._data = b"".join(self.parts)
        return self._data
