"""Finds the hidden fields that count without end, and drives them high to see if they matter."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator

from ....engine.input.inputs import Controls
from ....statediff import Difference
from ....statediff.compare.comparison import compare
from ..moves import EXPLORED, TICK, Move
from .cycle import pattern_for
from .graph import GraphNode
from .trials import Trials

_WALK, _LOOK_EVERY = 600, 40  # moves
_FAR = 12  # from its first value
_MOST_FIELDS = 200
_REPEATED_FRAMES, _PIECE = 12_000, 120  # in all, and between two looks
_MOST_REPEATED = 12


def find_counters(trials: Trials, moves: tuple[Move, ...], clocks: tuple[str, ...]) -> list[str]:
    """Returns the fields that drift ever farther from their first values on a random walk."""
    rng, capture, node = random.Random(0), trials.capturer(clocks), trials.root
    first, distances = capture(trials.world_at(node)).data, dict[str, list[float]]()
    for number in range(1, _WALK + 1):
        later = trials.try_once(node, rng.choice(moves))
        node = node if later.played.end or trials.aim.is_met(later.played.phase) else later
        if number % _LOOK_EVERY == 0:
            now, drift = capture(trials.world_at(node)).data, Counter[str]()
            for each in compare(first, now, limit=_MOST_FIELDS).differences:
                drift[pattern_for(each)] += _distance(each, number)
            for name, distance in drift.items():
                distances.setdefault(name, []).append(distance)
    drifting = {name: x for name, x in distances.items() if x == sorted(x) and len({*x}) > 4}
    return [name for name, x in drifting.items() if x[-1] >= _FAR]


def _distance(change: Difference, moves: int) -> int:
    """A float or a generator that has changed seldom comes back, and counts as drifting."""
    a, b = change.recorded, change.replayed
    if type(a) is int and type(b) is int:
        return abs(b - a)
    is_generator = type(b) is str and b.startswith("state ")
    return moves if is_generator or (type(b) is float and b % 1) else 1


def repeated(
    trials: Trials, starts: Iterable[GraphNode], moves: tuple[Move, ...], clocks: tuple[str, ...]
) -> Iterator[GraphNode]:
    """Repeats each move that leaves the player in place and changes a new set of fields.

    Examples are hitting a wall and waiting on a plate. It yields nodes along the way.
    """
    capture, seen = trials.capturer(clocks), set[object]()
    for start in starts:
        before = capture(trials.world_at(start)).data
        for move in moves:
            played, world = trials.play(start, move)
            if played.end or played.player != start.played.player:
                continue
            changes = compare(before, capture(world).data, limit=_MOST_FIELDS).differences
            fields = frozenset(map(pattern_for, changes))
            # A wait is repeated once in any case, for a timer that goes by a clock.
            if (fields or move is TICK) and fields not in seen and len(seen) < _MOST_REPEATED:
                seen.add(fields)
                yield from _repeat(trials, start, move)


def _repeat(trials: Trials, start: GraphNode, move: Move) -> Iterator[GraphNode]:
    node, once = start, tuple((Controls(held), frames) for held, frames in move.presses)
    while node.frame - start.frame < _REPEATED_FRAMES and not node.played.end:
        yield (node := trials.try_input(node, EXPLORED, once * (_PIECE // move.frames + 1)))
