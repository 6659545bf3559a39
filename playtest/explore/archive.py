"""Keeps one spot for each kind of state that was reached, and chooses where to play on from.

A cell is one kind of state: some new code, a place, a field's value, the values of all fields
together, or one of those at a place. The places of one value or state are its layer.
"""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from operator import ne
from typing import NamedTuple

from .fields import Field, Fields, Kind, Place, Position, Way, apply_changes, coarse
from .in_game.reading import Route, Value
from .in_game.watching import Look, Observations
from .paths import InputPath, Spot
from .pools import Cell, CodePool, Pool, near_end
from .reach import CodeReach

#: By frame, what `CodeReach.add` has returned.
NewCode = Mapping[int, Mapping[str, int]]

#: How often each group of pools is gone back to, while its pools are growing.
_SHARES = {"code": 5.0, "places": 5.0, "progress": 4.0, "values": 3.0, "states": 2.0, "ranges": 1.0}
#: How often the latest discovery is played on from, and how many times each is.
_FOLLOW_UP_SHARE, _FOLLOW_UPS = 0.4, 3
_EARLY, _EARLY_TRUST = 30, 4  # picks, and how much more new code counts at first
_PRUNE_EVERY = 25  # picks
_DEATH_MARGIN = 40  # frames before a death, in which it may be too late to avoid it
_MOST_VALUES, _MOST_STATES = 1000, 5000
_MOST_LAYERED = 300_000  # the places of all values and states together
_MOST_LAYERS = 24  # on one look
_LONGEST_FALL = 8  # places
_SOME_NUMBER = "a number"


class RolloutGain(NamedTuple):
    #: The frames of a rollout's discoveries: new code, regions, and values of slow fields.
    discoveries: list[int]
    #: How many different states it went through, new or not.
    variety: int


