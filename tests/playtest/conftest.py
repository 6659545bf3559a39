import textwrap

import pytest

from simreplay.engine.loading.spec import GameSpec
from simreplay.playback.model.settings import Settings
from simreplay.playtest.bots.acting.behaviours import Achieve, perform
from simreplay.playtest.bots.acting.bot import Bot
from simreplay.playtest.bots.settings import Goal, Limits
from simreplay.playtest.fixture import SimFixture

# The level's name is its map, with / between rows. a-c open A-C, v is entered only from the left,
# ^ kills, $ is a coin, X is the exit and h a hint.
MAZE = """
import os, random
STEPS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
TYPES = {**dict.fromkeys("abc", "Switch"), **dict.fromkeys("ABC", "Door"),
         "X": "Exit", "$": "Pickup", "h": "Objective"}

class Maze:
    moves = {key: [(key, 1), ("", 1)] for key in STEPS}

    def __init__(self, setup):
        self.emit, self.frame, self.opened, self.done = setup.emit, 0, set(), False
        rows = setup.level.split("/")
        self.tiles = {(x, y): t for y, row in enumerate(rows) for x, t in enumerate(row)}
        self.at = next(cell for cell, tile in self.tiles.items() if tile == "P")
        self.start()

    def start(self): pass
    def tick(self, inputs): pass
    def more(self): return []
    def is_shut(self, tile): return tile in "ABC" and tile not in self.opened

    def update(self, inputs, dt):
        self.frame += 1
        for key, (dx, dy) in STEPS.items():
            if inputs.pressed(key):
                self.walk((self.at[0] + dx, self.at[1] + dy), key)
        self.tick(inputs)

    def walk(self, cell, key):
        tile = self.tiles.get(cell, "#")
        if tile == "#" or self.is_shut(tile) or (tile == "v" and key != "right"):
            return
        self.at = cell
        if tile in "abc" and tile.upper() not in self.opened:
            self.opened.add(tile.upper())
            self.emit("TOUCHED", entity=tile, associated="me")
        elif tile == "$":
            self.tiles[cell] = "."
        elif tile == "^":
            self.emit("DIED", entity="me", associated="spikes")
            self.done = True
        elif tile == "X":
            self.emit("EXIT", entity="X", associated="me")
            self.done = True

    def entities(self):
        yield {"name": "me", "type": "Player", "position": (self.at[0] * 10, self.at[1] * 10)}
        for (x, y), tile in self.tiles.items():
            if tile in TYPES:
                name = f"{tile}{x}-{y}" if tile in "$h" else tile
                state = tile in self.opened if tile in "ABC" else None
                yield {"name": name, "type": TYPES[tile], "position": (x * 10, y * 10), "state": state}
        yield from self.more()

class Game(Maze):
"""


@pytest.fixture
def maze(sim):
    """Writes game.py:Game, with these members over the maze's, and these lines after it."""

    def write(members="pass", after=""):
        members = textwrap.indent(textwrap.dedent(members), " " * 4)
        sim.write("game.py", f"{MAZE}{members}\n{textwrap.dedent(after)}")
        sim.write("pyproject.toml", '[tool.sim]\ngame = "game.py:Game"\n')

    write()
    return write


@pytest.fixture
def driver(sim):
    made = SimFixture(lambda game: Settings(game=game or GameSpec.parse("game.py:Game")))
    yield made
    made.close()


@pytest.fixture
def play(driver):
    """Has a bot play in this process, and returns its report."""

    def run(level, behaviour="EXIT", game=None, **limits):
        driver._limits = lambda: Limits(**limits)
        driver.start(game, level=level)
        behaviour = Achieve(Goal.parse(behaviour)) if isinstance(behaviour, str) else behaviour
        return perform(behaviour, driver.bot._commands, ())[0]

    return run


@pytest.fixture
def trials_for_budget(monkeypatch):
    """Makes the budget a count of trials, so that a busy machine gives the same result."""
    monkeypatch.setattr(Bot, "is_spent", lambda bot: bot.trials > bot.budget)


QUICK = """
[tool.sim]
game = "game.py:Game"
timeout = 1

[tool.sim.nightly]
frames = 30
seeds = 1
restarts = 0
shrink-budget = 0.5
skip = ["hash-order", "address-order", "draw-changes-state", "leftover-state", "file-order",
    "gc-timing", "threads", "wall-clock", "unseeded-random", "outside-file"]
"""


@pytest.fixture
def night(sim):
    """Writes a game that knows its `level` and has a `luck`, with settings for a short night."""

    def write(update="pass", members="", settings=""):
        sim.game(update, members)
        more = "self.trail, self.level, self.luck = [], setup.level, setup.rng.random()"
        sim.write("game.py", (sim.path / "game.py").read_text().replace("self.trail = []", more))
        sim.write("pyproject.toml", QUICK + settings)

    return write
