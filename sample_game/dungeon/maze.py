"""Carves rooms, the corridors between them, and loops."""

import random
from collections.abc import Iterable, Mapping
from typing import TypeVar

from .layout import STEPS, Cell, Passage, beside

T = TypeVar("T")
#: For each cell, the cells to which it is joined.
Maze = dict[Cell, list[Cell]]
Room = list[Cell]

ROOM_SHAPES = ((3, 3), (3, 3), (4, 3), (3, 4), (4, 4), (3, 2), (2, 3))
BRANCHING = 0.12  # how often carving leaves its corridor to start another


class Dice:
    """Uses only `random()`: Python may change what `shuffle` and `choice` give for a seed."""

    def __init__(self, seed: int) -> None:
        self.roll = random.Random(seed).random

    def below(self, count: int) -> int:
        return int(self.roll() * count)

    def shuffled(self, items: Iterable[T]) -> list[T]:
        return sorted(items, key=lambda _: self.roll())


def possible_rooms(maze: Maze, dice: Dice) -> list[Room]:
    """Rooms that all fit at once, with space for a corridor between any two."""
    rooms: list[Room] = []
    free = set(maze)
    for left, top in dice.shuffled(maze):
        width, height = ROOM_SHAPES[dice.below(len(ROOM_SHAPES))]
        if (left, top) not in free:
            continue
        room = [(left + x, top + y) for y in range(height) for x in range(width)]
        if free.issuperset(room):
            rooms.append(room)
            free -= {
                (left + x, top + y) for y in range(-1, height + 1) for x in range(-1, width + 1)
            }
    return rooms


def carve(maze: Maze, rooms: list[Room], dice: Dice) -> None:
    """Joins every cell, so that there is exactly one way between two places outside a room."""
    room_at = {cell: room for room in rooms for cell in room}
    for cell in room_at:
        maze[cell] = [other for other in _around(cell) if other in room_at]
    first = [*maze][dice.below(len(maze))]
    growing = [*room_at.get(first, [first])]
    reached = set(growing)
    while growing:
        index = dice.below(len(growing)) if dice.roll() < BRANCHING else -1
        cell = growing[index]
        fresh = [other for other in _around(cell) if other in maze and other not in reached]
        if not fresh:
            del growing[index]
            continue
        other = fresh[dice.below(len(fresh))]
        join(maze, (cell, other))
        entered = dice.shuffled(room_at[other]) if other in room_at else [other]
        reached.update(entered)
        growing += entered


def possible_loops(
    maze: Maze, sections: Mapping[Cell, int], spared: Cell, dice: Dice
) -> list[Passage]:
    """Walls at dead ends that can all be knocked through at once, each inside one section."""
    trial, loops = copy(maze), []
    for cell in dice.shuffled(cell for cell in maze if len(maze[cell]) == 1 and cell != spared):
        for other in dice.shuffled(_around(cell)):
            if len(trial[cell]) > 1 or other == spared or sections.get(other) != sections[cell]:
                continue
            # A way round a single corner would be a room of 2x2, and no loop.
            if other not in distances(trial, cell, limit=3):
                join(trial, (cell, other))
                loops.append((cell, other))
    return loops


def distances(maze: Maze, start: Cell, limit: int | None = None) -> dict[Cell, int]:
    """The steps from `start` to each cell, nearest first."""
    found, queue = {start: 0}, [start]
    for cell in queue:
        if found[cell] == limit:
            break
        for other in maze[cell]:
            if other not in found:
                found[other] = found[cell] + 1
                queue.append(other)
    return found


def join(maze: Maze, passage: Passage) -> None:
    one, other = passage
    maze[one].append(other)
    maze[other].append(one)


def copy(maze: Maze) -> Maze:
    return {cell: [*joined] for cell, joined in maze.items()}


def _around(cell: Cell) -> list[Cell]:
    return [beside(cell, side) for side in STEPS]
