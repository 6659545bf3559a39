"""What can be told of a snapshot's segments without decoding it, in either format."""

import struct

from .. import snapshots
from ..layout import CELLS_PER_ITEM, HEAD, LAYOUTS, SEGMENT, SHEET
from ..snapshots import is_format_1


def split(data: bytes) -> list[bytes]:
    if is_format_1(data):
        from ..format1 import segments

        return segments.split(data)
    return snapshots.split(data)


def has_values(segment: bytes) -> bool:
    """The others hold only structure."""
    if is_format_1(segment):
        from ..format1 import segments

        return segments.is_sheet(segment)
    return not segment.startswith(LAYOUTS)


def lengths(segment: bytes) -> tuple[int, ...] | None:
    """For a sheet of lists, dicts or sets, how many items each of them has."""
    is_sheet = segment[:1] == SHEET and len(segment) >= SEGMENT.size + HEAD.size
    if not is_sheet and is_format_1(segment):
        from ..format1 import segments

        return segments.lengths(segment)
    if not (is_sheet and (cells := segment[SEGMENT.size] & CELLS_PER_ITEM)):
        return None
    rows = min(SEGMENT.unpack_from(segment)[5], (len(segment) - SEGMENT.size) // HEAD.size)
    counts = struct.unpack_from(f"<{2 * rows}I", segment, SEGMENT.size)[1::2]
    return counts if cells == 1 else tuple(count // cells for count in counts)


def with_head_of(other: bytes | None, segment: bytes) -> bytes:
    """A sheet's values, under the layouts and lengths that another sheet has."""
    if is_format_1(segment):
        from ..format1 import segments

        return segments.with_head_of(other, segment)
    if not other or min(len(other), len(segment)) < SEGMENT.size:
        return segment
    ends = [SEGMENT.size + SEGMENT.unpack_from(each)[5] * HEAD.size for each in (other, segment)]
    return other[: ends[0]] + segment[ends[1] :]
