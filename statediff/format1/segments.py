"""Cuts a snapshot where its tables and sheets begin, without decoding it.

The cuts go by what the bytes look like. A value that looks like such a start only adds a cut.
"""

import re
import struct
from itertools import pairwise

from ..errors import SnapshotError
from .atoms import TUPLE_HEAD, Cursor
from .layout import unpack_numbers

_TABLE = b"(\4\0\0\0u"
_START = re.compile(
    rb"\((?:\x04\0\0\0(?:u.\0\0\0[^\0]+\0\0\0\0?[^\0]*[TF]s.\0\0\0"  # a table
    rb"|i\0\0\0\0i.\0\0\0[(\[])"  # a sheet of fields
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


def with_head_of(other: bytes | None, segment: bytes) -> bytes:
    """A sheet's values, under the names, lengths and kinds of cell that another sheet has."""
    ends = []
    for sheet in (other or b"", segment):
        cursor = Cursor(sheet)
        try:
            cursor.value(), cursor.value(), cursor.take(TUPLE_HEAD)
        except (SnapshotError, IndexError, ValueError, struct.error):
            return segment
        ends.append(cursor.at)
    return (other or b"")[: ends[0]] + segment[ends[1] :] if is_sheet(segment) else segment
