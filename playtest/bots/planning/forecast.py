"""Estimates where an untried move leads and what it costs, from the trials so far."""

import math
from collections import Counter
from typing import NamedTuple

from ..entities import DOOR, ENEMY, OBSTACLE, Point
from ..moves import ATTACK, JUMP, USE, WAIT, Move
from .graph import GraphNode, Spot
from .grid import Cell, Grid
from .survey import MoveSurvey, Shift

# Costs, in steps.
_EFFORT = {"walk": 0.0, JUMP: 1.0, ATTACK: 30.0, USE: 30.0, "wait": 30.0}
_VISITED, _REPEATED, _FATAL, _TRIED, _OWN_TRIES = 2.0, 6.0, 12.0, 0.15, 0.3
#: In steps: the range of an attack or a use, and within which a change may open a way.
_REACH, _CHANGE = 2.5, 4.0


class Choice(NamedTuple):
    cost: float
    move: Move


class _Nearby(NamedTuple):
    #: The kinds of move that have a target in range.
    in_reach: tuple[str, ...]
    is_near_change: bool


class Forecast:
    """Assumes that a move from a place does the same in every layer."""

    def __init__(self, grid: Grid, survey: MoveSurvey) -> None:
        self._grid, self._survey = grid, survey
        self._seen: dict[tuple[Cell, str], tuple[Shift | None, int]] = {}
        self._tried, self._visited = Counter[Spot](), Counter[Spot]()
        self._repeated = Counter[tuple[int, Cell, str]]()
        self._opened: set[Spot] = set()
        self._nearby: dict[GraphNode, _Nearby] = {}

    def learn(self, node: GraphNode, move: Move, child: GraphNode) -> bool:
        """Records a trial. Returns True if the child is the first node in its spot."""
        self._tried[node.spot] += 1
        self._repeated[node.layer, node.place, move.name] += 1
        shift = None if child.played.end else Shift.of(node, child)
        self._seen[node.place, move.name] = shift, node.layer
        if shift and move.kind in ("walk", JUMP) and child.place != node.place:
            self._survey.shifts.setdefault(move.name, shift)
        self._visited[child.spot] += 1
        return bool(shift) and self._visited[child.spot] == 1

    def worth_trying(self, node: GraphNode, moves: tuple[Move, ...]) -> list[Move]:
        """Where all is still, a wait or an action with no target is tried once in each spot."""
        reading, before = node.reading, node.parent and node.parent.reading
        has_pushed = reading.detail and not (before and before.detail == reading.detail)
        if reading.is_lively or has_pushed or node.spot not in self._opened:
            self._opened.add(node.spot)
            return [*moves]
        kinds = "walk", JUMP, *self._nearby_of(node).in_reach
        return [move for move in moves if move.kind in kinds]

    def best(self, node: GraphNode, target: Point | None, revisit_weight: float) -> Choice:
        """Returns the node's cheapest untried move. The cost includes the distance to `target`."""
        grid, survey, layer, place = self._grid, self._survey, node.layer, node.place
        (x, y), step, nearby = node.at, grid.step, self._nearby_of(node)
        far = math.dist(node.at, target) / step if target else 0.0
        is_dynamic, best = node.reading.is_dynamic, Choice(math.inf, WAIT)
        for move in node.untried:
            repeats = self._repeated.get((layer, place, move.name), 0)
            cost = _EFFORT.get(move.kind, 0.0) + _REPEATED * repeats * (0.25 if is_dynamic else 1)
            if node.offers and move in node.offers:
                cost = node.offers[move] + _REPEATED * repeats
            elif move is WAIT and is_dynamic:
                cost = 2 + repeats / 4
            elif move.kind in nearby.in_reach:
                cost = 1 + repeats
            elif move.kind in ("walk", JUMP):
                shift, seen_in = self._seen.get((place, move.name), (None, -1))
                is_known = seen_in == layer or not (seen_in < 0 or nearby.is_near_change)
                if is_known and shift is None:
                    cost += _FATAL * (0.25 if is_dynamic else 1)
                if not is_known or is_dynamic:
                    shift = survey.shifts.get(move.name)
                if shift:
                    landing = x + shift.x, y + shift.y
                    visits = self._visited.get((layer, grid.place(landing)), 0)
                    # Where a jump lands is hard to predict, so an untried one is penalised less.
                    is_sure = move.kind != JUMP or (is_known and not is_dynamic)
                    cost += _VISITED * revisit_weight * min(math.sqrt(visits), 4 if is_sure else 1)
                    cost -= self._gain(shift, landing, far, target)
            if cost < best.cost:
                best = Choice(cost, move)
        penalty = _TRIED * revisit_weight * self._tried.get((layer, place), 0)
        return Choice(far + best.cost + penalty + _OWN_TRIES * node.tries, best.move)

    def _gain(self, shift: Shift, landing: Point, far: float, target: Point | None) -> float:
        """Returns the distance gained per unit of time, or the longest jump would always win."""
        step = self._grid.step
        gain = far - math.dist(landing, target) / step if target else 0.0
        return 2 * gain / max(shift.frames * self._survey.speed, 1.0)

    def _nearby_of(self, node: GraphNode) -> _Nearby:
        if node not in self._nearby:
            grid, entities = self._grid, node.played.scene.entities
            apart = {
                name: math.dist(e.position, node.at) / grid.step for name, e in entities.items()
            }
            near = [entities[name] for name, steps in apart.items() if steps <= _REACH]
            can_attack = any(entity.type in (ENEMY, OBSTACLE) for entity in near)
            can_use = any(entity.type == DOOR or grid.is_interaction(entity) for entity in near)
            changed = (entities.get(n) or grid.first.entities.get(n) for n, _ in node.reading.layer)
            self._nearby[node] = _Nearby(
                (ATTACK,) * can_attack + (USE,) * can_use,
                any(e and math.dist(e.position, node.at) < _CHANGE * grid.step for e in changed),
            )
        return self._nearby[node]
