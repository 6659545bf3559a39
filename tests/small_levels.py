"""Seeded small levels, a game that plays them, and a search that says which can be finished.

The search shares no rule with the game, and nothing with the bot. A level's name is a mechanic and
a seed, as `pushing:7`.
"""

import math
import random
from collections import deque
from dataclasses import dataclass, field

STEPS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
#: A step takes effect on its first frame, and the next can be made so many frames later.
STRIDE = 4


@dataclass
class Level:
    floor: set
    start: tuple
    exit: tuple
    #: The only way in which each of these cells can be entered.
    arrows: dict = field(default_factory=dict)
    #: The exit needs all coins taken, and a crate on each plate.
    coins: frozenset = frozenset()
    crates: frozenset = frozenset()
    plates: frozenset = frozenset()
    #: Any key opens any door, and is used up.
    keys: frozenset = frozenset()
    doors: frozenset = frozenset()
    #: For each: its position, the cells where it kills, its period, its frames on, and a shift.
    hazards: tuple = ()
    #: A button, the gate that it opens, and for how many frames.
    timer: tuple | None = None


def _room(dice, width, height, walls):
    cells = [(x, y) for x in range(width) for y in range(height) if dice.random() > walls]
    cells = sorted({*cells, (0, 0), (width - 1, height - 1)})
    start, exit_, *free = cells[0], cells[-1], *cells[1:-1]
    dice.shuffle(free)
    return Level({*cells}, start, exit_), free


def _take(free, number):
    return [free.pop() for _ in range(min(number, len(free)))]


def _arrows(dice, cells):
    return {cell: dice.choice([*STEPS.values()]) for cell in cells}


def _hall(dice, length):
    """A corridor, with a niche at the start and some on the way."""
    niches = {(x, 1) for x in range(length) if x == 0 or dice.random() < 0.2}
    return Level({(x, 0) for x in range(length)} | niches, (0, 1), (length - 1, 0))


def one_way(dice):
    level, free = _room(dice, 9, 6, 0.12)
    level.arrows = _arrows(dice, _take(free, 14))
    return level


def collect_all(dice):
    level, free = _room(dice, 7, 5, 0.1)
    level.coins, level.arrows = frozenset(_take(free, 4)), _arrows(dice, _take(free, 8))
    return level


def pushing(dice):
    level, free = _room(dice, 6, 5, 0.08)
    inner = [cell for cell in free if 0 < cell[0] < 5 and 0 < cell[1] < 4]
    level.crates = frozenset(inner[:2])
    level.plates = frozenset([cell for cell in free if cell not in level.crates][:2])
    return level


def keys(dice):
    level, free = _room(dice, 9, 4, 0.15)
    level.keys, level.doors = frozenset(_take(free, 2)), frozenset(_take(free, 7))
    return level


def near_hazards(dice):
    level = _hall(dice, 9)
    periods = dice.choice([(24,), (20, 30), (18, 36), (45,)])
    for x in range(2, 8):
        period = dice.choice(periods)
        on = period - dice.randint(8, 17)
        level.hazards += (((x, 0), {(x, 0)}, period, on, dice.randrange(period)),) * (x % 3 != 1)
    return level


def far_hazards(dice):
    level = _hall(dice, 16)
    period = dice.choice((120, 240, 450))
    watched = {cell for cell in level.floor if cell[1] == 0}
    level.hazards = (((40, 0), watched, period, period - dice.randint(16, 60), 0),)
    return level


def timed_gates(dice):
    level, free = _room(dice, 7, 4, 0.15)
    level.floor |= {(7, 3), (8, 3)}
    level.exit, level.timer = (8, 3), (free.pop(), (7, 3), dice.randint(8, 36))
    return level


MECHANICS = {
    each.__name__: each
    for each in (one_way, collect_all, pushing, keys, near_hazards, far_hazards, timed_gates)
}


def build(name):
    mechanic, _, seed = name.partition(":")
    return MECHANICS[mechanic](random.Random(int(seed)))


