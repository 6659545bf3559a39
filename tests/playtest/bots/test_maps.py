import io
import itertools
import math
from types import SimpleNamespace

import pytest
from PIL import Image
from pygame import Rect

from simreplay.playtest.bots.drawing import marks
from simreplay.playtest.bots.drawing.terrain import Terrain
from simreplay.playtest.bots.entities import Entity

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
    colours += *marks.LAYERS, *marks.ENTITIES.values(), *marks.TO_TRY
    assert min(math.dist(*pair) for pair in itertools.combinations(colours, 2)) > 60


def test_each_type_to_try_has_its_own_colour_until_they_run_out():
    entities = [Entity(kind, kind, (0, 0)) for kind in ("Door", *"ABCDEF")]
    assert [words for _, words in marks.entity_key(entities)] == [
        "Door",
        *(f"to try: {kinds}" for kinds in (*"ABCD", "E, F")),
    ]


def terrain_of(**fields):
    code = SimpleNamespace(owns=lambda _: False, loaded={}, compiled=[])
    return Terrain(SimpleNamespace(game=SimpleNamespace(**fields), code=code))


@pytest.mark.parametrize("anchor", ["center", "topleft", "midbottom"])
@pytest.mark.parametrize("ceiling", [32, 400])
def test_every_wall_is_terrain_and_no_rect_of_an_entity_is(anchor, ceiling):
    walls = [Rect(0, 0, ceiling, 32), *(Rect(32 * x, 96, 32, 32) for x in range(10))]
    player, key = Rect(32, 64, 32, 32), Rect(256, 64, 32, 32)
    terrain, nowhere = terrain_of(walls=walls, player=player, key=key), (0, 0)
    visited = [getattr(player.move(x, 0), anchor) for x in range(0, 200, 32)]
    shapes = terrain.shapes(visited, [getattr(key, anchor), nowhere])
    assert [corners[0] for corners, _ in shapes] == [wall.topleft for wall in walls]


def test_a_shaft_that_is_mostly_wall_is_not_taken_for_one_with_larger_tiles():
    rows = ["#####", *["## ##"] * 118, "#####"]
    terrain = terrain_of(rows=rows, tile=32, speed=120)
    shapes = terrain.shapes([(80, 48 + 32 * y) for y in range(118)], [])
    assert len(shapes) == "".join(rows).count("#") and shapes[0][0][2] == (32, 32)
