"""Games for `-rates`. Each has one line that misuses dt, which is marked, or is healthy."""

import math
from dataclasses import dataclass

import numpy as np
import pygame
import pymunk


class Glide:
    controls = ("right", "space")

    def __init__(self, setup):
        self.rng, self.x, self.speed = setup.rng, 0.0, 0.0

    def update(self, inputs, dt):
        self.speed += 300 * dt * inputs.held("right") + 50 * dt
        self.slow_down(dt)
        self.x += self.speed * dt

    def slow_down(self, dt):
        self.speed *= 0.05**dt


class Drag(Glide):
    def slow_down(self, dt):
        self.speed *= 0.95  # fault


class StrongDrag(Glide):
    def slow_down(self, dt):
        self.speed = self.speed * 0.7  # fault


class DragAndThrust(Glide):
    def update(self, inputs, dt):
        self.x += self.speed * dt
        self.speed = 0.9 * self.speed + 200 * dt  # fault


class DragInLocal(Glide):
    def slow_down(self, dt):
        speed = self.speed
        speed *= 0.9  # fault
        self.speed = speed


class PerFrame(Glide):
    def update(self, inputs, dt):
        if inputs.held("right"):
            self.x += 5.0  # fault
        else:
            self.x -= 1.0  # fault


class Lerp(Glide):
    camera = 0.0

    def update(self, inputs, dt):
        super().update(inputs, dt)
        self.camera += (self.x - self.camera) * 0.03  # fault


class Twice(Glide):
    def update(self, inputs, dt):
        step = 200 * dt
        self.x += step * dt  # fault


class WholeGravity(Glide):
    fall = 0

    def update(self, inputs, dt):
        self.x += self.fall * dt
        self.fall += 10  # fault


class JumpByDt(Glide):
    age = 0.0

    def update(self, inputs, dt):
        if self.age < 0.3 <= self.age + dt:
            self.speed = -9000 * dt  # fault
        self.age += dt
        super().update(inputs, dt)


class Truncates(Glide):
    def __init__(self, setup):
        self.rect = pygame.Rect(0, 0, 9, 9)

    def update(self, inputs, dt):
        self.rect.centerx += 50 * dt  # fault


class MovesRect(Truncates):
    def update(self, inputs, dt):
        self.rect.move_ip(  # fault
            0,
            3,
        )


class CopiesCounter(Truncates):
    place = 0

    def update(self, inputs, dt):
        self.rect.x = self.place
        self.place += 2  # fault


class Carries(Truncates):
    rest = 0.0

    def update(self, inputs, dt):
        whole, self.rest = divmod(self.rest + 31 * dt, 1)
        self.rect.x += int(whole)


class Sparks(Glide):
    def __init__(self, setup):
        super().__init__(setup)
        self.places = np.zeros((3, 2), np.float32)

    def update(self, inputs, dt):
        self.places[:, 1] += 0.5  # fault


@dataclass
class Stone:
    place: pygame.Vector2
    speed: pygame.Vector2
    age: float = 0.0


class Rain(Glide):
    """Random spawns, members that come and go, bounces, a random walk and summed forces."""

    def __init__(self, setup):
        super().__init__(setup)
        self.stones, self.force, self.shake, self.wander = [], pygame.Vector2(), 0.0, 0.0

    def update(self, inputs, dt):
        self.spawn(dt)
        self.shake = self.rng.uniform(-2, 2)
        self.wander += self.rng.uniform(-2, 2) * math.sqrt(dt)
        for stone in self.stones:
            self.force = pygame.Vector2(0, 900)
            self.force += stone.speed * -0.3
            self.force.x += 5 + stone.place.y
            stone.speed += self.force * dt
            self.move(stone, dt)
            stone.age += dt
            if stone.place.y > 100:
                stone.place.y, stone.speed.y = 100, stone.speed.y * -0.6
        self.stones = [stone for stone in self.stones if stone.age < 1.2]

    def spawn(self, dt):
        if self.rng.random() < 8 * dt:
            self.add()

    def add(self):
        speed = pygame.Vector2(self.rng.uniform(-90, 90), 0)
        self.stones.append(Stone(pygame.Vector2(self.rng.uniform(0, 50), 0), speed))

    def move(self, stone, dt):
        stone.place += stone.speed * dt


class RainPerFrame(Rain):
    def move(self, stone, dt):
        stone.place += stone.speed / 60  # fault


class RainByChance(Rain):
    def spawn(self, dt):
        if self.rng.randint(0, 9) == 0:  # fault
            self.add()


class Meters(Rain):
    """Stored and smoothed frame rates, timers, a counter, and a range that is only rounding."""

    dt = fps = smooth = blink = cooldown = tiny = step = 0.0
    frames = 0

    def update(self, inputs, dt):
        super().update(inputs, dt)
        self.dt, self.fps, self.step = dt, 1 / dt, 300 * dt
        self.smooth = 0.8 * self.smooth + 0.2 / dt
        self.frames += 1
        self.blink = (self.blink + dt) % 0.12
        self.tiny += 1e-12
        self.cooldown -= dt
        if self.cooldown <= 0:
            self.cooldown = 0.25


class Stands(Rain):
    """On the floor it sinks by dt squared and is put back. The camera is stiff, but right."""

    y = camera = 0.0

    def update(self, inputs, dt):
        super().update(inputs, dt)
        self.camera += (self.x - self.camera) * (1 - math.exp(-40 * dt))
        self.x += 200 * dt * inputs.held("right")
        if inputs.pressed("space") and self.y == 0:
            self.speed = -200.0
        self.y += 0.5 * 900 * dt * dt
        self.speed += 900 * dt
        self.y += self.speed * dt
        if self.y > 0:
            self.y = self.speed = 0.0


