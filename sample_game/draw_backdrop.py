"""The sky, and the layers of hills that slide past behind the level."""

import math
import random
from functools import cache

import pygame
from pygame import Surface

from .draw_canvas import THEMES, WHITE, Canvas, Colour, View, glow, mix

WIDTH, HEIGHT = 960, 540
LAYER_HEIGHT = 200
# From far to near: the top of the layer on screen, and its speed as a share of the camera's.
LAYERS = ((170, 0.08), (240, 0.2), (300, 0.4))
MOTES = 26


def draw_backdrop(view: View, theme: str, climbed: float, time: float) -> None:
    """`climbed` is how far the view is above the bottom of the level."""
    surface = view.surface
    surface.blit(_sky(theme), (0, 0))
    for depth, (top, speed) in enumerate(LAYERS):
        left = -round(view.left * speed) % WIDTH
        y = top + round(min(climbed, 900) * speed * 0.4)
        for x in (left - WIDTH, left):
            if theme == "cave":
                surface.blit(_roof(depth), (x, -30 * depth))
            surface.blit(_hills(theme, depth), (x, y))
        surface.fill(_layer_colour(theme, depth), (0, y + LAYER_HEIGHT, WIDTH, 100))
    for mote in range(MOTES):
        x = round(mote * 373 + 30 * math.sin(time * 0.5 + mote) - view.left * 0.7) % WIDTH
        y = round(mote * mote * 61 - time * (6 + mote % 7) - view.top * 0.7) % HEIGHT
        surface.blit(glow(THEMES[theme].light, 4 + mote % 4, 230), (x, y))


@cache
def _sky(theme: str) -> Surface:
    (top, middle, horizon), light = THEMES[theme].sky, THEMES[theme].light
    sky = Surface((WIDTH, HEIGHT))
    for y in range(HEIGHT):
        high, low = mix(top, middle, min(y / 180, 1)), min(max(y - 180, 0) / 130, 1)
        sky.fill(mix(high, horizon, low), (0, y, WIDTH, 1))
    if theme == "cave":
        return sky
    dice = random.Random(1)
    for _ in range(110):
        x, y = dice.randrange(WIDTH), dice.randrange(130 if theme == "dusk" else 300)
        size = dice.choice((1, 1, 2))
        sky.fill(mix(top, WHITE, dice.uniform(0.45, 0.9)), (x, y, size, size))
    centre, radius = ((400, 232), 54) if theme == "dusk" else ((720, 130), 38)
    disc = Canvas(120, 120, clear=light)
    disc.oval(light, 0, 0, radius)
    if theme == "night":
        for x, y, size in ((-12, -10, 8), (14, 6, 6), (-4, 18, 4)):
            disc.oval(mix(light, horizon, 0.25), x, y, size)
    for sprite in (glow(light, 200, 150), disc.finish()):
        sky.blit(sprite, sprite.get_rect(center=centre))
    for x, y in ((90, 130), (420, 190), (560, 84), (780, 168)):
        tint = (*mix(horizon, WHITE, 0.3), 56)
        cloud = Canvas(200, 40, clear=tint)
        for left, row, length in ((-95, 2, 150), (-55, -10, 110), (-10, 8, 100)):
            cloud.box(tint, left + dice.uniform(-4, 4), row - 4, length, 14, 7)
        sky.blit(cloud.finish(), (x - 60, y))
    return sky


def _layer_colour(theme: str, depth: int) -> Colour:
    return mix(THEMES[theme].far, THEMES[theme].near, depth / 2)


@cache
def _hills(theme: str, depth: int) -> Surface:
    """One layer. It repeats from side to side, so whatever crosses an edge is drawn twice."""
    colour, dice = _layer_colour(theme, depth), random.Random(depth)
    canvas = Canvas(WIDTH, LAYER_HEIGHT, zoom=2, clear=colour)

    def ridge(x: float) -> float:
        turn = math.tau * x / WIDTH
        if depth == 0:
            return 10 - 26 * abs(math.asin(math.sin(1.5 * turn))) - 9 * math.sin(11 * turn)
        return 20 + 18 * math.sin(2 * turn + 2 * depth) + 9 * math.sin(5 * turn + depth)

    outline = [(x, ridge(x)) for x in range(-WIDTH // 2, WIDTH // 2 + 1, 16)]
    canvas.polygon(colour, [*outline, (WIDTH, LAYER_HEIGHT), (-WIDTH, LAYER_HEIGHT)])
    for _ in range((0, 34, 17)[depth] + (12 if theme == "cave" else 0)):
        spot, height = dice.uniform(0, WIDTH), dice.uniform(24, 44) * max(depth, 1)
        for x in (spot - WIDTH, spot):
            y = ridge(x) + 6
            if theme == "cave":
                canvas.polygon(colour, [(x - 16, y + 12), (x, y - height), (x + 16, y + 12)])
                continue
            for tier in range(4):
                tip, half = y - height * (1 - tier * 0.2), height * (0.13 + tier * 0.05)
                foot = tip + height * 0.36
                canvas.polygon(colour, [(x - half, foot), (x, tip), (x + half, foot)])
            canvas.box(colour, x - 2, y - 10, 4, 14)
    return canvas.finish()


@cache
def _roof(depth: int) -> Surface:
    return pygame.transform.flip(_hills("cave", depth), True, True)
