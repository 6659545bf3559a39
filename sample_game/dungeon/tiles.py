"""Chooses a cell's floor piece, and how to turn it, from the neighbours that it is joined to."""

from typing import NamedTuple

from .layout import DOWN, LEFT, RIGHT, UP

#: The open sides of each piece before it is turned.
PIECES = {
    "none": 0,
    "dead end": UP,
    "straight": UP | DOWN,
    "corner": UP | RIGHT,
    "T": LEFT | UP | RIGHT,
    "cross": UP | RIGHT | DOWN | LEFT,
}


class Tile(NamedTuple):
    piece: str
    #: Degrees clockwise: the least that fits.
    rotation: int


def match_tile(open_sides: int) -> Tile:
    for piece, sides in PIECES.items():
        for rotation in (0, 90, 180, 270):
            if sides == open_sides:
                return Tile(piece, rotation)
            sides = (sides << 1 | sides >> 3) & 0b1111
    raise ValueError(f"{open_sides} is not a sum of UP, RIGHT, DOWN and LEFT.")
