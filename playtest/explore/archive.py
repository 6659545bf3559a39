"""Keeps one spot for each kind of state that was reached, and chooses where to play on from.

A cell is one kind of state: some new code, a place, a field's value, or a value at a place.
"""

import bisect
import math
import random
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import TypeVar

from .fields import Field, Fields, Kind, Place, Position, apply, coarse
from .in_game.reading import Route, Value
from .in_game.watching import Look, Sights
from .paths import Path, Spot

T = TypeVar("T")

#: How often each group of cells is gone back to, before what it yields is counted.
_SHARES = {"code": 2.0, "places": 5.0, "progress": 3.0, "values": 3.0, "states": 1.5, "ranges": 1.0}
_LEAST_YIELD = 0.1
_MOST_VALUES, _MOST_STATES, _MOST_PLACES = 200, 5000, 20_000
_MOST_LAYERED = 300_000  # the places of all values together
_MOST_LAYERS = 24  # on one look
_SHORTER = 0.9  # a path replaces a cell's if it is no longer than this share of it
_STALE = 6  # picks, after which a path that is a little longer may replace it too


@dataclass(slots=True, eq=False)
class Cell:
    spot: Spot
    #: The style of the rollout that got there.
    style: str
    #: How far it is from the first of its pool, in that pool's own measure.
    distance: float
    picks: int = 0
    #: For a value: the places that were reached with it.
    places: "Pool | None" = None


@dataclass(slots=True, eq=False)
class Pool:
    """Cells that can be compared with each other."""

    cells: dict[Hashable, Cell] = field(default_factory=dict)
    oldest_first: list[Cell] = field(default_factory=list)
    nearest_first: list[Cell] = field(default_factory=list)
    picks: int = 0
    #: How many of those picks led to a discovery.
    yields: int = 0

    def offer(self, key: Hashable, spot: Spot, style: str, distance: float, most: int) -> bool:
        """Returns whether the cell is new."""
        if cell := self.cells.get(key):
            is_stale = cell.picks > _STALE and spot.frame * _SHORTER < cell.spot.frame
            if spot.frame < _SHORTER * cell.spot.frame or (is_stale and cell.picks % _STALE == 1):
                cell.spot, cell.style = spot, style
            return False
        if len(self.cells) >= most:
            return False
        cell = self.cells[key] = Cell(spot, style, distance)
        self.oldest_first.append(cell)
        bisect.insort(self.nearest_first, cell, key=attrgetter("distance"))
        return True

    def offer_place(self, place: Place, spot: Spot, style: str) -> bool:
        first = place if place in self.cells else next(iter(self.cells), place)
        distance = math.dist(first, place)  # type: ignore[arg-type]
        return self.offer(place, spot, style, distance, _MOST_PLACES)

    def pick(self, rng: random.Random) -> Cell:
        """The least tried of a few, which are likely to be new, or to be far."""
        cells = rng.choice((self.oldest_first, self.nearest_first))
        cell = min((_near_end(cells, rng) for _ in range(3)), key=attrgetter("picks"))
        cell.picks += 1
        self.picks += 1
        return cell


def _near_end(things: Sequence[T], rng: random.Random) -> T:
    """The nth from the end has a chance of about 1/n."""
    return things[-int((len(things) + 1) ** rng.random())]


@dataclass(frozen=True, slots=True)
class Pick:
    group: str
    pool: Pool
    cell: Cell


