"""Says which states of a game are one node of the graph."""

import math
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field

from ..sight import (
    ENEMY,
    HAZARD,
    KNOWN_TYPES,
    OBJECTIVE,
    OBSTACLE,
    PICKUP,
    PLATFORM,
    SHOT,
    WALL,
    Entity,
    Point,
    Sight,
)

Cell = tuple[int, int]

_NEAR, _NEAR_ENEMY = 6, 3  # steps
#: With more of a type than this, and no state, they are taken for pickups.
_MANY = 12
_PASSING = (ENEMY, PICKUP, SHOT, OBJECTIVE)


@dataclass(frozen=True, slots=True)
class LayerReading:
    #: What has been changed for good, or until the player changes it back.
    layer: frozenset[tuple[str, object]]
    #: What else tells two nodes apart: things that move or blink nearby, and things pushed.
    detail: tuple[Hashable, ...]
    #: How many pickups and enemies are gone.
    gone: int
    #: Whether the moment matters here.
    is_lively: bool


@dataclass(slots=True)
class Grid:
    #: The side of a cell. A step, about as far as one walking move goes, is two cells.
    size: float
    first: Sight
    origin: Point
    #: Those that were seen to change while the player did nothing.
    restless: frozenset[str] = frozenset()
    _plenty: frozenset[str] = field(init=False)

    def __post_init__(self) -> None:
        stateless = Counter(t.type for t in self.first.things.values() if t.state is None)
        self._plenty = frozenset(t for t, n in stateless.items() if n > _MANY) - KNOWN_TYPES

    @property
    def step(self) -> float:
        return 2 * self.size

    def cell(self, point: Point) -> Cell:
        (x, y), size = self.origin, self.size
        return math.floor((point[0] - x) / size + 0.5), math.floor((point[1] - y) / size + 0.5)

    def place(self, point: Point) -> Cell:
        """As `cell`, in whole steps."""
        (x, y), size = self.origin, 2 * self.size
        return math.floor((point[0] - x) / size + 0.5), math.floor((point[1] - y) / size + 0.5)

    def point(self, place: Cell) -> Point:
        return self.origin[0] + place[0] * self.step, self.origin[1] + place[1] * self.step

    def is_pickup(self, thing: Entity) -> bool:
        return thing.type == PICKUP or thing.type in self._plenty

    def is_interaction(self, thing: Entity) -> bool:
        is_plain = thing.type in KNOWN_TYPES or thing.type in self._plenty
        return thing.type == OBSTACLE or not (is_plain or thing.name in self.restless)

    def read(self, sight: Sight, at: Point) -> LayerReading:
        first, step = self.first.things, self.step
        layer: list[tuple[str, object]] = []
        detail: list[Hashable] = []
        enemy: tuple[float, Cell] = (_NEAR_ENEMY * step, (0, 0))
        is_lively, present = False, 0
        for name, thing in sight.things.items():
            was, kind = first.get(name), thing.type
            present += was is not None
            if kind == ENEMY:
                if (distance := math.dist(at, thing.position)) < enemy[0]:
                    enemy = distance, self.place(thing.position)
            elif kind in (PLATFORM, HAZARD) or name in self.restless:
                is_still = was == thing and thing.state is None and name not in self.restless
                is_near = math.dist(at, thing.position) < _NEAR * step
                if is_near and kind not in _PASSING and not is_still:
                    detail.append((name, self.place(thing.position), thing.state))
                    is_lively = True
            elif was != thing and kind not in _PASSING:
                if thing.state != (was and was.state):
                    layer.append((name, thing.state))
                if was and kind != WALL and was.position != thing.position:
                    detail.append((name, self.place(thing.position)))
        if enemy[0] < _NEAR_ENEMY * step:
            detail.append(enemy[1])
        gone = 0
        if present < len(first):
            for name in first.keys() - sight.things.keys():
                if first[name].type in _PASSING or first[name].type in self._plenty:
                    gone += first[name].type != SHOT
                elif name not in self.restless:
                    layer.append((name, "gone"))
        return LayerReading(frozenset(layer), tuple(detail), gone, is_lively)
