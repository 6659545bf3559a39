"""One picture of the game, from back to front. Nothing that draws may change the game."""

from functools import lru_cache

from pygame import Surface

from .draw_backdrop import draw_backdrop
from .draw_canvas import View
from .draw_clones import draw_clone, draw_plate
from .draw_creatures import draw_enemy, draw_player
from .draw_effects import draw_effect, screen_shake
from .draw_hud import draw_hud
from .draw_objects import (
    draw_door,
    draw_exit,
    draw_pickup,
    draw_platform,
    draw_prop,
    draw_shot,
    draw_switch,
)
from .draw_rays import draw_ray
from .draw_terrain import draw_terrain
from .game import Platformer
from .map_tiles import Cell, Tiles, find
from .physics import TILE
from .rays import beam_end


def draw_scene(surface: Surface, game: Platformer) -> None:
    view, time = View(surface, *camera(surface.get_size(), game)), game.time
    climbed = len(game.tiles) * TILE - view.top - surface.get_height()
    draw_backdrop(view, game.theme, climbed, time)
    for column, row in _exits(game.tiles):
        draw_exit(view, column, row, time)
    draw_terrain(view, game.tiles, game.theme)
    for switch in game.switches:
        draw_switch(view, switch)
    for plate in game.plates:
        draw_plate(view, plate)
    for door in game.doors:
        draw_door(view, door, time)
    for ray in game.rays:
        draw_ray(view, ray, beam_end(game, ray), time - game.started_at)
    for platform in game.platforms:
        draw_platform(view, platform)
    for (column, row), pickup in game.pickups.items():
        draw_pickup(view, pickup.kind, column, row, time)
    for prop in game.props:
        draw_prop(view, prop)
    for enemy in game.enemies:
        draw_enemy(view, enemy, game.player.body.position.x, time)
    for clone in game.clones:
        draw_clone(view, clone, time)
    if game.ended_at is None:
        draw_player(view, game.player, time)
    for shot in game.shots:
        draw_shot(view, shot)
    for effect in game.effects:
        draw_effect(view, effect, time)
    draw_hud(surface, game)


def camera(size: tuple[int, int], game: Platformer) -> tuple[int, int]:
    """The top left of the view, within the level. A small level is centred, at the bottom."""
    width, height = size
    spare_x, spare_y = len(game.tiles[0]) * TILE - width, len(game.tiles) * TILE - height
    left = spare_x / 2 if spare_x < 0 else min(max(game.camera_x - width / 2, 0), spare_x)
    top = min(max(game.camera_y - height * 0.55, 0), spare_y)
    shake_x, shake_y = screen_shake(game.effects, game.time)
    return round(left + shake_x), round(top + shake_y)


@lru_cache(maxsize=8)
def _exits(tiles: Tiles) -> tuple[Cell, ...]:
    return tuple((column, row) for _, column, row in find(tiles, "E"))
