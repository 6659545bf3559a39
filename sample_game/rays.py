"""Rays: beams that kill at a touch. A switch or a plate stops one, and some pulse."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pymunk

from .map_tiles import EMITTERS, PLATES, PULSES, SWITCHED_RAYS, SWITCHES, Tiles, find, open_sides
from .physics import GROUND, TILE, centre
from .player import HALF_HEIGHT, HALF_WIDTH

if TYPE_CHECKING:
    from .clones import Clone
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
    plated = {PLATES.index(character) for character in PLATES if character in "".join(tiles)}
    for number, (character, column, row) in enumerate(find(tiles, EMITTERS), 1):
        [(across, down)] = open_sides(tiles, column, row)
        x, y = centre(column, row)
        # Just clear of the emitter, which is ground and would stop its own beam.
        x, y = x + across * (TILE / 2 + 1), y + down * (TILE / 2 + 1)
        index = SWITCHED_RAYS.find(character)
        kind = "Plate" if index in plated else "Switch"
        switch = f"{kind}{SWITCHES[index]}" if index >= 0 else None
        ray = Ray(f"Ray{number}", x, y, across, down, switch, PULSES.get(character))
        ray.on = time_to_pulse(ray, 0.0) == 0
        rays.append(ray)
    return rays


def beam_end(game: Platformer, ray: Ray) -> Point:
    """Where the beam stops, or would if it were on."""
    return beam_stop(game, ray)[0]


def beam_stop(game: Platformer, ray: Ray) -> tuple[Point, Clone | None]:
    """The end of the beam, and the clone in whose middle it ends, if it does."""
    reach = len(game.tiles[0]) * TILE if ray.across else game.bottom
    end = ray.x + ray.across * reach, min(ray.y + ray.down * reach, game.bottom)
    hit = game.space.segment_query_first((ray.x, ray.y), end, 0, BLOCKERS)
    end, blocker = (hit.point.x, hit.point.y) if hit else end, None
    for clone in game.clones:
        x, y = clone.body.position
        if _is_in_line(ray, x, y) and 0 <= _along(ray, x, y) < _along(ray, *end):
            end, blocker = (x, ray.y) if ray.across else (ray.x, y), clone
    return end, blocker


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
        if ray.on and _is_in_line(ray, x, y):
            end, clone = beam_stop(game, ray)
            # Ground stops the player too, so the player's middle is enough. A clone does not, and
            # shields only a player who is behind it.
            edge = (HALF_WIDTH if ray.across else HALF_HEIGHT) if clone else 0
            if 0 <= _along(ray, x, y) <= _along(ray, *end) + edge:
                return ray
    return None


def _is_in_line(ray: Ray, x: float, y: float) -> bool:
    return abs(y - ray.y) < HALF_HEIGHT if ray.across else abs(x - ray.x) < HALF_WIDTH


def _along(ray: Ray, x: float, y: float) -> float:
    return (x - ray.x) * ray.across + (y - ray.y) * ray.down
