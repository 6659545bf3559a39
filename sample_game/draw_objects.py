"""Props, shots, pickups and a level's machinery."""

import math
from functools import cache

import pygame
import pymunk
from pygame import Surface

from .draw_canvas import GOLD, INK, RED, WHITE, Canvas, Colour, View, glow, mix, switch_colour
from .fixtures import PLATFORM_WIDTH, Door, Platform, Switch
from .physics import TILE, centre
from .props import BALL_RADIUS, CRATE_SIZE, Prop
from .shots import Shot

WOOD, STEEL, FLAME, PORTAL = (214, 152, 88), (132, 138, 170), (255, 190, 96), (130, 255, 214)
DOOR_TIME = 0.5
ANGLES = 120


def draw_prop(view: View, prop: Prop) -> None:
    x, y = prop.body.position
    for rope in prop.body.constraints:
        assert isinstance(rope, pymunk.SlideJoint)
        knot = prop.body.local_to_world(rope.anchor_b)
        pygame.draw.line(view.surface, INK, view.point(*rope.anchor_a), view.point(*knot), 2)
        view.put(glow(FLAME, 64, 150), x, y)
    if view.sees(x, y):
        view.put(_rotated(prop.kind, round(prop.body.angle / math.tau * ANGLES) % ANGLES), x, y)


def draw_shot(view: View, shot: Shot) -> None:
    x, y = shot.body.position
    view.put(glow(FLAME if shot.kind == "bomb" else RED, 24, 190), x, y)
    view.put(_rotated(shot.kind, round(shot.body.angle / math.tau * ANGLES) % ANGLES), x, y)


def draw_pickup(view: View, kind: str, column: int, row: int, time: float) -> None:
    x, y = centre(column, row)
    y += 2.5 * math.sin(time * 3 + column)
    view.put(glow({"coin": GOLD, "heart": RED, "gem": PORTAL}[kind], 22), x, y)
    view.put(pickup_sprite(kind, int(time * 9 + column) % 8 if kind == "coin" else 0), x, y)


def draw_switch(view: View, switch: Switch) -> None:
    colour = switch_colour(switch.name)
    x, y = centre(switch.column, switch.row)
    if not switch.on:
        view.put(glow(colour, 40, 170), x - 7, y - 6)
    view.put(_lever(colour, switch.on), x, y)


def draw_door(view: View, door: Door, time: float) -> None:
    colour = switch_colour(door.name)
    raised = 0.0 if door.opened_at is None else min(1.0, (time - door.opened_at) / DOOR_TIME)
    lift = round(raised * (door.height * TILE - 8))
    left, top = view.point(door.column * TILE, door.row * TILE)
    view.surface.blit(_gate(colour, door.height), (left, top), (0, lift, TILE, door.height * TILE))


def draw_platform(view: View, platform: Platform) -> None:
    view.put(_deck(), *platform.body.position)


def draw_exit(view: View, column: int, row: int, time: float) -> None:
    x, y = centre(column, row)
    view.put(glow(PORTAL, 90, 140), x, y - 16)
    view.put(_portal(int(time * 12) % 12), x, y - 22)


@cache
def pickup_sprite(kind: str, turn: int = 0) -> Surface:
    canvas = Canvas(28, 28)
    if kind == "coin":
        width = 2 + 6 * abs(math.cos(math.pi * turn / 8))
        canvas.oval(GOLD, 0, 0, width, 8.5)
        canvas.oval((232, 156, 44), 0, 0, width * 0.66, 6)
        canvas.box((255, 244, 180), -width / 7, -3.5, width / 3.5, 7, 1)
    elif kind == "gem":
        canvas.polygon(PORTAL, [(-9, -3), (-5, -8), (5, -8), (9, -3), (0, 9)])
        canvas.polygon(mix(PORTAL, INK, 0.35), [(0, -3), (9, -3), (0, 9)])
        canvas.polygon(WHITE, [(-9, -3), (-5, -8), (-1, -3)])
    else:
        colour = RED if kind == "heart" else (84, 74, 108)
        canvas.polygon(colour, [(-9.4, 0), (0, -3), (9.4, 0), (0, 10)])
        for x in (-4.8, 4.8):
            canvas.oval(colour, x, -3.2, 5.7)
        canvas.oval(mix(colour, WHITE, 0.6), -5.5, -5, 2, 1.5)
    return canvas.finish(outline=True)


@cache
def _rotated(kind: str, step: int) -> Surface:
    sprite = _upright(kind)
    return pygame.transform.rotozoom(sprite, -360 * step / ANGLES, 1) if step else sprite