class Archive:
    def __init__(self, start: Spot, fields: Fields, code: CodeReach, rng: random.Random) -> None:
        self._fields, self._rng = fields, rng
        self._code = CodePool(code.left_in)
        self._progress, self._states = Pool(_MOST_STATES), Pool(_MOST_STATES)
        self._places: dict[Position, Pool] = {}
        self._all_places: dict[tuple[Route, ...], tuple[float, Pool]] = {}
        self._values: dict[Field, Pool] = {}
        #: The position whose places are kept for each value too, and how many those are.
        self._layers_of: Position | None = None
        self._layered = self._picks = 0
        self._regions: set[object] = set()
        self._discoveries: list[Cell] = []
        self.add_start(start)

    def add_start(self, spot: Spot) -> None:
        self._code.add(spot, "", {})

    def add(
        self,
        path: InputPath,
        style: str,
        seen: Observations,
        new_code: NewCode,
        deaths: Sequence[int],
    ) -> RolloutGain:
        """Takes a rollout, and the frames on which it ran new code, and the player died."""
        self._follow_positions()
        if self._picks % _PRUNE_EVERY == 0:
            self._drop_outdated()
        found, state, states = dict[int, Cell](), _State(self._fields), set[object]()
        for look in seen.looks:
            spot = Spot(path, look.frame)
            if death := next((x for x in deaths if 0 < x - look.frame <= _DEATH_MARGIN), 0):
                spot = spot.earlier(look.frame - death + _DEATH_MARGIN)
            if cell := self._add_look(state, look, spot, style):
                found[look.frame] = cell
            states.add((state.whole, state.place))
        for frame, marks in new_code.items():
            if cell := self._code.add(Spot(path, frame), style, marks):
                found[frame] = cell
        for route, frame in seen.changed.items():
            if self._fields.add(route):
                self._pool_of(self._fields.known[route]).offer(None, Spot(path, frame), style, 0)
        # New code is the surest sign of progress.
        best = max(found, key=lambda frame: (frame in new_code, frame), default=None)
        self._discoveries = self._discoveries[-20:] + ([] if best is None else [found[best]])
        return RolloutGain([*found], len(states))

    def _pool_of(self, each: Field) -> Pool:
        return self._values.get(each) or self._values.setdefault(each, Pool(_MOST_VALUES))

    def _follow_positions(self) -> None:
        positions = self._fields.positions
        self._places = {each: self._places_of(each) for each in positions}
        is_other = bool(positions) and self._layers_of not in positions
        if is_other or self._layered > _MOST_LAYERED:
            self._layers_of, self._layered = positions[0] if positions else None, 0
            for pool in (self._progress, *self._values.values()):
                for cell in pool.cells.values():
                    cell.places = None

    def _drop_outdated(self) -> None:
        """A state may have been told apart by a field that has since turned out not to matter."""
        axes = {axis for position in self._places for axis in position.axes}
        known = (each for each in self._values if each.route not in axes)
        states = {each for each in known if _group_of(each) == "values"}
        slow = {each for each in states if each.kind is Kind.SLOW}
        self._states.keep(lambda key: all(each in states for each, _ in key))
        self._progress.keep(lambda key: all(each in slow for each, _ in key))

    def _places_of(self, position: Position) -> Pool:
        """Keeps the places that were found with another unit, or before it fell from favour."""
        unit, pool = self._all_places.get(position.axes) or (position.unit, Pool())
        if unit != position.unit:
            cells, pool = pool.cells, Pool()
            for place, cell in cells.items():
                scaled = (int(number * unit // position.unit) for number in place)
                pool.offer_place((*scaled,), cell.spot, cell.style)
        self._all_places[position.axes] = position.unit, pool
        return pool

    def _add_look(self, state: "_State", look: Look, spot: Spot, style: str) -> Cell | None:
        """Returns a new cell, if it is a discovery."""
        found = None
        for each, bucket in state.update(look):
            distance = spot.frame if isinstance(bucket, str) else each.distance(bucket)
            cell = self._pool_of(each).offer(bucket, spot, style, distance)
            found = cell if cell and _group_of(each) == "values" and each.has_few_values else found
        if state.has_changed:
            for pool, key in (self._states, state.whole), (self._progress, state.progress):
                cell = pool.offer(key, spot, style, _distance(key))
                found = cell if cell and cell is pool.farthest else found
        for position, pool in self._places.items():
            if (place := state.controlled_place(position)) is not None:
                cell = pool.offer_place(place, spot, style)
                if position == self._layers_of:
                    scale = 1 if position.unit == 1 else 3  # a unit of 1 is most likely a tile
                    region = coarse(place, scale)
                    found = self._add_layers(state, region, spot, style) or found
                    found = cell if cell and self._is_new_region(region) else found
        return found

    def _is_new_region(self, region: object) -> bool:
        is_new = region not in self._regions
        self._regions.add(region)
        return is_new

    def _add_layers(self, state: "_State", place: Place, spot: Spot, style: str) -> Cell | None:
        """With a key in the bag, each place is worth another visit.

        Returns a cell if no state that has made as much progress was at the place before.
        """
        if place == state.place and not state.has_changed:
            return None
        state.place, progress, new = place, self._progress.cells.get(state.progress), None
        layers = (self._values[each].cells.get(x) for each, x in state.layers[-_MOST_LAYERS:])
        for layer in filter(None, (*layers, progress)):
            layer.places = layer.places or Pool()
            new = layer.places.offer_place(place, spot, style)
            self._layered += bool(new)
        if not progress or not 0 < self._progress.farthest.distance <= progress.distance:
            return None
        return new if self._is_new_region((progress.distance, place)) else None

    def pick(self) -> Cell:
        rng, discoveries = self._rng, self._discoveries
        while discoveries and discoveries[-1].picks >= _FOLLOW_UPS:
            discoveries.pop()
        if discoveries and rng.random() < _FOLLOW_UP_SHARE:
            discoveries[-1].picks += 1
            return discoveries[-1]
        groups = self._groups()
        pools = [self._candidate(group, pools) for group, pools in groups.items()]
        # Until the fields have been classified, most of their cells are an animation's.
        self._picks += 1
        trust = {"code": 1 + _EARLY_TRUST * _EARLY / (_EARLY + self._picks)}
        shares = (_SHARES[group] * trust.get(group, 1) for group in groups)
        weights = [share * pool.promise for share, pool in zip(shares, pools, strict=True)]
        return rng.choices(pools, weights)[0].pick(rng)

    def pick_edge(self, way: Way) -> Cell | None:
        """The place that lies farthest that way. Once it has led nowhere, it is mostly None."""
        (axis, sign), pool = way, self._places.get(self._fields.positions[0])
        if not (pool and pool.cells):
            return None
        cell = pool.cells[max(pool.cells, key=lambda place: sign * place[axis])]
        if self._rng.random() > _FOLLOW_UPS / (1 + cell.picks):
            return None
        cell.picks += 1
        return cell

    def _candidate(self, group: str, pools: list[Pool]) -> Pool:
        """The most promising of a few of a group's pools, or of the places of their cells."""
        rng = self._rng
        few = [pools[0] if group == "places" else near_end(pools, rng), rng.choice(pools)]
        few += filter(None, [pool.sample(rng).places for pool in few])
        return max(few, key=lambda pool: pool.promise * rng.uniform(0.5, 1))

    def _groups(self) -> dict[str, list[Pool]]:
        groups = {name: list[Pool]() for name in _SHARES}
        groups |= {"code": [self._code], "progress": [self._progress], "states": [self._states]}
        groups["places"] += self._places.values()
        for each, pool in self._values.items():
            if group := _group_of(each):
                groups[group].append(pool)
        filled = {name: [x for x in pools if x.cells] for name, pools in groups.items()}
        return {name: pools for name, pools in filled.items() if pools}

    def places(self) -> tuple[Position, dict[Place, Cell]] | None:
        """The likeliest position, and the cell of each place."""
        found = ((position, pool.cells) for position, pool in self._places.items() if pool.cells)
        return next(found, None)

    def deepest(self) -> Iterator[Spot]:
        """Yields the spots that are most worth keeping, the best first."""
        ends = [
            x.farthest for x in (*self._places.values(), self._progress, self._states) if x.cells
        ]
        code = [*reversed(self._code.cells.values())]
        slow = (x for each, x in self._values.items() if _group_of(each) == "values" and x.cells)
        cells = *ends[:1], code[0], *ends[1:], *code, *(pool.farthest for pool in slow)
        return (cell.spot for cell in cells)


def _group_of(each: Field) -> str | None:
    """The key in `_SHARES` for a field's pool, or None if its values are not worth keeping."""
    if each.kind is Kind.SLOW or (each.kind is Kind.FOLLOWS_INPUT and each.has_few_values):
        return "values"
    if each.kind in (Kind.FOLLOWS_INPUT, Kind.MOVES_BY_ITSELF) and each.is_number:
        return "ranges"
    return None


_Values = frozenset[tuple[Field, Value]]


def _distance(values: _Values) -> float:
    # Fields are in the set by address, so a plain sum would round differently in each process.
    return math.fsum(1 if isinstance(x, str) else each.distance(x) ** 0.5 for each, x in values)


class _State:
    """The watched fields, as they go from look to look of one rollout."""

    def __init__(self, fields: Fields) -> None:
        self._known = fields.known
        self._axes = {axis for position in fields.positions for axis in position.axes}
        self.values: dict[Route, Value] = {}
        #: The bucket of each field of the "values" group that is not at its first value.
        self._moved: dict[Field, Value] = {}
        self.has_changed = False
        self._steered = {each: fields.steered_axes(each) for each in fields.positions}
        #: Each position's place when it last moved along a steered axis, and whether it has.
        self._steered_at: dict[Position, tuple[Place, bool]] = {}
        self.place: Place | None = None
        #: The items of `_moved`, with the slow fields last.
        self.layers: list[tuple[Field, Value]] = []
        #: `whole` has those that tell states apart, and `progress` only the slow ones among them.
        self.progress = self.whole = _Values()

    def controlled_place(self, position: Position) -> Place | None:
        """None while the player is only carried along, as in a fall off the screen."""
        place, steered = position.place(self.values), self._steered[position]
        if place is None or all(steered):
            return place
        last, has_moved = self._steered_at.setdefault(position, (place, False))
        if any(compress(map(ne, last, place), steered)):
            last, has_moved = self._steered_at[position] = place, True
        return place if has_moved and math.dist(last, place) <= _LONGEST_FALL else None

    def update(self, look: Look) -> list[tuple[Field, Value]]:
        """Returns the fields that matter and have changed, each with its bucket."""
        apply_changes(self.values, look)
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
            self.layers = sorted(self._moved.items(), key=lambda item: item[0].kind is Kind.SLOW)
            self.whole = _Values(filter(None, map(_as_state, self._moved.items())))
            self.progress = _Values(x for x in self.whole if x[0].kind is Kind.SLOW)
        return found


def _as_state(item: tuple[Field, Value]) -> tuple[Field, Value] | None:
    """A score or a time stamp would make every state new. Only whether it is set counts."""
    each, bucket = item
    if each.has_few_values or isinstance(bucket, str):
        return item
    return (each, _SOME_NUMBER) if isinstance(each.base, str) else None
