"""Smooth shapes and text, which pygame.draw does not give, and the colours of each theme."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import pygame
from pygame import Surface

Colour = tuple[int, int, int] | tuple[int, int, int, int]
Point = tuple[float, float]

INK = (30, 22, 44)
WHITE = (255, 250, 240)
GOLD = (255, 208, 74)
RED = (240, 72, 90)
SWITCH_COLOURS = (
    (90, 226, 255),
    (255, 120, 220),
    (255, 220, 90),
    (150, 255, 130),
    (176, 130, 255),
    (240, 240, 250),
    (80, 130, 255),
    (255, 186, 160),
    (30, 190, 150),
)


class Theme(NamedTuple):
    sky: tuple[Colour, Colour, Colour]
    light: Colour
    far: Colour
    near: Colour
    rock: Colour
    turf: Colour


THEMES = {
    "dusk": Theme(
        sky=((46, 42, 104), (196, 98, 138), (255, 200, 132)),
        light=(255, 236, 190),
        far=(186, 108, 146),
        near=(62, 50, 100),
        rock=(84, 62, 84),
        turf=(108, 200, 112),
    ),
    "cave": Theme(
        sky=((10, 18, 36), (20, 66, 84), (40, 124, 124)),
        light=(140, 255, 226),
        far=(28, 88, 102),
        near=(14, 36, 56),
        rock=(58, 68, 98),
        turf=(70, 206, 186),
    ),
    "night": Theme(
        sky=((10, 12, 40), (36, 48, 108), (98, 112, 176)),
        light=(226, 236, 255),
        far=(70, 84, 146),
        near=(24, 30, 68),
        rock=(78, 80, 114),
        turf=(214, 228, 252),
    ),
}


def switch_colour(name: str) -> Colour:
    """The colour that `Switch2` shares with `Door2` and with its rays."""
    return SWITCH_COLOURS[int(name[-1]) - 1]


def mix(a: Colour, b: Colour, share: float) -> tuple[int, int, int]:
    red, green, blue = (round(a[i] + (b[i] - a[i]) * share) for i in range(3))
    return red, green, blue


class Canvas:
    """Draws large and scales down, to smooth the edges. (0, 0) is the centre."""

    def __init__(self, width: int, height: int, zoom: int = 4, clear: Colour = INK) -> None:
        self.size, self.zoom = (width, height), zoom
        self.large = Surface((width * zoom, height * zoom), pygame.SRCALPHA)
        # Scaling blends the colour of transparent pixels into the edges.
        self.large.fill((*clear[:3], 0))

    def oval(self, colour: Colour, x: float, y: float, rx: float, ry: float = 0) -> None:
        ry = ry or rx
        pygame.draw.ellipse(self.large, colour, self._rect(x - rx, y - ry, 2 * rx, 2 * ry))

    def box(self, colour: Colour, x: float, y: float, w: float, h: float, bend: float = 0) -> None:
        radius = round(bend * self.zoom)
        pygame.draw.rect(self.large, colour, self._rect(x, y, w, h), border_radius=radius)

    def polygon(self, colour: Colour, points: Sequence[Point]) -> None:
        pygame.draw.polygon(self.large, colour, [self._point(*point) for point in points])

    def line(self, colour: Colour, start: Point, end: Point, width: float) -> None:
        thickness = round(width * self.zoom)
        pygame.draw.line(self.large, colour, self._point(*start), self._point(*end), thickness)
        for point in (start, end):
            self.oval(colour, *point, width / 2)

    def finish(self, outline: bool = False) -> Surface:
        picture = self.large
        if outline:
            shadow = picture.copy()
            shadow.fill((0, 0, 0, 255), special_flags=pygame.BLEND_RGBA_MULT)
            shadow.fill(INK, special_flags=pygame.BLEND_RGB_ADD)
            picture = shadow.copy()
            for dx, dy in ((5, 0), (-5, 0), (0, 5), (0, -5)):
                picture.blit(shadow, (dx, dy))
            picture.blit(self.large, (0, 0))
        return pygame.transform.smoothscale(picture, self.size)

    def _point(self, x: float, y: float) -> tuple[int, int]:
        width, height = self.size
        return round((x + width / 2) * self.zoom), round((y + height / 2) * self.zoom)

    def _rect(self, x: float, y: float, w: float, h: float) -> pygame.Rect:
        return pygame.Rect(self._point(x, y), (round(w * self.zoom), round(h * self.zoom)))


class View(NamedTuple):
    """The window, and the point of the world at its top left."""

    surface: Surface
    left: int
    top: int

    def sees(self, x: float, y: float) -> bool:
        width, height = self.surface.get_size()
        return -120 < x - self.left < width + 120 and -120 < y - self.top < height + 120

    def point(self, x: float, y: float) -> tuple[int, int]:
        return round(x) - self.left, round(y) - self.top

    def put(self, sprite: Surface, x: float, y: float) -> None:
        if self.sees(x, y):
            self.surface.blit(sprite, sprite.get_rect(center=self.point(x, y)))


@cache
def glow(colour: Colour, radius: int, strength: int = 110) -> Surface:
    sprite = Surface((2 * radius, 2 * radius), pygame.SRCALPHA)
    for ring in range(radius, 0, -1):
        alpha = round(strength * (1 - ring / radius) ** 2)
        pygame.draw.circle(sprite, (*colour[:3], alpha), (radius, radius), ring)
    return sprite


@cache
def flashed(sprite: Surface) -> Surface:
    white = sprite.copy()
    white.fill((190, 190, 190), special_flags=pygame.BLEND_RGB_ADD)
    return white


@lru_cache(maxsize=256)
def text(words: str, size: int, colour: Colour = WHITE) -> Surface:
    # The picture is kept and the font is not: a font used after pygame.quit() crashes Python.
    pygame.font.init()
    return pygame.font.Font(None, size).render(words, True, colour)
