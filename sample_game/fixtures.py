"""What is built into a level: pickups, switches, doors, platforms, spikes and the exit."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import pymunk

from .map_tiles import DOORS, SWITCHES, Tiles, find, tile_at, track_end
from .physics import (
    GROUND_FILTER,
    LIFT_FILTER,
    NO_COLLISIONS,
    PLANK_FILTER,
    PLANK_THICKNESS,
    TILE,
    add_block,
    add_body,
    centre,
)
from .player import FULL_HEALTH

if TYPE_CHECKING:
    from .game import Platformer

PICKUP_SCORES = {"coin": 10, "gem": 50, "heart": 0}
PLATFORM_WIDTH = 3 * TILE
PLATFORM_TOP_SPEED = 140.0
DOOR_INSET = 6


class Pickup(NamedTuple):
    name: str
    kind: str


@dataclass
class Switch:
    name: str
    column: int
    row: int
    on: bool = False


class Door:
    """Door 1 is drawn with the letter A, and is opened by switch 1 or plate 1."""

    def __init__(self, space: pymunk.Space, tiles: Tiles, number: int) -> None:
        cells = list(find(tiles, DOORS[number - 1]))
        self.name = f"Door{number}"
        _, self.column, self.row = cells[0]
        self.height = len(cells)
        self.opened_at: float | None = None
        left, top = self.column * TILE, self.row * TILE
        right, bottom = left + TILE, top + self.height * TILE
        self.shape = add_block(space, left + DOOR_INSET, top, right - DOOR_INSET, bottom)


class Platform:
    """Glides to the end of its track and back, slowing at each end."""

    def __init__(self, space: pymunk.Space, tiles: Tiles, column: int, row: int) -> None:
        end_column, end_row = track_end(tiles, column, row)
        self.start_x, self.start_y = (column + 0.5) * TILE, row * TILE + PLANK_THICKNESS / 2
        self.travel_x, self.travel_y = (end_column - column) * TILE, (end_row - row) * TILE
        self.body = pymunk.Body(body_type=pymunk.Body.KINEMATIC)
        self.body.position = self.start_x, self.start_y
        deck = pymunk.Poly.create_box(self.body, (PLATFORM_WIDTH, PLANK_THICKNESS))
        # A lift carries only the player: it would press anything beneath it through the floor.
        add_body(space, deck, LIFT_FILTER if self.travel_y else PLANK_FILTER, friction=1.0)

    def move(self, seconds: float, dt: float) -> None:
        """Sets the velocity that takes it, in `dt`, to where it belongs `seconds` into a level."""
        length = max(abs(self.travel_x + self.travel_y), 3 * TILE)
        share = (1 - math.cos(2 * PLATFORM_TOP_SPEED / length * seconds)) / 2
        x, y = self.body.position
        self.body.velocity = (
            (self.start_x + share * self.travel_x - x) / dt,
            (self.start_y + share * self.travel_y - y) / dt,
        )


def touch_fixtures(game: Platformer, x: float, y: float) -> None:
    """Applies whatever shares a cell with the player."""
    column = int(x // TILE)
    for cell in ((column, int((y - 10) // TILE)), (column, int((y + 10) // TILE))):
        if cell in game.pickups:
            _pick_up(game, cell)
    row = int(y // TILE)
    tile = tile_at(game.tiles, column, row)
    if tile == "^" and y % TILE > 8:
        game.hurt_player("Spikes", from_x=x)
    elif tile in SWITCHES:
        _throw_switch(game, tile)
    elif tile == "E" or tile_at(game.tiles, column, row + 1) == "E":
        game.finish()


def _pick_up(game: Platformer, cell: tuple[int, int]) -> None:
    pickup, player = game.pickups.pop(cell), game.player
    player.score += PICKUP_SCORES[pickup.kind]
    if pickup.kind == "heart":
        player.health = min(FULL_HEALTH, player.health + 1)
    game.emit("PICKED_UP", entity=pickup.name, associated="Player")
    game.show(pickup.kind, *centre(*cell))


def _throw_switch(game: Platformer, digit: str) -> None:
    switch = next(switch for switch in game.switches if switch.name == f"Switch{digit}")
    if switch.on:
        return
    switch.on = True
    game.emit("TOUCHED", entity=switch.name, associated="Player")
    game.show("switch", *centre(switch.column, switch.row))
    for message, name in work(game, switch.name, since=game.time):
        game.emit(message, entity=name, associated=switch.name)


def work(game: Platformer, switch: str, *, since: float | None) -> list[tuple[str, str]]:
    """Opens the door and stops the rays of a switch or a plate, or undoes that if `since` is None.

    Returns each (message, entity) that tells of it.
    """
    is_on, changes = since is not None, []
    for door in game.doors:
        if door.name == f"Door{switch[-1]}":
            door.opened_at = since
            door.shape.filter = NO_COLLISIONS if is_on else GROUND_FILTER
            changes.append(("OPENED" if is_on else "CLOSED", door.name))
    for ray in game.rays:
        if ray.switch == switch:
            ray.on = not is_on
            changes.append(("DISABLED" if is_on else "ENABLED", ray.name))
    return changes
