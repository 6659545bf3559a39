"""The worlds that are measured. Each one's level is its number of things."""

import math

import pymunk

from simreplay.engine import Inputs, Setup


class Pile:
    """Balls in a bin, stirred by a paddle so that they never come to rest."""

    controls = ["left", "right"]

    def __init__(self, setup: Setup) -> None:
        count = int(setup.level or 200)
        side = 60 + 30 * math.sqrt(count)
        self.space = space = pymunk.Space()
        space.gravity = 0, 900
        walls = [((0, -side), (0, side)), ((0, side), (side, side)), ((side, side), (side, -side))]
        space.add(*(pymunk.Segment(space.static_body, a, b, 20) for a, b in walls))
        for _ in range(count):
            ball = pymunk.Circle(body := pymunk.Body(), 10)
            body.position = setup.rng.uniform(40, side - 40), setup.rng.uniform(-side, side / 2)
            ball.mass, ball.friction = 1, 0.6
            space.add(body, ball)
        self.paddle = pymunk.Body(body_type=pymunk.Body.KINEMATIC)
        self.paddle.position = 0.5 * side, 0.7 * side
        space.add(self.paddle, pymunk.Poly.create_box(self.paddle, (0.5 * side, 12)))

    def update(self, inputs: Inputs, dt: float) -> None:
        self.paddle.angular_velocity = 0.5 + inputs.held("right") - inputs.held("left")
        self.space.step(dt)


class Moth:
    def __init__(self, x: float, y: float) -> None:
        self.x, self.y, self.vx, self.vy = x, y, 0.0, 0.0
        self.age, self.mood = 0, "far"


class Flock:
    """Plain objects of six fields, all changing, and no physics engine."""

    controls = ["space"]

    def __init__(self, setup: Setup) -> None:
        self.rng = setup.rng
        self.moths = [self.hatch() for _ in range(int(setup.level or 1000))]

    def hatch(self) -> Moth:
        return Moth(self.rng.uniform(-400, 400), self.rng.uniform(-300, 300))

    def update(self, inputs: Inputs, dt: float) -> None:
        pull = 40 if inputs.held("space") else -60
        for moth in self.moths:
            distance = 1 + math.hypot(moth.x, moth.y)
            moth.vx += pull * dt * moth.x / distance
            moth.vy += pull * dt * moth.y / distance
            moth.x += moth.vx * dt
            moth.y += moth.vy * dt
            moth.age += 1
            moth.mood = "near" if distance < 200 else "far"


class ChurningFlock(Flock):
    """The oldest tenth is replaced on every frame."""

    def update(self, inputs: Inputs, dt: float) -> None:
        super().update(inputs, dt)
        tenth = len(self.moths) // 10
        self.moths = self.moths[tenth:] + [self.hatch() for _ in range(tenth)]
