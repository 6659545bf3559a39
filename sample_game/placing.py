"""Puts into a level what its map shows, besides the terrain and the rays."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from .enemies import BREEDS, Enemy
from .fixtures import Door, Pickup, Platform, Switch
from .map_tiles import BODIES, DOORS, LEGEND, PLATES, SWITCHES, find
from .physics import centre
from .plates import Plate
from .player import Player
from .props import Prop

if TYPE_CHECKING:
    from .game import Platformer


def place_all(game: Platformer) -> None:
    """Names count from left to right, the same each time."""
    counts: Counter[str] = Counter()
    for character, column, row in find(game.tiles, "P$+" + BODIES + SWITCHES + PLATES):
        kind = LEGEND[character]
        counts[kind] += 1
        name = f"{kind.title()}{counts[kind]}"
        if kind == "player":
            game.start = centre(column, row)
            game.player = Player(game.space, game.start)
        elif kind in BREEDS:
            game.enemies.append(Enemy(game, name, kind, *centre(column, row)))
        elif kind in ("coin", "heart"):
            game.pickups[column, row] = Pickup(name, kind)
        elif kind == "switch":
            game.switches.append(Switch(f"Switch{character}", column, row))
            _add_door(game, int(character))
        elif kind == "plate":
            number = PLATES.index(character) + 1
            game.plates.append(Plate(f"Plate{number}", column, row))
            _add_door(game, number)
        elif kind == "platform":
            game.platforms.append(Platform(game.space, game.tiles, column, row))
        else:
            game.props.append(Prop(game, kind, column, row))


def _add_door(game: Platformer, number: int) -> None:
    if DOORS[number - 1] in "".join(game.tiles):
        game.doors.append(Door(game.space, game.tiles, number))
