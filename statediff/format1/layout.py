"""What format 1's writer and reader share.

A snapshot is a list of tables. A table holds the objects of one type at one depth, as rows. Each
side of those objects (their attributes, their items, their C struct) is a sheet of cells, and a
cell is an atom or a link to a row of another table.
"""

import marshal
import struct
import sys
from array import array
from collections.abc import Iterable
from enum import IntEnum
from typing import Any

# Later versions write reference counts and interning into the bytes, and so into the hash.
MARSHAL_VERSION = 2
MAX_TABLES = 200_000  # a linked list takes one table a link, so this is also the deepest nesting
#: A link to an object with no fields takes no bytes. A snapshot may have this many more than bytes.
MAX_SPARE_LINKS = 1_000_000


class Sharing(IntEnum):
    """How a table's links map to its rows."""

    VALUES = 0  # a row for each link, and no later link points at one
    ALL_NEW = 1  # a row for each link
    LISTED = 2  # a slot for each link follows; one that is not the link's own is an earlier link's


class Cell(IntEnum):
    LINK = 0
    ATOM = 1
    IGNORED = 2


def encode(value: Any) -> bytes:
    """Atoms, or tuples and lists of them, as bytes that are the same in every process."""
    return marshal.dumps(value, MARSHAL_VERSION)


def pack_numbers(numbers: Iterable[int]) -> bytes:
    packed = array("I", numbers)
    if sys.byteorder == "big":
        packed.byteswap()
    return packed.tobytes()


def unpack_numbers(packed: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(packed) // 4}I", packed)
