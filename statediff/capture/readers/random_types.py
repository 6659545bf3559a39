"""Readers for `random`. A generator is one field: its position, and a digest of its state."""

import random
import struct
from collections.abc import Callable

from xxhash import xxh3_64_hexdigest

from ...graph import Role
from ...insides import peek
from ..parts import only_itself
from .reader import Reader, itself, opaque

_STATE = struct.Struct("<i624I")
_C_RANDOM = random.Random.__mro__[1]


def _plain_state(generator: random.Random) -> bytes:
    *words, position = _C_RANDOM.getstate(generator)  # type: ignore[attr-defined]
    return _STATE.pack(position, *words)


def _raw_state(generator: random.Random) -> bytes:
    """The same bytes, thirty times sooner."""
    return peek(id(generator) + object.__basicsize__, _STATE.size)


def _choose() -> Callable[[random.Random], bytes]:
    sample = random.Random(1)
    sample.random()
    fits = _C_RANDOM.__basicsize__ >= object.__basicsize__ + _STATE.size
    return _raw_state if fits and _raw_state(sample) == _plain_state(sample) else _plain_state


def _describe(generator: random.Random) -> str:
    state = _state(generator)
    return f"state {xxh3_64_hexdigest(state[4:])} at {int.from_bytes(state[:4], 'little')}"


_state = _choose()
READERS = {
    random.Random: Reader((itself(_describe, Role.RANDOM, only_itself),)),
    random.SystemRandom: opaque(),
}
