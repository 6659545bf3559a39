"""Makes the dungeon that a name asks for, or as much of it as fits."""

from .layout import STEPS, Cell, Layout, Passage, beside
from .level_name import Asked
from .maze import Dice, Maze, carve, copy, distances, join, possible_loops, possible_rooms
from .sections import even_gateways, number_sections, possible_cuts

LOOP_ATTEMPTS = 12
COINS = 6
CELLS_FOR_A_COIN = 12

_SIDES = {beside((0, 0), side): side for side in STEPS}


def generate(asked: Asked) -> Layout:
    dice = Dice(asked.seed)
    maze: Maze = {(x, y): [] for y in range(asked.height) for x in range(asked.width)}
    rooms = possible_rooms(maze, dice)
    carve(maze, rooms[: asked.rooms], dice)
    start = _farthest(maze, (0, 0))
    end = _farthest(maze, start)
    cuts = possible_cuts(maze, rooms[: asked.rooms], start, end)
    gateways = even_gateways(cuts, asked.sections, len(maze))
    sections = number_sections(maze, start, gateways)
    loops = possible_loops(maze, sections, end, dice)
    maze, way_out = _add_loops(maze, loops, asked.loops, sections, start, dice)
    # A door without a key would end the game there. Unlocked gateways come first.
    unlocked = max(0, len(gateways) - min(asked.doors, asked.keys))
    doors = gateways[unlocked:]
    spots = [cell for cell in dice.shuffled(maze) if cell not in (start, way_out)]
    spots.sort(key=lambda cell: len(maze[cell]) > 1)
    keys = [_hiding_place(maze, spots, sections, door) for door in doors]
    spots = [cell for cell in spots if cell not in keys]
    spare_keys = asked.keys - len(keys)
    return Layout(
        asked=asked,
        openings=bytes(sum(_SIDES[a - x, b - y] for a, b in maze[x, y]) for x, y in maze),
        sections=bytes(sections[cell] for cell in maze),
        start=start,
        exit=way_out,
        gateways=tuple(gateways),
        doors=tuple(doors),
        keys=(*keys, *spots[:spare_keys]),
        coins=tuple(spots[spare_keys:][: min(COINS, len(maze) // CELLS_FOR_A_COIN)]),
        rooms_possible=len(rooms),
        loops_possible=len(loops),
        sections_possible=len(cuts) + 1,
    )


def _farthest(maze: Maze, start: Cell) -> Cell:
    """Among equals, a dead end."""
    steps = distances(maze, start)
    return max(steps, key=lambda cell: (steps[cell], len(maze[cell]) == 1))


def _add_loops(
    maze: Maze, loops: list[Passage], count: int, sections: dict[Cell, int], start: Cell, dice: Dice
) -> tuple[Maze, Cell]:
    """The maze with loops, and its exit.

    A short cut can move the farthest cell out of its dead end, or to the near side of a door.
    """
    last_section, attempts = max(sections.values()), []
    for _ in range(LOOP_ATTEMPTS):
        looped = copy(maze)
        for loop in dice.shuffled(loops)[:count]:
            join(looped, loop)
        way_out = _farthest(looped, start)
        merits = len(looped[way_out]) == 1, sections[way_out] == last_section
        attempts.append((merits, looped, way_out))
        if all(merits) or not 0 < count < len(loops):
            break
    return max(attempts, key=lambda attempt: attempt[0])[1:]


def _hiding_place(maze: Maze, spots: list[Cell], sections: dict[Cell, int], door: Passage) -> Cell:
    """In the section before the door: the dead end farthest from it, if there is one."""
    steps = distances(maze, door[0])
    before = [cell for cell in spots if sections[cell] == sections[door[0]]]
    return max(before, key=lambda cell: (len(maze[cell]) == 1, steps[cell]))
