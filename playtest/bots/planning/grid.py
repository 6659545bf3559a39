"""Quantises a game's state, to decide which states count as the same node of the graph."""

import math
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field

from .. import entities as types
from ..entities import Entity, Point, Scene

Cell = tuple[int, int]

_NEAR, _NEAR_ENEMY = 6, 3  # steps
#: Entities of an unknown type count as pickups if more than this many have no state.
_MANY = 12
_TRANSIENT = (types.ENEMY, types.PICKUP, types.SHOT, types.OBJECTIVE)


@dataclass(frozen=True, slots=True)
class LayerReading:
    #: The lasting changes since the level began, as pairs of entity name and state.
    layer: frozenset[tuple[str, object]]
    #: What else distinguishes nodes: nearby entities that move or blink, and pushed ones.
    detail: tuple[Hashable, ...]
    #: How many pickups and enemies are gone.
    gone: int
    #: Whether timing matters here, because a nearby platform or hazard changes.
    is_dynamic: bool
    #: Whether `is_dynamic` is true or an enemy is near.
    is_lively: bool


@dataclass(slots=True)
class Grid:
    #: The side of a cell. A step, about as far as one walking move goes, is two cells.
    size: float
    first: Scene
    origin: Point
    #: The entities that changed while the player did nothing.
    animated: frozenset[str] = frozenset()
    _pickup_types: frozenset[str] = field(init=False)

    def __post_init__(self) -> None:
        stateless = Counter(e.type for e in self.first.entities.values() if e.state is None)
        many = frozenset(kind for kind, count in stateless.items() if count > _MANY)
        self._pickup_types = many - types.KNOWN_TYPES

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

    def is_pickup(self, entity: Entity) -> bool:
        return entity.type == types.PICKUP or entity.type in self._pickup_types

    def is_interaction(self, entity: Entity) -> bool:
        is_plain = entity.type in types.KNOWN_TYPES or entity.type in self._pickup_types
        return entity.type == types.OBSTACLE or not (is_plain or entity.name in self.animated)

    def read(self, scene: Scene, at: Point) -> LayerReading:
        first, step = self.first.entities, self.step
        layer: list[tuple[str, object]] = []
        detail: list[Hashable] = []
        enemy: tuple[float, Cell] = (_NEAR_ENEMY * step, (0, 0))
        is_dynamic, present = False, 0
        for name, entity in scene.entities.items():
            was, kind = first.get(name), entity.type
            present += was is not None
            if kind == types.ENEMY:
                if (distance := math.dist(at, entity.position)) < enemy[0]:
                    enemy = distance, self.place(entity.position)
            elif kind in (types.PLATFORM, types.HAZARD) or name in self.animated:
                is_still = was == entity and entity.state is None and name not in self.animated
                is_near = math.dist(at, entity.position) < _NEAR * step
                if is_near and kind not in _TRANSIENT and not is_still:
                    detail.append((name, self.place(entity.position), entity.state))
                    is_dynamic = True
            elif was != entity and kind not in _TRANSIENT:
                if entity.state != (was and was.state):
                    layer.append((name, entity.state))
                if was and kind != types.WALL and was.position != entity.position:
                    detail.append((name, self.place(entity.position)))
        if has_enemy := enemy[0] < _NEAR_ENEMY * step:
            detail.append(enemy[1])
        gone = 0
        if present < len(first):
            for name in first.keys() - scene.entities.keys():
                if first[name].type in _TRANSIENT or first[name].type in self._pickup_types:
                    gone += first[name].type != types.SHOT
                elif name not in self.animated:
                    layer.append((name, "gone"))
        return LayerReading(
            frozenset(layer), tuple(detail), gone, is_dynamic, is_dynamic or has_enemy
        )
