"""Edits of the sample's level `gates`. How one was made says whether it can still be finished.

A double jump rises 5 tiles and a long jump clears 10, so these keep well to either side of that.
"""

import random
from importlib import resources

FLOOR = 10  # the row in which things stand
ROOMS = range(1, 13), range(16, 31), range(34, 43)
#: The rooms that each may be in: a switch must come before its own door.
ALLOWED = {"P": (0,), "1": (0,), "2": (0, 1), "E": (2,)}


class Gates:
    def __init__(self):
        text = resources.files("simreplay.sample_game").joinpath("levels/gates.txt").read_text()
        self.rows = [[*line] for line in text.splitlines() if line[:1] in (".", "#")]

    def __str__(self):
        return "".join("".join(row) + "\n" for row in self.rows)

    def free(self, room):
        """Columns with firm ground, and nothing in or beside them."""

        def is_clear(column):
            return [row[column] for row in self.rows[: FLOOR + 2]] == ["."] * (FLOOR + 1) + ["#"]

        return [c for c in ROOMS[room] if all(map(is_clear, (c - 1, c, c + 1)))]

    def move(self, thing, column, height=0):
        """Onto a ledge, if it has a height."""
        self.rows = [["." if tile == thing else tile for tile in row] for row in self.rows]
        self.rows[FLOOR - height][column] = thing
        if height:
            self.rows[FLOOR - height + 1][column - 1 : column + 2] = "==="
        return self

    def fill(self, tile, columns, rows):
        for row in rows:
            for column in columns:
                self.rows[row][column] = tile
        return self


def _harmless(level, dice):
    kind = dice.choice(["move"] * 3 + ["ledge"] * 2 + ["wall", "pit", "spikes"])
    thing = dice.choice("12E" if kind == "ledge" else "P1122EE")
    room = dice.choice(ALLOWED[thing]) if kind in ("move", "ledge") else dice.randrange(3)
    if not level.free(room):
        return None
    column = dice.choice(level.free(room))
    if kind in ("move", "ledge"):
        height = dice.randint(2, 4) * (kind == "ledge")
        level.move(thing, column, height)
        return f"{thing} to column {column}, height {height}"
    if kind == "wall":
        level.fill("#", [column], range(FLOOR + 1 - dice.randint(1, 3), FLOOR + 1))
    elif kind == "pit":
        level.fill(".", [column, column + 1], [FLOOR + 1, FLOOR + 2])
    else:
        level.fill("^", [column], [FLOOR])
    return f"{kind} at column {column}"


def _fatal(level, dice):
    kind = dice.choice(["behind", "behind", "high", "sealed", "walled"])
    thing = dice.choice("12" if kind == "behind" else "12E")
    room = ALLOWED[thing][-1] + (kind == "behind")
    column = dice.choice(level.free(room))
    if kind == "walled":
        level.fill("#", [dice.choice([15, 33])], range(FLOOR + 1))
        return "a door walled up"
    if kind == "high":
        # The plank goes, or the ledge might be within reach from there.
        level.fill(".", range(26, 29), [7]).move("2", 27).move(thing, column, 9)
    elif kind == "sealed":
        level.fill("#", range(column - 1, column + 2), [FLOOR - 1, FLOOR]).move(thing, column)
    else:
        level.move(thing, column)
    return f"{thing} {kind} at column {column}"


def random_edit(seed):
    """The map, what was done to it, and whether it can be finished. A quarter cannot."""
    dice, level = random.Random(seed), Gates()
    done = [_fatal(level, dice)] if seed % 4 == 0 else []
    while not done:
        done = [*filter(None, (_harmless(level, dice) for _ in range(dice.randint(1, 4))))]
    return str(level), "; ".join(done), seed % 4 != 0
