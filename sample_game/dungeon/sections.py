"""Divides a maze that has no loops yet into a chain of sections."""

from typing import NamedTuple

from .layout import Cell, Passage
from .maze import Maze, Room, distances

SMALLEST_SECTION = 8


class Cut(NamedTuple):
    gateway: Passage
    cells_before: int


def possible_cuts(maze: Maze, rooms: list[Room], start: Cell, end: Cell) -> list[Cut]:
    """Gateways on the way from `start` to `end`, in order, that can all be used at once."""
    steps = distances(maze, start)
    parents = {cell: min(maze[cell], key=steps.__getitem__) for cell in steps if cell != start}
    behind = dict.fromkeys(steps, 1)
    for cell in reversed(parents):
        behind[parents[cell]] += behind[cell]
    in_rooms = {cell for room in rooms for cell in room}
    cuts: list[Cut] = []
    cell, cut_off = end, 0
    while cell != start:
        gateway, before = (parents[cell], cell), len(maze) - behind[cell]
        is_roomy = min(behind[cell] - cut_off, before) >= SMALLEST_SECTION
        # A door in the middle of a room could be walked round.
        if is_roomy and not in_rooms.issuperset(gateway):
            cuts.append(Cut(gateway, before))
            cut_off = behind[cell]
        cell = parents[cell]
    return cuts[::-1]


def even_gateways(cuts: list[Cut], sections: int, cells: int) -> list[Passage]:
    """Those of the cuts that come nearest to making sections of one size."""
    count, left, chosen = min(sections, len(cuts) + 1), [*cuts], []
    for number in range(1, count):
        misses = [abs(cut.cells_before * count - cells * number) for cut in left]
        chosen.append(left.pop(misses.index(min(misses))))
    return [cut.gateway for cut in cuts if cut in chosen]


def number_sections(maze: Maze, start: Cell, gateways: list[Passage]) -> dict[Cell, int]:
    numbers, queue = {start: 0}, [start]
    for cell in queue:
        for other in maze[cell]:
            if other not in numbers:
                numbers[other] = numbers[cell] + ((cell, other) in gateways)
                queue.append(other)
    return numbers
