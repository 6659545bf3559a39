"""Pressure plates, which open a door and stop rays only while somebody stands on them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from .fixtures import work
from .physics import TILE, centre
from .player import HALF_WIDTH, Player

if TYPE_CHECKING:
    from .game import Platformer

PLATE_WIDTH = 2 * TILE


@dataclass
class Plate:
    name: str
    column: int
    row: int
    held_by: tuple[str, ...] = ()

    def bears(self, fox: Player) -> bool:
        (x, y), (middle_x, middle_y) = fox.body.position, centre(self.column, self.row)
        is_over = abs(x - middle_x) < PLATE_WIDTH / 2 + HALF_WIDTH
        return fox.grounded and is_over and abs(y - middle_y) < TILE / 4


def press_plates(game: Platformer) -> None:
    foxes = [("Player", game.player), *((clone.name, clone) for clone in game.clones)]
    for plate in game.plates:
        before, after = plate.held_by, tuple(name for name, fox in foxes if plate.bears(fox))
        if after == before:
            continue
        plate.held_by = after
        for message, these, others in (("PRESSED", after, before), ("RELEASED", before, after)):
            for name in these:
                if name not in others:
                    game.emit(message, entity=plate.name, associated=name)
        if not (before and after):
            for message, name in work(game, plate.name, since=game.time if after else None):
                game.emit(message, entity=name, associated=plate.name)
