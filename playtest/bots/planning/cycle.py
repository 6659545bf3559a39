"""Finds the cycle in which a level changes by itself, by watching it while the player waits."""

import re
from collections.abc import Callable, Hashable
from typing import NamedTuple

from ....engine.input.inputs import Controls
from ....statediff import Difference
from ....statediff.compare.comparison import compare
from ..entities import Scene
from ..moves import TICK, WATCH, Move, idle
from .graph import GraphNode
from .playing import MovePlayer
from .search import Search

_PIECE = 120  # frames in a trial
_LEAST_ROUNDS, _LEAST_WATCHED = 3, 600  # of the cycle, and frames
_MOST_CLOCKS, _PLACES_TO_WAIT = 100, 12
_LAST_ITEM = re.compile(r"[\[{][^\[{]*$")


class Cycle(NamedTuple):
    """From frame `start` on, what the entities show repeats every `period` frames."""

    start: int
    period: int
    #: The fields that do not repeat with it, such as a count of frames.
    clocks: tuple[str, ...] = ()

    def phase(self, frame: int) -> int:
        return frame if frame < self.start else self.start + (frame - self.start) % self.period


def pattern_for(change: Difference) -> str:
    """Returns the field's name or, for an item that came or went, its collection's."""
    return change.field if change.change == "changed" else _LAST_ITEM.sub("", change.field)


class CycleFinder:
    def __init__(
        self, search: Search, look: Callable[[Scene], Hashable], is_spent: Callable[[], bool]
    ) -> None:
        """`look` makes a scene comparable. `search` is offered each node that a wait reaches."""
        self._search, self._trials, self._look = search, search.trials, look
        self._is_spent, self._capture = is_spent, search.trials.capturer(())

    def find(self, frames: int) -> Cycle | None:
        """Waits for `frames` at the start or, if the player does not survive there, elsewhere."""
        trials, root = self._trials, self._trials.root
        first = trials.try_once(root, TICK)
        if not first.played.end and self._changes(first, TICK) == ():
            return Cycle(0, 1)
        places = {node.place: node for node in trials.graph.nodes if node.layer == root.layer}
        nodes, seen = [root], list[Hashable]()
        for start in root, *[*places.values()][:: len(places) // _PLACES_TO_WAIT + 1]:
            if len(seen) < frames and not self._search.found:
                nodes, seen = max(
                    (nodes, seen), self._watch(start, frames), key=lambda x: len(x[1])
                )
        if len(seen) < _LEAST_WATCHED or not (period := _period(seen)):
            return None
        unlike = (n + 1 for n in range(len(seen) - period) if seen[n] != seen[n + period])
        begins = nodes[0].frame + max(unlike, default=0)
        early = next(node for node in nodes if node.frame >= begins)
        return Cycle(
            begins, period, self._changes(early, idle(period * (_PIECE // period + 1))) or ()
        )

    def _watch(self, start: GraphNode, frames: int) -> tuple[list[GraphNode], list[Hashable]]:
        """Returns nodes along the wait, and what was seen on each frame up to the last of them."""
        nodes, seen = [start], [self._look(start.played.scene)]

        def wait(player: MovePlayer) -> None:
            for _ in range(_PIECE):
                player.hold(Controls(), 1)
                seen.append(self._look(player.scene()))

        while len(seen) <= frames and not self._is_spent():
            node = self._trials.try_with(nodes[-1], WATCH, wait)
            self._search.adopt(node)
            if node.played.end or self._trials.aim.is_met(node.played.phase):
                return nodes, seen[:-_PIECE]
            nodes.append(node)
        return nodes, seen

    def _changes(self, start: GraphNode, wait: Move) -> tuple[str, ...] | None:
        """Returns patterns for the fields that change in this wait, or None if it ends badly."""
        before = self._capture(self._trials.world_at(start)).data
        played, later = self._trials.play(start, wait)
        found = compare(before, self._capture(later).data, limit=_MOST_CLOCKS).differences
        return None if played.end else tuple(dict.fromkeys(map(pattern_for, found)))


def _period(seen: list[Hashable]) -> int | None:
    """Returns the shortest period of all but the first quarter, in which things may settle."""
    tail = seen[len(seen) // 4 :]
    periods = (n for n in range(1, len(tail) // _LEAST_ROUNDS + 1) if tail[n] == tail[0])
    return next((n for n in periods if tail[n:] == tail[:-n]), None)
