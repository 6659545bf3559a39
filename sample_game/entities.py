"""What a bot sees of a level."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from .map_tiles import Tiles, find
from .physics import centre
from .rays import beam_end

if TYPE_CHECKING:
    from .game import Platformer

Entity = dict[str, object]


def entities(game: Platformer) -> Iterator[Entity]:
    if game.ended_at is None or game.has_just_ended:
        player = game.player
        is_down = player.grounded and not player.slamming
        yield _entity("Player", "Player", player.body.position, None if is_down else "airborne")
    for switch in game.switches:
        state = "on" if switch.on else "off"
        yield _entity(switch.name, "Switch", centre(switch.column, switch.row), state)
    for plate in game.plates:
        state = "down" if plate.held_by else "up"
        yield _entity(plate.name, "Switch", centre(plate.column, plate.row), state)
    if game.most_clones:
        # As a door, its state makes a layer: else a bot would see no gain in leaving a clone.
        yield _entity("Clones", "Door", game.start, tuple(clone.ended_in for clone in game.clones))
        for clone in game.clones:
            yield _entity(clone.name, "Platform", clone.body.position)
    for door in game.doors:
        state = "closed" if door.opened_at is None else "open"
        yield _entity(door.name, "Door", centre(door.column, door.row + door.height - 1), state)
    for ray in game.rays:
        end_x, end_y = beam_end(game, ray)
        middle = (ray.x + end_x) / 2, (ray.y + end_y) / 2
        yield _entity(ray.name, "Hazard", middle, "on" if ray.on else "off")
    for number, platform in enumerate(game.platforms, 1):
        yield _entity(f"Platform{number}", "Platform", platform.body.position)
    for enemy in game.enemies:
        yield _entity(enemy.name, "Enemy", enemy.body.position, enemy.health)
    for cell, pickup in game.pickups.items():
        yield _entity(pickup.name, "Pickup", centre(*cell))
    yield from _built_in(game.tiles)


@lru_cache(maxsize=8)
def _built_in(tiles: Tiles) -> list[Entity]:
    exits = [_entity("Exit", "Exit", centre(x, y)) for _, x, y in find(tiles, "E")]
    spikes = enumerate(find(tiles, "^"), 1)
    return exits + [_entity(f"Spikes{n}", "Hazard", centre(x, y)) for n, (_, x, y) in spikes]


def _entity(name: str, kind: str, position: tuple[float, float], state: object = None) -> Entity:
    return {"name": name, "type": kind, "position": position, "state": state}
