"""An environment, a game that needs maths, and an own loop. None of them needs a library."""

import math
import random


class Dice:
    n = 2

    def __init__(self):
        self.rng = random.Random(0)

    def seed(self, seed):
        self.rng.seed(seed)

    def contains(self, action):
        return action in range(self.n)

    def sample(self):
        return self.rng.randrange(self.n)


class Walk:
    def __init__(self):
        self.action_space = Dice()

    def reset(self, *, seed=None, options=None):
        self.x = 0
        return self.x, {}

    def step(self, action):
        self.x += action
        return self.x, 1.0, self.x > 9, False, {}


class Orbit:
    def __init__(self, setup):
        self.angle = 0.1

    def update(self, inputs, dt):
        self.angle += math.sin(self.angle) * dt + math.exp(-self.angle)


def make():
    return {"x": 0}


def step(world, moves):
    world["x"] += moves["p1"]
