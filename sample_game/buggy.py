"""The same game with one bug, to show what a desync looks like."""

import random

from .game import Platformer


class BuggyPlatformer(Platformer):
    def bat_target(self, x: float, y: float, spread: float) -> tuple[float, float]:
        # The bats get dice of their own, so that adding one does not change the loot.
        dice = random.Random()  # The bug: with no seed, it takes one from the operating system.
        return x + dice.uniform(-spread, spread), y + dice.uniform(-spread, spread)
