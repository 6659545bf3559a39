"""A world at one moment."""

from dataclasses import dataclass, field

import xxhash


@dataclass(slots=True, eq=False)
class Snapshot:
    """Every field of a world, as bytes.

    Equal hashes mean equal worlds. Unequal ones mean that `diff` must look: it forgives what the
    bytes do not, such as the sign of a NaN.
    """

    data: bytes = field(repr=False)
    hash: int
    #: `data` in pieces, of which most are the same from one frame to the next.
    parts: list[bytes] = field(repr=False)

    @classmethod
    def of(cls, parts: list[bytes]) -> "Snapshot":
        data = b"".join(parts)
        return cls(data, xxhash.xxh3_64_intdigest(data), parts)
