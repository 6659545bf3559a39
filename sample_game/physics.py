"""The pymunk space, its terrain, and what collides with what. Units are pixels; y points down."""

import math
import re

import pymunk
from pymunk import ShapeFilter

from .map_tiles import SOLID, Tiles

TILE = 36
GRAVITY = 1800.0
PLANK_THICKNESS = 12
# Longer frames are cut into steps of at most this, or fast bodies would pass through walls.
LONGEST_STEP = 1 / 50
# A time so far back that whatever happened then has worn off.
LONG_AGO = -100.0

GROUND, PLANK, PLAYER, ENEMY, PROP, LANTERN, SHOT = (1 << bit for bit in range(7))
GROUND_FILTER = ShapeFilter(categories=GROUND)
PLANK_FILTER = ShapeFilter(categories=PLANK)
LIFT_FILTER = ShapeFilter(categories=PLANK, mask=PLAYER)
ENEMY_FILTER = ShapeFilter(categories=ENEMY, mask=GROUND | PLANK | ENEMY | PROP)
PROP_FILTER = ShapeFilter(categories=PROP)
LANTERN_FILTER = ShapeFilter(categories=LANTERN)
SHOT_FILTER = ShapeFilter(categories=SHOT, mask=GROUND | PROP | LANTERN)
NO_COLLISIONS = ShapeFilter(categories=0, mask=0)


def centre(column: int, row: int) -> tuple[float, float]:
    return (column + 0.5) * TILE, (row + 0.5) * TILE


def make_space(tiles: Tiles) -> pymunk.Space:
    """The map's ground and planks, with walls at the sides and top. The bottom is open."""
    space = pymunk.Space()
    space.gravity = 0, GRAVITY
    space.iterations = 6
    space.collision_slop = 0.4
    space.collision_bias = 0.7**60
    for left, top, right, bottom in _rectangles(tiles, SOLID):
        add_block(space, left * TILE, top * TILE, right * TILE, bottom * TILE)
    for row, line in enumerate(tiles):
        for run in re.finditer("=+", line):
            left, top, right = run.start() * TILE, row * TILE, run.end() * TILE
            add_block(space, left, top, right, top + PLANK_THICKNESS).filter = PLANK_FILTER
    width, height, thick = len(tiles[0]) * TILE, len(tiles) * TILE, 10 * TILE
    add_block(space, -thick, -thick, 0, height + thick)
    add_block(space, width, -thick, width + thick, height + thick)
    add_block(space, 0, -thick, width, 0)
    return space


def next_step(space: pymunk.Space, left: float) -> float:
    """How much of the time `left` in a frame the next step may take."""
    # pymunk scales the last step's impulses by the ratio of the steps, so a long step straight
    # after a very short one would blow the world apart.
    longest = min(LONGEST_STEP, 2 * space.current_time_step or LONGEST_STEP)
    return left if left <= longest else left / math.ceil(left / longest)


def add_block(space: pymunk.Space, left: int, top: int, right: int, bottom: int) -> pymunk.Shape:
    corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
    shape = pymunk.Poly(space.static_body, corners)
    shape.friction, shape.elasticity, shape.filter = 1.0, 0.8, GROUND_FILTER
    space.add(shape)
    return shape


def add_body(
    space: pymunk.Space,
    shape: pymunk.Shape,
    shape_filter: ShapeFilter,
    *,
    friction: float,
    elasticity: float = 0.0,
) -> None:
    """Adds a shape and the body that it is on."""
    assert shape.body is not None
    shape.friction, shape.elasticity, shape.filter = friction, elasticity, shape_filter
    space.add(shape.body, shape)


def remove_body(space: pymunk.Space, body: pymunk.Body) -> None:
    space.remove(*body.shapes, body)


def _rectangles(tiles: Tiles, characters: str) -> list[tuple[int, int, int, int]]:
    """Whole runs, stacked where they line up, so that a floor has no seam to trip on."""
    finished = []
    tops: dict[tuple[int, int], int] = {}
    for row, line in enumerate((*tiles, "")):
        spans = [run.span() for run in re.finditer(f"[{re.escape(characters)}]+", line)]
        finished += [(a, top, b, row) for (a, b), top in tops.items() if (a, b) not in spans]
        tops = {span: tops.get(span, row) for span in spans}
    return finished
