"""Draws one frame: the floor, what lies on it, and a line of status."""

from typing import TYPE_CHECKING

from pygame import Surface

from .draw_floor import WALL, floor_picture
from .draw_sprites import GOLD, GREEN, sprite, text
from .layout import DOWN, LEFT, RIGHT, UP, centre, middle
from .view import HUD_HEIGHT, Point, fit

if TYPE_CHECKING:
    from .game import Dungeon

FACING = {UP: 0, RIGHT: 90, DOWN: 180, LEFT: 270}
SMALLEST_SPRITE = 16  # in the largest dungeons, a key the size of a cell could not be made out


def draw_scene(surface: Surface, game: "Dungeon") -> None:
    layout, view = game.layout, fit(game.layout, surface.get_size())
    surface.blit(floor_picture(layout, surface.get_size()), (0, 0))

    def put(kind: str, point: Point, number: int = 1, rotation: int = 0) -> None:
        picture = sprite(kind, max(view.cell, SMALLEST_SPRITE), number, rotation)
        x, y = view.place(point)
        surface.blit(picture, picture.get_rect(center=(round(x), round(y))))

    put("start", centre(layout.start))
    put("exit", centre(layout.exit))
    for gateway in layout.gateways:
        if gateway not in layout.doors:
            put("gateway", middle(gateway), rotation=90 * (gateway[0][1] == gateway[1][1]))
    for number, door in enumerate(layout.doors, 1):
        kind = "open door" if f"Door{number}" in game.opened else "door"
        put(kind, middle(door), number, 90 * (door[0][1] == door[1][1]))
    for kind, cells in (("coin", layout.coins), ("key", layout.keys)):
        for number, cell in enumerate(cells, 1):
            if f"{kind.title()}{number}" not in game.taken:
                put(kind, centre(cell), number)
    put("player", game.position(), rotation=FACING[game.heading])
    _draw_status(surface, game)


def _draw_status(surface: Surface, game: "Dungeon") -> None:
    layout, width, y = game.layout, surface.get_width(), HUD_HEIGHT // 2
    surface.fill(WALL, (0, 0, width, HUD_HEIGHT))
    title = (
        text("You are out!", 26, GREEN) if game.done else text(f"Dungeon {layout.asked.seed}", 26)
    )
    surface.blit(title, title.get_rect(midleft=(18, y)))
    coins = sum(name.startswith("Coin") for name in game.taken)
    score = text(f"{coins} / {len(layout.coins)}", 26, GOLD)
    surface.blit(score, score.get_rect(midright=(width - 18, y)))
    surface.blit(sprite("coin", 40), (width - 100, y - 21))
    spacing = min(36, 280 // max(1, len(layout.keys)))
    for number in range(1, len(layout.keys) + 1):
        # A copy, or the key on the floor could fade with it.
        key = sprite("key", 36, number).copy()
        key.set_alpha(255 if f"Key{number}" in game.taken else 70)
        surface.blit(key, (width - 150 - spacing * (len(layout.keys) - number), y - 19))