class Archive:
    def __init__(self, start: Spot, fields: Fields, rng: random.Random) -> None:
        self._fields, self._rng = fields, rng
        self._code, self._progress, self._states = Pool(), Pool(), Pool()
        self._places: dict[Position, Pool] = {}
        self._values: dict[Field, Pool] = {}
        self._yields = dict.fromkeys(_SHARES, 0.5)
        self._layered = 0
        self._layers_of: Position | None = None
        self.add_start(start)

    def add_start(self, spot: Spot) -> None:
        self._code.offer(len(self._code.cells), spot, "", spot.frame, math.inf)  # type: ignore[arg-type]

    def add(self, path: Path, style: str, sights: Sights, new_code: Sequence[int]) -> list[int]:
        """Takes a rollout, and the frames on which it ran new code.

        Returns the frames of its discoveries: new code, places, and values of slow fields.
        """
        found = [*new_code]
        for frame in new_code:
            self._code.offer(len(self._code.cells), Spot(path, frame), style, frame, _MOST_PLACES)
        self._follow_positions()
        state = _State(self._fields)
        for look in sights.looks:
            if self._add_look(state, look, Spot(path, look.frame), style):
                found.append(look.frame)
        for route, frame in sights.changed.items():
            if self._fields.add(route):
                pool = self._values.setdefault(self._fields.known[route], Pool())
                pool.offer(None, Spot(path, frame), style, 0, _MOST_VALUES)
        return found

    def _follow_positions(self) -> None:
        positions = self._fields.positions
        self._places = {each: self._places.get(each) or Pool() for each in positions}
        is_other = bool(positions) and self._layers_of not in positions
        if is_other or self._layered > _MOST_LAYERED:
            self._layers_of, self._layered = positions[0] if positions else None, 0
            for pool in (self._progress, *self._values.values()):
                for cell in pool.oldest_first:
                    cell.places = None

    def _add_look(self, state: "_State", look: Look, spot: Spot, style: str) -> bool:
        is_new = False
        for each, bucket in state.update(look):
            pool = self._values.setdefault(each, Pool())
            is_number = not isinstance(bucket, str) and not isinstance(each.base, str | None)
            distance = abs(bucket - each.bucket(each.base)) if is_number else spot.frame  # type: ignore
            is_first = pool.offer(bucket, spot, style, distance, _MOST_VALUES)
            is_new |= is_first and each.kind is Kind.SLOW and each.has_few_values
        if state.has_changed:
            self._progress.offer(state.progress, spot, style, len(state.progress), _MOST_STATES)
            self._states.offer(hash(state.whole), spot, style, len(state.whole), _MOST_STATES)
        for position, pool in self._places.items():
            if (place := position.place(state.values)) is not None:
                is_new |= pool.offer_place(place, spot, style) and position == self._layers_of
                if position == self._layers_of:
                    self._add_layers(state, coarse(place, 1 + (position.unit > 1)), spot, style)
        return is_new

    def _add_layers(self, state: "_State", place: Place, spot: Spot, style: str) -> None:
        """With a key in the bag, each place is worth another visit."""
        if place == state.place and not state.has_changed:
            return
        state.place = place
        layers = [self._progress.cells.get(state.progress)]
        layers += (self._values[each].cells.get(x) for each, x in state.layers[-_MOST_LAYERS:])
        for cell in filter(None, layers):
            cell.places = cell.places or Pool()
            self._layered += cell.places.offer_place(place, spot, style)

    def pick(self) -> Pick:
        rng, groups = self._rng, self._groups()
        weights = [_SHARES[name] * (_LEAST_YIELD + self._yields[name]) for name in groups]
        group = rng.choices([*groups], weights)[0]
        pools = groups[group]
        few = [pools[0] if group == "places" else _near_end(pools, rng), rng.choice(pools)]
        pool = min(few, key=lambda each: each.picks / (1 + each.yields) / len(each.cells) ** 0.5)
        cell = pool.pick(rng)
        if cell.places and rng.random() < 0.8:
            cell = cell.places.pick(rng)
        return Pick(group, pool, cell)

    def _groups(self) -> dict[str, list[Pool]]:
        groups = {name: list[Pool]() for name in _SHARES}
        groups |= {"code": [self._code], "progress": [self._progress], "states": [self._states]}
        groups["places"] += self._places.values()
        for each, pool in self._values.items():
            if group := _group_of(each):
                groups[group].append(pool)
        filled = {name: [x for x in pools if x.cells] for name, pools in groups.items()}
        return {name: pools for name, pools in filled.items() if pools}

    def reward(self, pick: Pick, has_yielded: bool) -> None:
        pick.pool.yields += has_yielded
        self._yields[pick.group] += 0.05 * (has_yielded - self._yields[pick.group])

    def places(self) -> tuple[Position, dict[Hashable, Cell]] | None:
        """The likeliest position, and the cell of each place."""
        found = ((position, pool.cells) for position, pool in self._places.items() if pool.cells)
        return next(found, None)

    def deepest(self) -> Iterator[Spot]:
        """Yields the spots that are most worth keeping, the best first."""
        ends = [*self._places.values(), self._progress, self._states]
        yield from (pool.nearest_first[-1].spot for pool in ends[:1] if pool.cells)
        yield self._code.oldest_first[-1].spot
        yield from (pool.nearest_first[-1].spot for pool in ends[1:] if pool.cells)
        yield from (cell.spot for cell in reversed(self._code.oldest_first))
        slow = (pool for each, pool in self._values.items() if _group_of(each) == "values")
        yield from (pool.nearest_first[-1].spot for pool in slow if pool.cells)


def _group_of(each: Field) -> str | None:
    if each.kind is Kind.SLOW or (each.kind is Kind.ANSWERING and each.has_few_values):
        return "values"
    return "ranges" if each.kind in (Kind.ANSWERING, Kind.RESTLESS) and each.is_number else None


class _State:
    """The watched fields, as they go from look to look of one rollout."""

    def __init__(self, fields: Fields) -> None:
        self._known = fields.known
        self._axes = {axis for position in fields.positions for axis in position.axes}
        self.values: dict[Route, Value] = {}
        #: The bucket of each slow or answering field that is not at its first value.
        self._moved: dict[Field, Value] = {}
        self.has_changed = False
        self.place: Place | None = None
        #: The slow ones; those of them that are no scores or time stamps; and all that have states.
        self.layers: list[tuple[Field, Value]] = []
        self.progress = self.whole = frozenset[tuple[Field, Value]]()

    def update(self, look: Look) -> list[tuple[Field, Value]]:
        """Returns the fields that matter and have changed, each with its bucket."""
        apply(self.values, look)
        found, before = [], self._moved.copy()
        for route, value in look.changes.items():
            each = self._known.get(route)
            if each is None or each.base is None or route in self._axes or not _group_of(each):
                continue
            self._moved.pop(each, None)
            if value is not None:
                found.append((each, bucket := each.bucket(value)))
                if value != each.base and _group_of(each) == "values":
                    self._moved[each] = bucket
        self.has_changed = self._moved != before
        if self.has_changed:
            moved = self._moved.items()
            self.layers = [(each, x) for each, x in moved if each.kind is Kind.SLOW]
            self.whole = frozenset(x for x in moved if x[0].has_few_values or not x[0].is_number)
            self.progress = self.whole.intersection(self.layers)
        return found
