"""Keeps a bot on its plan. A copy is not exact, so the real game drifts from what was planned."""

import math
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ....engine.messages import Message
from ..moves import Move
from ..planning.aims import Aim
from ..planning.graph import GraphNode
from ..planning.grid import Grid
from ..planning.trials import Trials
from ..sight import Point, Sight
from .bot import Bot

_REHEARSED = 3.0  # seconds
_MARGIN = 3  # moves: with no more verified ones than this ahead, the plan is repaired
_MOST_TRIALS = 600
_PATIENCE = 4  # repairs in a row that do not shorten the remaining plan
_NEAR = 10  # steps


class PlannedRoute:
    """`nodes` are the planned moves that are still to be played."""

    def __init__(self, bot: Bot, aim: Aim, nodes: list[GraphNode]) -> None:
        self._bot, self._aim, self.nodes = bot, aim, nodes
        #: How many of them may be played before the plan must be verified again.
        self._sure = len(nodes)
        self._fewest, self._fruitless = math.inf, 0

    def doubt(self) -> None:
        self._sure = 0

    def advance(self) -> bool:
        """Plays the next move. Returns False if there is none, or the plan no longer works."""
        bot = self._bot
        if not self.nodes or not (self._sure or self._mend()):
            return False
        planned = self.nodes.pop(0)
        real = bot.act(self._aim, planned.played.stretch, planned.move)
        self._sure = self._sure - 1 if _is_exact(bot.grid, real, planned) else 0
        return True

    def _mend(self) -> bool:
        good, holds = self._bot.imagine(self._aim, self._rehearse)
        if not holds and len(good) <= _MARGIN:
            return self._rejoin(len(good))
        self._sure = max(1, len(good) // 2 if holds else len(good) - _MARGIN)
        self.nodes[: self._sure] = good[: self._sure]
        return True

    def _rehearse(self, trials: Trials) -> tuple[list[GraphNode], bool]:
        """Tries the plan on a copy. Returns the nodes that went as planned, and whether all did."""
        good, node, aim = list[GraphNode](), trials.root, self._aim
        for planned in self.nodes:
            node = trials.try_input(node, planned.move, planned.played.stretch)
            if aim.is_met(node.played.stage) and not node.played.end:
                return [*good, node], True
            if not _is_like(self._bot.grid, node, planned):
                return good, False
            good.append(node)
            if node.frame > self._bot.controller.frames(_REHEARSED) and len(good) > _MARGIN:
                break
        return good, True

    def _rejoin(self, first: int) -> bool:
        """Searches for a way back to the plan, at index `first` or later."""
        bot, later = self._bot, self.nodes[first:]
        self._fruitless = 0 if len(later) < self._fewest else self._fruitless + 1
        self._fewest = min(self._fewest, len(later))
        if self._fruitless > _PATIENCE:
            return False
        aim = _ToRejoin(self._aim, later, bot.grid)

        def think(trials: Trials) -> GraphNode | None:
            search = bot.search(trials)
            search.run(bot.is_spent, _MOST_TRIALS)
            return search.found

        found = bot.imagine(aim, think)
        if found is None:
            return False
        stage, path = found.played.stage, found.path()
        if isinstance(stage, _Joined):
            found.played.stage = later[stage.index].played.stage
        self.nodes = path + (later[stage.index + 1 :] if isinstance(stage, _Joined) else [])
        self._sure = len(path)
        return bool(path)


def _is_like(grid: Grid, node: GraphNode, planned: GraphNode) -> bool:
    def facts(each: GraphNode) -> tuple[Any, ...]:
        return each.reading.layer, each.played.stage, each.played.player.state, each.played.end

    is_near = math.dist(node.at, planned.at) <= grid.size
    return facts(node) == facts(planned) and is_near and _wounds(node) <= _wounds(planned)


def _wounds(node: GraphNode) -> int:
    return node.hurts - node.parent.hurts if node.parent else 0


def _is_exact(grid: Grid, real: GraphNode, planned: GraphNode) -> bool:
    slack, expected = grid.size / 16, planned.played.sight.things
    if not _is_like(grid, real, planned) or math.dist(real.at, planned.at) > slack:
        return False
    return all(
        (like := expected.get(name))
        and like.state == thing.state
        and math.dist(like.position, thing.position) <= 4 * slack
        for name, thing in real.played.sight.things.items()
        if math.dist(thing.position, real.at) < _NEAR * grid.step
    )


@dataclass(frozen=True, slots=True)
class _Joined:
    index: int


class _ToRejoin(Aim):
    """Wraps another aim, and is also met on reaching any of `nodes`."""

    interacts = False

    def __init__(self, aim: Aim, nodes: list[GraphNode], grid: Grid) -> None:
        self._aim, self._nodes, self._grid, self.is_final = aim, nodes, grid, aim.is_final

    def on_messages(self, stage: Hashable, messages: tuple[Message, ...]) -> Hashable | None:
        return self._aim.on_messages(stage, messages)

    def on_sight(self, stage: Hashable, sight: Sight) -> Hashable | None:
        stage, player = self._aim.on_sight(stage, sight), sight.player
        if stage is None or player is None or self._aim.is_met(stage):
            return stage
        for index, node in reversed([*enumerate(self._nodes)]):
            if (
                math.dist(node.at, player.position) <= self._grid.size
                and (node.played.stage, node.played.player.state) == (stage, player.state)
                and node.reading.layer == self._grid.read(sight, player.position).layer
            ):
                return _Joined(index)
        return stage

    def is_met(self, stage: Hashable) -> bool:
        return isinstance(stage, _Joined) or self._aim.is_met(stage)

    def targets(self, stage: Hashable, sight: Sight) -> Iterator[Point]:
        yield self._nodes[0].at

    def depth(self, stage: Hashable) -> int:
        return self._aim.depth(stage)

    def offers(self, stage: Hashable, sight: Sight) -> Mapping[Move, float]:
        return self._aim.offers(stage, sight)
