"""Draws what never changes: the walls, and a floor of matched tiles."""

from functools import lru_cache

import pygame
from pygame import Color, Rect, Surface

from .layout import STEPS, Layout
from .survey import open_squares
from .tiles import PIECES, Tile, match_tile
from .view import fit

NIGHT = (15, 14, 24)
WALL = (33, 31, 48)
FINE = 64  # a tile is drawn this large and scaled to fit, which smooths its corners
BORDER = 9  # the wall's share of that, on each side
TINTS = ((86, 104, 146), (76, 126, 110), (132, 92, 124), (140, 112, 82), (74, 122, 140))


@lru_cache(maxsize=2)
def floor_picture(layout: Layout, size: tuple[int, int]) -> Surface:
    picture, view = Surface(size), fit(layout, size)
    picture.fill(NIGHT)
    cell, rim = view.cell, view.cell // 5
    whole = Rect(view.left, view.top, layout.asked.width * cell, layout.asked.height * cell)
    pygame.draw.rect(picture, WALL, whole.inflate(2 * rim, 2 * rim), border_radius=2 * rim)
    for x, y in layout.cells():
        tint = TINTS[layout.section((x, y)) % len(TINTS)]
        tile = _tile_picture(match_tile(layout.open_sides((x, y))), tint, cell)
        place = tile.get_rect(topleft=(view.left + x * cell, view.top + y * cell))
        picture.blit(tile, place)
        for side, (dx, dy) in STEPS.items():
            if layout.open_sides((x, y)) & side and not layout.holds((x + dx, y + dy)):
                gap = place.inflate(-cell // 3, -cell // 3).move(dx * cell // 2, dy * cell // 2)
                picture.fill(tint, gap)
    # Each open square is paved from centre to centre, and a little beyond: together, a room.
    half, reach = cell // 2, cell // 4
    for x, y in open_squares(layout):
        base = Color(TINTS[layout.section((x, y)) % len(TINTS)])
        paved = Rect(view.left + x * cell + half, view.top + y * cell + half, cell, cell)
        paved.inflate_ip(2 * reach, 2 * reach)
        for dx, dy in ((0, 0), (1, 0), (0, 1), (1, 1)):
            slab = Rect(view.left + (x + dx) * cell, view.top + (y + dy) * cell, cell, cell)
            light = 0.2 if (x + dx + y + dy) % 2 else 0.13
            picture.fill(base.lerp("white", light), slab.clip(paved))
    return picture


@lru_cache(maxsize=256)
def _tile_picture(tile: Tile, tint: tuple[int, int, int], cell: int) -> Surface:
    picture = Surface((FINE, FINE), depth=32)
    picture.fill(WALL)
    for colour, border in ((Color(tint).lerp(WALL, 0.55), BORDER - 3), (Color(tint), BORDER)):
        hub = picture.get_rect().inflate(-2 * border, -2 * border)
        pygame.draw.rect(picture, colour, hub, border_radius=14)
        for side, (dx, dy) in STEPS.items():
            if PIECES[tile.piece] & side:
                arm = hub.move(dx * hub.width // 2, dy * hub.height // 2)
                pygame.draw.rect(picture, colour, arm)
    # pygame turns anticlockwise.
    turned = pygame.transform.rotate(picture, -tile.rotation)
    return pygame.transform.smoothscale(turned, (cell, cell))
