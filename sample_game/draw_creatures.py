"""The fox and its enemies. Each pose is drawn once, facing right, and kept."""

import math
from functools import cache

import pygame
from pygame import Surface

from .draw_canvas import GOLD, INK, RED, WHITE, Canvas, View, flashed, mix
from .enemies import BREEDS, Enemy
from .player import SAFE_TIME, Player

FUR, DARK_FUR, SCARF = (255, 142, 56), (110, 56, 52), (56, 214, 210)
POSES = 8
FLASH_TIME, SLASH_TIME, FLIP_TIME = 0.1, 0.18, 0.32


def fox_sprite(player: Player, time: float) -> Surface:
    vx, vy = player.body.velocity
    if not player.grounded:
        return _fox("rise" if vy < 0 else "fall", int(time * 14) % POSES)
    if vx * player.facing > 150:
        return _fox("run", int(time * 20) % POSES)
    return _fox("stand", int(time * 6) % POSES)


def standing_fox() -> Surface:
    return _fox("stand", 0)


def draw_player(view: View, player: Player, time: float) -> None:
    (x, y), sprite = player.body.position, fox_sprite(player, time)
    since_hurt, flip = time - player.hurt_at, (time - player.air_jumped_at) / FLIP_TIME
    if since_hurt < SAFE_TIME and int(since_hurt / FLASH_TIME) % 2 == 0:
        sprite = flashed(sprite)
    if player.slamming or (flip < 1 and not player.grounded):
        sprite = pygame.transform.rotozoom(
            sprite, -360 * (time * 5 if player.slamming else flip), 1
        )
    view.put(_turned(sprite, player.facing), x, y - 3)
    swing = (time - player.slashed_at) / SLASH_TIME
    if swing < 1:
        view.put(_turned(_slash(int(swing * 5)), player.facing), x + 14 * player.facing, y - 4)


def draw_enemy(view: View, enemy: Enemy, player_x: float, time: float) -> None:
    x, y = enemy.body.position
    if not view.sees(x, y):
        return
    wind_up = max(0, min(3, int((enemy.acts_at - time) * 10)))
    if enemy.kind == "slime":
        sprite = _slime(4 if abs(enemy.body.velocity.y) > 40 else wind_up)
    elif enemy.kind == "bat":
        sprite = _bat(int(time * 22 + enemy.home_x) % POSES)
    else:
        sprite = _spitter(wind_up)
    if time - enemy.hurt_at < FLASH_TIME:
        sprite = flashed(sprite)
    view.put(_turned(sprite, player_x - x), x, y)
    share = enemy.health / BREEDS[enemy.kind].health
    if share < 1:
        left, top = view.point(x - 17, y - 34)
        pygame.draw.rect(view.surface, INK, (left, top, 34, 7), border_radius=3)
        bar = (left + 2, top + 2, math.ceil(30 * share), 3)
        pygame.draw.rect(view.surface, mix(RED, GOLD, share), bar)


def _turned(sprite: Surface, facing: float) -> Surface:
    return pygame.transform.flip(sprite, True, False) if facing < 0 else sprite


@cache
def _fox(action: str, pose: int) -> Surface:
    canvas, wave = Canvas(64, 60), math.sin(math.tau * pose / POSES)
    stride = {"stand": 2.0, "run": 8 * wave, "rise": -5.0, "fall": 6.0}[action]
    lift = {"stand": 2 * wave, "run": 4 + wave, "rise": 8.0, "fall": -5.0}[action]
    y = -2 * abs(wave) if action == "run" else 0.6 * wave
    canvas.line(FUR, (-6, 11), (-14, 8 + lift / 2), 6)
    canvas.oval(FUR, -16, 6 + lift * 0.7, 7, 5.5)
    canvas.oval(WHITE, -21.5, 3.5 + lift, 4.4, 3.8)
    for side in (-1, 1):
        raised = abs(stride) / 4 if action != "stand" else 0
        canvas.line(DARK_FUR, (2 * side, 12), (side * (stride + 1), 17.5 - raised), 4.5)
    canvas.oval(FUR, 0, 7 + y / 2, 8, 8.5)
    canvas.oval(WHITE, 3, 8 + y / 2, 4.2, 6)
    canvas.line(DARK_FUR, (-2, 5 + y), (-2 - stride / 2, 10 + y), 3.6)
    tip = (-14, 7 + y) if action == "stand" else (-20, -3 + lift / 2 + 2 * wave)
    canvas.polygon(mix(SCARF, INK, 0.2), [(-4, -1 + y), tip, (tip[0] + 3, tip[1] + 5), (-3, 4 + y)])
    for x in (-5.0, 6.0):
        canvas.polygon(FUR, [(x - 5, -10 + y), (x - 1.5, -24 + y), (x + 5, -12 + y)])
        canvas.polygon(DARK_FUR, [(x - 2.6, -14 + y), (x - 1.3, -20.5 + y), (x + 2, -14 + y)])
    canvas.box(SCARF, -8, -1 + y, 17, 5.5, 2.7)
    canvas.oval(FUR, 1, -7.5 + y, 11.5, 9)
    canvas.oval(WHITE, 5.5, -3 + y, 9, 4.2)
    canvas.oval(INK, 13.6, -4.6 + y, 1.9, 1.6)
    for x in (1.5, 8.5):
        canvas.oval(INK, x, -9 + y, 1.6, 2.5)
        canvas.oval(WHITE, x + 0.4, -10 + y, 0.7)
    return canvas.finish(outline=True)


