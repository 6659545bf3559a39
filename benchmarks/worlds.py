"""The worlds that are measured. Each one's level is its number of things."""

import array
import math
import threading
from collections.abc import Iterator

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


class Crowd(Flock):
    """The objects are also in a set."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.awake = set(self.moths)


class Bag(Flock):
    """The objects are held only by a set."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.moths = set(self.moths)


class Threaded(Flock):
    """A second thread waits all the while."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        threading.Thread(target=threading.Event().wait, daemon=True).start()


class Rope(Flock):
    """The objects are held only by a linked list."""

    def __init__(self, setup: Setup) -> None:
        self.rng, self.first = setup.rng, None
        for _ in range(int(setup.level or 1000)):
            moth = self.hatch()
            moth.after, self.first = self.first, moth

    @property
    def moths(self) -> Iterator[Moth]:
        moth = self.first
        while moth:
            yield moth
            moth = moth.after


class Diary(Flock):
    """A log grows by one line a frame."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.log = []

    def update(self, inputs: Inputs, dt: float) -> None:
        super().update(inputs, dt)
        self.log.append((len(self.log), f"moth 0 is {self.moths[0].mood}"))


class Tile:
    def __init__(self, n: int) -> None:
        self.x, self.y, self.height, self.cost, self.name = n % 300, n // 300, n / 7, n / 3, f"t{n}"
        self.solid, self.light, self.item, self.seen, self.zone = n % 2 == 0, n / 9, None, False, n


#: Ways to hold a million fields.
SCENERY = {
    "lists": lambda: [[n / 7 for n in range(1000)] for _ in range(1000)],
    "objects": lambda: [Tile(n) for n in range(100_000)],
    "dicts": lambda: {f"id{n}": vars(Tile(n)).copy() for n in range(100_000)},
    "tuples": lambda: {(n % 500, n // 500): (n, n / 2) for n in range(250_000)},
    "set": lambda: {(n % 700, n // 700) for n in range(500_000)},
    "array": lambda: array.array("d", range(1_000_000)),
}


class Scenery(ChurningFlock):
    """A million fields that never change, beside a hundred objects that come and go."""

    def __init__(self, setup: Setup) -> None:
        self.rng, self.scenery = setup.rng, SCENERY[setup.level]()
        self.moths = [self.hatch() for _ in range(100)]

    def update(self, inputs: Inputs, dt: float) -> None:
        super().update(inputs, dt)
        self.moths += [self.hatch()] * (len(self.moths) % 2 == 0)
        del self.moths[100 + self.rng.randrange(2) :]
