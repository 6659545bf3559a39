"""Hybrid mode: where a search gets no further, it tries the recorded input and goes on."""

import heapq
import math
from collections.abc import Callable
from functools import partial

from ..bots.moves import Move
from ..bots.planning.graph import GraphNode
from ..bots.planning.search import Search, Why
from ..bots.planning.shortfall import distance
from .guide import Guide
from .play import Play

RECORDED = Move("(recorded input)", (), "recorded")

_PATIENCE = 600  # trials that achieve nothing more
_STARTS = 6  # nodes from which each span of input is tried
_PIECE, _RUN_ON = 8, 30  # frames


class Fallback:
    """Hybrid mode: when a search stalls, tries the recorded input and searches on from there."""
    def __init__(self, search: Search, guide: Guide, play: Play, moves: tuple[Move, ...]) -> None:
        self._keys = {key for move in moves for press in move.presses for key in press.held}
        self._search, self._guide, self._play = search, guide, play
        self._tried: set[tuple[GraphNode, int]] = set()

    def run(self, is_spent: Callable[[], bool]) -> Why:
        search = self._search
        while True:
            before, count = self._deepest(), search.count
            why = search.run(is_spent, count + _PATIENCE)
            if why == "found" or is_spent():
                return why
            is_stalled = why != "spent" or self._deepest() is before
            if is_stalled and self._fall_back(is_spent):
                continue
            if why != "spent" or search.count == count:
                return search.run(is_spent)

    def _deepest(self) -> GraphNode:
        return max(self._search.graph.nodes, key=lambda node: self._guide.depth(node.played.stage))

    def _fall_back(self, is_spent: Callable[[], bool]) -> bool:
        """Tries ever longer spans of the recording. Returns True if that found a new node."""
        guide, deepest = self._guide, self._deepest()
        stuck, marking = guide.focus(deepest.played.stage), _marking(deepest)
        if stuck is None or stuck.event is None:
            return False
        last, is_new = stuck.event.frame, False
        passed = (guide.net.transitions[n].event for n in guide.net.fired(marking))
        starts = {e.frame: e.message.setting.position for e in passed if e and e.frame < last}
        for frame, position in [*sorted(starts.items(), reverse=True), (0, None)]:
            for node in self._starts(frame, position):
                if (node, last) not in self._tried and not is_spent():
                    self._tried.add((node, last))
                    is_new |= self._replay(node, frame, last + _RUN_ON)
                    if self._search.found or self._deepest() is not deepest:
                        return True
        return self._carry_over(deepest, max(starts, default=0), last) or is_new

    def _carry_over(self, deepest: GraphNode, after: int, last: int) -> bool:
        """Tries recorded keys that no move has where the bot is stuck: the obstacle may have moved."""
        search, inputs = self._search, self._play.inputs
        odd = [
            frame
            for frame in range(after, last)
            if inputs[frame].held - self._keys - (inputs[frame - 1].held if frame else set())
        ]
        like = (n for n in search.graph.nodes if n.played.stage == deepest.played.stage)
        is_new = False
        for node in heapq.nsmallest(_STARTS, like, key=partial(distance, self._guide)):
            for frame in odd[:_STARTS]:
                if (node, -1 - frame) not in self._tried and not search.found:
                    self._tried.add((node, -1 - frame))
                    is_new |= self._replay(node, frame, frame + 3 * _RUN_ON)
        return is_new

    def _starts(self, frame: int, position: tuple[float, float] | None) -> list[GraphNode]:
        """Returns the nodes that have achieved what the player had by `frame`, nearest first."""
        graph, net = self._search.graph, self._guide.net
        if frame == 0:
            return [self._search.trials.root]
        done = sum(1 << t.number for t in net.transitions if t.event and t.event.frame <= frame)
        like = [node for node in graph.nodes if _marking(node) == done]
        if position is None:
            return like[:_STARTS]
        near = (node for node in like if math.dist(node.at, position) <= 2 * graph.grid.step)
        return heapq.nsmallest(_STARTS, near, key=lambda node: math.dist(node.at, position))

    def _replay(self, node: GraphNode, after: int, last: int) -> bool:
        """Plays recorded input in short pieces, so that the bot can take over after any of them."""
        search, is_new = self._search, False
        for frame in range(after, min(last, len(self._play.inputs)), _PIECE):
            stretch = self._play.stretch(frame, frame + _PIECE)
            node = search.trials.try_input(node, RECORDED, stretch)
            is_new |= search.add(node)
            if search.found or node.played.end:
                break
        return is_new
