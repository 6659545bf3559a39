"""Cuts a snapshot where its tables and sheets begin, without decoding it.

The cuts go by what the bytes look like. A value that looks like such a start only adds a cut.
"""

import re
from itertools import pairwise

from .layout import unpack_numbers

_TABLE = b"(\4\0\0\0u"
_START = re.compile(
    rb"\((?:\x04\0\0\0(?:u|i\0\0\0\0i.\0\0\0[(\[])"  # a table, or a sheet of fields
    rb"|\x03\0\0\0i[\x01-\x03\x06]\0\0\0u"  # of collections or points
    rb"|\x02\0\0\0i(?:\x05\0\0\0\(|\x07\0\0\0u)"  # packed, or opaque
    rb"|\x01\0\0\0i\x04\0\0\0\()",  # of arrays
    re.DOTALL,
)
_COLLECTIONS = re.compile(rb"\(\x03\0\0\0i[\x01-\x03]\0\0\0u(.{4})", re.DOTALL)


def split(data: bytes) -> list[bytes]:
    cuts = [0, *(found.start() for found in _START.finditer(data, 1)), len(data)]
    return [data[start:end] for start, end in pairwise(cuts)] if data else []


def is_sheet(segment: bytes) -> bool:
    """The others are the wiring and the tables' heads, which hold structure and no values."""
    return segment.startswith(b"(") and not segment.startswith(_TABLE)


def lengths(segment: bytes) -> tuple[int, ...] | None:
    """For a sheet of lists, dicts or sets, how many items each of them has."""
    if not (found := _COLLECTIONS.match(segment)):
        return None
    start = found.end() + int.from_bytes(found[1], "little") + 5
    size = int.from_bytes(segment[start - 4 : start], "little")
    packed = segment[start : start + size]
    return unpack_numbers(packed[: len(packed) // 4 * 4])
