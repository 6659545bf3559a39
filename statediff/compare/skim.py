"""Reads the values in one segment of a snapshot. Decoding a large world would take seconds."""

import json
import struct
from functools import lru_cache

from ..graph import BYTES_FORMS, Form, Role
from ..layout import DEFINITION, HEAD, ROW_BYTES, ROW_CELLS, SEGMENT, SHEET

#: Bytes stand for something that was not read: an array, or a page.
Value = float | str | bytes
#: By row and cell.
Cells = dict[tuple[int, int], Value]

_NUMBERS = {ord(tag): struct.Struct(f"<{code}") for tag, code in ("gd", "ii", "qq")}
#: By tag: the size of a cell, or of the length that begins it.
_SIZES, _LENGTHS = {ord("@"): 9, ord("y"): 17}, {ord("u"): 2, ord("s"): 2, ord("l"): 4}


def skim(segment: bytes, layouts: bytes) -> Cells:
    """Leaves out links, input events and random generators."""
    tag, _, _, key, _, rows = SEGMENT.unpack_from(segment)
    if tag != SHEET:
        return {(0, 0): segment}
    found: Cells = {}
    at = SEGMENT.size + rows * HEAD.size
    for row in range(rows):
        number, count = HEAD.unpack_from(segment, SEGMENT.size + row * HEAD.size)
        form, codes, is_left_out = _layout(layouts, key, number)
        values: list[Value | None] = []
        if form in BYTES_FORMS:
            data = segment[at : (at := at + count * (count <= ROW_BYTES))]
            values += struct.unpack(f"<{codes}", data) if codes and data else [data]
        elif form is not Form.OPAQUE and count <= ROW_CELLS:
            at = _read_cells(segment, at, count, values)
        if not is_left_out:
            found |= {(row, n): value for n, value in enumerate(values) if value is not None}
    return found


@lru_cache(maxsize=256)
def _layout(layouts: bytes, key: int, number: int) -> tuple[Form, str, bool]:
    at = layouts.index(DEFINITION.pack(key, number, 0)[:-4], SEGMENT.size) + DEFINITION.size
    definition = json.loads(layouts[at : at + int.from_bytes(layouts[at - 4 : at], "little")])
    numbers = definition.get("numbers", ())
    roles = definition.get("role"), *(each[2] for each in numbers)
    is_left_out = definition["kind"] == "Event" or Role.RANDOM in roles
    return Form(definition["form"]), "".join(each[1] for each in numbers), is_left_out


def _read_cells(data: bytes, at: int, count: int, values: list[Value | None]) -> int:
    """Adds a tuple's items one by one. Returns where the cells end."""
    for _ in range(count):
        start, tag = at, data[at]
        if number := _NUMBERS.get(tag):
            values += number.unpack_from(data, at + 1)
            at += 1 + number.size
        elif tag in b"(n":
            at = _read_cells(data, at + 1, 3 * (tag == ord("n")), [])
            at = _read_cells(data, at + 1, data[at], values)
        else:
            if width := _LENGTHS.get(tag):
                at += 1 + width + int.from_bytes(data[at + 1 : at + 1 + width], "little")
            else:
                at = (
                    _read_cells(data, at + 1, 3, []) if tag == ord("L") else at + _SIZES.get(tag, 1)
                )
            values.append(None if tag == ord("@") else data[start:at].decode("latin-1"))
    return at
