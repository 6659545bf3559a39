"""Picks the numbers out of a snapshot, and compares them between rates."""

import math
import re
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise, product

from ....statediff import Snapshot
from ....statediff.compare.decode import decode
from ....statediff.graph import Node, Numbers, Role
from ....statediff.ignore import ANY_ITEM, Patterns
from ....statediff.naming import fields_of, name_nodes, name_of

#: Values by field, and then by the number of cells that have been played.
Samples = dict[str, dict[int, float]]

#: A smaller change than this is rounding error.
NOISE = 1e-6
_RECT = [".x", ".y", ".width", ".height"]
_MOST_ELEMENTS = 256  # of one array
_ARRAY_CODES = {"f2": "e", "f4": "f", "f8": "d", "i2": "h", "i4": "i", "i8": "q"}
_LARGEST = 2**53  # a larger integer is a hash or a mask
_ITEM = re.compile(r"\[[\d, #]+\]|\{#\d+\}")


@dataclass(frozen=True, slots=True)
class Reading:
    #: Floats and the places of Rects; and the other integers, of which many only count frames.
    numbers: dict[str, float]
    integers: dict[str, float]
    #: The states of the random generators.
    generators: tuple[str, ...]


def read(snapshot: Snapshot, ignored: tuple[str, ...]) -> Reading:
    found, generators = Reading({}, {}, ()), []
    for node in name_nodes(decode(snapshot.data), Patterns(ignored)):
        if Role.RANDOM in node.roles.values():
            generators.append(repr(node.fields))
            continue
        places = _RECT[:2] if [*node.fields][:4] == _RECT else []
        for label, value in _numbers(node):
            if "<timers>" in (name := name_of(node, label)):
                continue
            if type(value) is float or label in places:
                if math.isfinite(value):
                    found.numbers[name] = value
            elif abs(value) < _LARGEST:
                found.integers[name] = value
    return replace(found, generators=tuple(generators))


def _numbers(node: Node) -> Iterator[tuple[str, float]]:
    for label, cell in fields_of(node):
        if type(cell) is float or type(cell) is int:
            yield label, cell
    if node.numbers:
        yield from _elements(node.numbers)


def _elements(array: Numbers) -> Iterator[tuple[str, float]]:
    if code := _ARRAY_CODES.get(array.dtype[1:]):
        count = min(_MOST_ELEMENTS, math.prod(array.shape))
        values = struct.unpack_from(f"{array.dtype[0]}{count}{code}", array.data)
        places = product(*(range(min(length, count)) for length in array.shape))
        for place, value in zip(places, values, strict=False):
            yield str([*place]) * bool(place), value


def family(field: str) -> str:
    """Replaces each index in a field's name with a wildcard, since list members come and go."""
    return _ITEM.sub(ANY_ITEM, field)


@dataclass(frozen=True, slots=True)
class Gap:
    """A field that differs between rates by more than the tolerance."""

    field: str
    #: The first cell at which it does.
    first: int
    #: The cell at which it differs most, and its values there by rate.
    cell: int
    values: dict[float, float]
    #: The least and the greatest value that it has at any rate.
    low: float
    high: float
    #: Whether it only goes one way, while the rates draw ever further apart in their own order.
    is_steady: bool

    @property
    def share(self) -> float:
        return (max(self.values.values()) - min(self.values.values())) / (self.high - self.low)


def gaps(runs: Mapping[float, Samples], tolerance: float) -> list[Gap]:
    """The earliest comes first. `runs` are by rate, the lowest first."""
    first, *_ = runs.values()
    series = ({rate: run.get(field, {}) for rate, run in runs.items()} for field in first)
    found = (_gap(field, each, tolerance) for field, each in zip(first, series, strict=True))
    return sorted(filter(None, found), key=lambda gap: (gap.first, -gap.share))


def _gap(field: str, series: dict[float, dict[int, float]], tolerance: float) -> Gap | None:
    cells = sorted(set.intersection(*(set(each) for each in series.values())))
    rows = {cell: [each[cell] for each in series.values()] for cell in cells}
    values = [value for row in rows.values() for value in row]
    if not values:
        return None
    low, high = min(values), max(values)
    floor = 1 if all(type(value) is int for value in values) else NOISE
    spreads = {cell: max(row) - min(row) for cell, row in rows.items()}
    apart = [cell for cell in cells if spreads[cell] > max(floor, tolerance * (high - low))]
    if not apart:
        return None
    widest = max(apart, key=spreads.__getitem__)
    by_rate = dict(zip(series, rows[widest], strict=True))
    at_end, is_steady = {r: series[r][cells[-1]] for r in series}, _is_steady([*rows.values()])
    # What grows by 1 a frame also equals the rate, after one second.
    if not is_steady and (_measures_the_rate(by_rate) or _measures_the_rate(at_end)):
        return None
    return Gap(field, apart[0], widest, by_rate, low, high, is_steady)


def _measures_the_rate(values: dict[float, float]) -> bool:
    """Whether it is a stored dt or a count of frames a second, which is meant to differ."""
    meters = ((1, 1), (1, -1), (1000, -1))
    return any(
        all(math.isclose(x, scale * rate**power, rel_tol=0.15) for rate, x in values.items())
        for scale, power in meters
    )


def _is_steady(rows: list[list[float]]) -> bool:
    lines = (*zip(*rows, strict=True), rows[-1])
    spreads = [max(row) - min(row) for row in rows]
    thirds = [spreads[(len(spreads) - 1) * part // 3] for part in (1, 2, 3)]
    is_growing = all(later > 1.2 * earlier > 0 for earlier, later in pairwise(thirds))
    return is_growing and all(sorted(x) in ([*x], [*x][::-1]) for x in lines)
