"""Clones, as pale foxes that the level shows through, and the plates that they hold."""

from functools import cache

import pygame
from pygame import Surface

from .clones import Clone
from .draw_canvas import INK, WHITE, Canvas, Colour, View, glow, mix, switch_colour, text
from .draw_creatures import fox_sprite, standing_fox
from .draw_objects import STEEL
from .physics import TILE, centre
from .plates import PLATE_WIDTH, Plate

TINT = (130, 214, 255)


def draw_clone(view: View, clone: Clone, time: float) -> None:
    x, y = clone.body.position
    view.put(glow(TINT, 34, 90), x, y)
    view.put(_ghost(fox_sprite(clone, time), clone.facing), x, y - 3)
    view.put(text(clone.name.removeprefix("Clone"), 20, TINT), x, y - 36)


def draw_plate(view: View, plate: Plate) -> None:
    colour, (x, y) = switch_colour(plate.name), centre(plate.column, plate.row)
    view.put(glow(colour, 46, 190 if plate.held_by else 90), x, y + 12)
    view.put(_pad(colour, bool(plate.held_by)), x, y + TILE / 2)


@cache
def clone_icon(is_left: bool) -> Surface:
    icon = pygame.transform.smoothscale(_ghost(standing_fox(), 1), (43, 40))
    if not is_left:
        icon.fill((130, 130, 130, 110), special_flags=pygame.BLEND_RGBA_MULT)
    return icon


@cache
def _ghost(fox: Surface, facing: int) -> Surface:
    ghost = pygame.transform.flip(pygame.transform.grayscale(fox), facing < 0, False)
    ghost.fill((50, 50, 50), special_flags=pygame.BLEND_RGB_ADD)
    ghost.fill((*TINT, 185), special_flags=pygame.BLEND_RGBA_MULT)
    return ghost


@cache
def _pad(colour: Colour, is_down: bool) -> Surface:
    """Centred on the surface of the floor."""
    canvas, half = Canvas(PLATE_WIDTH + 12, 28), PLATE_WIDTH / 2
    top = -3 if is_down else -9
    canvas.box(mix(colour, WHITE, 0.4) if is_down else colour, 3 - half, top, 2 * half - 6, 12, 3)
    canvas.box(mix(colour, WHITE, 0.7), 6 - half, top + 1, 2 * half - 12, 1.5, 1)
    canvas.box(mix(STEEL, INK, 0.25), -half - 2, -1, 2 * half + 4, 8, 2)
    for x in (-24, -8, 8, 24):
        canvas.oval(colour if is_down else INK, x, 3, 2)
    return canvas.finish(outline=True)
