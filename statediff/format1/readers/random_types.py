"""Readers for `random`. A generator is one field: its position, and a digest of its state."""

import random
import struct

import xxhash

from ...graph import Role
from .reader import Reader, itself, opaque


def _describe(generator: random.Random) -> str:
    *words, position = random.Random.__mro__[1].getstate(generator)  # type: ignore[attr-defined]
    return f"state {xxhash.xxh3_64_hexdigest(struct.pack('<624I', *words))} at {position}"


READERS = {random.Random: Reader((itself(_describe, Role.RANDOM),)), random.SystemRandom: opaque()}
