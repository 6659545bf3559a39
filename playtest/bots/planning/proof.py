"""Tries every move from every state, breadth first. Only this can show that there is no way.

A state is all that `entities()` tells, at a phase of the level's cycle.
"""

import heapq
import itertools
import math
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import partial

from ....engine.wording import some
from ....statediff.compare.comparison import compare
from ....statediff.labels import any_index
from ..entities import Entity, Scene
from ..moves import GIVEN, TICK, WAIT, Move
from .counters import find_counters, repeated
from .cycle import Cycle, CycleFinder
from .graph import GraphNode, MoveResult
from .progress import distance
from .search import Search, StopReason

_MAX_STATES = 600_000
_SHORT_WATCH, _LONG_WATCH = 1800, 36_000  # frames
_RANDOM_STATES, _STATES_TO_REPEAT_IN = 2000, 200
#: After so many trials have led to known states, the level counts as large. Then only one in so
#: many is checked for a variant, and variants get only so many trials.
_ALL_CHECKED, _CHECK_EVERY, _VARIANT_TRIALS = 5000, 17, 10_000
_RETRIES = 8
_LEAST_WORK = 3  # frames that a trial counts for
_DIGITS = 3  # a round number has no more after the point
#: A thorough trial may go on from these ends.
_GUESSED_ENDS = "gone", "failed"


def is_continuous(search: Search) -> bool:
    """Whether the player has been at positions that are not round numbers, and so never repeat."""
    return any(abs(n - round(n, _DIGITS)) > 1e-9 for node in search.graph.nodes for n in node.at)


class Proof:
    """It gives `search` each node that is in a new spot, or meets the aim."""

    #: The hidden fields that were seen to matter, and whether equal copies went different ways.
    deciding: tuple[str, ...] = ()
    is_erratic = False

    def __init__(self, search: Search, is_spent: Callable[[], bool]) -> None:
        self._search, self._trials, self._is_spent = search, search.trials, is_spent
        self._first = frozenset(search.trials.root.played.scene.entities.values())
        #: A number for each way in which the entities have been seen to differ from the first.
        self._scenes: dict[frozenset[Entity], int] = {}
        self._cycles = CycleFinder(search, self._scene_number, is_spent)
        self.cycle: Cycle | None = None
        self._work = 0

    @property
    def states(self) -> int:
        raise NotImplementedError

    @property
    def terms(self) -> str:
        """The end of a sentence that says which states the proof treats as equal."""
        raise NotImplementedError

    def _step(self) -> bool:
        """Searches one state. Returns False if none is left."""
        raise NotImplementedError

    def run(self, frames: float = math.inf) -> StopReason:
        """Returns "spent" after trials of about that many frames, and can then be run again."""
        self._work, spots = 0, len(self._search.graph.spots)
        was_exhausted = self._search.is_exhausted
        while not (self._search.found or self._is_spent() or self._work >= frames):
            if self._search.has_missed_deadline:
                return "late"
            if was_exhausted and len(self._search.graph.spots) > spots:
                break  # the guided search has something to go on from
            if self.states > _MAX_STATES:
                return "full"
            if self.is_erratic or not (self._step() or self._search.found):
                return "exhausted"
        return "found" if self._search.found else "spent"

    def _changed(self, scene: Scene) -> frozenset[Entity]:
        return self._first.symmetric_difference(scene.entities.values())

    def _scene_number(self, scene: Scene) -> int:
        return self._scenes.setdefault(self._changed(scene), len(self._scenes))

    def busiest(self) -> list[str]:
        """Returns the types of entity that differ from the start in most states."""
        types = Counter(kind for changed in self._scenes for kind in {e.type for e in changed})
        return [kind for kind, number in types.most_common(2) if 2 * number > len(self._scenes)]


@dataclass(slots=True)
class _State:
    node: GraphNode
    #: The number of what `entities()` tells, and the hash of the game's fields.
    listed: int
    hidden: int
    #: Once it has been searched, each move's `listed`, or how the move ended.
    outcomes: list[object] | None = None


