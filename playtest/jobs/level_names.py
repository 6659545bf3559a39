"""Turns 'maze:1..50' into the names of levels."""

import re
from collections.abc import Iterable, Iterator

from ...engine import UsageError

MAX_LEVELS = 1_000_000
_RANGE = re.compile(r"(?<![0-9])([0-9]{1,18})\.\.([0-9]{1,18})(?![0-9])")


def expanded(patterns: Iterable[str]) -> list[str]:
    """Expands each A..B to every number from A to B. With 01..12 they all have two digits."""
    names: dict[str, None] = {}
    for pattern in patterns:
        if not pattern.strip():
            raise UsageError("-level needs a level's name, or a range such as maze:1..50.")
        for name in _each(pattern):
            names[name] = None
            if len(names) > MAX_LEVELS:
                raise UsageError(f"-level={pattern} is over {MAX_LEVELS:,} levels. Split it up.")
    return [*names]


def _each(pattern: str) -> Iterator[str]:
    found = _RANGE.search(pattern)
    if found is None:
        if re.search(r"[0-9]\.\.|:\.\.[0-9]", pattern):
            raise UsageError(f"In -level={pattern}, write a range as two whole numbers: 1..50.")
        yield pattern
        return
    first, last = int(found[1]), int(found[2])
    if first > last:
        raise UsageError(f"In -level={pattern}, {found[0]} runs backwards. Write {last}..{first}.")
    digits = len(found[1]) * found[1].startswith("0")
    for number in range(first, last + 1):
        start = pattern[: found.start()] + str(number).zfill(digits)
        yield from (start + rest for rest in _each(pattern[found.end() :]))
