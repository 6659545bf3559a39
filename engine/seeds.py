"""Derives a separate seed for each use from the run's seed, so that no two are correlated."""

import random

import xxhash

MAX_SEED = 2**63 - 1
MAX_HASH_SEED = 2**32 - 1


def new_seed() -> int:
    return random.SystemRandom().randrange(1, 10**9)


def secret_seed() -> int:
    """Returns an unguessable seed for a shipped game, since it also seeds `uuid4` and `secrets`."""
    return random.SystemRandom().randrange(MAX_SEED)


def derive(seed: int, use: str) -> int:
    return xxhash.xxh3_64_intdigest(f"{use} {seed}".encode())


def hash_seed(seed: int) -> int:
    """Returns PYTHONHASHSEED. Never 0, which disables the salt and would hide set-order bugs."""
    return 1 + derive(seed, "hash") % MAX_HASH_SEED