@cache
def _slash(pose: int) -> Surface:
    canvas = Canvas(96, 72, clear=WHITE)
    start, end = -1.5 + 0.12 * pose * pose, min(1.4, 0.3 + 0.6 * pose)
    angles = [start + (end - start) * step / 16 for step in range(17)]
    for colour, width in ((mix(SCARF, WHITE, 0.3), 19), (WHITE, 11)):
        outer = [(42 * math.cos(a), 29 * math.sin(a)) for a in angles]
        inner = [
            (x - width * math.sin(math.pi * (step / 16) ** 1.5), y)
            for step, (x, y) in enumerate(outer)
        ]
        canvas.polygon((*colour[:3], 255 - 30 * pose), outer + inner[::-1])
    return canvas.finish()


@cache
def _slime(height: int) -> Surface:
    canvas, jelly = Canvas(48, 48), (150, 230, 80)
    rx, ry = 19 - height * 1.3, 9.5 + height * 1.4
    y = 14 - ry
    canvas.box(mix(jelly, INK, 0.3), -rx, y, 2 * rx, ry, 6)
    canvas.oval(jelly, 0, y - 1, rx, ry - 1)
    canvas.oval(mix(jelly, WHITE, 0.7), -rx / 2.2, y - ry / 1.9, 3.5, 2.2)
    for x, slant in ((0, 1.2), (9, -1.2)):
        canvas.oval(WHITE, x, y, 3.3, 3.6)
        canvas.oval(INK, x + 1, y + 0.4, 1.8, 2.2)
        canvas.line(INK, (x - 3, y - 3.6 - slant), (x + 3, y - 3.6 + slant), 1.3)
    canvas.oval(mix(jelly, INK, 0.8), 5, y + 6, 3, 1.3)
    return canvas.finish(outline=True)


@cache
def _bat(pose: int) -> Surface:
    canvas, fur = Canvas(64, 48), (164, 116, 240)
    beat = 10 * math.sin(math.tau * pose / POSES)
    wing = [(5, -4), (17, -9 + beat), (29, beat), (21, 1 + beat * 0.8), (18, 7 + beat * 0.6)]
    for side in (-1, 1):
        points = [(side * x, y) for x, y in (*wing, (13, 4 + beat * 0.3), (6, 7))]
        canvas.polygon(mix(fur, INK, 0.3), points)
        canvas.polygon(fur, [(side * 1, -7), (side * 8, -17), (side * 9, -3)])
    canvas.oval(fur, 0, 0, 10, 10.5)
    for x in (-3, 5):
        canvas.oval(GOLD, x, -2, 2.8)
        canvas.oval(INK, x + 0.6, -2, 1.1, 2)
        canvas.polygon(WHITE, [(x - 1.5, 3), (x, 7.5), (x + 1.5, 3)])
    return canvas.finish(outline=True)


@cache
def _spitter(calm: int) -> Surface:
    canvas, leaf, swell = Canvas(56, 60), (56, 160, 104), 3 - calm
    canvas.line(leaf, (0, 14), (-3, 0), 5)
    for side in (-1, 1):
        canvas.polygon(leaf, [(0, 16), (side * 7, 7), (side * 19, 5), (side * 13, 14)])
    for petal in range(5):
        angle = 1.9 + petal * 0.68
        canvas.oval(GOLD, (12 + swell) * math.cos(angle), (12 + swell) * math.sin(angle) - 8, 4.5)
    canvas.oval(RED, 0, -8, 12 + swell, 11 + swell)
    for x, y, radius in ((-6, -12, 2.4), (-5, -3, 1.8), (-1, -16, 1.4)):
        canvas.oval(mix(RED, WHITE, 0.7), x, y, radius)
    canvas.oval(mix(RED, WHITE, 0.4), 11 + swell, -12, 5.5, 7)
    canvas.oval(INK, 12 + swell, -12.4, 3, 4.4)
    canvas.oval(WHITE, 2, -8, 3.2)
    canvas.oval(INK, 3, -8, 1.7)
    return canvas.finish(outline=True)
