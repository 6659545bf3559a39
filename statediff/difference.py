"""What comparing gives: the differences, and the list of what could not be compared."""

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
class Comparison:
    """How two worlds differ. It is true if they do."""

    count: int
    #: The first of `count`, likeliest origin first.
    differences: tuple[Difference, ...]

    def __bool__(self) -> bool:
        return self.count > 0


@dataclass(frozen=True, slots=True)
class Uncompared:
    """Objects whose contents cannot be compared. In `field`, `[*]` stands for several indexes."""

    field: str
    what: str
    count: int
