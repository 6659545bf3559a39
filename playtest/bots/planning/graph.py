"""The graph of moves: nodes that were reached on copies of the game, and the moves between them."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from ....engine.input.inputs import Controls
from ....engine.messages import Message
from ..clone.copies import Frozen
from ..moves import ATTACK, Move
from ..sight import DIED, ENEMY, HURT, OBSTACLE, Entity, Point, Sight
from .grid import Cell, Grid, LayerReading

#: Input for several frames, run-length encoded: controls, and how long they are held.
Stretch = tuple[tuple[Controls, int], ...]
#: Why a move is a dead end. "gone": no player is listed. "failed": the aim cannot be met.
End = Literal["died", "done", "gone", "spoilt", "crashed"]

_MOST_BLOWS = 40


@dataclass(slots=True)
class Played:
    """The result of one move, on a copy or on the real game."""

    stretch: Stretch
    frames: int
    sight: Sight
    stage: Hashable
    messages: tuple[Message, ...]
    #: The player as last seen.
    player: Entity
    end: End | None = None
    error: BaseException | None = None


@dataclass(slots=True, eq=False)
class GraphNode:
    parent: GraphNode | None
    move: Move | None
    played: Played
    reading: LayerReading
    controls: Controls
    #: Frames since the root.
    frame: int = 0
    #: The interactive entities used so far, and the counts of hits taken and dealt.
    used: frozenset[str] = frozenset()
    hurts: int = 0
    blows: int = 0
    layer: int = 0
    place: Cell = (0, 0)
    key: Hashable = None
    frozen: Frozen | None = None
    untried: list[Move] = field(default_factory=list)
    tries: int = 0
    offers: Mapping[Move, float] = field(default_factory=dict)
    #: Whether it differs from a known node only by a better score or less damage.
    is_spare: bool = False

    @property
    def at(self) -> Point:
        return self.played.player.position

    @property
    def spot(self) -> Spot:
        return self.layer, self.place

    @property
    def tally(self) -> int:
        return 4 * self.reading.gone + self.blows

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
        self.edges: dict[Spot, set[Spot]] = {}
        #: Where the player has stood still.
        self.rests: set[Spot] = set()
        #: The starting spots of moves that ended the game.
        self.endings: set[Spot] = set()
        #: The start, end and cause of each move that killed the player.
        self.deaths: list[tuple[Point, Point, str | None]] = []
        self.messages: set[Message] = set()
        #: Whether a known state is admitted again when it is reached sooner.
        self.is_hasty = False
        self._best: dict[Hashable, list[tuple[int, int, int]]] = {}

    def node(
        self,
        parent: GraphNode | None,
        move: Move | None,
        played: Played,
        like: GraphNode | None = None,
    ) -> GraphNode:
        """Builds a node without adding it. It inherits the counters of `parent`, or of `like`."""
        grid, before, player = self.grid, parent or like, played.player
        controls = played.stretch[-1][0] if played.stretch else Controls()
        node = GraphNode(parent, move, played, grid.read(played.sight, player.position), controls)
        if before:
            node.used, node.hurts, node.blows = before.used, before.hurts, before.blows
            node.frame = parent.frame + played.frames if parent else 0
            self._take_in(node, before)
        state = node.reading.layer, node.used, played.stage
        node.layer = self.layers.setdefault(state, len(self.layers))
        node.place, detail = grid.place(player.position), node.reading.detail
        node.key = node.layer, grid.cell(player.position), controls.held, player.state, detail
        return node

    def _take_in(self, node: GraphNode, before: GraphNode) -> None:
        grid, played, things = self.grid, node.played, before.played.sight.things
        player, blows = played.player.name, 0
        names = [name for name, _ in node.reading.layer - before.reading.layer]
        for message in played.messages:
            node.hurts += (message.type, message.entity) == (HURT, player)
            if message.associated == player and (thing := things.get(message.entity or "")):
                blows += thing.type in (ENEMY, OBSTACLE)
                names += [thing.name] * (thing.type != OBSTACLE)
        if node.move and node.move.kind == ATTACK and not blows:
            now = (t for t in played.sight.things.values() if t.type == ENEMY)
            blows = any(t.state != things.get(t.name, t).state for t in now)
        is_same_stage = played.stage == before.played.stage
        node.blows = min(_MOST_BLOWS, node.blows + blows) if is_same_stage else 0
        if used := [name for name in names if name in things and grid.is_interaction(things[name])]:
            node.used = node.used.union(used)

    def admit(self, node: GraphNode) -> bool:
        """Adds the node. Returns False if it is a dead end, or an equal or better one is known."""
        self.messages.update(node.played.messages)
        if node.parent:
            if node.played.end in ("done", "spoilt"):
                self.endings.add(node.parent.spot)
            elif node.played.end == "died":
                causes = (m.associated for m in node.played.messages if m.type == DIED)
                self.deaths.append((node.parent.at, node.at, next(causes, None)))
            if node.played.end:
                return False
            self.join(node.parent, node)
        tally, known = node.tally, self._best.setdefault(node.key, [])
        like = [frame for most, fewest, frame in known if most >= tally and fewest <= node.hurts]
        if like and not (self.is_hasty and node.frame < min(like)):
            return False
        node.is_spare = bool(known) and not like
        known.append((tally, node.hurts, node.frame))
        self.nodes.append(node)
        return True

    def join(self, start: GraphNode, end: GraphNode) -> None:
        self.edges.setdefault(start.spot, set()).add(end.spot)
        is_idle = end.move and end.move.kind == "wait"
        if is_idle and math.dist(start.at, end.at) < self.grid.size / 16:
            self.rests.add(start.spot)

    def is_outdone(self, node: GraphNode) -> bool:
        own = node.tally, node.hurts
        return any(o[:2] != own and o[0] >= own[0] and o[1] <= own[1] for o in self._best[node.key])

    def count_layers(self) -> int:
        """Counts the layers that have a node. `layers` also has those of dead ends."""
        return len({node.layer for node in self.nodes})

    def places(self) -> Iterator[Cell]:
        return iter(dict.fromkeys(node.place for node in self.nodes))
