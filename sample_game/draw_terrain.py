"""Ground, planks, spikes and tracks: the part of a level that never moves."""

import random
from functools import cache, lru_cache

from pygame import Surface

from .draw_canvas import GOLD, INK, THEMES, WHITE, Canvas, View, mix
from .map_tiles import SOLID, Tiles, tile_at
from .physics import TILE

HALF = TILE / 2
WOOD = (190, 132, 84)
VARIANTS = 4


def draw_terrain(view: View, tiles: Tiles, theme: str) -> None:
    width, height = view.surface.get_size()
    first = max(0, view.left // TILE)
    for column in range(first, min(len(tiles[0]), first + width // TILE + 2)):
        x = column * TILE - view.left
        for y, sprite in _column(tiles, theme, column):
            if -TILE < y - view.top < height:
                view.surface.blit(sprite, (x, y - view.top))


@lru_cache(maxsize=512)
def _column(tiles: Tiles, theme: str, column: int) -> list[tuple[int, Surface]]:
    def solid(across: int, down: int) -> bool:
        """Beyond the map's edge, its last tile goes on."""
        across = min(max(across, 0), len(tiles[0]) - 1)
        return tiles[min(max(down, 0), len(tiles) - 1)][across] in SOLID

    sprites = []
    for row in range(len(tiles)):
        tile, dice = tiles[row][column], random.Random(column * 1009 + row)
        variant = dice.randrange(VARIANTS)
        if tile in SOLID:
            sides = ((0, -1), (0, 1), (-1, 0), (1, 0))
            bare = tuple(not solid(column + dx, row + dy) for dx, dy in sides)
            buried = all(solid(column + dx, row + dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1))
            sprite = _ground(theme, bare, buried, variant)
        elif tile == "=":
            sprite = _plank()
        elif tile == "^":
            sprite = _spikes()
        elif tile in "-|":
            sprite = _track(upright=tile == "|")
        elif tile_at(tiles, column, row + 1) == "#":
            sprite = _plants(theme, dice.randrange(12))
        elif tile_at(tiles, column, row - 1) == "#" and variant < 2:
            sprite = _vines(theme, variant)
        else:
            continue
        sprites.append((row * TILE, sprite))
    return sprites


@cache
def _ground(theme: str, bare: tuple[bool, ...], buried: bool, variant: int) -> Surface:
    top, bottom, left, right = bare
    rock, turf = THEMES[theme].rock, THEMES[theme].turf
    canvas, dice = Canvas(TILE, TILE, zoom=3), random.Random(variant)
    # A side that joins more ground runs off the canvas, which squares its corners.
    x0, x1 = -HALF if left else -TILE, HALF if right else TILE
    y0, y1 = -HALF if top else -TILE, HALF if bottom else TILE
    canvas.box(mix(rock, INK, 0.75), x0, y0, x1 - x0, y1 - y0, 6)
    canvas.box(mix(rock, INK, 0.5), x0 + 2, y0 + 2, x1 - x0 - 4, y1 - y0 - 4, 5)
    for y in (-HALF, 0.0):
        joint = dice.uniform(-7, 7)
        for start, end in ((-HALF, joint), (joint, HALF)):
            stone = mix(rock, INK, dice.uniform(0, 0.22) + 0.24 * buried)
            canvas.box(mix(stone, WHITE, 0.08), start + 1, y + 1, end - start - 2, 15, 4)
            canvas.box(stone, start + 1, y + 3, end - start - 2, 14, 4)
    if top:
        for shade, drop in ((mix(rock, INK, 0.7), 3), (mix(turf, INK, 0.3), 0)):
            for x in (-13.5, -4.5, 4.5, 13.5):
                canvas.oval(shade, x, -10 + drop, 4.8, 4 + (x * 7 + variant * 5) % 3)
        canvas.box(turf, x0, -HALF, x1 - x0, 8, 4)
        canvas.box(mix(turf, WHITE, 0.45), x0 + 2, -HALF, x1 - x0 - 4, 2.5, 1)
    return canvas.finish()


@cache
def _plants(theme: str, variant: int) -> Surface:
    turf, dice = THEMES[theme].turf, random.Random(variant)
    canvas = Canvas(TILE, TILE, clear=turf)
    if variant < 2:
        for x, radius in ((-9.0, 8), (8.0, 9), (-1.0, 12)):
            canvas.oval(mix(turf, INK, 0.5 + x / 150), x, HALF - 2, radius)
    for _ in range(variant % 5):
        x = dice.uniform(-13, 13)
        for lean in (-4, 0, 4):
            tip = (x + lean, HALF - dice.uniform(4, 9))
            canvas.polygon(mix(turf, INK, 0.15), [(x - 2, HALF), tip, (x + 2, HALF)])
    if variant > 8:
        x, petal = dice.uniform(-10, 10), ((255, 150, 190), WHITE, (170, 170, 255))[variant - 9]
        canvas.line(mix(turf, INK, 0.3), (x, HALF), (x + 1, 7), 1.5)
        for dx, dy in ((-2, 0), (2, 0), (0, -2), (0, 2)):
            canvas.oval(petal, x + 1 + dx, 6 + dy, 2)
        canvas.oval(GOLD, x + 1, 6, 1.4)
    return canvas.finish()


@cache
def _vines(theme: str, variant: int) -> Surface:
    colour, dice = mix(THEMES[theme].turf, INK, 0.45), random.Random(variant)
    canvas = Canvas(TILE, TILE, clear=colour)
    for x in (-9 + variant * 4, 7):
        length = dice.randrange(12, 28)
        canvas.line(colour, (x, -HALF), (x, length - HALF), 1.4)
        for leaf in range(1, length // 5 + 1):
            canvas.oval(colour, x + (-2 if leaf % 2 else 2), leaf * 5 - HALF, 2.6, 1.7)
    return canvas.finish()


@cache
def _plank() -> Surface:
    canvas = Canvas(TILE, TILE)
    canvas.box(mix(WOOD, INK, 0.7), -HALF, -HALF, TILE, 12, 2)
    canvas.box(WOOD, 1 - HALF, -HALF, TILE - 2, 9, 2)
    canvas.box(mix(WOOD, WHITE, 0.35), 1 - HALF, -HALF, TILE - 2, 2.5, 1)
    for x in (-13, 13):
        canvas.oval(mix(WOOD, INK, 0.6), x, -12.5, 1.2)
    return canvas.finish()


@cache
def _spikes() -> Surface:
    canvas = Canvas(TILE, TILE)
    for x in (-11.5, 0, 11.5):
        canvas.polygon((150, 156, 190), [(x - 5.5, HALF), (x, -3), (x + 5.5, HALF)])
        canvas.polygon((236, 240, 255), [(x - 5.5, HALF), (x, -3), (x, HALF)])
    return canvas.finish(outline=True)


@cache
def _track(upright: bool) -> Surface:
    canvas = Canvas(TILE, TILE, clear=GOLD)
    for along in (-12, 0, 12):
        canvas.oval((*GOLD, 110), *((0, along) if upright else (along, -12)), 1.8)
    return canvas.finish()