@cache
def _upright(kind: str) -> Surface:
    canvas = Canvas(40, 40)
    if kind == "crate":
        half = CRATE_SIZE / 2 - 0.5
        canvas.box(WOOD, -half, -half, 2 * half, 2 * half, 2)
        canvas.box(mix(WOOD, INK, 0.55), -12, -12, 24, 24)
        for y in (-11, -3.4, 4.2):
            canvas.box(mix(WOOD, INK, 0.25), -11, y, 22, 6.8)
        canvas.line(WOOD, (-12, 12), (12, -12), 6)
        canvas.box(mix(WOOD, WHITE, 0.35), -half, -half, 2 * half, 1.8, 1)
        for x, y in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
            canvas.oval(mix(WOOD, INK, 0.7), 13.4 * x, 13.4 * y, 1.1)
    elif kind == "ball":
        canvas.oval((76, 150, 240), 0, 0, BALL_RADIUS - 0.5)
        canvas.oval(WHITE, 0, 0, 8, BALL_RADIUS - 0.5)
        canvas.oval(RED, 0, 0, 3.5, BALL_RADIUS - 0.5)
    elif kind == "lantern":
        canvas.box((96, 52, 56), -5, -12, 10, 24, 2)
        for colour, width in (((250, 130, 70), 10), (FLAME, 7), ((255, 244, 200), 3.4)):
            canvas.oval(colour, 0, 0, width, 9.5)
    elif kind == "bomb":
        canvas.line(WHITE, (0, -6), (2, -11), 2)
        canvas.oval(GOLD, 3, -12, 2.6)
        canvas.oval((62, 62, 92), 0, 0, 7.5)
        canvas.oval(STEEL, -2.5, -2.5, 2.2)
    else:
        canvas.polygon(GOLD, _star(6, 8.5, 4.5))
        canvas.oval(RED, 0, 0, 5)
    return canvas.finish(outline=True)


def _star(points: int, outer: float, inner: float) -> list[tuple[float, float]]:
    rays = [(math.pi * i / points, inner if i % 2 else outer) for i in range(2 * points)]
    return [(length * math.cos(angle), length * math.sin(angle)) for angle, length in rays]


@cache
def _lever(colour: Colour, on: bool) -> Surface:
    canvas, x = Canvas(TILE, TILE), 9 if on else -8
    canvas.line(WHITE, (0, 13), (x, -6), 3)
    canvas.oval(mix(colour, INK, 0.4) if on else colour, x, -7, 5.5)
    canvas.box(STEEL, -12, 9, 24, 14, 5)
    canvas.box(colour, -6, 12.5, 12, 3, 1.5)
    return canvas.finish(outline=True)


@cache
def _gate(colour: Colour, tiles: int) -> Surface:
    height = tiles * TILE
    canvas = Canvas(TILE, height)
    canvas.box(mix(STEEL, INK, 0.6), -12, -height / 2, 24, height, 2)
    for y in range(-height // 2, height // 2, 12):
        canvas.box(mix(STEEL, INK, 0.15), -11, y + 1, 22, 10, 2)
    canvas.box(colour, -2, -height / 2, 4, height)
    canvas.oval(INK, 0, 0, 9.5)
    canvas.polygon(colour, _star(4, 9, 4))
    return canvas.finish(outline=True)


@cache
def _deck() -> Surface:
    canvas, half = Canvas(PLATFORM_WIDTH + 4, 36), PLATFORM_WIDTH / 2
    for x in (-34, 34):
        canvas.polygon(PORTAL, [(x - 6, 5), (x, 15), (x + 6, 5)])
    canvas.box(mix(STEEL, INK, 0.3), -half, -6, 2 * half, 13, 5)
    canvas.box(GOLD, -half, -6, 2 * half, 4.5, 2)
    for x in range(-42, 43, 14):
        canvas.oval(STEEL, x, 2.5, 1.6)
    return canvas.finish(outline=True)


@cache
def _portal(pose: int) -> Surface:
    canvas = Canvas(64, 80)
    canvas.box(STEEL, -28, -37, 56, 110, 28)
    canvas.box(mix(PORTAL, INK, 0.75), -21, -30, 42, 110, 21)
    for ring in range(4):
        share = (ring + pose / 12) / 4
        colour = mix(PORTAL, WHITE, share) if ring else mix(INK, PORTAL, 0.25 + 3 * share)
        canvas.oval(colour, 0, 5, 20 * (1 - share), 33 * (1 - share))
    canvas.polygon(GOLD, [(0, -39), (5, -33), (0, -27), (-5, -33)])
    return canvas.finish(outline=True)
