"""Runs the search of `sim explore` on copies of the game, to look for a way.

It presses the game's keys in any order and for any time, so it gets to where no move leads.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter

from ....engine.abilities import CLASS_GAME
from ....engine.hosts.class_game import ClassHost
from ....engine.monkey import Steering
from ...explore import search as explore
from ...explore.in_game.player import Player
from ...explore.in_game.reading import Reader
from ...explore.in_game.rollout import Report, Request
from ...explore.in_game.watching import LOOK_EVERY, Watcher
from ...explore.paths import InputPath, Move, Spot, cut, length
from ..entities import AIRBORNE
from ..moves import EXPLORED
from .graph import GraphNode
from .search import Search, StopReason

#: It gives up after so many frames that reach no new spot: for each spot, and at least and most.
_FRAMES_EACH, _LEAST_FRAMES, _MOST_FRAMES = 300, 12_000, 36_000


class Explorer:
    def __init__(self, search: Search, host: ClassHost, is_spent: Callable[[], bool]) -> None:
        self._search, self._host, self._is_spent = search, host, is_spent
        steering = Steering(keys=tuple(sorted({*search.keys, *(host.declared_controls() or ())})))
        self._explore = explore.Search(CLASS_GAME, steering, seed=0, number=1, stored=[])
        self._reader = Reader(host.code.owns)
        self._nodes: dict[InputPath, list[GraphNode]] = {}
        self.frames = self._last_new_spot = 0

    def run(self) -> StopReason | None:
        """Returns None if it has given the search new spots to go on from."""
        began, request = self.frames, Request(timeout=math.inf)
        patience = min(
            _MOST_FRAMES, max(_LEAST_FRAMES, _FRAMES_EACH * len(self._search.graph.spots))
        )
        while self.frames - self._last_new_spot < patience and not self._search.found:
            if self._is_spent():
                return "spent"
            if self.frames:
                self._roll_out(self._explore.next_task(request, lambda _: 0, may_resume=False))
            else:
                self._roll_out(self._explore.first_task(request))
        if self._search.has_missed_deadline and not self._search.found:
            return "late"
        return None if self._last_new_spot > began or self._search.found else "exhausted"

    def _roll_out(self, task: explore.RolloutTask) -> None:
        trials, plan, spot = self._search.trials, task.request.plan, task.spot
        assert plan
        watcher = Watcher(self._host, self._reader, task.request.watched or (), is_timed=False)
        nodes, moves = [self._node_at(spot)], list[Move]()
        for move in _pieces(cut(Player(plan, watcher).moves(), 0, plan.frames)):
            watcher.note_move(move[0], nodes[-1].frame, move[1])
            node = trials.try_input(nodes[-1], EXPLORED, (move,))
            self.frames += move[1]
            is_met = trials.aim.is_met(node.played.phase)
            is_grounded = node.played.scene.player and node.played.player.state != AIRBORNE
            if (is_met or is_grounded) and self._search.adopt(node):
                self._last_new_spot = self.frames
            if node.played.end or is_met:
                break
            nodes.append(node)
            moves.append(move)
            watcher.after(trials.live_game(), node.frame, node.frame - spot.frame == plan.frames)
        last = spot.frame + length(moves)
        report = Report(last, tuple(moves), watcher.finish(last))
        self._nodes[self._explore.learn(task, report, 0.0, 0.0)] = nodes

    def _node_at(self, spot: Spot) -> GraphNode:
        trials = self._search.trials
        nodes = self._nodes.get(spot.path, [trials.root])
        node = nodes[max(0, bisect_right(nodes, spot.frame, key=attrgetter("frame")) - 1)]
        rest = spot.moves(node.frame)
        return trials.try_input(node, EXPLORED, rest) if rest else node


def _pieces(moves: Iterable[Move]) -> Iterator[Move]:
    """Cuts the moves, so that the game can be looked at between the pieces."""
    for controls, frames in moves:
        for done in range(0, frames, LOOK_EVERY):
            yield controls, min(LOOK_EVERY, frames - done)
