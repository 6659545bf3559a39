"""Walks a finished layout. It shares no code with the generator, whose mistakes it must see."""

from collections.abc import Iterable

from .layout import DOWN, LEFT, RIGHT, STEPS, UP, Cell, Layout, Passage, beside


class Survey:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        #: Where one step leads from each cell. Steps out of the dungeon are left out.
        self.ways: dict[Cell, list[Cell]] = {cell: [] for cell in layout.cells()}
        self.holes: list[Cell] = []
        for (cell, ways), sides in zip(self.ways.items(), layout.openings, strict=True):
            for other in [beside(cell, side) for side in STEPS if sides & side]:
                if other in self.ways:
                    ways.append(other)
                elif cell not in self.holes:
                    self.holes.append(cell)
        #: The passages that can be walked both ways, each once.
        self.passages = [
            (cell, other)
            for cell, ways in self.ways.items()
            for other in ways
            if cell < other and cell in self.ways[other]
        ]

    def flood(self, start: Cell, shut: Iterable[Passage] = ()) -> dict[Cell, int]:
        """The steps to each cell that can be reached without the passages that are shut."""
        barred = {way for one, other in shut for way in ((one, other), (other, one))}
        steps, edge = {start: 0}, [start]
        for cell in edge:
            for other in self.ways.get(cell, ()):
                if other not in steps and (cell, other) not in barred:
                    steps[other] = steps[cell] + 1
                    edge.append(other)
        return steps

    def regions(self, shut: Iterable[Passage] = ()) -> list[list[Cell]]:
        """The parts into which the dungeon falls, beginning with that of the start."""
        shut = [*shut]
        regions: list[list[Cell]] = []
        seen: set[Cell] = set()
        for first in (self.layout.start, *self.ways):
            if first not in seen:
                regions.append([cell for cell in self.flood(first, shut) if cell not in seen])
                seen.update(regions[-1])
        return regions

    def count_rooms(self) -> int:
        """A room is a patch of open squares that overlap."""
        left, count = set(open_squares(self.layout)), 0
        while left:
            patch, count = [left.pop()], count + 1
            for square in patch:
                touching = left.intersection(beside(square, side) for side in STEPS)
                left -= touching
                patch += touching
        return count

    def count_loops(self) -> int:
        """Each passage more than a tree has closes a circuit. Those in open floor are no loops."""
        circuits = len(self.passages) - len(self.ways) + len(self.regions())
        return max(0, circuits - len(open_squares(self.layout)))


def open_squares(layout: Layout) -> list[Cell]:
    """The top left cell of every 2x2 block that has no wall inside it."""
    needs = ((0, 0, RIGHT | DOWN), (1, 1, LEFT | UP), (1, 0, LEFT | DOWN), (0, 1, RIGHT | UP))
    return [
        (x, y)
        for y in range(layout.asked.height - 1)
        for x in range(layout.asked.width - 1)
        if layout.open_sides((x, y)) & DOWN
        and all(layout.open_sides((x + dx, y + dy)) & sides == sides for dx, dy, sides in needs)
    ]
