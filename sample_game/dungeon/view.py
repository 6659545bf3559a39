"""Fits the whole dungeon into the picture."""

from typing import NamedTuple

from .layout import CELL, Layout

HUD_HEIGHT = 44
LARGEST_CELL = 96

Point = tuple[float, float]


class MapView(NamedTuple):
    left: int
    top: int
    #: Pixels to a cell. A fraction would leave seams between the tiles.
    cell: int

    def place(self, point: Point) -> Point:
        return self.left + point[0] * self.cell / CELL, self.top + point[1] * self.cell / CELL


def fit(layout: Layout, size: tuple[int, int]) -> MapView:
    columns, rows = layout.asked.width, layout.asked.height
    width, height = size[0], size[1] - HUD_HEIGHT
    # The margin keeps a player who has left by a hole in the picture.
    cell = max(1, min(LARGEST_CELL, int(width / (columns + 1.5)), int(height / (rows + 1.5))))
    return MapView((width - columns * cell) // 2, HUD_HEIGHT + (height - rows * cell) // 2, cell)
