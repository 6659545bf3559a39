"""The guided search: weighted A* over moves that have yet to be tried.

A trial is expensive, so a queue holds each node's most promising move and not its successors.
Straight-line distance is a poor guide in a level, so a place costs more each time it is tried,
and several queues with different targets take turns.
"""

import heapq
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from ..entities import ENEMY, OBSTACLE, Point
from ..moves import WAIT, Move, idle
from .forecast import Forecast
from .graph import GraphNode
from .random_search import random_search
from .survey import MoveSurvey
from .trials import Trials

#: Why a search stopped. At the `horizon`, all that is left lies beyond the look-ahead.
StopReason = Literal["found", "exhausted", "horizon", "late", "spent", "full"]

_MAX_NODES = 300_000
# Costs, in steps.
_TIME_WEIGHT, _DAMAGE, _HIT, _DEPTH, _SLACK = 0.15, 8.0, 10.0, 50.0, 1.0
_TURN = 24  # trials in one queue's turn, as long as each finds something new
_PAST_HORIZON, _RANDOM_TRIALS, _RANDOM_FRAMES = 400, 2500, 60_000
_EXACT_TRIALS, _MOST_MISSES = 2000, 4
_SETTLE = idle(45)


@dataclass(slots=True)
class _Queue:
    """`heuristic` returns a node's targets, and a discount for what the node has achieved."""

    heuristic: Callable[[GraphNode], tuple[Iterable[Point], float]]
    #: The number of trials before its first turn.
    delay: int = 0
    #: Scales the penalty on places that have been tried before.
    revisit_weight: float = 1.0
    takes_variants: bool = False
    heap: list[tuple[float, int, GraphNode, Point | None, float]] = field(default_factory=list)
    taken: int = 0