def can_be_finished(level):
    """Goes through every state, a frame at a time."""
    cycle = math.lcm(*(period for _, _, period, _, _ in level.hazards))
    button, gate, lasts = level.timer or (None, None, 0)
    first = level.start, level.coins, level.crates, level.keys, level.doors, 0, 0, 0
    seen, waiting = {first}, deque([first])
    while waiting:
        was = waiting.popleft()
        for step in (None, *STEPS.values()):
            at, coins, crates, lying, shut, time, rest, open_for = was
            time, open_for = (time + 1) % cycle, max(0, open_for - 1)
            if step and not rest:
                to, beyond = ((at[0] + n * step[0], at[1] + n * step[1]) for n in (1, 2))
                carried = len(level.keys - lying) - len(level.doors - shut)
                if (
                    to not in level.floor
                    or level.arrows.get(to, step) != step
                    or (to in shut and not carried)
                    or (to == gate and not open_for)
                    or (to in crates and (beyond not in level.floor or beyond in crates))
                ):
                    continue
                crates = crates - {to} | {beyond} if to in crates else crates
                at, coins, lying, shut, rest = to, coins - {to}, lying - {to}, shut - {to}, STRIDE
            if any(at in cells and (time + s) % p < on for _, cells, p, on, s in level.hazards):
                continue
            if at == level.exit and not coins and level.plates <= crates:
                return True
            open_for = lasts if at == button else open_for
            now = at, coins, crates, lying, shut, time, max(0, rest - 1), open_for
            if now not in seen:
                seen.add(now)
                waiting.append(now)
    return False


class Puzzle:
    moves = {key: [(key, 1), ("", STRIDE - 1)] for key in STEPS}

    def __init__(self, setup):
        self.emit, self.level, self.done = setup.emit, self.build(setup.level), False
        self.at, self.frame, self.rest = self.level.start, 0, 0
        self.coins, self.crates = set(self.level.coins), set(self.level.crates)
        self.keys, self.doors, self.bag = set(self.level.keys), set(self.level.doors), 0
        self.open_for = 0

    def build(self, name):
        return build(name)

    def is_on(self, hazard):
        _, _, period, on, shift = hazard
        return (self.frame + shift) % period < on

    def update(self, inputs, dt):
        level = self.level
        self.frame += 1
        self.rest, self.open_for = max(0, self.rest - 1), max(0, self.open_for - 1)
        if not self.rest and (key := next(filter(inputs.held, STEPS), None)):
            self.walk(*STEPS[key])
        if level.timer and self.at == level.timer[0]:
            self.open_for = level.timer[2]
        if any(self.at in hazard[1] and self.is_on(hazard) for hazard in level.hazards):
            self.emit("DIED", entity="Hero", associated="Hazard")
            self.done = True
        elif self.at == level.exit and not self.coins and self.crates >= level.plates:
            self.emit("EXIT", entity="Exit", associated="Hero")
            self.done = True

    def walk(self, dx, dy):
        level, to = self.level, (self.at[0] + dx, self.at[1] + dy)
        if to not in level.floor or level.arrows.get(to, (dx, dy)) != (dx, dy):
            return
        if level.timer and to == level.timer[1] and not self.open_for:
            return
        if to in self.doors:
            if not self.bag:
                return
            self.doors.remove(to)
            self.bag -= 1
        if to in self.crates:
            beyond = to[0] + dx, to[1] + dy
            if beyond not in level.floor or beyond in self.crates:
                return
            self.crates ^= {to, beyond}
        self.at, self.rest = to, STRIDE
        self.bag += to in self.keys
        self.keys.discard(to)
        self.coins.discard(to)

    def entities(self):
        level = self.level
        yield {"name": "Hero", "type": "Player", "position": self.at}
        yield {"name": "Exit", "type": "Exit", "position": level.exit}
        for kind, cells in ("Pickup", self.coins), ("Key", self.keys), ("Door", self.doors):
            for cell in cells:
                yield {"name": f"{kind}{cell}", "type": kind, "position": cell}
        for number, cell in enumerate(sorted(self.crates)):
            yield {"name": f"Crate{number}", "type": "Crate", "position": cell}
        for number, hazard in enumerate(level.hazards):
            name, state = f"Hazard{number}", self.is_on(hazard)
            yield {"name": name, "type": "Hazard", "position": hazard[0], "state": state}
        if level.timer:
            button, gate, _ = level.timer
            yield {"name": "Button", "type": "Switch", "position": button}
            yield {"name": "Gate", "type": "Door", "position": gate, "state": self.open_for > 0}


class Warehouse(Puzzle):
    """An open room `N` cells a side with two crates, and a plate that none can be pushed to."""

    def build(self, name):
        side = int(name)
        floor = {(x, y) for x in range(side) for y in range(side)}
        crates, plates = frozenset({(1, 1), (2, 2)}), frozenset({(side + 1, 0)})
        return Level(floor, (0, 0), (side - 1, side - 1), crates=crates, plates=plates)
