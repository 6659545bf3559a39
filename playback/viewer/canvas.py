"""The colours, text and lines that the overlay is made of."""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache

import pygame
from pygame import Rect, Surface

from .ghosts import Outlines
from .shots import Point

Colour = tuple[int, int, int]

PAPER, PANEL, TRACK = (16, 17, 24), (28, 30, 42), (62, 66, 86)
INK, FAINT = (236, 238, 244), (150, 156, 178)
PLAYED, MESSAGE, WRONG, GHOST = (110, 168, 254), (255, 210, 100), (255, 96, 110), (96, 240, 255)

_LONGEST_TEXT = 300
_FARTHEST = 30_000  # pixels; pygame is extremely slow to draw a longer line


@cache
def _font(size: int) -> pygame.font.Font:
    pygame.font.init()
    return pygame.font.Font(None, size)


@lru_cache(maxsize=512)
def text(words: str, colour: Colour = INK, size: int = 20) -> Surface:
    """The text may come from an untrusted recording, so it is cut short and made printable."""
    plain = (c if c.isprintable() and c <= "\uffff" else "?" for c in words[:_LONGEST_TEXT])
    return _font(size).render("".join(plain), True, colour)


def panel(surface: Surface, lines: Iterable[Surface], **place: Point) -> Rect:
    """Draws lines of text on a dark background. `place` is a Rect attribute, such as `center`."""
    rows = [*lines]
    width, step = max(row.get_width() for row in rows) + 16, rows[0].get_height() + 3
    box = Surface((width, step * len(rows) + 10), pygame.SRCALPHA)
    pygame.draw.rect(box, (*PAPER, 215), box.get_rect(), border_radius=5)
    box.blits([(row, (8, 7 + step * n)) for n, row in enumerate(rows)])
    return surface.blit(box, box.get_rect(**place))


def outline(
    surface: Surface,
    lines: Outlines,
    move: Callable[[Point], Point],
    colour: Colour,
    width: int = 2,
    fill: int = 0,
) -> None:
    """`fill` is the alpha of the polygons' insides, for a surface with an alpha channel."""
    for line in lines:
        points = [*map(move, line)]
        if len(points) > 1 and all(abs(n) < _FARTHEST for point in points for n in point):
            if fill and len(points) > 2:
                pygame.draw.polygon(surface, (*colour, fill), points)
            pygame.draw.lines(surface, colour, True, points, width)


def fitting(lines: Outlines, area: Rect) -> Callable[[Point], Point]:
    """Returns the mapping that scales and centres these lines in an area."""
    xs, ys = zip(*(point for line in lines for point in line), strict=True)
    middle = (min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2
    scale = min(area.width / (max(xs) - min(xs) or 1), area.height / (max(ys) - min(ys) or 1))
    return lambda point: (
        area.centerx + (point[0] - middle[0]) * scale,
        area.centery + (point[1] - middle[1]) * scale,
    )
