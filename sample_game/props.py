"""Crates, balls and lanterns, which are there to be knocked about."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pymunk

from .map_tiles import hook_row
from .physics import (
    LANTERN_FILTER,
    PLANK_THICKNESS,
    PROP_FILTER,
    TILE,
    add_body,
    centre,
    remove_body,
)

if TYPE_CHECKING:
    from .game import Platformer

CRATE_SIZE = 33
BALL_RADIUS, LANTERN_RADIUS = 13, 10


class Prop:
    def __init__(self, game: Platformer, kind: str, column: int, row: int) -> None:
        self.kind = kind
        self.body = body = pymunk.Body(1.0, 180.0 if kind == "crate" else 80.0)
        body.position = centre(column, row)
        if kind == "crate":
            box = pymunk.Poly.create_box(body, (CRATE_SIZE - 2, CRATE_SIZE - 2), radius=1)
            add_body(game.space, box, PROP_FILTER, friction=0.6)
        elif kind == "ball":
            ball = pymunk.Circle(body, BALL_RADIUS)
            add_body(game.space, ball, PROP_FILTER, friction=0.7, elasticity=0.8)
        else:
            add_body(game.space, pymunk.Circle(body, LANTERN_RADIUS), LANTERN_FILTER, friction=0.2)
            game.space.add(_rope(game, body, column, row))
            body.velocity = game.rng.uniform(-70, 70), 0


def _rope(game: Platformer, lantern: pymunk.Body, column: int, row: int) -> pymunk.Constraint:
    above = hook_row(game.tiles, column, row) or 0
    x, y = lantern.position
    hook_y = above * TILE + (PLANK_THICKNESS if game.tiles[above][column] == "=" else TILE)
    length = y - LANTERN_RADIUS - hook_y
    return pymunk.SlideJoint(
        game.space.static_body, lantern, (x, hook_y), (0, -LANTERN_RADIUS), 0, length
    )


def drop_fallen_prop(game: Platformer) -> None:
    """Looks at one prop a step, in turn: a fall is out of sight, so there is no hurry."""
    if game.props:
        prop = game.props[game.steps % len(game.props)]
        if prop.body.position.y > game.bottom and prop.kind != "lantern":
            game.props.remove(prop)
            remove_body(game.space, prop.body)
