"""Reads what a level's name asks for, as in `dungeon:7,size=21x11,rooms=3`."""

import difflib
import re
from typing import NamedTuple

from simreplay.engine import LevelError

# A stranger's recording supplies the name, so nothing in it may ask for unbounded work.
LIMITS = {
    "size": (2, 64),
    "rooms": (0, 100),
    "loops": (0, 500),
    "sections": (1, 20),
    "doors": (0, 20),
    "keys": (0, 20),
}
_NUMBER = re.compile("[0-9]{1,20}")


class Asked(NamedTuple):
    seed: int
    width: int = 15
    height: int = 15
    rooms: int = 5
    loops: int = 5
    sections: int = 3
    doors: int = 2
    keys: int = 2


def read_name(level: str) -> Asked:
    family, _, rest = level.partition(":")
    seed, *options = (part.strip() for part in rest.split(","))
    if family != "dungeon" or not _NUMBER.fullmatch(seed):
        raise _refusal(level, "needs a number of up to 20 digits for its seed, as in dungeon:7.")
    given: dict[str, int] = {}
    for option in options:
        name, _, value = option.partition("=")
        if name not in LIMITS:
            near = difflib.get_close_matches(name[:40].lower(), LIMITS, 1)
            advice = f"Did you mean {near[0]}?" if near else f"The options are {', '.join(LIMITS)}."
            raise _refusal(level, f"has the unknown option {name[:40]!r}. {advice}")
        values = _read_option(level, name, value)
        if given.keys() & values.keys():
            raise _refusal(level, f"gives {name} twice. Leave one out.")
        given |= values
    if "doors" in given:
        given.setdefault("keys", given["doors"])
    return Asked(int(seed), **given)


def _read_option(level: str, name: str, value: str) -> dict[str, int]:
    low, high = LIMITS[name]
    fields, parts = (("width", "height") if name == "size" else (name,)), value.split("x")
    numbers = [int(part) for part in parts if _NUMBER.fullmatch(part)]
    if len(numbers) == len(parts) == len(fields) and all(low <= n <= high for n in numbers):
        return dict(zip(fields, numbers, strict=True))
    form = "WIDTHxHEIGHT, each" if name == "size" else "a whole number"
    raise _refusal(level, f"has {name}={value[:40]!r}. Make it {form} from {low} to {high}.")


def _refusal(level: str, reason: str) -> LevelError:
    return LevelError(f"The level {level[:100]!r} {reason}")
