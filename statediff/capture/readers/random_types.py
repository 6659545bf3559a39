"""Readers for `random`. A generator is one field: its position, and a digest of its state."""

import ctypes
import random
import struct
from collections.abc import Callable

from xxhash import xxh3_64_hexdigest

from ...graph import Role
from ..parts import only_itself
from .reader import Reader, itself, opaque

_C_RANDOM = random.Random.__mro__[1]


class _State(ctypes.Structure):
    _fields_ = (("position", ctypes.c_int), ("words", ctypes.c_uint32 * 624))


def _plain_text(generator: random.Random) -> str:
    *words, position = _C_RANDOM.getstate(generator)  # type: ignore[attr-defined]
    return f"state {xxh3_64_hexdigest(struct.pack('<624I', *words))} at {position}"


def _text_from_memory(generator: random.Random) -> str:
    """The same, thirty times sooner."""
    state = _State.from_address(id(generator) + object.__basicsize__)
    return f"state {xxh3_64_hexdigest(state.words)} at {state.position}"


def _choose() -> Callable[[random.Random], str]:
    sample = random.Random(1)
    sample.random()
    fits = _C_RANDOM.__basicsize__ >= object.__basicsize__ + ctypes.sizeof(_State)
    is_right = fits and _text_from_memory(sample) == _plain_text(sample)
    return _text_from_memory if is_right else _plain_text


state_text = _choose()
READERS = {
    random.Random: Reader((itself(state_text, Role.RANDOM, only_itself),)),
    random.SystemRandom: opaque(),
}
