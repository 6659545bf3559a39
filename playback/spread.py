"""Follows a divergence through the frames after it."""

from collections.abc import Callable

from ..statediff import Comparison, Difference
from .results import Spread

_EVERY_FRAME_FOR = 100
_THEN_EVERY = 25  # a twenty-fifth of the frames since it began
_FIELDS_NAMED = 5
_MOST_DIFFERENCES = 100_000

Compare = Callable[[int], Comparison]


class Follower:
    """Equal hashes show on which frame it heals. To name fields is slow, so it thins out."""

    def __init__(self) -> None:
        self._rows: list[Spread] = []
        self._began = self._due = 0
        self._passed_over: tuple[int, Compare] | None = None

    def take(self, frame: int, is_same: bool, compare: Compare) -> None:
        is_apart = bool(self._rows and self._rows[-1].count)
        if is_same:
            if is_apart:
                self._rows = [*self.rows(), Spread(frame, 0)]
            self._passed_over = None
        elif is_apart and frame < self._due:
            self._passed_over = frame, compare
        else:
            row, self._passed_over = _measure(frame, compare), None
            self._rows += [row] * bool(row.count or is_apart)
            self._began = self._began if is_apart else frame
            since = frame - self._began
            self._due = frame + (since // _THEN_EVERY if since >= _EVERY_FRAME_FOR else 1)

    def rows(self) -> tuple[Spread, ...]:
        """They end with the last frame that was taken, unless it had healed before."""
        return (*self._rows, *([_measure(*self._passed_over)] if self._passed_over else []))


def _measure(frame: int, compare: Compare) -> Spread:
    found = compare(_MOST_DIFFERENCES)
    errors = [(each.field, error) for each in found.differences if (error := _error(each))]
    fields = tuple(each.field for each in found.differences[:_FIELDS_NAMED])
    largest = max(errors, key=lambda e: e[1], default=None)
    return Spread(frame, max(found.count, bool(found)), fields, largest, found.is_complete)


def _error(found: Difference) -> float | None:
    a, b = found.recorded, found.replayed
    if type(a) is int and type(b) is int and (a - b).bit_length() < 1000:
        return float(abs(a - b))
    return found.distance
