"""Learns which fields matter, from how they change with input and without it."""

import enum
import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .in_game.reading import Route, Value, label
from .in_game.watching import Look

Place = tuple[int, ...]
#: The index of a position's axis, and 1 or -1.
Way = tuple[int, int]

_MOST_FIELDS = 4000
#: How many are watched in a rollout: of those that matter, those in doubt, and the rest.
_WATCHED_MATTERING, _WATCHED_IN_DOUBT, _WATCHED_OTHERS = 120, 50, 15
_WATCHED_BEFORE_RANGES = 30  # once so many matter, none that moves by itself is added
_SECOND_CHANCE = 0.15  # the share of rollouts that watch some of the rest
_SOON = 100  # frames: a field that often changes again within so many is a busy one
_FEWEST_CHANGES, _FEWEST_IDLE_LOOKS = 5, 12
_FEW_VALUES = 12
_MOST_POSITIONS, _FEWEST_PLACES = 3, 6
_STEERED, _SURELY_STEERED = 0.3, 0.6  # limits for `Field.steering`
_MOST_MOVES = 3  # that count for a button in one rollout
_SMALL_BOARD = 24  # tiles, each of which is a place however fast the player is
_MOST_STEPS = 5000  # across a field's range: a smaller step is noise
_FEWEST_SOURCES = 3  # regions from which the position jumps to one place, if that is a death
_JUMP = 4  # places: a position that moves farther between two looks was put there
#: The names of a position's first axis, each with that of its second.
_AXES = {"x": "y", "X": "Y", "col": "row", "column": "row", "left": "top", "i": "j"}


class Kind(enum.Enum):
    #: It changes now and then: a stage, a key in the bag, a score.
    SLOW = enum.auto()
    #: It changes often, and rests when the input does: a position, the choice in a menu.
    FOLLOWS_INPUT = enum.auto()
    #: It changes with no input, and comes back: an enemy's place, the time since a start.
    MOVES_BY_ITSELF = enum.auto()
    #: It changes often, and has not yet been seen without input.
    UNKNOWN = enum.auto()
    #: A clock, a copy of the mouse's place, or a counter of deaths.
    USELESS = enum.auto()


_MATTERING = Kind.SLOW, Kind.FOLLOWS_INPUT


