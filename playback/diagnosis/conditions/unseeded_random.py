"""Replaces the system's entropy with a seeded stream."""

import random
from functools import cache
from itertools import count

from ....engine.shims import randomness
from ..call_sites import CallSiteRecorder
from ..run_conditions import STILL
from .kind import CauseKind

# A few seeds would miss a rare roll, so these two settings roll very low and very high.
_LOW, _HIGH = 2, 3
_RARE = 0.001
_PLAIN_EVERY = 8  # calls, so that a loop that waits for another value gets one


@cache
def _extreme_seed(is_high: bool) -> int:
    return next(seed for seed in count() if abs(random.Random(seed).random() - is_high) < _RARE)


class _Entropy(random.Random):
    def __init__(self, call_sites: CallSiteRecorder, setting: int) -> None:
        super().__init__(STILL)
        self._call_sites, self._setting, self._varied = call_sites, setting, random.Random(setting)
        self._calls = 0

    def _draw(self, bits: int) -> tuple[int, bool]:
        """Returns the bits, and whether they are to be made extreme."""
        # Both are drawn from, so that a line that is not varied gets what it would if none were.
        still, varied = super().getrandbits(bits), self._varied.getrandbits(bits)
        if not self._call_sites.is_chosen:
            return still, False
        self._calls += 1
        return varied, self._setting in (_LOW, _HIGH) and self._calls % _PLAIN_EVERY > 0

    def getrandbits(self, k: int, /) -> int:
        """The shims call this to seed a new generator."""
        seed, is_extreme = self._draw(k)
        return _extreme_seed(self._setting == _HIGH) if is_extreme else seed

    def randbytes(self, n: int) -> bytes:
        bits, is_extreme = self._draw(8 * n)
        data = bits.to_bytes(n)
        return bytes([0xFF * (self._setting == _HIGH)]) + data[1:] if is_extreme and n else data


def _install(call_sites: CallSiteRecorder, setting: int) -> None:
    call_sites.through = ("tempfile",)
    randomness.install(call_sites, _Entropy(call_sites, setting))


KIND = CauseKind(
    name="unseeded-random",
    meaning="the state depends on randomness that the run did not seed",
    advice="Draw from setup.rng or the global random, or seed your own generator from one of them.",
    conditions={"fresh generators": range(1, 9)},
    precedence=20,
    skip_reason=lambda game: "the run's seed sets a script's" if game.seeds_generators else None,
    needs_use=True,
    install=_install,
    held_as="generators",
    source="a fresh generator",
    varies_by_line=True,
)
