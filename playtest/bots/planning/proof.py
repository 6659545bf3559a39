"""Tries every move from every state, breadth first. Only this can show that there is no way.

A state is all that `entities()` tells, at a phase of the level's cycle. That may not be all that
matters, so a state that comes again with other hidden fields is a variant, and some variants are
searched too. If one of them goes another way than its state did, all must be. If even equal
fields go another way, the cycle was wrong, and the search starts again without it.

Positions that are not round numbers never repeat. Such a game's states are cells of the grid, and
it has no variants.
"""

import itertools
import math
from collections import Counter, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from ....statediff.compare.comparison import compare
from ....statediff.labels import any_index
from ..entities import Entity, Point, Scene
from ..moves import GIVEN, TICK, WAIT, Move
from .cycle import Cycle, CycleFinder
from .graph import GraphNode, MoveResult
from .search import Search, StopReason

_MAX_STATES = 600_000
_VARIANT_TRIALS = 10_000  # as long as no variant has gone another way
#: After so many trials have led to known states, only one in so many is checked for a variant.
_ALL_CHECKED, _CHECK_EVERY = 5000, 17
_RANDOM_STATES = 2000
_RETRIES = 8
_SHORT_WATCH, _LONG_WATCH = 1800, 18_000  # frames
_LEAST_WORK = 3  # frames that a trial counts for
_DIGITS = 3  # a round number has no more after the point


@dataclass(slots=True)
class _State:
    node: GraphNode
    #: The number of what `entities()` tells, and the hash of the game's fields.
    listed: int
    hidden: int
    #: Once it has been searched, each move's `listed`, or how the move ended.
    outcomes: list[object] | None = None


def _is_round(point: Point) -> bool:
    return all(abs(n - round(n, _DIGITS)) < 1e-9 for n in point)


def is_continuous(search: Search) -> bool:
    return not all(_is_round(node.at) for node in search.graph.nodes)


