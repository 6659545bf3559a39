import io
import itertools
import math
from types import SimpleNamespace

import pytest
from PIL import Image

from simreplay.playtest.bots.drawing import marks
from simreplay.playtest.bots.drawing.terrain import Terrain

CORRIDOR = """
import pygame
ROWS = ["." * 300, "." * 300, "#" * 150 + "." * 20 + "#" * 130]
SOLID = [(x, y) for y, row in enumerate(ROWS) for x, tile in enumerate(row) if tile == "#"]
TERRAIN = {terrain}
del ROWS, SOLID

class Game:
    moves = {{"right": [("right", 1)]}}
    def __init__(self, setup): self.emit, self.x, self.tile = setup.emit, 10, 32
    def update(self, inputs, dt):
        self.x += 32 * inputs.held("right")
        self.x > 9500 and self.emit("EXIT")
    def entities(self):
        yield dict(name="me", type="Player", position=(self.x, 50))
        yield dict(name="X", type="Exit", position=(9510, 50))
"""


@pytest.mark.parametrize(
    "terrain", ["ROWS", "{*SOLID}", "[pygame.Rect(32 * x, 32 * y, 32, 32) for x, y in SOLID]"]
)
def test_a_long_level_is_wrapped_and_shows_its_terrain(sim, terrain):
    sim.write("game.py", CORRIDOR.format(terrain=terrain))
    sim.json("bot", "-game=game.py:Game", "-out=map.png")
    picture = Image.open(io.BytesIO((sim.path / "map.png").read_bytes())).convert("RGB")
    column = [picture.getpixel((200, y)) == marks.GROUND for y in range(picture.height - 30)]
    floors = [len([*run]) for is_ground, run in itertools.groupby(column) if is_ground]
    assert len(floors) >= 3 and min(floors) >= 15


def test_no_two_things_on_a_map_have_like_colours():
    colours = marks.PATH, marks.START, marks.STUCK, marks.GROUND, marks.REACHED
    colours += *marks.LAYERS, *marks.ENTITIES.values()
    assert min(math.dist(*pair) for pair in itertools.combinations(colours, 2)) > 60


def test_a_shaft_that_is_mostly_wall_is_not_taken_for_one_with_larger_tiles():
    rows = ["#####", *["## ##"] * 118, "#####"]
    code = SimpleNamespace(owns=lambda _: False, loaded={}, compiled=[])
    terrain = Terrain(
        SimpleNamespace(game=SimpleNamespace(rows=rows, tile=32, speed=120), code=code)
    )
    shapes = terrain.shapes([(80, 48 + 32 * y) for y in range(118)], [])
    assert len(shapes) == "".join(rows).count("#") and shapes[0][0][2] == (32, 32)
