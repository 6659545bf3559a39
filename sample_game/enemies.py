"""Slimes hop, bats swoop and spitters lob seeds."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import pymunk

from .physics import ENEMY_FILTER, GRAVITY, LONG_AGO, TILE, add_body
from .player import HALF_HEIGHT, HALF_WIDTH
from .shots import Shot

if TYPE_CHECKING:
    from .game import Platformer

BAT_SPEED = 130.0
SEED_FLIGHT_TIME = 0.95


class Enemy:
    def __init__(self, game: Platformer, name: str, kind: str, x: float, y: float) -> None:
        breed = BREEDS[kind]
        self.name = name
        self.kind = kind
        self.health = breed.health
        self.body = pymunk.Body(breed.mass, math.inf)
        self.body.position = x, y
        add_body(game.space, pymunk.Circle(self.body, breed.radius), ENEMY_FILTER, friction=0.9)
        self.home_x, self.home_y = x, y
        self.target_x, self.target_y = x, y
        self.acts_at = game.time + game.rng.uniform(*breed.first_wait)
        self.hurt_at = LONG_AGO


def update_enemies(game: Platformer, player_x: float, player_y: float) -> None:
    for enemy in game.enemies[:]:
        x, y = enemy.body.position
        if y > game.bottom:
            game.kill(enemy, by="Pit")
            continue
        breed = BREEDS[enemy.kind]
        dx, dy = player_x - x, player_y - y
        if game.time >= enemy.acts_at:
            enemy.acts_at = game.time + breed.act(game, enemy, dx, dy)
        if breed.flies:
            _fly(enemy.body, breed.mass, enemy.target_x - x, enemy.target_y - y)
        reach = breed.radius - 3
        if abs(dx) < reach + HALF_WIDTH and abs(dy) < reach + HALF_HEIGHT:
            game.hurt_player(enemy.name, from_x=x)


def _hop(game: Platformer, slime: Enemy, dx: float, dy: float) -> float:
    if abs(slime.body.velocity.y) > 20:
        return 0.2
    if abs(dx) < 6 * TILE and abs(dy) < 2 * TILE:
        slime.body.velocity = math.copysign(game.rng.uniform(110, 170), dx), -440
    else:
        homeward = slime.home_x - slime.body.position.x
        slime.body.velocity = math.copysign(game.rng.uniform(50, 90), homeward), -300
    return game.rng.uniform(0.9, 1.5)


def _swoop(game: Platformer, bat: Enemy, dx: float, dy: float) -> float:
    x, y = bat.body.position
    x, y = x + dx, y + dy
    if math.hypot(x - bat.home_x, y - bat.home_y) < 6 * TILE:
        bat.target_x, bat.target_y = game.bat_target(x, y, spread=TILE)
    else:
        bat.target_x, bat.target_y = game.bat_target(bat.home_x, bat.home_y, spread=2 * TILE)
    return game.rng.uniform(1.2, 2.0)


def _fly(body: pymunk.Body, mass: float, dx: float, dy: float) -> None:
    pull = BAT_SPEED / max(math.hypot(dx, dy), TILE)
    vx, vy = body.velocity
    body.force = mass * 4 * (dx * pull - vx), mass * (4 * (dy * pull - vy) - GRAVITY)


def _spit(game: Platformer, spitter: Enemy, dx: float, dy: float) -> float:
    if abs(dx) > 9 * TILE or abs(dy) > 4 * TILE:
        return 0.6
    vx = (dx + game.rng.uniform(-TILE, TILE)) / SEED_FLIGHT_TIME
    vy = dy / SEED_FLIGHT_TIME - GRAVITY * SEED_FLIGHT_TIME / 2
    x, y = spitter.body.position
    game.shots.append(Shot(game, "seed", spitter.name, (x, y - 14), (vx, vy)))
    return game.rng.uniform(1.8, 2.6)


class Breed(NamedTuple):
    health: int
    radius: int
    mass: float
    score: int
    first_wait: tuple[float, float]
    # Given the offset to the player, it acts, and returns the seconds until it acts again.
    act: Callable[[Platformer, Enemy, float, float], float]
    flies: bool = False


BREEDS = {
    "slime": Breed(health=40, radius=14, mass=3, score=100, first_wait=(0.3, 1.5), act=_hop),
    "bat": Breed(
        health=20, radius=12, mass=2, score=150, first_wait=(3, 6), act=_swoop, flies=True
    ),
    "spitter": Breed(health=70, radius=16, mass=14, score=250, first_wait=(1, 2.5), act=_spit),
}
