"""The words of the snapshot format that its writer and its reader share (docs/format.md).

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

ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes})

# Later versions write reference counts and interning into the bytes, and so into the hash.
MARSHAL_VERSION = 2


class Form(IntEnum):
    """What a sheet's cells are."""

    FIELDS = 0  # named values
    ITEMS = 1  # a sequence
    ENTRIES = 2  # a mapping: all keys, then all values
    MEMBERS = 3  # a set, in an order that its contents decide
    ARRAY = 4  # dtype, shape and data
    PACKED = 5  # named numbers, as blocks of bytes
    POINTS = 6  # a sequence of (x, y), as one block of bytes
    OPAQUE = 7  # no cells: something that is not compared


class Turn(IntEnum):
    """When a sheet is read. Each turn waits for the earlier ones, which so name what they share."""

    NOW = 0
    ATTACHED = 1  # a body's shapes
    SETS = 2
    SPACE = 3  # what only a physics space holds
    WEAK = 4


class Role(IntEnum):
    """What a field is for. Of two that differ, the earlier is the likelier origin."""

    PLAIN = 0
    LABEL = 1  # text that stands for something, such as an enum member or a function
    RANDOM = 2  # the state of a random generator
    VELOCITY = 3
    POSITION = 4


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
