"""The game: find each key, open its door, and reach the exit."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from simreplay.engine import Inputs, Setup

from .generator import generate
from .layout import CELL, DOWN, LEFT, OPPOSITE, RIGHT, STEPS, UP, Layout, beside, centre, middle
from .level_name import read_name
from .measures import Measures, measure
from .view import fit

if TYPE_CHECKING:
    import pygame

SPEED = 7.5 * CELL  # a cell in 8 frames at 60 a second, which `moves` relies on
LONGEST_FRAME = 0.25  # after a longer stall the game slows down rather than skips ahead
SLACK = 1e-6  # rounding in dt must not leave the player a hair before or after a centre
ARROWS = {"left": LEFT, "right": RIGHT, "up": UP, "down": DOWN}


class Dungeon:
    size = (720, 720)
    controls = [*ARROWS]
    levels = ["dungeon:1"]
    level_families = ["dungeon"]
    moves = {arrow: [(arrow, 8)] for arrow in ARROWS}

    def __init__(self, setup: Setup) -> None:
        self.emit = setup.emit
        self.layout = self.build(setup.level or self.levels[0])
        # The player is `along` units from the centre of `cell`, towards the side `heading`.
        self.cell, self.heading, self.along = self.layout.start, DOWN, 0.0
        self.next_turn = 0
        self.taken: list[str] = []
        self.opened: list[str] = []
        self.done = False

    def build(self, level: str) -> Layout:
        """Override this to play or measure a layout of your own."""
        return generate(read_name(level))

    def update(self, inputs: Inputs, dt: float) -> None:
        held = [side for arrow, side in ARROWS.items() if inputs.held(arrow)]
        if self.along:
            self._steer(inputs, held)
        left = SPEED * min(dt, LONGEST_FRAME)
        while left > SLACK and not self.done and (self.along or self._set_off(held)):
            step = min(left, CELL - self.along)
            self.along += step
            left -= step
            if self.along > CELL - SLACK:
                self._arrive()

    def draw(self, surface: "pygame.Surface") -> None:
        # Imported here, so that a run without a window never loads pygame.
        from .draw_scene import draw_scene

        draw_scene(surface, self)

    def screen_position(self, x: float, y: float) -> tuple[float, float]:
        return fit(self.layout, self.size).place((x, y))

    def position(self) -> tuple[float, float]:
        (x, y), (dx, dy) = centre(self.cell), STEPS[self.heading]
        return x + dx * self.along, y + dy * self.along

    def entities(self) -> Iterator[dict[str, object]]:
        layout = self.layout
        yield {"name": "Player", "type": "Player", "position": self.position()}
        for number, cell in enumerate(layout.keys, 1):
            if (name := f"Key{number}") not in self.taken:
                yield {"name": name, "type": "Key", "position": centre(cell)}
        for number, door in enumerate(layout.doors, 1):
            state = "open" if (name := f"Door{number}") in self.opened else "locked"
            yield {"name": name, "type": "Door", "position": middle(door), "state": state}
        for number, cell in enumerate(layout.coins, 1):
            if (name := f"Coin{number}") not in self.taken:
                yield {"name": name, "type": "Pickup", "position": centre(cell)}
        yield {"name": "Exit", "type": "Exit", "position": centre(layout.exit)}

    def measures(self) -> Measures:
        return measure(self.layout)

    def _steer(self, inputs: Inputs, held: list[int]) -> None:
        """Between two cells the player may turn back, and a tap is kept for the next centre."""
        back, ahead = OPPOSITE[self.heading], beside(self.cell, self.heading)
        if back in held and self.heading not in held:
            self.cell, self.heading, self.along = ahead, back, CELL - self.along
            self.next_turn = 0
            return
        for arrow, side in ARROWS.items():
            if side in held and side != back and inputs.pressed(arrow):
                self.next_turn = side

    def _set_off(self, held: list[int]) -> bool:
        # Turning comes before going straight on, so that two held keys take the next opening.
        wishes = sorted(
            held, key=lambda side: (side == OPPOSITE[self.heading], side == self.heading)
        )
        tapped, self.next_turn = self.next_turn, 0
        for side in [tapped, *wishes] if tapped else wishes:
            if self._is_open(side) and self._unlock(side):
                self.heading = side
                return True
        return False

    def _is_open(self, side: int) -> bool:
        layout, ahead = self.layout, beside(self.cell, side)
        if layout.holds(self.cell):
            return bool(layout.open_sides(self.cell) & side)
        if layout.holds(ahead):
            return bool(layout.open_sides(ahead) & OPPOSITE[side])
        # A hole in the outer wall leads to a ledge. Without its edge a bot would search for ever.
        return layout.holds(ahead, margin=1)

    def _unlock(self, side: int) -> bool:
        """Opens the door on this side, if there is one. False if it stays locked."""
        ahead = beside(self.cell, side)
        for number, door in enumerate(self.layout.doors, 1):
            if self.cell in door and ahead in door and f"Door{number}" not in self.opened:
                if f"Key{number}" not in self.taken:
                    return False
                self.opened.append(f"Door{number}")
                self.emit("OPENED", entity=f"Door{number}", associated="Player")
        return True

    def _arrive(self) -> None:
        self.cell, self.along = beside(self.cell, self.heading), 0.0
        for kind, cells in (("Key", self.layout.keys), ("Coin", self.layout.coins)):
            for number, cell in enumerate(cells, 1):
                if cell == self.cell and (name := f"{kind}{number}") not in self.taken:
                    self.taken.append(name)
                    self.emit("PICKED_UP", entity=name, associated="Player")
        if self.cell == self.layout.exit:
            self.emit("EXIT", entity="Exit", associated="Player")
            self.done = True
