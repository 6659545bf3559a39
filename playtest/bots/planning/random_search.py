"""The last resort before a goal is called unreachable: long waits, and random runs of moves.

A game has state that `entities()` does not tell: a count-down, a speed, a heading, the health of
a wall. A move that changes only that seems to lead nowhere, so the graph never makes it twice.
"""

import itertools
import random
from collections.abc import Iterator

from ..moves import Move, idle
from .graph import GraphNode
from .shortfall import distance
from .trials import Trials

_PAUSE = idle(30)
_FEW_PAUSES, _MANY_PAUSES, _PLACES_TO_WAIT, _BEFORE_LONG_WAITS = 8, 180, 3, 20
_RUNS, _REPEATS = 12, (1, 1, 1, 2, 3, 6, 16)
_NEAREST = 12  # places


def rummage(trials: Trials, moves: tuple[Move, ...], lookahead: float) -> Iterator[GraphNode]:
    """Yields the nodes of long waits and random moves for ever, without adding them to the graph.

    This is the last resort before a goal is called unreachable. A game has state that `entities()`
    does not list: a countdown, a speed, a heading, a wall's health. A move that changes only that
    seems to lead nowhere, so the main search never repeats it.
    """
    dice, graph = random.Random(len(trials.graph.nodes)), trials.graph
    spots = [*{node.spot: node for node in reversed(graph.nodes)}.values()]
    aim = trials.aim
    spots.sort(key=lambda n: (-aim.depth(n.played.stage), -len(n.used), distance(aim, n)))
    patient = [*dict.fromkeys([*spots[:1], trials.root, *spots[1:]])][:_PLACES_TO_WAIT]
    anywhere = ((dice.choice(dice.choice([spots, spots[:_NEAREST]])), 0) for _ in itertools.count())
    # The long waits come late, or they would end up in a path that does not need them.
    starts = itertools.chain(
        zip(patient, itertools.repeat(_FEW_PAUSES)),
        itertools.islice(anywhere, _BEFORE_LONG_WAITS),
        zip(patient, itertools.repeat(_MANY_PAUSES)),
        anywhere,
    )
    for node, pauses in starts:
        runs = ([dice.choice([*moves, _PAUSE])] * dice.choice(_REPEATS) for _ in range(_RUNS))
        for move in itertools.chain([_PAUSE] * pauses, *runs):
            node = trials.try_once(node, move)
            yield node
            if node.played.end or node.frame > lookahead:
                break
