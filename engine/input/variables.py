"""What a recording keeps of an environment variable: its name, and a short fingerprint."""

import os
from typing import NamedTuple

import xxhash

#: The fingerprint of a variable that is not set.
UNSET = "unset"
# A salt cannot stop anyone from trying likely values, so a fingerprint is too short to single one
# out. These are numbers of hexadecimal digits.
_DIGITS, _DIGITS_TO_SHARE = 4, 2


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


def to_share(mark: str) -> str:
    return mark if mark == UNSET else mark[:_DIGITS_TO_SHARE]


def are_alike(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)