@dataclass(slots=True, eq=False)
class Field:
    route: Route
    kind: Kind = Kind.SLOW
    #: The value that it was first seen to leave.
    base: Value | None = None
    values: set[Value] = field(default_factory=set)
    #: These count only the rollouts in which it changed.
    looks: int = 0
    idle_looks: int = 0
    changes: int = 0
    #: As `changes`, but a step that is smaller than usual counts for less.
    motion: float = 0.0
    idle_motion: float = 0.0
    soon_changes: int = 0
    death_changes: int = 0
    #: The rest are of its changes from one number to another.
    rises: int = 0
    falls: int = 0
    mouse_matches: int = 0
    #: How many steps were of each size, as a power of two.
    steps: Counter[int] = field(default_factory=Counter)
    low: float = math.inf
    high: float = -math.inf
    #: By button: how many more rises than falls came while it was down, and how many of both.
    drift: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    changes_by_button: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    #: The same two, in the rollout under way.
    _drifting: dict[str, tuple[float, float]] = field(default_factory=dict)
    #: Some values that it has come to rest at. A position has many, and a speed only zero.
    rests: set[Value] = field(default_factory=set)
    #: The size of a step at full speed, as a power of two.
    step: float = 1e-9
    #: Its usual step, fixed once it is used for places or buckets.
    unit: float = 0.0

    @property
    def has_few_values(self) -> bool:
        return len(self.values) <= _FEW_VALUES

    @property
    def is_number(self) -> bool:
        return 2 * (self.rises + self.falls) > self.changes

    @property
    def is_one_way(self) -> bool:
        return self.is_number and not (self.rises and self.falls)

    def bucket(self, value: Value) -> Value:
        """Most numbers are told apart less finely the larger they are."""
        if isinstance(value, str) or (type(value) is int and self.has_few_values):
            return value
        self.unit = self.unit or self.step
        if self.kind is Kind.MOVES_BY_ITSELF and min(self.rises, self.falls) < 0.1 * self.changes:
            return int(value // (4 * self.unit))  # such as the way flown since the last fall
        return int(math.copysign(5 * math.log2(1 + abs(value) / self.unit), value))

    def distance(self, bucket: float) -> float:
        """How many buckets that one is from its first value's."""
        first = self.bucket(0 if self.base is None or isinstance(self.base, str) else self.base)
        return abs(bucket - float(first))

    def note_change(self, old: Value, new: Value, look: Look, is_soon: bool) -> None:
        self.changes += 1
        self.soon_changes += is_soon
        self.base = old if self.base is None else self.base
        if self.has_few_values:
            self.values.update((old, new))
        size = 1.0
        if not (isinstance(old, str) or isinstance(new, str)):
            self.rises += new > old
            self.falls += new < old
            self.mouse_matches += new in look.mouse or new - old in look.mouse_motion
            self.low, self.high = min(self.low, new), max(self.high, new)
            self.steps[round(math.log2(abs(new - old) or 1))] += 1
            size = min(1.0, 2 * abs(new - old) / self.step)  # a body at rest still trembles
            for name in look.pressed:
                drift, moves = self._drifting.get(name, (0.0, 0.0))
                self._drifting[name] = drift + (size if new > old else -size), moves + size
        self.motion += size
        self.idle_motion += size * look.is_idle

    def _usual_step(self) -> float:
        """Leaves out what is tiny beside its range."""
        least = math.log2((self.high - self.low) / _MOST_STEPS or 1) if self.steps else 0
        powers = sorted(power for power in self.steps if power >= least) or sorted(self.steps)
        left = 0.7 * sum(self.steps[power] for power in powers)
        return next((2.0**power for power in powers if (left := left - self.steps[power]) < 0), 1.0)

    def classify(self) -> None:
        """Call it after each rollout in which it has changed."""
        # What swings by itself may keep one way for a whole hold, but not in many rollouts.
        while self._drifting:
            name, (drift, moves) = self._drifting.popitem()
            share = min(1.0, _MOST_MOVES / (moves or 1))
            self.drift[name] += share * drift
            self.changes_by_button[name] += share * moves
        self.step = self._usual_step()
        is_busy = self.changes >= _FEWEST_CHANGES and self.soon_changes > 0.4 * self.changes
        if self._counts_deaths() or (
            not self.has_few_values and self.mouse_matches > 0.6 * self.changes
        ):
            self.kind = Kind.USELESS
        elif not is_busy:
            self.kind = Kind.SLOW
        elif self.steering() > _SURELY_STEERED:
            self.kind = Kind.FOLLOWS_INPUT
        elif self.idle_looks < _FEWEST_IDLE_LOOKS:
            self.kind = Kind.UNKNOWN
        elif self.idle_motion / self.idle_looks < 0.35 * self.motion / self.looks:
            self.kind = Kind.FOLLOWS_INPUT
        else:
            self.kind = Kind.USELESS if self.is_one_way else Kind.MOVES_BY_ITSELF

    def _counts_deaths(self) -> bool:
        """False for what a death resets, such as the level, since that also changes in play."""
        is_counter = self.is_number and min(self.rises, self.falls) <= 0.4 * self.changes
        return is_counter and self.death_changes > max(2, 0.6 * self.changes)

    def drift_shares(self) -> dict[str, float]:
        """By button, from -1 if it always lowers the field to 1 if it always raises it."""
        return {
            name: self.drift[name] / (moves + 3) for name, moves in self.changes_by_button.items()
        }

    def steering(self) -> float:
        """From 0 to 1: how surely one button raises it, and another lowers it."""
        shares = self.drift_shares().values()
        return max(0.0, min(max(shares, default=0), -min(shares, default=0)))


class Position(NamedTuple):
    """One or two fields that say where the player is."""

    axes: tuple[Route, ...]
    unit: float

    def place(self, values: dict[Route, Value]) -> Place | None:
        found = [values.get(axis) for axis in self.axes]
        place = tuple([int(x // self.unit) for x in found if isinstance(x, int | float)])
        return place if len(place) == len(found) else None

    def __str__(self) -> str:
        return " and ".join(map(label, self.axes))


class DeathsAndTurns(NamedTuple):
    """Frames of a rollout."""

    #: The position jumped to a place that it jumps to from anywhere.
    deaths: list[int]
    #: A field that matters began to change, or to change the other way.
    turns: set[int]


class Fields:
    """All the fields that have been seen to change."""

    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self.known: dict[Route, Field] = {}
        #: The likeliest is first.
        self.positions: list[Position] = []
        #: For each region that the position has jumped to, some that it jumped from.
        self._jumps: dict[Place, set[Place]] = {}
        self._rollouts = 0

    def add(self, route: Route) -> bool:
        """Returns whether it is new."""
        if route in self.known or len(self.known) >= _MOST_FIELDS:
            return False
        self.known[route] = Field(route)
        return True

    def direction_keys(self) -> dict[Way, str]:
        """For each way that the likeliest position moves, the button that most surely moves it."""
        found: dict[Way, str] = {}
        for axis, route in enumerate(self.positions[0].axes if self.positions else ()):
            shares = self.known[route].drift_shares()
            for sign, end in ((1, max), (-1, min)) if shares else ():
                if abs(shares[name := end(shares, key=shares.__getitem__)]) > _STEERED:
                    found[axis, sign] = name
        return found

    def steered_axes(self, position: Position) -> list[bool]:
        """In a side view, only the one across. If none seems to be, all count as steered."""
        found = [self.known[axis].steering() for axis in position.axes]
        return [max(found) < _STEERED or each > 0.7 * max(found) for each in found]

    def has_doubts(self) -> bool:
        return any(each.kind is Kind.UNKNOWN for each in self.known.values())

    def to_watch(self) -> tuple[Route, ...]:
        mattering, in_doubt, others = list[Route](), list[Route](), list[Route]()
        for route, each in self.known.items():
            is_range = each.kind is Kind.MOVES_BY_ITSELF and each.is_number
            if each.kind is Kind.UNKNOWN or not each.changes:
                in_doubt.append(route)
            elif each.kind in _MATTERING or (is_range and len(mattering) < _WATCHED_BEFORE_RANGES):
                mattering.append(route)
            else:
                others.append(route)
        # The first to have changed are always watched, or a state's cell would vary by rollout.
        chosen = [axis for position in self.positions for axis in position.axes]
        chosen += mattering[:_WATCHED_MATTERING]
        others += mattering[_WATCHED_MATTERING:]
        if self._rng.random() > _SECOND_CHANCE:
            others.clear()
        for routes, most in (in_doubt, _WATCHED_IN_DOUBT), (others, _WATCHED_OTHERS):
            chosen += self._rng.sample(routes, min(most, len(routes)))
        return tuple(dict.fromkeys(chosen))

    def learn(self, looks: Sequence[Look]) -> DeathsAndTurns:
        events, trends = DeathsAndTurns([], set()), set[tuple[Field, object]]()
        values: dict[Route, Value] = {}
        at_rest: dict[Route, Value] = {}
        changed_at: dict[Field, int] = {}
        position = next(iter(self.positions), None)
        place: Place | None = None
        for look in looks:
            changes = [
                (self.known[route], values[route], new)
                for route, new in look.changes.items()
                if new is not None and route in values and route in self.known
            ]
            apply_changes(values, look)
            was, place = place, position.place(values) if position else None
            if has_died := bool(was and place and self._is_death(was, place)):
                events.deaths.append(look.frame)
            earlier, trends = trends, {_trend(*x) for x in changes if x[0].kind in _MATTERING}
            if trends - earlier:
                events.turns.add(look.frame)
            for each, old, new in changes:
                each.note_change(old, new, look, look.frame - changed_at.get(each, -_SOON) < _SOON)
                changed_at[each] = look.frame
                each.death_changes += has_died and new != each.base
            at_rest = values.copy() if look.is_idle else at_rest
        idle_looks = sum(look.is_idle for look in looks)
        for each in changed_at:
            if (rest := at_rest.get(each.route)) is not None and len(each.rests) < _FEW_VALUES:
                each.rests.add(rest if isinstance(rest, str) else round(rest / each.step))
            each.looks += len(looks)
            each.idle_looks += idle_looks
            each.classify()
        self._rollouts += 1
        if self._rollouts < 40 or self._rollouts % 10 == 0:
            self._find_positions()
        return events

    def _is_death(self, was: Place, place: Place) -> bool:
        """A death leads from anywhere to one place. The way to the next room or level does not."""
        if math.dist(was, place) <= _JUMP:
            return False
        sources = self._jumps.setdefault(coarse(place, _JUMP), set())
        if len(sources) < _FEWEST_SOURCES:
            sources.add(coarse(was, 2 * _JUMP))
        return len(sources) == _FEWEST_SOURCES

    def _find_positions(self) -> None:
        scores: dict[tuple[Route, ...], tuple[float, float]] = {}
        current = {position.axes: position.unit for position in self.positions}
        for each in self.known.values():
            is_known = any(each.route in axes for axes in current) and each.steering() > _STEERED
            follows_input = is_known or each.kind is Kind.FOLLOWS_INPUT
            if not follows_input or not each.is_number or each.is_one_way:
                continue
            extent, axes = (each.high - each.low) / each.step + 1, self._with_partner(each.route)
            if extent * len(axes) < _FEWEST_PLACES:
                continue
            score = math.log(extent) * (0.2 + each.steering()) * len(axes) * (2 + len(each.rests))
            if each.steering() > _STEERED or len(axes) > 1:
                step = max(self.known[axis].step for axis in axes)
                if type(each.high) is int and each.high - each.low < _SMALL_BOARD:
                    step = 1.0
                unit = current[axes] if step / 4 < current.get(axes, 0) < step * 2 else step
                found = score * (1.2 if axes in current else 1), unit
                scores[axes] = max(found, scores.get(axes, found))
        best = sorted(scores, key=scores.__getitem__, reverse=True)[:_MOST_POSITIONS]
        best = [axes for axes in best if 2 * scores[axes][0] > scores[best[0]][0]]
        self.positions = [Position(axes, scores[axes][1]) for axes in best]

    def _with_partner(self, route: Route) -> tuple[Route, ...]:
        for first, second in _pairs_with(route[-1]):
            axes = (*route[:-1], first), (*route[:-1], second)
            if all(axis in self.known for axis in axes):
                return axes
        return (route,)


def _trend(each: Field, old: Value, new: Value) -> tuple[Field, object]:
    return each, new if isinstance(old, str) or isinstance(new, str) else new > old


def _pairs_with(step: object) -> Iterable[tuple[object, object]]:
    """The pairs of axes that a field with this last step may belong to."""
    if step in ((0,), (1,)):
        yield (0,), (1,)
    name = step[0] if type(step) is tuple else step
    if not isinstance(name, str):
        return
    for pair in _AXES.items():
        for axis in pair:
            found = [tuple(name.removesuffix(axis) + x for x in pair)] * name.endswith(axis)
            found += [tuple(x + name.removeprefix(axis) for x in pair)] * name.startswith(axis)
            yield from (((a,), (b,)) if type(step) is tuple else (a, b) for a, b in found)


def coarse(place: Place, size: int) -> Place:
    return tuple([number // size for number in place])


def apply_changes(values: dict[Route, Value], look: Look) -> None:
    for route, value in look.changes.items():
        if value is None:
            del values[route]
        else:
            values[route] = value
