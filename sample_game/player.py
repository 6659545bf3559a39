"""How the player runs, jumps and lands."""

import math
from typing import NamedTuple

import pymunk

from simreplay.engine import Inputs

from .physics import GRAVITY, GROUND, LANTERN, LONG_AGO, PLANK, PLAYER, PROP, add_body

HALF_WIDTH, HALF_HEIGHT = 11, 17
MASS = 4.0
FULL_HEALTH = 5
RUN_SPEED = 270.0
GROUND_ACCELERATION, AIR_ACCELERATION = 2600.0, 1700.0
JUMP_SPEED, AIR_JUMP_SPEED = 620.0, 550.0
FALL_SPEED, DIVE_SPEED = 760.0, 1000.0
COYOTE_TIME = 0.1  # a jump still works this long after running off an edge
JUMP_BUFFER = 0.12  # and is remembered this long before landing
STUN_TIME = 0.2
SAFE_TIME = 1.2

# The player jumps up through planks: they are solid only while one is underfoot.
OFF_PLANK = pymunk.ShapeFilter(categories=PLAYER, mask=GROUND | PROP | LANTERN)
ON_PLANK = pymunk.ShapeFilter(categories=PLAYER, mask=GROUND | PROP | LANTERN | PLANK)
FLOORS = pymunk.ShapeFilter(mask=GROUND | PROP | PLANK)
PROBE_ABOVE, PROBE_BELOW = 8, 24


class Intent(NamedTuple):
    """What the keys ask for on one frame."""

    run: int = 0
    hold_jump: bool = False
    jump: bool = False
    slash: bool = False
    bomb: bool = False
    slam: bool = False


def read_intent(inputs: Inputs) -> Intent:
    return Intent(
        inputs.held("right", "d") - inputs.held("left", "a"),
        inputs.held("space", "up", "w"),
        inputs.pressed("space", "up", "w"),
        inputs.pressed("z", "j"),
        inputs.pressed("x", "k"),
        inputs.pressed("c", "l"),
    )


class Player:
    def __init__(self, space: pymunk.Space, position: tuple[float, float]) -> None:
        self.body = pymunk.Body(MASS, math.inf)
        self.body.position = position
        inner = (2 * HALF_WIDTH - 8, 2 * HALF_HEIGHT - 8)
        self.shape = pymunk.Poly.create_box(self.body, inner, radius=4)
        add_body(space, self.shape, OFF_PLANK, friction=0.0)
        self.health = FULL_HEALTH
        self.score = 0
        self.facing = 1
        self.grounded = False
        self.on_plank = False
        self.can_air_jump = True
        self.slamming = False
        self.grounded_at = LONG_AGO
        self.jump_asked_at = LONG_AGO
        self.air_jumped_at = LONG_AGO
        self.hurt_at = LONG_AGO
        self.slashed_at = LONG_AGO
        self.threw_at = LONG_AGO
        self.slammed_at = LONG_AGO

    def move(self, space: pymunk.Space, intent: Intent, now: float, dt: float) -> bool:
        """Steers for one step. True if the player jumped."""
        vx, vy = self.body.velocity
        gap, floor_vx, floor_vy = self._find_floor(space, vy)
        self.grounded = gap < 2 and vy - floor_vy > -100
        if self.grounded:
            self.grounded_at, self.can_air_jump = now, True

        jump_speed = self._jump_speed(intent, now)
        if jump_speed:
            new_vy = -jump_speed
        else:
            diving = self.slamming and vy > -100
            # pymunk moves a body before it looks for contacts, so a fast fall would sink in.
            landing = floor_vy + (max(gap, 0.0) + 0.3) / dt
            new_vy = min(DIVE_SPEED if diving else min(vy, FALL_SPEED), landing)
        if new_vy != vy:
            self.body.velocity = vx, new_vy

        acceleration = 0.0
        if now - self.hurt_at > STUN_TIME:
            self.facing = intent.run or self.facing
            wanted = intent.run * RUN_SPEED + (floor_vx if self.grounded else 0.0)
            limit = GROUND_ACCELERATION if self.grounded else AIR_ACCELERATION
            acceleration = max(-limit, min(limit, (wanted - vx) / dt))
        cut_short = new_vy < 0 and not (intent.hold_jump or self.slamming or self.grounded)
        # A force, since a velocity set on every frame would push the body into walls.
        self.body.force = MASS * acceleration, MASS * GRAVITY * (1.5 if cut_short else 0.0)
        return jump_speed > 0

    def begin_slam(self) -> None:
        self.slamming = True
        self.body.velocity = 0, -480 if self.grounded else -200

    def _jump_speed(self, intent: Intent, now: float) -> float:
        if intent.jump:
            self.jump_asked_at = now
        if now - self.jump_asked_at > JUMP_BUFFER or self.slamming:
            return 0.0
        if now - self.grounded_at <= COYOTE_TIME:
            self.jump_asked_at = self.grounded_at = LONG_AGO
            self.grounded = False
            return JUMP_SPEED
        if self.can_air_jump:
            self.jump_asked_at, self.air_jumped_at, self.can_air_jump = LONG_AGO, now, False
            return AIR_JUMP_SPEED
        return 0.0

    def _find_floor(self, space: pymunk.Space, vy: float) -> tuple[float, float, float]:
        """How far below the feet the floor is, and its velocity if it is a moving platform."""
        gap, floor = math.inf, None
        if vy > -250:
            x, y = self.body.position
            top, bottom = y + HALF_HEIGHT - PROBE_ABOVE, y + HALF_HEIGHT + PROBE_BELOW
            for foot in (x - HALF_WIDTH + 2, x + HALF_WIDTH - 2):
                hit = space.segment_query_first((foot, top), (foot, bottom), 0, FLOORS)
                # An alpha of 0 is a probe that starts inside a wall.
                if hit and hit.alpha > 0 and (drop := hit.point.y - y - HALF_HEIGHT) < gap:
                    gap, floor = drop, hit.shape
                    if gap < 2:
                        break
        on_plank = floor is not None and floor.filter.categories == PLANK
        if on_plank != self.on_plank:
            self.on_plank = on_plank
            self.shape.filter = ON_PLANK if on_plank else OFF_PLANK
        if on_plank and floor is not None and floor.body is not None:
            return gap, *floor.body.velocity
        if gap >= 2 and abs(vy) < 10 and self._is_propped_up():
            gap = 0.0
        return gap, 0.0, 0.0

    def _is_propped_up(self) -> bool:
        """Whether the player rests on a corner that both probes miss."""
        slopes: list[float] = []
        self.body.each_arbiter(lambda arbiter: slopes.append(arbiter.normal.y))
        return any(slope > 0.3 for slope in slopes)
