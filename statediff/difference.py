"""What comparing gives: the differences, and the list of what could not be compared."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Change = Literal["changed", "inserted", "removed", "reordered"]


@dataclass(frozen=True, slots=True)
class Difference:
    """One field that is not the same in two worlds.

    `recorded` and `replayed` are plain values. An object, or a field that is missing, is given as
    text in angle brackets: `<Enemy>`, `<absent>`.
    """

    field: str
    recorded: object
    replayed: object
    change: Change = "changed"
    #: For two finite floats, how far apart they are: in size, and in units in the last place.
    distance: float | None = None
    ulps: int | None = None


@dataclass(frozen=True, slots=True)
class Suspect:
    """Fields that may differ. In `field`, `[2..5]` stands for those indexes."""

    field: str
    count: int


@dataclass(frozen=True, slots=True)
class Uncompared:
    """Objects whose contents cannot be compared. In `field`, `[*]` stands for several indexes."""

    field: str
    what: str
    count: int


@dataclass(frozen=True, slots=True)
class Comparison:
    """How two worlds differ. It is true if they do."""

    count: int
    #: The first of `count`, likeliest origin first.
    differences: tuple[Difference, ...]
    #: False if one side's values could not be had, so that more may differ than `count`.
    is_complete: bool = True
    #: Where the rest is then to be found, likeliest first.
    suspects: tuple[Suspect, ...] = ()
    #: What either world holds that could not be compared. It is no difference.
    uncompared: tuple[Uncompared, ...] = ()

    def __bool__(self) -> bool:
        return self.count > 0 or not self.is_complete


def merged(listed: Iterable[Uncompared]) -> tuple[Uncompared, ...]:
    """Makes one list of several worlds' lists. A field that is in two keeps its larger count."""
    found: dict[tuple[str, str], Uncompared] = {}
    for item in listed:
        key = item.field, item.what
        if key not in found or item.count > found[key].count:
            found[key] = item
    return tuple(found.values())