class ExactProof(Proof):
    """A state that comes again with other hidden fields is a variant, and is searched too.

    Clocks and counters are left out of those fields, and a large level's variants are only
    sampled. Both guesses are tested: if a move goes another way than it did in what was taken for
    the same state, the search starts again without the guess.
    """

    def __init__(self, search: Search, is_spent: Callable[[], bool]) -> None:
        super().__init__(search, is_spent)
        self._moves, cycle = (*search.moves, TICK), self._cycles.find(_SHORT_WATCH)
        self._has_watched_long, self.cycle = cycle is None, cycle or self._cycles.find(_LONG_WATCH)
        self._counters = tuple(find_counters(self._trials, self._moves, self._clocks))
        self._start(self.cycle, needs_variants=False)

    @property
    def _clocks(self) -> tuple[str, ...]:
        return self.cycle.clocks if self.cycle else ()

    def _start(self, cycle: Cycle | None, needs_variants: bool) -> None:
        self.cycle, self._needs_variants = cycle, needs_variants or not cycle
        self._counters *= bool(cycle)  # with no cycle, they are all that tells the time
        self._capture = self._trials.capturer(self._clocks + self._counters)
        self._numbers: dict[Hashable, int] = {}
        self._firsts: dict[int, _State] = {}
        self._states: dict[tuple[int, int], _State] = {}
        self._waiting, self._variants = deque[_State](), deque[_State]()
        self._taken = self._variants_searched = self._repeats = 0
        self._probes = self._nodes_to_probe()

    @property
    def states(self) -> int:
        return len(self._firsts if self._is_sampled else self._states)

    @property
    def terms(self) -> str:
        if self._is_sampled:
            return " that entities() tells apart"
        left_out = self._clocks + self._counters
        return f", leaving aside the values of {some(left_out, 3)}" * bool(left_out)

    @property
    def _is_sampled(self) -> bool:
        return self._repeats > _ALL_CHECKED

    def _step(self) -> bool:
        self._search.tried_nodes.clear()
        nodes = self._search.graph.nodes
        new, self._taken = nodes[self._taken :], len(nodes)
        for node in new:
            if node.move is None or node.move.kind == GIVEN:  # moves lead to all the others
                self._add(self._state_of(node))
        most = _VARIANT_TRIALS / len(self._moves)
        if self._waiting:
            self._expand(self._waiting.popleft())
        elif self._variants and not (self._is_sampled and self._variants_searched > most):
            self._variants_searched += 1
            is_deep = self._is_sampled and self._variants_searched % 2
            self._expand(self._variants.pop() if is_deep else self._variants.popleft())
        else:
            return self._test_cycle() or self._probe()
        return True

    def _test_cycle(self) -> bool:
        """Watches for longer, once, and starts again if the cycle is another."""
        if self._has_watched_long or not (short := self.cycle):
            return False
        self._has_watched_long, cycle = True, self._cycles.find(_LONG_WATCH)
        if not cycle or (cycle.start, cycle.period) != (short.start, short.period):
            self._start(cycle, self._needs_variants)
        return True

    def _nodes_to_probe(self) -> Iterator[GraphNode]:
        """Yields where long repeats, long waits and random moves lead, if a guess was made."""
        if self.terms:
            nearest = partial(distance, self._trials.aim)
            starts = (state.node for state in self._firsts.values())
            starts_near = heapq.nsmallest(_STATES_TO_REPEAT_IN, starts, key=nearest)
            yield from repeated(self._trials, starts_near, self._moves, self._clocks)
            yield from itertools.islice(self._search.random_nodes(), _RANDOM_STATES)

    def _probe(self) -> bool:
        if (node := next(self._probes, None)) is None:
            return False
        self._search.adopt(node)
        if not (node.played.end or self._trials.aim.is_met(node.played.phase)):
            state = self._state_of(node)
            (self._expand if state.listed in self._firsts else self._add)(state)
        return True

    def _state_of(self, node: GraphNode) -> _State:
        hidden = self._capture(self._trials.world_at(node)).hash
        return _State(node, self._listed(node.played, node.frame), hidden)

    def _listed(self, played: MoveResult, frame: int) -> int:
        _, _, (x, y), state = played.player
        time = self.cycle.phase(frame) if self.cycle else 0
        where = round(x, 2 * _DIGITS), round(y, 2 * _DIGITS)
        key = where, state, self._scene_number(played.scene), played.phase, time
        return self._numbers.setdefault(key, len(self._numbers))

    def _add(self, state: _State) -> None:
        first = self._firsts.setdefault(state.listed, state)
        if self._states.setdefault((state.listed, state.hidden), state) is state:
            is_needed = first is state or self._needs_variants
            (self._waiting if is_needed else self._variants).append(state)

    def _expand(self, state: _State) -> None:
        """Searches the state. Starts again if it behaves unlike one that was taken to be equal."""
        state.outcomes, first = self._outcomes(state), self._firsts[state.listed]
        same = self._states.get((state.listed, state.hidden), state)
        is_unlike_same = same.outcomes not in (None, state.outcomes)
        is_unlike_first = first.outcomes not in (None, state.outcomes) and not self._needs_variants
        if not (is_unlike_same or is_unlike_first):
            return
        if any(self._outcomes(state) != state.outcomes for _ in range(_RETRIES)):
            self.is_erratic = True
        elif is_unlike_same:
            self.deciding, cycle = self._counters or self._clocks, self._counters and self.cycle
            self.is_erratic, self._counters = not self.deciding, ()
            self._start(cycle or None, needs_variants=True)
        else:
            a, b = (self._capture(self._trials.world_at(x.node)).data for x in (first, state))
            fields = (any_index(each.field) for each in compare(a, b).differences)
            self.deciding = tuple(dict.fromkeys(x for x in fields if not x.startswith("held")))
            self._start(self.cycle, needs_variants=True)

    def _outcomes(self, state: _State) -> list[object]:
        """Tries every move, and adds the states that are new."""
        trials, start, outcomes = self._trials, state.node, list[object]()
        is_first = self._firsts[state.listed] is state
        for move in self._moves:
            played, world = trials.play(start, move)
            self._work += max(played.frames, _LEAST_WORK)
            trials.graph.messages.update(played.messages)
            if played.end or trials.aim.is_met(played.phase):
                outcomes.append(played.end)
                if not played.end:
                    self._search.adopt(trials.node(start, move, played, world))
                continue
            outcomes.append(listed := self._listed(played, start.frame + played.frames))
            is_needed = self._needs_variants or listed not in self._firsts
            if is_first and not is_needed:
                self._repeats += 1
                if self._repeats > _ALL_CHECKED and self._repeats % _CHECK_EVERY:
                    continue
            if (listed, hidden := self._capture(world).hash) not in self._states:
                node = trials.node(start, move, played, world)
                if is_needed:
                    trials.keep_copy(node, world)
                self._add(_State(node, listed, hidden))
                self._search.adopt(node)
        return outcomes