class Search:
    def __init__(
        self,
        trials: Trials,
        moves: tuple[Move, ...],
        survey: MoveSurvey,
        lookahead: float,
        is_deadline: bool = False,
    ) -> None:
        """With `is_deadline`, nodes past the look-ahead are discarded."""
        self._is_deadline = is_deadline
        self._time_weight = 1.0 if trials.graph.wants_speed else _TIME_WEIGHT
        self.trials, self.graph, self._aim = trials, trials.graph, trials.aim
        self.moves, self._speed, self._lookahead = moves, survey.speed, lookahead
        #: The keys that some move presses.
        self.keys = {key for move in moves for press in move.presses for key in press.held}
        self._grid, self._order = self.graph.grid, itertools.count()
        self._forecast = Forecast(self._grid, survey)
        self._queues = [_Queue(self._goal), _Queue(self._novelty, 60, revisit_weight=6.0)]
        if self._aim.interacts:
            self._queues.insert(0, _Queue(self._interactions, self._aim.detours_after))
        self._queues.append(_Queue(self._pickups, 600, takes_variants=True))
        self._queues.append(_Queue(self._distance_only, 1500, revisit_weight=3.0))
        self._open: list[GraphNode] = []
        self.count = 0
        #: The node of every trial, for a proof to go on from.
        self.tried_nodes: list[GraphNode] = []
        #: Whether no move is left to try, and whether the random search has then failed too.
        self.is_exhausted = self._has_random_failed = False
        #: Whether the aim was met, but only after the deadline.
        self.has_missed_deadline = False
        self._horizon_at = math.inf
        self.found: GraphNode | None = None
        #: Nodes past the look-ahead.
        self.horizon: list[GraphNode] = []
        self.add(trials.root)

    def _goal(self, node: GraphNode) -> tuple[Iterable[Point], float]:
        phase = node.played.phase
        depth = 4 * self._aim.depth(phase) + len(node.used) / 2
        hits = _HIT * node.hits * self._is_hunting(node)
        return self._aim.targets(phase, node.played.scene), _DEPTH * depth + hits

    def _is_hunting(self, node: GraphNode) -> bool:
        """Returns whether the target is an enemy or an obstacle, so that a hit is progress."""
        scene = node.played.scene
        targets = {*self._aim.targets(node.played.phase, scene)}
        foes = (entity for entity in scene.entities.values() if entity.type in (ENEMY, OBSTACLE))
        return any(foe.position in targets for foe in foes)

    def _interactions(self, node: GraphNode) -> tuple[Iterable[Point], float]:
        entities = node.played.scene.entities.values()
        goals = [*self._aim.other_targets(node.played.phase, node.played.scene)]
        unused = [
            entity.position
            for entity in entities
            if (entity.name not in node.used or entity.type == OBSTACLE)
            and self._grid.is_interaction(entity)
            and not self._aim.is_final_target(entity)
        ]
        depth = 4 * self._aim.depth(node.played.phase) + len(node.used)
        goals = unused + goals or [*self._aim.targets(node.played.phase, node.played.scene)]
        return goals, 2 * _DEPTH * depth + node.hits

    def _novelty(self, node: GraphNode) -> tuple[Iterable[Point], float]:
        bonus = _DEPTH * (4 * self._aim.depth(node.played.phase) + len(node.used)) / 2
        return (), bonus + _TIME_WEIGHT * node.frame * self._speed / 2

    def _distance_only(self, node: GraphNode) -> tuple[Iterable[Point], float]:
        """Gives no discount: the branch that has achieved most may be a huge dead end."""
        return self._aim.targets(node.played.phase, node.played.scene), 0.0

    def _pickups(self, node: GraphNode) -> tuple[Iterable[Point], float]:
        entities, grid = node.played.scene.entities.values(), self._grid
        left = [e.position for e in entities if e.type == ENEMY or grid.is_pickup(e)]
        targets, bonus = self._goal(node)
        return left or targets, bonus + _DEPTH * node.score

    def run(
        self, is_spent: Callable[[], bool], most: float = math.inf, pause_at: float = math.inf
    ) -> StopReason:
        """Both limits count trials. Unlike `most`, a pause changes nothing in the search."""
        while self.found is None:
            waiting = (queue for queue in self._queues if queue.delay <= self.count)
            has_tried = [self._turn(queue, is_spent) for queue in waiting]
            if self.found:
                break
            if self.horizon and not self._is_deadline:
                self._horizon_at = min(self._horizon_at, self.count)
            self.is_exhausted = not any(has_tried) and len(has_tried) == len(self._queues)
            if self.is_exhausted:
                # Blame the deadline only for a spot that was not also reached in time.
                spots = self.graph.spots if self._is_deadline else set()
                if any(node.spot not in spots for node in self.horizon):
                    return "late" if self._is_deadline else "horizon"
                if self._has_random_failed or not self._search_randomly(is_spent, most):
                    self._has_random_failed |= most == math.inf
                    return "spent" if is_spent() else "exhausted"
            if self.count > self._horizon_at + _PAST_HORIZON:
                return "horizon"
            if len(self.graph.nodes) > _MAX_NODES:
                return "full"
            if is_spent() or self.count >= min(most, pause_at):
                return "spent"
            if not any(has_tried):
                for queue in self._queues:
                    queue.delay = 0
        return "found"

    def _search_randomly(self, is_spent: Callable[[], bool], most: float) -> bool:
        """Runs the random search. Returns True if it reached a new spot."""
        allowed, frames = min(_RANDOM_TRIALS, most - self.count), 0
        for node in itertools.islice(self.random_nodes(), max(0, int(allowed))):
            if node.frame <= self._lookahead and not node.played.end and self.adopt(node):
                return True
            frames += node.played.frames
            if is_spent() or frames > _RANDOM_FRAMES:
                break
        return False

    def random_nodes(self) -> Iterator[GraphNode]:
        return random_search(self.trials, self.moves, self._lookahead)

    def adopt(self, node: GraphNode) -> bool:
        """Takes another search's node, if it is in a new spot or meets the aim."""
        self.graph.messages.update(node.played.messages)
        is_met = self._aim.is_met(node.played.phase)
        is_wanted = is_met or (node.spot not in self.graph.spots and node.frame <= self._lookahead)
        if node.played.end or self.found or not is_wanted:
            return False
        step = node
        while step.parent:  # so that the graph stays in one piece
            self.graph.join(step.parent, step)
            step = step.parent
        self.has_missed_deadline |= is_met and self._is_deadline and node.frame > self._lookahead
        return self.add(node) or self.found is not None

    def _turn(self, queue: _Queue, is_spent: Callable[[], bool]) -> bool:
        """Gives the queue its turn. Returns False if it had nothing left to try."""
        for number in range(_TURN):
            if self.found or (choice := self._choose(queue)) is None:
                return number > 0
            node, move = choice
            node.untried.remove(move)
            node.tries += 1
            self.count += 1
            child = self.trials.try_move(node, move)
            self.tried_nodes.append(child)
            is_fresh = self._forecast.learn(node, move, child)
            if not (self.add(child) and is_fresh) or is_spent():
                break
        return True

    def add(self, node: GraphNode) -> bool:
        """Offers a node to the search. Returns True if it is new."""
        if self._is_deadline and node.frame > self._lookahead:
            self.horizon += [node] * (not node.played.end)
            return False
        if self._aim.is_met(node.played.phase) and not node.played.end:
            if self._aim.settles and node.parent and not self._is_safe(node):
                return False
            self.found, node.layer = node, (node.parent or node).layer
        is_new = self.graph.admit(node) and not self.found
        if is_new and node.frame > self._lookahead:
            self.horizon.append(node)
        elif is_new:
            if node.is_variant and node.parent and node.hits > node.parent.hits:
                node.is_variant = not self._is_hunting(node)
            node.offers = self._aim.offers(node.played.phase, node.played.scene)
            moves = self._forecast.worth_trying(node, (*self.moves, WAIT))
            node.untried = [*dict.fromkeys([*node.offers, *moves])]
            self._open.append(node)
        return is_new

    def _is_safe(self, node: GraphNode) -> bool:
        """Returns whether the player can stop at the node and survive."""
        later = self.trials.try_once(node, _SETTLE)
        seen = self._aim.on_scene(self._aim.start, later.played.scene)
        return not later.played.end and seen is not None

    def _choose(self, queue: _Queue) -> tuple[GraphNode, Move] | None:
        heap, best = queue.heap, self._forecast.best
        for node in self._open[queue.taken :]:
            if node.untried and (queue.takes_variants or not node.is_variant):
                targets, bonus = queue.heuristic(node)
                target = min(targets, key=partial(math.dist, node.at), default=None)
                past = self._time_weight * node.frame * self._speed + _DAMAGE * node.hurts - bonus
                cost = past + best(node, target, queue.revisit_weight).cost
                heapq.heappush(heap, (cost, -next(self._order), node, target, past))
        queue.taken = len(self._open)
        for misses in itertools.count():
            if not heap:
                break
            was, order, node, target, past = heap[0]
            if not node.untried or (node.is_variant and self.graph.is_outdone(node)):
                heapq.heappop(heap)
                continue
            cost, move = best(node, target, queue.revisit_weight)
            # Costs seldom fall, so an entry whose cost has barely risen is still about the best.
            # In a large graph too many have risen to find the very best.
            if past + cost <= was + _SLACK or (
                misses > _MOST_MISSES and self.count > _EXACT_TRIALS
            ):
                return node, move
            heapq.heapreplace(heap, (past + cost, order, node, target, past))
        return None
