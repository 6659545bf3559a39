"""Quantises a game's state, to decide which states count as the same node of the graph."""

import math
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field

from .. import sight as types
from ..sight import Entity, Point, Sight

Cell = tuple[int, int]

_NEAR, _NEAR_ENEMY = 6, 3  # steps
#: Entities of an unknown type count as pickups if more than this many have no state.
_MANY = 12
_PASSING = (types.ENEMY, types.PICKUP, types.SHOT, types.OBJECTIVE)


@dataclass(frozen=True, slots=True)
class LayerReading:
    #: The lasting changes since the level began, as pairs of entity name and state.
    layer: frozenset[tuple[str, object]]
    #: What else distinguishes nodes: nearby entities that move or blink, and pushed ones.
    detail: tuple[Hashable, ...]
    #: How many pickups and enemies are gone.
    gone: int
    #: Whether timing matters here, because a nearby platform or hazard changes.
    is_lively: bool


@dataclass(slots=True)
class Grid:
    #: The side of a cell. A step, about as far as one walking move goes, is two cells.
    size: float
    first: Sight
    origin: Point
    #: The entities that changed while the player did nothing.
    restless: frozenset[str] = frozenset()
    _plenty: frozenset[str] = field(init=False)

    def __post_init__(self) -> None:
        stateless = Counter(t.type for t in self.first.things.values() if t.state is None)
        self._plenty = frozenset(t for t, n in stateless.items() if n > _MANY) - types.KNOWN_TYPES

    @property
    def step(self) -> float:
        return 2 * self.size

    def cell(self, point: Point) -> Cell:
        (x, y), size = self.origin, self.size
        return math.floor((point[0] - x) / size + 0.5), math.floor((point[1] - y) / size + 0.5)

    def place(self, point: Point) -> Cell:
        """Like `cell`, on the coarser grid of whole steps."""
        (x, y), size = self.origin, 2 * self.size
        return math.floor((point[0] - x) / size + 0.5), math.floor((point[1] - y) / size + 0.5)

    def point(self, place: Cell) -> Point:
        return self.origin[0] + place[0] * self.step, self.origin[1] + place[1] * self.step

    def is_pickup(self, thing: Entity) -> bool:
        return thing.type == types.PICKUP or thing.type in self._plenty

    def is_interaction(self, thing: Entity) -> bool:
        is_plain = thing.type in types.KNOWN_TYPES or thing.type in self._plenty
        return thing.type == types.OBSTACLE or not (is_plain or thing.name in self.restless)

    def read(self, sight: Sight, at: Point) -> LayerReading:
        first, step = self.first.things, self.step
        layer: list[tuple[str, object]] = []
        detail: list[Hashable] = []
        enemy: tuple[float, Cell] = (_NEAR_ENEMY * step, (0, 0))
        is_lively, present = False, 0
        for name, thing in sight.things.items():
            was, kind = first.get(name), thing.type
            present += was is not None
            if kind == types.ENEMY:
                if (distance := math.dist(at, thing.position)) < enemy[0]:
                    enemy = distance, self.place(thing.position)
            elif kind in (types.PLATFORM, types.HAZARD) or name in self.restless:
                is_still = was == thing and thing.state is None and name not in self.restless
                is_near = math.dist(at, thing.position) < _NEAR * step
                if is_near and kind not in _PASSING and not is_still:
                    detail.append((name, self.place(thing.position), thing.state))
                    is_lively = True
            elif was != thing and kind not in _PASSING:
                if thing.state != (was and was.state):
                    layer.append((name, thing.state))
                if was and kind != types.WALL and was.position != thing.position:
                    detail.append((name, self.place(thing.position)))
        if enemy[0] < _NEAR_ENEMY * step:
            detail.append(enemy[1])
        gone = 0
        if present < len(first):
            for name in first.keys() - sight.things.keys():
                if first[name].type in _PASSING or first[name].type in self._plenty:
                    gone += first[name].type != types.SHOT
                elif name not in self.restless:
                    layer.append((name, "gone"))
        return LayerReading(frozenset(layer), tuple(detail), gone, is_lively)
