"""A finished dungeon, as one small value that never changes during play."""

from typing import NamedTuple

from .level_name import Asked

CELL = 32
UP, RIGHT, DOWN, LEFT = 1, 2, 4, 8
STEPS = {UP: (0, -1), RIGHT: (1, 0), DOWN: (0, 1), LEFT: (-1, 0)}
OPPOSITE = {UP: DOWN, RIGHT: LEFT, DOWN: UP, LEFT: RIGHT}

Cell = tuple[int, int]
#: The passage between two cells. The one nearer to the start comes first.
Passage = tuple[Cell, Cell]


class Layout(NamedTuple):
    """The grids are bytes, row after row, because a bot copies the game thousands of times."""

    asked: Asked
    #: For each cell, the sum of the sides by which it can be left.
    openings: bytes
    #: For each cell, the number of its section, from 0.
    sections: bytes
    start: Cell
    exit: Cell
    gateways: tuple[Passage, ...]
    #: The gateways that are locked. The first key opens the first door, and so on.
    doors: tuple[Passage, ...]
    keys: tuple[Cell, ...]
    coins: tuple[Cell, ...]
    rooms_possible: int
    loops_possible: int
    sections_possible: int

    def cells(self) -> list[Cell]:
        return [(x, y) for y in range(self.asked.height) for x in range(self.asked.width)]

    def holds(self, cell: Cell, margin: int = 0) -> bool:
        width, height = self.asked.width, self.asked.height
        return -margin <= cell[0] < width + margin and -margin <= cell[1] < height + margin

    def open_sides(self, cell: Cell) -> int:
        return self.openings[cell[1] * self.asked.width + cell[0]]

    def section(self, cell: Cell) -> int:
        return self.sections[cell[1] * self.asked.width + cell[0]]

    def with_side(self, cell: Cell, side: int, *, is_open: bool) -> "Layout":
        """A copy with one side of one cell changed. The neighbour keeps its own side."""
        openings = bytearray(self.openings)
        sides = self.open_sides(cell) & ~side | side * is_open
        openings[cell[1] * self.asked.width + cell[0]] = sides
        return self._replace(openings=bytes(openings))


def beside(cell: Cell, side: int) -> Cell:
    dx, dy = STEPS[side]
    return cell[0] + dx, cell[1] + dy


def centre(cell: Cell) -> tuple[float, float]:
    return (cell[0] + 0.5) * CELL, (cell[1] + 0.5) * CELL


def middle(passage: Passage) -> tuple[float, float]:
    (x1, y1), (x2, y2) = passage
    return (x1 + x2 + 1) * CELL / 2, (y1 + y2 + 1) * CELL / 2
