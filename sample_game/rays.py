"""Rays: beams that kill at a touch. A switch stops one for good, and some pulse."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pymunk

from .map_tiles import EMITTERS, PULSES, SWITCHED_RAYS, SWITCHES, Tiles, find, open_sides
from .physics import GROUND, TILE, centre
from .player import HALF_HEIGHT, HALF_WIDTH

if TYPE_CHECKING:
    from .game import Platformer

Point = tuple[float, float]

PERIOD, PULSE_TIME = 2.4, 1.0
# A closed door counts as ground, and an open one collides with nothing.
BLOCKERS = pymunk.ShapeFilter(mask=GROUND)


@dataclass
class Ray:
    name: str
    #: Where the beam leaves its emitter, and which way it goes.
    x: float
    y: float
    across: int
    down: int
    switch: str | None
    #: For a ray that pulses: how far through its period it is when the level starts, 0 to 1.
    phase: float | None
    on: bool = True


def make_rays(tiles: Tiles) -> list[Ray]:
    rays = []
    for number, (character, column, row) in enumerate(find(tiles, EMITTERS), 1):
        [(across, down)] = open_sides(tiles, column, row)
        x, y = centre(column, row)
        # Just clear of the emitter, which is ground and would stop its own beam.
        x, y = x + across * (TILE / 2 + 1), y + down * (TILE / 2 + 1)
        index = SWITCHED_RAYS.find(character)
        switch = f"Switch{SWITCHES[index]}" if index >= 0 else None
        ray = Ray(f"Ray{number}", x, y, across, down, switch, PULSES.get(character))
        ray.on = time_to_pulse(ray, 0.0) == 0
        rays.append(ray)
    return rays


def beam_end(game: Platformer, ray: Ray) -> Point:
    """Where the beam stops, or would if it were on."""
    reach = len(game.tiles[0]) * TILE if ray.across else game.bottom
    end = ray.x + ray.across * reach, min(ray.y + ray.down * reach, game.bottom)
    hit = game.space.segment_query_first((ray.x, ray.y), end, 0, BLOCKERS)
    return (hit.point.x, hit.point.y) if hit else end


def time_to_pulse(ray: Ray, seconds: float) -> float:
    """How long until it fires, `seconds` into a level: 0 while it does, or if it has no timer."""
    if ray.phase is None:
        return 0.0
    into = (seconds + ray.phase * PERIOD) % PERIOD
    return 0.0 if into < PULSE_TIME else PERIOD - into


def pulse_rays(game: Platformer) -> None:
    for ray in game.rays:
        if ray.phase is not None:
            ray.on = time_to_pulse(ray, game.time - game.started_at) == 0


def ray_touching(game: Platformer, x: float, y: float) -> Ray | None:
    """The live ray that crosses a player who is at (x, y)."""
    for ray in game.rays:
        in_line = abs(y - ray.y) < HALF_HEIGHT if ray.across else abs(x - ray.x) < HALF_WIDTH
        if ray.on and in_line:
            end_x, end_y = beam_end(game, ray)
            start, end, at = (ray.x, end_x, x) if ray.across else (ray.y, end_y, y)
            # Whatever stops a beam stops the player too, so the player's middle is enough.
            if min(start, end) <= at <= max(start, end):
                return ray
    return None