class Pile(Glide):
    def __init__(self, setup):
        self.space = pymunk.Space()
        self.space.gravity = 0, 900
        self.space.add(pymunk.Segment(self.space.static_body, (-900, 150), (900, 150), 9))
        for number in range(4):
            body = pymunk.Body(1, 50)
            body.position = setup.rng.uniform(0, 9), -25 * number
            self.space.add(body, pymunk.Circle(body, 10))

    def update(self, inputs, dt):
        self.space.step(dt)


class FixedStep(Pile):
    def update(self, inputs, dt):
        self.space.step(1 / 60)  # fault


class Accumulates(Pile):
    rest = alpha = shown = before = 0.0

    def update(self, inputs, dt):
        self.rest += dt
        while self.rest >= 1 / 50:
            self.before = self.shown
            self.shown += 2.0
            self.space.step(1 / 50)
            self.rest -= 1 / 50
        self.alpha = self.rest * 50
        self.drawn = self.before + (self.shown - self.before) * self.alpha


class EveryTenth(Glide):
    frames = 0

    def update(self, inputs, dt):
        self.frames += 1  # fault
        if self.frames % 10 == 0:
            self.x += 5.0


class Untraceable(Glide):
    def update(self, inputs, dt):
        vars(self).update(x=self.x + 5)


class QuickLerp(Glide):
    def update(self, inputs, dt):
        self.x += (100 - self.x) * 0.3  # fault


class ShortDash(Glide):
    def update(self, inputs, dt):
        self.x = min(self.x + 5, 60.0)  # fault


class Ends(Glide):
    def slow_down(self, dt):
        super().slow_down(dt)
        self.done = dt < 0.01 and self.x > 3


class Crashes(Glide):
    def slow_down(self, dt):
        self.speed *= 0.05 ** (1 / (1 / dt) + 0 / int(dt * 100))


class Tosses(Rain):
    """Chances that are taken once for each event, or whose outcome is scaled by dt."""

    clock = 0.0

    def update(self, inputs, dt):
        super().update(inputs, dt)
        self.clock += dt
        is_due = self.clock > 0.1
        if is_due and self.rng.random() < 0.5:
            self.add()
        self.clock -= 0.1 * is_due
        if self.rng.random() < 0.3:
            self.x += 40 * dt


class LastOfMany(Glide):
    def __init__(self, setup):
        self.things = [{"x": 0.0, "speed": 2.0 * (number == 19)} for number in range(20)]

    def update(self, inputs, dt):
        for thing in self.things:
            thing["x"] += thing["speed"]  # fault


class Bounces(Glide):
    """It takes back the step that crossed a wall, which is a large part of its range."""

    def __init__(self, setup):
        self.x, self.speed = 50.0, 700.0

    def update(self, inputs, dt):
        self.x += self.speed * dt
        if not 0 < self.x < 100:
            self.x -= self.speed * dt
            self.speed *= -1


class Settles(Glide):
    """At rest it makes a small bounce in each long frame."""

    def update(self, inputs, dt):
        self.speed += 900 * dt
        self.x += self.speed * dt
        if self.x > 50:
            self.x, self.speed = 50.0, self.speed * -0.8


class SharesLine(Glide):
    def update(self, inputs, dt):
        self.speed = 100.0; self.x += self.speed / 60  # fmt: skip # noqa: E702 # fault


class Idle(Glide):
    def update(self, inputs, dt):
        pass


class Counts(Glide):
    frames = held = across = 0

    def update(self, inputs, dt):
        self.frames += 1
        self.held += inputs.held("right")


class SteersInteger(Counts):
    def update(self, inputs, dt):
        super().update(inputs, dt)
        self.across += 2 + 5 * inputs.held("right")  # fault


class DrawnAtInteger(Counts):
    def update(self, inputs, dt):
        self.across += 1  # fault

    def draw(self, screen):
        pygame.draw.circle(screen, "red", (self.across, 9), 4)


class Ticks(Glide):
    timer = 0.0

    def update(self, inputs, dt):
        self.timer += min(dt, 0.25)
        for _ in range(9):
            if self.timer >= 1 / 60:
                self.timer -= 1 / 60
                self.tick()

    def tick(self):
        self.x += 3


class TicksOnce(Ticks):
    def update(self, inputs, dt):
        self.timer += dt
        if self.timer >= 1 / 60:
            self.timer -= 1 / 60  # fault
            self.tick()


class ResetsTimer(Ticks):
    def update(self, inputs, dt):
        self.timer += dt
        if self.timer >= 1 / 60:
            self.timer = 0.0  # fault
            self.x += 3


class CountsDown(Ticks):
    def update(self, inputs, dt):
        self.timer -= dt * 1000
        if self.timer <= 0:
            self.tick()
            self.timer = 45  # fault


class CapsDt(Glide):
    def update(self, inputs, dt):
        step = min(dt, 1 / 45)  # fault
        super().update(inputs, step)


class CapsDtByIf(Glide):
    def update(self, inputs, dt):
        if dt > 1 / 60:
            dt = 1 / 60  # fault
        self.x += 100 * dt


class SplitsDt(Rain):
    def update(self, inputs, dt):
        while dt > 1e-9:
            step = min(dt, 1 / 100)
            super().update(inputs, step)
            dt -= step
