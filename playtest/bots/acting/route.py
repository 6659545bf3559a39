"""Keeps a bot on its plan. A copy is not exact, so the real game drifts from what was planned."""

import math
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ....engine.messages import Message
from ..entities import Point, Scene
from ..moves import Move
from ..planning.aims import Aim
from ..planning.graph import GraphNode
from ..planning.grid import Grid
from ..planning.trials import Trials
from .bot import Bot

_VERIFY_AHEAD = 3.0  # seconds
_MARGIN = 3  # moves: with no more verified ones than this ahead, the plan is repaired
_MAX_TRIALS = 600
_MAX_STALLS = 4  # repairs in a row that do not shorten the remaining plan
_NEAR = 10  # steps


class PlannedRoute:
    """`nodes` are the planned moves that are still to be played."""

    def __init__(self, bot: Bot, aim: Aim, nodes: list[GraphNode]) -> None:
        self._bot, self._aim, self.nodes = bot, aim, nodes
        #: How many of them may be played before the plan must be verified again.
        self._verified = len(nodes)
        self._shortest, self._stalls = math.inf, 0

    def invalidate(self) -> None:
        self._verified = 0

    def advance(self) -> bool:
        """Plays the next move. Returns False if there is none, or the plan no longer works."""
        bot = self._bot
        if not self.nodes or not (self._verified or self._repair()):
            return False
        planned = self.nodes.pop(0)
        real = bot.act(self._aim, planned.played.span, planned.move)
        self._verified = self._verified - 1 if _is_exact(bot.grid, real, planned) else 0
        return True

    def _repair(self) -> bool:
        good, is_valid = self._bot.simulate(self._aim, self._verify)
        if not is_valid and len(good) <= _MARGIN:
            return self._rejoin(len(good))
        self._verified = max(1, len(good) // 2 if is_valid else len(good) - _MARGIN)
        self.nodes[: self._verified] = good[: self._verified]
        return True

    def _verify(self, trials: Trials) -> tuple[list[GraphNode], bool]:
        """Tries the plan on a copy. Returns the nodes that went as planned, and whether all did."""
        good, node, aim = list[GraphNode](), trials.root, self._aim
        for planned in self.nodes:
            node = trials.try_input(node, planned.move, planned.played.span)
            if aim.is_met(node.played.phase) and not node.played.end:
                return [*good, node], True
            if not _is_like(self._bot.grid, node, planned):
                return good, False
            good.append(node)
            if node.frame > self._bot.controller.frames(_VERIFY_AHEAD) and len(good) > _MARGIN:
                break
        return good, True

    def _rejoin(self, first: int) -> bool:
        """Searches for a way back to the plan, at index `first` or later."""
        bot, later = self._bot, self.nodes[first:]
        self._stalls = 0 if len(later) < self._shortest else self._stalls + 1
        self._shortest = min(self._shortest, len(later))
        if self._stalls > _MAX_STALLS:
            return False
        aim = _ToRejoin(self._aim, later, bot.grid)

        def plan(trials: Trials) -> GraphNode | None:
            search = bot.search(trials)
            search.run(bot.is_spent, _MAX_TRIALS)
            return search.found

        found = bot.simulate(aim, plan)
        if found is None:
            return False
        phase, path = found.played.phase, found.path()
        if isinstance(phase, _Joined):
            found.played.phase = later[phase.index].played.phase
        self.nodes = path + (later[phase.index + 1 :] if isinstance(phase, _Joined) else [])
        self._verified = len(path)
        return bool(path)


def _is_like(grid: Grid, node: GraphNode, planned: GraphNode) -> bool:
    def facts(each: GraphNode) -> tuple[Any, ...]:
        return each.reading.layer, each.played.phase, each.played.player.state, each.played.end

    is_near = math.dist(node.at, planned.at) <= grid.size
    return facts(node) == facts(planned) and is_near and _damage(node) <= _damage(planned)


def _damage(node: GraphNode) -> int:
    return node.hurts - node.parent.hurts if node.parent else 0


def _is_exact(grid: Grid, real: GraphNode, planned: GraphNode) -> bool:
    slack, expected = grid.size / 16, planned.played.scene.entities
    if not _is_like(grid, real, planned) or math.dist(real.at, planned.at) > slack:
        return False
    return all(
        (like := expected.get(name))
        and like.state == entity.state
        and math.dist(like.position, entity.position) <= 4 * slack
        for name, entity in real.played.scene.entities.items()
        if math.dist(entity.position, real.at) < _NEAR * grid.step
    )


@dataclass(frozen=True, slots=True)
class _Joined:
    index: int


class _ToRejoin(Aim):
    """Wraps another aim, and is also met on reaching any of `nodes`."""

    interacts = False

    def __init__(self, aim: Aim, nodes: list[GraphNode], grid: Grid) -> None:
        self._aim, self._nodes, self._grid, self.is_final = aim, nodes, grid, aim.is_final
        self.watches_frames = aim.watches_frames

    def on_messages(self, phase: Hashable, messages: tuple[Message, ...]) -> Hashable | None:
        return self._aim.on_messages(phase, messages)

    def on_scene(self, phase: Hashable, scene: Scene) -> Hashable | None:
        phase, player = self._aim.on_scene(phase, scene), scene.player
        if phase is None or player is None or self._aim.is_met(phase):
            return phase
        for index, node in reversed([*enumerate(self._nodes)]):
            if (
                math.dist(node.at, player.position) <= self._grid.size
                and (node.played.phase, node.played.player.state) == (phase, player.state)
                and node.reading.layer == self._grid.read(scene, player.position).layer
            ):
                return _Joined(index)
        return phase

    def is_met(self, phase: Hashable) -> bool:
        return isinstance(phase, _Joined) or self._aim.is_met(phase)

    def is_fatal(self, phase: Hashable) -> bool:
        return self._aim.is_fatal(phase)

    def targets(self, phase: Hashable, scene: Scene) -> Iterator[Point]:
        yield self._nodes[0].at

    def depth(self, phase: Hashable) -> int:
        return self._aim.depth(phase)

    def offers(self, phase: Hashable, scene: Scene) -> Mapping[Move, float]:
        return self._aim.offers(phase, scene)
