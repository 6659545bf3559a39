"""The player's three attacks, and what shots do when they arrive."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import pymunk

from .enemies import BREEDS
from .physics import ENEMY, PROP, remove_body
from .player import HALF_HEIGHT, HALF_WIDTH, Intent
from .shots import Shot

if TYPE_CHECKING:
    from .game import Platformer


class Attack(NamedTuple):
    damage: int
    reach: float
    push: float
    cooldown: float


SLASH = Attack(damage=20, reach=30, push=300, cooldown=0.25)
BOMB = Attack(damage=35, reach=80, push=560, cooldown=1.0)
SLAM = Attack(damage=30, reach=72, push=460, cooldown=1.0)
PROP_RADIUS = 17
BOMB_TARGETS = pymunk.ShapeFilter(mask=ENEMY | PROP)


def update_attacks(game: Platformer, intent: Intent, x: float, y: float) -> None:
    player, now = game.player, game.time
    if player.slamming:
        if player.grounded:
            player.slamming, player.slammed_at = False, now
            game.show("slam", x, y + HALF_HEIGHT)
            _strike(game, SLAM, x, y + HALF_HEIGHT, from_x=x)
    elif intent.slam and now - player.slammed_at >= SLAM.cooldown:
        player.begin_slam()
    elif intent.slash and now - player.slashed_at >= SLASH.cooldown:
        player.slashed_at = now
        _strike(game, SLASH, x + player.facing * 26, y - 4, from_x=x)
    elif intent.bomb and now - player.threw_at >= BOMB.cooldown:
        player.threw_at = now
        velocity = player.facing * 300 + player.body.velocity.x / 2, -360
        game.shots.append(Shot(game, "bomb", "Player", (x, y - 6), velocity))


def update_shots(game: Platformer, player_x: float, player_y: float) -> None:
    for shot in game.shots[:]:
        x, y = shot.body.position
        if shot.kind == "bomb":
            arrived = game.space.point_query_nearest((x, y), 10, BOMB_TARGETS) is not None
        else:
            arrived = abs(x - player_x) < HALF_WIDTH + 4 and abs(y - player_y) < HALF_HEIGHT + 4
        if not arrived and game.time < shot.bursts_at:
            continue
        game.shots.remove(shot)
        remove_body(game.space, shot.body)
        game.show(shot.kind, x, y)
        if shot.kind == "bomb":
            _strike(game, BOMB, x, y, from_x=x)
        elif arrived:
            game.hurt_player(shot.owner, from_x=x)


def _strike(game: Platformer, attack: Attack, x: float, y: float, from_x: float) -> None:
    """Hurts the enemies and scatters the props around (x, y), away from `from_x`."""
    for enemy in game.enemies[:]:
        breed, position = BREEDS[enemy.kind], enemy.body.position
        if math.dist(position, (x, y)) > attack.reach + breed.radius:
            continue
        enemy.health = max(0, enemy.health - attack.damage)
        enemy.hurt_at = game.time
        push = attack.push * min(1.0, 2.5 / breed.mass)
        enemy.body.velocity = math.copysign(push, position.x - from_x), -0.7 * push
        game.emit("HIT", entity=enemy.name, associated="Player")
        game.show("hit", *position)
        if enemy.health == 0:
            game.kill(enemy, by="Player")
    for prop in game.props:
        position = prop.body.position
        if math.dist(position, (x, y)) <= attack.reach + PROP_RADIUS:
            away = math.copysign(game.rng.uniform(0.4, 0.9), position.x - from_x)
            prop.body.velocity = attack.push * away, -attack.push * game.rng.uniform(0.7, 1.2)
            prop.body.angular_velocity = away * 12
