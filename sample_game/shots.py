"""Things in flight: the player's bombs and the spitters' seeds."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pymunk

from .physics import SHOT_FILTER, add_body

if TYPE_CHECKING:
    from .game import Platformer

FUSES = {"bomb": 0.9, "seed": 1.4}
RADIUS = 7


class Shot:
    def __init__(
        self,
        game: Platformer,
        kind: str,
        owner: str,
        position: tuple[float, float],
        velocity: tuple[float, float],
    ) -> None:
        self.kind = kind
        self.owner = owner
        self.bursts_at = game.time + FUSES[kind]
        self.body = pymunk.Body(0.5, pymunk.moment_for_circle(0.5, 0, RADIUS))
        self.body.position, self.body.velocity = position, velocity
        shape = pymunk.Circle(self.body, RADIUS)
        add_body(game.space, shape, SHOT_FILTER, friction=0.8, elasticity=0.5)
