"""Gives the game's own code seeded random numbers where it asks the system for entropy."""

import os
import random
import sys
from typing import Any

from ..patches import Patches

_WRAPPERS = ("random", "secrets", "uuid", "numpy", __name__)


def install(patches: Patches, entropy: random.Random) -> None:
    real_seed = random.Random.seed

    def seed_generator(generator: random.Random, a: Any = None, version: int = 2) -> None:
        if a is None and patches.is_own(sys._getframe(1), _WRAPPERS):
            a = entropy.getrandbits(128)
        real_seed(generator, a, version)

    seed_generator.__module__ = "chance"  # its name in recordings under rules 1
    patches.set(random.Random, seed=seed_generator)
    patches.set(random, seed=vars(random)["_inst"].seed)
    patches.set_for_game(os, _WRAPPERS, urandom=entropy.randbytes)
    # SystemRandom draws on this, and numpy seeds from a SystemRandom.
    patches.set_for_game(random, _WRAPPERS, _urandom=entropy.randbytes)
