"""What a recording keeps of an environment variable: its name, and a short fingerprint."""

import os
from typing import NamedTuple

import xxhash

#: The fingerprint of a variable that is not set.
UNSET = "unset"
# A salt cannot stop anyone from trying likely values, so a fingerprint is too short to single one
# out. These are numbers of hexadecimal digits.
_DIGITS, _DIGITS_IN_PACK = 4, 2


class VariableRead(NamedTuple):
    name: str
    file: str
    line: int
    function: str


def fingerprint(name: str, value: str | bytes | None, seed: int) -> str:
    """The salt is the run's seed, so that two runs of one seed can be compared."""
    if value is None:
        return UNSET
    return xxhash.xxh3_64_hexdigest(os.fsencode(f"{name}=") + os.fsencode(value), seed)[:_DIGITS]


def shortened(whole: str) -> str:
    """Cuts a fingerprint down for a pack, which strangers may read."""
    return whole if whole == UNSET else whole[:_DIGITS_IN_PACK]


def fingerprints_match(one: str, other: str) -> bool:
    """Either may have been shortened."""
    return one.startswith(other) or other.startswith(one)