class GridProof(Proof):
    """For a continuous game, whose states are cells. It goes on from the guided search's trials."""

    def __init__(self, search: Search, is_spent: Callable[[], bool]) -> None:
        super().__init__(search, is_spent)
        self._grid = search.graph.grid
        self._start(self._cycles.find(_LONG_WATCH))

    def _start(self, cycle: Cycle | None) -> None:
        """With no cycle every frame is another state, and so it never ends."""
        self.cycle, self._wait = cycle, WAIT if cycle and cycle.period == 1 else TICK
        #: The least damage with which each state has been reached.
        self._hurts: dict[Hashable, int] = {}
        self._waiting, self._tried = deque[GraphNode](), set[tuple[GraphNode | None, Move | None]]()
        self._taken = self._taken_tried = 0

    @property
    def states(self) -> int:
        return len(self._hurts)

    @property
    def terms(self) -> str:
        return f", in cells of {self._grid.size:g}"

    def _changed(self, scene: Scene) -> frozenset[Entity]:
        """An entity that has moved only within its cell is listed twice, and is left out."""
        cell, changed = self._grid.cell, super()._changed(scene)
        cells = Counter(each._replace(position=cell(each.position)) for each in changed)
        return frozenset(each for each, times in cells.items() if times == 1)

    def _step(self) -> bool:
        search = self._search
        tried = search.tried_nodes[self._taken_tried :]
        if self.cycle and any(map(self._shows_timer, tried)):
            self._start(None)
            return True
        self._tried.update((x.parent, x.move) for x in tried if x.played.end not in _GUESSED_ENDS)
        for node in search.graph.nodes[self._taken :] + tried:
            self._add(node)
        self._taken, self._taken_tried = len(search.graph.nodes), len(search.tried_nodes)
        if not self._waiting:
            return False
        start = self._waiting.popleft()
        for move in (x for x in (*search.moves, self._wait) if (start, x) not in self._tried):
            search.tried_nodes.append(node := self._trials.try_move(start, move, is_thorough=True))
            search.adopt(node)
        return True

    def _shows_timer(self, node: GraphNode) -> bool:
        """Whether entities changed while the player stood still, and not as part of the cycle."""
        start, cycle = node.parent, self.cycle
        if not (start and cycle and node.move is WAIT and start.frame >= cycle.start):
            return False
        if node.played.end or math.dist(start.at, node.at) > self._grid.size / 16:
            return False
        if cycle.period > 1:
            return start.reading.layer != node.reading.layer
        return self._scene_number(start.played.scene) != self._scene_number(node.played.scene)

    def _add(self, node: GraphNode) -> None:
        played, time = node.played, self.cycle.phase(node.frame) if self.cycle else node.frame
        player = self._grid.cell(node.at), node.controls.held, played.player.state
        key = player, self._scene_number(played.scene), played.phase, time
        if not played.end and node.hurts < self._hurts.get(key, math.inf):
            self._hurts[key] = node.hurts
            self._waiting.append(node)