class Proof:
    def __init__(self, search: Search, is_spent: Callable[[], bool]) -> None:
        """It gives `search` each node that is in a new spot, or meets the aim."""
        self._search, self._trials, self._is_spent = search, search.trials, is_spent
        self._grid, root = search.graph.grid, search.trials.root
        self.is_on_grid = is_continuous(search)
        self._first = frozenset(root.played.scene.entities.values())
        #: A number for each way in which the entities have been seen to differ from the first.
        self._worlds: dict[frozenset[Entity], int] = {}
        #: Hidden fields that were seen to matter, and whether equal copies went different ways.
        self.deciding: tuple[str, ...] = ()
        self.is_erratic = False
        self._cycles = CycleFinder(self._trials, self._world, is_spent)
        cycle = None if self.is_on_grid else self._cycles.find(_SHORT_WATCH)
        self._has_watched_long = cycle is None
        self._start(cycle or self._cycles.find(_LONG_WATCH))

    def _start(self, cycle: Cycle | None, needs_variants: bool = False) -> None:
        self.cycle, self._capture = cycle, self._trials.capturer(cycle.clocks if cycle else ())
        is_still = self.is_on_grid and cycle and cycle.period == 1
        self._moves = *self._search.moves, WAIT if is_still else TICK
        self._numbers: dict[Hashable, int] = {}
        self._firsts: dict[int, _State] = {}
        self._states: dict[tuple[int, int], _State] = {}
        self._waiting, self._variants = deque[_State](), deque[_State]()
        self._needs_variants, self._variant_trials, self._repeats = needs_variants, 0, 0
        self._random = itertools.islice(self._search.random_nodes(), _RANDOM_STATES)
        self._taken = self._taken_tries = self._work = 0
        self._tried: set[tuple[GraphNode | None, Move | None]] = set()

    @property
    def states(self) -> int:
        return len(self._states if self._needs_variants else self._firsts)

    @property
    def left(self) -> int:
        """How many states must still be searched."""
        return len(self._waiting)

    def run(self, frames: float = math.inf) -> StopReason:
        """Returns "spent" after trials of about that many frames, and can then be run again."""
        self._work = 0
        while not (self._search.found or self._is_spent() or self._work >= frames):
            if self._search.has_missed_deadline:
                return "late"
            if self.is_erratic:
                return "exhausted"
            self._take_searched()
            if len(self._states) > _MAX_STATES:
                return "full"
            if self._waiting:
                self._expand(self._waiting.popleft())
            elif self._variants and self._variant_trials < _VARIANT_TRIALS:
                self._variant_trials += len(self._moves)
                is_deep = self._variant_trials // len(self._moves) % 2
                self._expand(self._variants.pop() if is_deep else self._variants.popleft())
            elif not (self._test_cycle() or self._test_at_random()):
                return "exhausted"
        return "found" if self._search.found else "spent"

    def _take_searched(self) -> None:
        """Takes the nodes that moves do not lead to. On the grid it takes all, to save trials."""
        nodes, tries = self._search.graph.nodes, self._search.tries
        new, self._taken = nodes[self._taken :], len(nodes)
        if self.is_on_grid:
            ended = [node for node in tries[self._taken_tries :] if node.played.end != "gone"]
            self._tried.update((node.parent, node.move) for node in ended)
            new, self._taken_tries = new + ended, len(tries)
            if self._moves[-1] is WAIT and any(map(self._shows_timer, ended)):
                self._start(None)
                return self._take_searched()
        for node in new:
            is_given = node.move is None or node.move.kind == GIVEN
            if (is_given or self.is_on_grid) and not node.played.end:
                self._add(self._state_of(node))

    def _shows_timer(self, node: GraphNode) -> bool:
        """Whether the entities changed while the player stood still, outside of any cycle."""
        start, cycle = node.parent, self.cycle
        if not (start and cycle and node.move is WAIT and start.frame >= cycle.start):
            return False
        is_still = math.dist(start.at, node.at) < self._grid.size / 16
        return is_still and self._world(start.played.scene) != self._world(node.played.scene)

    def _test_cycle(self) -> bool:
        """Watches for longer, once. Starts again and returns True if the cycle is another."""
        if self._has_watched_long or not (short := self.cycle):
            return False
        self._has_watched_long, cycle = True, self._cycles.find(_LONG_WATCH)
        if is_other := not cycle or (cycle.start, cycle.period) != (short.start, short.period):
            self._start(cycle, self._needs_variants)
        return is_other

    def _test_at_random(self) -> bool:
        """Searches one more state that long waits and random moves lead to, if that may help."""
        has_left_out = self._variants or self._repeats > _ALL_CHECKED
        if self.is_on_grid or not (has_left_out or (self.cycle and self.cycle.clocks)):
            return False
        if node := next(self._random, None):
            self._search.adopt(node)
            if not (node.played.end or self._search.found):
                state = self._state_of(node)
                self._expand(state) if state.listed in self._firsts else self._add(state)
        return node is not None

    def _state_of(self, node: GraphNode) -> _State:
        hidden = 0 if self.is_on_grid else self._capture(self._trials.world_at(node)).hash
        return _State(node, self._listed(node.played, node.frame), hidden)

    def _world(self, scene: Scene) -> int:
        changed = self._first.symmetric_difference(scene.entities.values())
        if self.is_on_grid and changed:
            # One that has only stirred within its cell is there twice, and drops out.
            cells = Counter(x._replace(position=self._grid.cell(x.position)) for x in changed)
            changed = frozenset(each for each, times in cells.items() if times == 1)
        return self._worlds.setdefault(changed, len(self._worlds))

    def _listed(self, played: MoveResult, frame: int) -> int:
        (x, y), cycle = played.player.position, self.cycle
        time = cycle.phase(frame) if cycle else frame * self.is_on_grid
        if self.is_on_grid:
            where: Hashable = self._grid.cell((x, y)), played.span[-1][0].held
        else:
            where = round(x, 2 * _DIGITS), round(y, 2 * _DIGITS)
        key = where, played.player.state, self._world(played.scene), played.phase, time
        return self._numbers.setdefault(key, len(self._numbers))

    def _add(self, state: _State) -> None:
        first = self._firsts.setdefault(state.listed, state)
        if self.is_on_grid and state.node.hurts < first.node.hurts:
            first = self._firsts[state.listed] = self._states[state.listed, 0] = state
        if self._states.setdefault((state.listed, state.hidden), state) is state:
            is_needed = first is state or self._needs_variants
            (self._waiting if is_needed else self._variants).append(state)

    def _expand(self, state: _State) -> None:
        if self.is_on_grid:
            return self._expand_on_grid(state.node)
        state.outcomes = self._outcomes(state.node)
        self._compare(state)

    def _outcomes(self, start: GraphNode) -> list[object]:
        """Tries every move, and adds the states that are new."""
        trials, outcomes = self._trials, list[object]()
        for move in self._moves:
            played, world = trials.play(start, move)
            self._work += max(played.frames, _LEAST_WORK)
            trials.graph.messages.update(played.messages)
            if played.end or trials.aim.is_met(played.phase):
                outcomes.append(played.end)
                if not played.end:
                    self._search.adopt(trials.node(start, move, played, world))
                continue
            listed = self._listed(played, start.frame + played.frames)
            outcomes.append(listed)
            if not (is_needed := self._needs_variants or listed not in self._firsts):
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

    def _expand_on_grid(self, start: GraphNode) -> None:
        for move in (move for move in self._moves if (start, move) not in self._tried):
            if move is TICK:
                node = self._trials.try_once(start, move)
            else:
                node = self._trials.try_move(start, move, is_patient=True)
            self._search.adopt(node)
            self._search.tries.append(node)

    def _compare(self, state: _State) -> None:
        """Refines the states if this one has gone another way than one that it was taken for."""
        same, first = (
            self._states.get((state.listed, state.hidden), state),
            self._firsts[state.listed],
        )
        is_unlike_same = same.outcomes not in (None, state.outcomes)
        is_unlike_first = first.outcomes not in (None, state.outcomes) and not self._needs_variants
        if not (is_unlike_same or is_unlike_first):
            return
        if any(self._outcomes(state.node) != state.outcomes for _ in range(_RETRIES)):
            self.is_erratic = True
        elif is_unlike_same:
            self.deciding = self.cycle.clocks if self.cycle else ()
            self.is_erratic = not self.deciding
            self._start(None, needs_variants=True)
        else:
            a, b = (self._capture(self._trials.world_at(x.node)).data for x in (first, state))
            fields = (any_index(each.field) for each in compare(a, b).differences)
            self.deciding = tuple(dict.fromkeys(x for x in fields if not x.startswith("held")))
            self._start(self.cycle, needs_variants=True)

    def busiest(self) -> list[str]:
        """Returns the entities that differ from the start in the most states, by their types."""
        types = Counter(kind for world in self._worlds for kind in {each.type for each in world})
        return [kind for kind, number in types.most_common(2) if 2 * number > len(self._worlds)]
