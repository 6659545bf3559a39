"""The graph of moves: nodes that were reached on copies of the game, and the moves between them."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from ....engine.input.inputs import Controls
from ....engine.messages import Message
from ..clone.copies import Frozen
from ..entities import ENEMY, HURT, OBSTACLE, Entity, Point, Scene, is_death
from ..moves import ATTACK, Move
from .grid import Cell, Grid, LayerReading

#: Input for several frames, run-length encoded: controls, and how long they are held.
InputSpan = tuple[tuple[Controls, int], ...]
#: Why a move is a dead end. "gone": no player is listed. "failed": the aim cannot be met.
End = Literal["died", "done", "gone", "failed", "crashed"]

_MAX_HITS = 40


@dataclass(slots=True)
class MoveResult:
    """The result of one move, on a copy or on the real game."""

    span: InputSpan
    frames: int
    scene: Scene
    phase: Hashable
    messages: tuple[Message, ...]
    #: The player as last seen.
    player: Entity
    end: End | None = None


@dataclass(slots=True, eq=False)
class GraphNode:
    parent: GraphNode | None
    move: Move | None
    played: MoveResult
    reading: LayerReading
    controls: Controls
    #: Frames since the root.
    frame: int = 0
    #: The interactive entities used so far, and the counts of hits taken and dealt.
    used: frozenset[str] = frozenset()
    hurts: int = 0
    hits: int = 0
    layer: int = 0
    place: Cell = (0, 0)
    key: Hashable = None
    frozen: Frozen | None = None
    untried: list[Move] = field(default_factory=list)
    tries: int = 0
    offers: Mapping[Move, float] = field(default_factory=dict)
    #: Whether it differs from a known node only by a better score or less damage.
    is_variant: bool = False

    @property
    def at(self) -> Point:
        return self.played.player.position

    @property
    def spot(self) -> Spot:
        return self.layer, self.place

    @property
    def score(self) -> int:
        return 4 * self.reading.gone + self.hits

    def path(self) -> list[GraphNode]:
        """Returns the nodes from the root to this one, without the root."""
        nodes, node = [], self
        while node.parent:
            nodes.append(node)
            node = node.parent
        return nodes[::-1]


#: A layer and a place.
Spot = tuple[int, Cell]


class Graph:
    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.nodes: list[GraphNode] = []
        #: The number of each layer, in the order in which they were found.
        self.layers: dict[Hashable, int] = {}
        #: The spots that have a node.
        self.spots: set[Spot] = set()
        self.edges: dict[Spot, set[Spot]] = {}
        #: Where the player has stood still.
        self.rests: set[Spot] = set()
        #: The starting spots of moves that ended the game.
        self.endings: set[Spot] = set()
        #: The start, end and cause of each move that killed the player.
        self.deaths: list[tuple[Point, Point, str | None]] = []
        self.messages: set[Message] = set()
        #: Whether a known state is admitted again when it is reached sooner.
        self.wants_speed = False
        self._best: dict[Hashable, list[tuple[int, int, int]]] = {}

    def node(
        self,
        parent: GraphNode | None,
        move: Move | None,
        played: MoveResult,
        like: GraphNode | None = None,
    ) -> GraphNode:
        """Builds a node without adding it. It inherits the counters of `parent`, or of `like`."""
        grid, before, player = self.grid, parent or like, played.player
        controls = played.span[-1][0] if played.span else Controls()
        node = GraphNode(parent, move, played, grid.read(played.scene, player.position), controls)
        if before:
            node.used, node.hurts, node.hits = before.used, before.hurts, before.hits
            node.frame = parent.frame + played.frames if parent else 0
            self._count_effects(node, before)
        state = node.reading.layer, node.used, played.phase
        node.layer = self.layers.setdefault(state, len(self.layers))
        node.place, detail = grid.place(player.position), node.reading.detail
        node.key = node.layer, grid.cell(player.position), controls.held, player.state, detail
        return node

    def _count_effects(self, node: GraphNode, before: GraphNode) -> None:
        grid, played, entities = self.grid, node.played, before.played.scene.entities
        player, hits = played.player.name, 0
        names = [name for name, _ in node.reading.layer - before.reading.layer]
        for message in played.messages:
            node.hurts += (message.type, message.entity) == (HURT, player)
            if message.associated == player and (entity := entities.get(message.entity or "")):
                hits += entity.type in (ENEMY, OBSTACLE)
                names += [entity.name] * (entity.type != OBSTACLE)
        if node.move and node.move.kind == ATTACK and not hits:
            now = (e for e in played.scene.entities.values() if e.type == ENEMY)
            hits = any(e.state != entities.get(e.name, e).state for e in now)
        is_same_phase = played.phase == before.played.phase
        node.hits = min(_MAX_HITS, node.hits + hits) if is_same_phase else 0
        listed = (name for name in names if name in entities)
        if used := [name for name in listed if grid.is_interaction(entities[name])]:
            node.used = node.used.union(used)

    def admit(self, node: GraphNode) -> bool:
        """Adds the node. Returns False if it is a dead end, or an equal or better one is known."""
        self.messages.update(node.played.messages)
        if node.parent:
            if node.played.end in ("done", "failed"):
                self.endings.add(node.parent.spot)
            elif node.played.end == "died":
                player = node.played.player.name
                causes = (m.associated for m in node.played.messages if is_death(m, player))
                self.deaths.append((node.parent.at, node.at, next(causes, None)))
            if node.played.end:
                return False
            self.join(node.parent, node)
        score, known = node.score, self._best.setdefault(node.key, [])
        like = [frame for most, fewest, frame in known if most >= score and fewest <= node.hurts]
        if like and not (self.wants_speed and node.frame < min(like)):
            return False
        node.is_variant = bool(known) and not like
        known.append((score, node.hurts, node.frame))
        self.nodes.append(node)
        self.spots.add(node.spot)
        return True

    def join(self, start: GraphNode, end: GraphNode) -> None:
        self.edges.setdefault(start.spot, set()).add(end.spot)
        is_idle = end.move and end.move.kind == "wait"
        if is_idle and math.dist(start.at, end.at) < self.grid.size / 16:
            self.rests.add(start.spot)

    def is_outdone(self, node: GraphNode) -> bool:
        own = node.score, node.hurts
        return any(o[:2] != own and o[0] >= own[0] and o[1] <= own[1] for o in self._best[node.key])

    def count_layers(self) -> int:
        """Counts the layers that have a node. `layers` also has those of dead ends."""
        return len({layer for layer, _ in self.spots})

    def places(self) -> Iterator[Cell]:
        return iter(dict.fromkeys(node.place for node in self.nodes))
