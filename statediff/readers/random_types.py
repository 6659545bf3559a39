"""Readers for `random`. A generator is one field: its position, and a digest of its state."""

import random
import struct

import xxhash

from .. import memory
from ..layout import Role
from ..sources import Sources
from .reader import Reader, itself, opaque

_STATE = struct.Struct("<i624I")
_C_RANDOM = random.Random.__mro__[1]


def _plain_state(generator: random.Random) -> bytes:
    *words, position = _C_RANDOM.getstate(generator)  # type: ignore[attr-defined]
    return _STATE.pack(position, *words)


def _raw_state(generator: random.Random) -> bytes:
    """The same bytes, thirty times sooner."""
    return memory.read(id(generator) + object.__basicsize__, _STATE.size)


def _raw_state_is_right() -> bool:
    probe = random.Random(1)
    probe.random()
    fits = _C_RANDOM.__basicsize__ >= object.__basicsize__ + _STATE.size
    return fits and _raw_state(probe) == _plain_state(probe)


_RAW_IS_RIGHT = memory.USABLE and _raw_state_is_right()


def _describe(generator: random.Random) -> str:
    state = _raw_state(generator) if _RAW_IS_RIGHT and memory.USABLE else _plain_state(generator)
    position = int.from_bytes(state[:4], "little")
    return f"state {xxhash.xxh3_64_hexdigest(state[4:])} at {position}"


def _sources(rows: list[random.Random]) -> Sources | None:
    first = object.__basicsize__ // 8
    words = memory.indexes(memory.addresses(rows), *range(first, _C_RANDOM.__basicsize__ // 8))
    return Sources(owners=rows, words=words) if _RAW_IS_RIGHT else None


READERS = {
    random.Random: Reader((itself(_describe, Role.RANDOM, _sources),)),
    random.SystemRandom: opaque(),
}
