"""Hybrid mode: when a search stalls, tries the recorded input and searches on from there."""

import heapq
import math
from collections.abc import Callable
from functools import partial

from ..bots.moves import GIVEN, Move
from ..bots.planning.graph import GraphNode
from ..bots.planning.progress import distance
from ..bots.planning.search import Search, StopReason
from .net_aim import NetAim, marking_of
from .playthrough import Playthrough

RECORDED = Move("(recorded input)", (), GIVEN)

_STALLED_TRIALS = 600  # trials that achieve nothing more
_STARTS = 6  # nodes from which each span of input is tried
_PIECE, _RUN_ON = 8, 30  # frames


class Fallback:
    def __init__(self, search: Search, aim: NetAim, play: Playthrough) -> None:
        self._search, self._aim, self._play = search, aim, play
        #: The nodes from which input has been tried, each with the last frame or the first.
        self._tried_until: set[tuple[GraphNode, int]] = set()
        self._tried_from: set[tuple[GraphNode, int]] = set()

    def run(self, is_spent: Callable[[], bool], *, pause_at: float) -> StopReason:
        search = self._search
        while search.count < pause_at:
            before, count = self._deepest(), search.count
            why = search.run(is_spent, count + _STALLED_TRIALS)
            if why == "found" or is_spent():
                return why
            is_stalled = why != "spent" or self._deepest() is before
            if is_stalled and self._fall_back(is_spent):
                continue
            if why != "spent" or search.count == count:
                return search.run(is_spent, pause_at=pause_at)
        return "spent"

    def _deepest(self) -> GraphNode:
        return max(self._search.graph.nodes, key=lambda node: self._aim.depth(node.played.phase))

    def _fall_back(self, is_spent: Callable[[], bool]) -> bool:
        """Tries ever longer spans of the recording. Returns True if that found a new node."""
        aim, deepest = self._aim, self._deepest()
        stuck, marking = aim.focus(deepest.played.phase), marking_of(deepest)
        if stuck is None or stuck.event is None:
            return False
        last, is_new = stuck.event.frame, False
        passed = (aim.net.transitions[n].event for n in aim.net.fired(marking))
        starts = {e.frame: e.message.setting.position for e in passed if e and e.frame < last}
        for frame, position in [*sorted(starts.items(), reverse=True), (0, None)]:
            for node in self._starts(frame, position):
                if (node, last) not in self._tried_until and not is_spent():
                    self._tried_until.add((node, last))
                    is_new |= self._replay(node, frame, last + _RUN_ON)
                    if self._search.found or self._deepest() is not deepest:
                        return True
        return self._try_other_keys(deepest, max(starts, default=0), last) or is_new

    def _try_other_keys(self, deepest: GraphNode, after: int, last: int) -> bool:
        """Tries keys that no move has from where the bot stalls: the obstacle may have moved."""
        search, inputs = self._search, self._play.inputs
        presses = [
            frame
            for frame in range(after, last)
            if inputs[frame].held - search.keys - (inputs[frame - 1].held if frame else set())
        ]
        like = (n for n in search.graph.nodes if n.played.phase == deepest.played.phase)
        is_new = False
        for node in heapq.nsmallest(_STARTS, like, key=partial(distance, self._aim)):
            for frame in presses[:_STARTS]:
                if (node, frame) not in self._tried_from and not search.found:
                    self._tried_from.add((node, frame))
                    is_new |= self._replay(node, frame, frame + 3 * _RUN_ON)
        return is_new

    def _starts(self, frame: int, position: tuple[float, float] | None) -> list[GraphNode]:
        """Returns the nodes that have achieved what the player had by `frame`, nearest first."""
        graph, net = self._search.graph, self._aim.net
        if frame == 0:
            return [self._search.trials.root]
        done = sum(1 << t.number for t in net.transitions if t.event and t.event.frame <= frame)
        like = [node for node in graph.nodes if marking_of(node) == done]
        if position is None:
            return like[:_STARTS]
        near = (node for node in like if math.dist(node.at, position) <= 2 * graph.grid.step)
        return heapq.nsmallest(_STARTS, near, key=lambda node: math.dist(node.at, position))

    def _replay(self, node: GraphNode, after: int, last: int) -> bool:
        """Plays recorded input in short pieces, so that the bot can take over after any of them."""
        search, is_new = self._search, False
        for frame in range(after, min(last, len(self._play.inputs)), _PIECE):
            span = self._play.span(frame, frame + _PIECE)
            node = search.trials.try_input(node, RECORDED, span)
            is_new |= search.add(node)
            if search.found or node.played.end:
                break
        return is_new
