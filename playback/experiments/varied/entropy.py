"""Gives a fixed stream of chance to all that would ask the system for some."""

import random

from ....engine.stand_ins import chance
from ..circumstances import STILL
from ..witness import Witness


class _Entropy(random.Random):
    def __init__(self, witness: Witness, setting: int) -> None:
        super().__init__(STILL)
        self._witness, self._varied = witness, random.Random(setting)

    def getrandbits(self, k: int, /) -> int:
        # Both are drawn from, so that a line that is not varied gets what it would if none were.
        still, varied = super().getrandbits(k), self._varied.getrandbits(k)
        return varied if self._witness.is_chosen else still


def install(witness: Witness, setting: int) -> None:
    witness.go_betweens = ("tempfile",)
    chance.install(witness, _Entropy(witness, setting))
