"""Reads a row, and writes those of its cells that lead to no other row."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any

from ..ignore import Scope
from ..insides import is_among
from ..labels import ATOMS
from ..layout import CELL_DEPTH, CELL_ITEMS
from .parts import Part
from .readings import Layout, Readings


def read_row(part: Part, thing: object) -> tuple[Layout, Any, Iterable[Scope]]:
    try:
        layout, cells, *scopes = part.read(thing)
    except Exception as error:
        layout, cells, *scopes = part.failed(error)
    return layout, cells, scopes[0] if scopes else cycle(layout.scopes)


def cell_of(readings: Readings, value: Any, scope: Scope, depth: int = 0) -> bytes | None:
    """None if the value needs a row of its own."""
    if scope.ignored:
        return b"X"
    if is_among(type(value), ATOMS):
        return readings.atom_cell(value)
    reading = readings(value, scope)
    if reading.cell_start is None:
        return reading.label_cell(value)
    if depth >= CELL_DEPTH or tuple.__len__(value) > CELL_ITEMS:
        return None
    items = zip(tuple.__iter__(value), cycle(reading.parts[0].layout.scopes))
    cells: list[Any] = [cell_of(readings, item, inner, depth + 1) for item, inner in items]
    return None if None in cells else reading.cell_start + bytes([len(cells)]) + b"".join(cells)
