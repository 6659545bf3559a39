"""Emitters and their beams. A ray has its switch's colour, or is red, or orange if it pulses."""

import math
from functools import cache

import pygame
from pygame import Surface

from .draw_canvas import INK, RED, WHITE, Canvas, Colour, View, glow, mix, switch_colour
from .draw_objects import STEEL
from .physics import TILE
from .rays import Point, Ray, time_to_pulse

ORANGE = (255, 140, 50)
WARNING_TIME = 0.45
HALO = 13


def draw_ray(view: View, ray: Ray, end: Point, seconds: float) -> None:
    """`seconds` counts from the start of the level."""
    colour = switch_colour(ray.switch) if ray.switch else RED if ray.phase is None else ORANGE
    is_charging = 0 < time_to_pulse(ray, seconds) < WARNING_TIME
    length = round(math.dist((ray.x, ray.y), end))
    if ray.on:
        _draw_beam(view, ray, length, _beam(colour, bool(ray.down), int(seconds * 20) % 3))
        view.put(glow(colour, 26 + int(seconds * 20) % 3 * 3, 230), *end)
    elif is_charging:
        for along in range(int(seconds * 60) % 12, length, 12):
            spot = view.point(ray.x + ray.across * along, ray.y + ray.down * along)
            pygame.draw.circle(view.surface, colour, spot, 1.5)
    is_lit = ray.on or is_charging
    view.put(_emitter(colour, ray.across, ray.down, is_lit), ray.x, ray.y)
    if is_lit:
        view.put(glow(colour, 30, 190), ray.x, ray.y)


def _draw_beam(view: View, ray: Ray, length: int, piece: Surface) -> None:
    left, top = view.point(ray.x + min(ray.across, 0) * length, ray.y + min(ray.down, 0) * length)
    for along in range(0, length, TILE):
        part = min(TILE, length - along)
        if ray.down:
            view.surface.blit(piece, (left - HALO, top + along), (0, 0, 2 * HALO, part))
        else:
            view.surface.blit(piece, (left + along, top - HALO), (0, 0, part, 2 * HALO))


@cache
def _beam(colour: Colour, upright: bool, flicker: int) -> Surface:
    """One tile's length of it."""
    piece = Surface((TILE, 2 * HALO), pygame.SRCALPHA)
    for row in range(2 * HALO):
        away = abs(row + 0.5 - HALO)
        alpha = 255 if away < 3 else round((170 + 25 * flicker) * (1 - away / HALO) ** 2)
        piece.fill((*(WHITE if away < 1 else colour[:3]), alpha), (0, row, TILE, 1))
    return pygame.transform.rotate(piece, 90) if upright else piece


@cache
def _emitter(colour: Colour, across: int, down: int, is_lit: bool) -> Surface:
    """Centred on the lens, with the housing sunk in the ground behind it."""
    canvas = Canvas(52, 52)
    canvas.oval(mix(colour, WHITE, 0.5) if is_lit else mix(colour, INK, 0.45), 0, 0, 6.5)
    canvas.box(mix(STEEL, INK, 0.45), -22, -12, 19, 24, 4)
    canvas.box(STEEL, -7, -15, 7, 30, 2)
    for y in (-7, -1.5, 4):
        canvas.box(colour if is_lit else mix(colour, INK, 0.5), -18, y, 8, 3, 1)
    angle = math.degrees(math.atan2(-down, across))
    return pygame.transform.rotate(canvas.finish(outline=True), angle)
