"""A pool holds cells that can be compared with each other, and prefers its rare and far ones."""

import bisect
import math
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, TypeVar

from .fields import Place
from .paths import InputPath, Spot

T = TypeVar("T")

_MOST_CELLS = 20_000
_SHORTER = 0.9  # a path replaces a cell's if it is no longer than this share of it
_STALE = 6  # picks, after which a path that is a little longer may replace it too
_SAMPLES, _CODE_SAMPLES = 3, 20


@dataclass(slots=True, eq=False)
class Cell:
    spot: Spot
    #: The style of the rollout that got there.
    style: str
    #: How far it is from the first of its pool, in that pool's own measure.
    distance: float
    picks: int = 0
    visits: int = 0
    #: For a value or a state: the places that were reached with it.
    places: "Pool | None" = None


class Pool:
    __slots__ = (
        "_grown_by",
        "_most",
        "_nearest_first",
        "_oldest_first",
        "_picks_without_growth",
        "cells",
    )

    def __init__(self, most: int = _MOST_CELLS) -> None:
        self.cells: dict[Any, Cell] = {}
        self._oldest_first: list[Cell] = []
        self._nearest_first: list[Cell] = []
        self._most, self._picks_without_growth = most, 0.0
        self._grown_by: InputPath | None = None

    def offer(self, key: object, spot: Spot, style: str, distance: float) -> Cell | None:
        """Returns the cell if it is new."""
        if cell := self.cells.get(key):
            cell.visits += 1
            is_stale = cell.picks > _STALE and cell.picks % _STALE == 1
            if spot.frame < cell.spot.frame * (1 / _SHORTER if is_stale else _SHORTER):
                cell.spot, cell.style = spot, style
            return None
        if len(self.cells) >= self._most:
            return None
        cell = self.cells[key] = Cell(spot, style, distance)
        self._oldest_first.append(cell)
        bisect.insort(self._nearest_first, cell, key=attrgetter("distance"))
        if spot.path is not self._grown_by:
            self._grown_by, self._picks_without_growth = spot.path, self._picks_without_growth / 2
        return cell

    def keep(self, is_wanted: Callable[[Any], bool]) -> None:
        """Drops the cells whose keys are not wanted."""
        self.cells = {key: cell for key, cell in self.cells.items() if is_wanted(key)}
        self._oldest_first = [*self.cells.values()]
        self._nearest_first = sorted(self._oldest_first, key=attrgetter("distance"))

    def offer_place(self, place: Place, spot: Spot, style: str) -> Cell | None:
        return self.offer(place, spot, style, math.dist(next(iter(self.cells), place), place))

    @property
    def farthest(self) -> Cell:
        return self._nearest_first[-1]

    @property
    def promise(self) -> float:
        """From 1 down, as it is picked and does not grow. A large pool takes longer to try out."""
        return float((1 + self._picks_without_growth / (2 + len(self.cells) ** 0.5)) ** -1.5)

    def sample(self, rng: random.Random) -> Cell:
        """A cell that is likely to be new, or to be far."""
        return near_end(self._nearest_first if rng.random() < 0.6 else self._oldest_first, rng)

    def pick(self, rng: random.Random) -> Cell:
        cell = self._choose(rng)
        cell.picks += 1
        self._picks_without_growth += 1
        return cell

    def _choose(self, rng: random.Random) -> Cell:
        """The least tried of a few samples."""
        few = (self.sample(rng) for _ in range(_SAMPLES))
        return min(few, key=lambda each: each.picks + each.visits**0.5)


class CodePool(Pool):
    """Prefers the spots where much new code ran, in files of which much has yet to run."""

    __slots__ = ("_files", "_left_in")

    def __init__(self, left_in: Callable[[str], int]) -> None:
        super().__init__()
        self._left_in, self._files = left_in, dict[Cell, Mapping[str, int]]()

    def add(self, spot: Spot, style: str, new_marks: Mapping[str, int]) -> Cell | None:
        """`new_marks` is from `CodeReach.add`."""
        if cell := self.offer(len(self.cells), spot, style, spot.frame):
            self._files[cell] = new_marks
        return cell

    def _choose(self, rng: random.Random) -> Cell:
        few = [*{self.sample(rng): 0 for _ in range(_CODE_SAMPLES)}]
        return rng.choices(few, [*map(self._weight, few)])[0]

    def _weight(self, cell: Cell) -> float:
        files = self._files[cell]
        left = sum(map(self._left_in, files))
        return float(((10 + left) * (3 + sum(files.values()))) ** 0.5 / (1 + cell.picks))


def near_end(things: Sequence[T], rng: random.Random) -> T:
    """The nth from the end has a chance of about 1/n."""
    return things[-int((len(things) + 1) ** rng.random())]
