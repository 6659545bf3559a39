"""Draws the things in the dungeon, each on a square the size of a cell."""

from collections.abc import Callable
from functools import lru_cache

import pygame
from pygame import Color, Surface
from pygame.draw import circle, ellipse, rect

FINE = 128  # a sprite is drawn this large and scaled down, which smooths its edges
INK = (20, 18, 30)
WHITE = (250, 246, 236)
GOLD = (255, 208, 74)
GREEN = (130, 255, 170)


@lru_cache(maxsize=256)
def sprite(kind: str, size: int, number: int = 1, rotation: int = 0) -> Surface:
    """A key and a door of the same number share a colour. The rotation is clockwise."""
    picture, colour = Surface((FINE, FINE), pygame.SRCALPHA), Color(0)
    colour.hsva = ((475 - number * 137.5) % 360, 62, 100, 100)
    _PAINTERS[kind](picture, colour)
    return pygame.transform.smoothscale(pygame.transform.rotate(picture, -rotation), (size, size))


@lru_cache(maxsize=64)
def text(words: str, size: int, colour: tuple[int, int, int] = WHITE) -> Surface:
    # The picture is kept and the font is not: a font used after pygame.quit() crashes Python.
    pygame.font.init()
    return pygame.font.Font(None, size).render(words, True, colour)


def _player(picture: Surface, _: Color) -> None:
    circle(picture, (255, 240, 200, 50), (64, 64), 60)
    circle(picture, INK, (64, 64), 43)
    circle(picture, WHITE, (64, 64), 37)
    for x in (44, 70):
        ellipse(picture, INK, (x, 38, 14, 22))


def _key(picture: Surface, colour: Color) -> None:
    for paint, grow in ((Color(INK), 5), (colour, 0)):
        circle(picture, paint, (40, 62), 22 + grow)
        for part in ((54, 55, 54, 13), (78, 60, 10, 22), (97, 60, 11, 26)):
            rect(picture, paint, pygame.Rect(part).inflate(2 * grow, 2 * grow), border_radius=4)
    circle(picture, INK, (38, 62), 9)


def _coin(picture: Surface, _: Color) -> None:
    for colour, radius in ((INK, 25), (GOLD, 21), ((214, 150, 40), 14), (GOLD, 10)):
        circle(picture, colour, (64, 64), radius)


def _gateway(picture: Surface, colour: Color | tuple[int, int, int]) -> None:
    for x in (0, 100):
        rect(picture, INK, (x, 42, 28, 44), border_radius=8)
        rect(picture, colour, (x + 4, 46, 20, 36), border_radius=6)


def _door(picture: Surface, colour: Color) -> None:
    rect(picture, INK, (0, 39, 128, 50), border_radius=10)
    rect(picture, colour, (5, 44, 118, 40), border_radius=7)
    for x in (28, 96):
        rect(picture, colour.lerp(INK, 0.35), (x, 44, 4, 40))
    circle(picture, INK, (64, 59), 8)
    rect(picture, INK, (60, 60, 8, 17))


def _exit(picture: Surface, _: Color) -> None:
    circle(picture, (*GREEN, 60), (64, 64), 64)
    rect(picture, GREEN, (22, 22, 84, 84), border_radius=12)
    rect(picture, INK, (29, 29, 70, 70), border_radius=7)
    for step in range(4):
        stair = 35 + 15 * step, 35 + 13 * step, 13, 58 - 13 * step
        rect(picture, Color(GREEN).lerp(INK, 0.18 * step), stair)


_PAINTERS: dict[str, Callable[[Surface, Color], object]] = {
    "player": _player,
    "key": _key,
    "coin": _coin,
    "door": _door,
    "open door": _gateway,
    "gateway": lambda picture, _: _gateway(picture, (170, 168, 184)),
    "exit": _exit,
    "start": lambda picture, _: circle(picture, (*WHITE, 90), (64, 64), 30, 6),
}
