"""The random search, for a way that depends on state that `entities()` does not list."""

import itertools
import random
from collections.abc import Iterator

from ..moves import Move, idle
from .graph import GraphNode
from .progress import distance
from .trials import Trials

_LONG_PAUSE = idle(30)
_FEW_PAUSES, _MANY_PAUSES, _PLACES_TO_WAIT, _BEFORE_LONG_WAITS = 8, 180, 3, 20
_RANDOM_RUNS, _REPEATS = 12, (1, 1, 1, 2, 3, 6, 16)
_NEAREST = 12  # places


def random_search(trials: Trials, moves: tuple[Move, ...], lookahead: float) -> Iterator[GraphNode]:
    """Yields the nodes of long waits and random moves for ever, without adding them to the graph.

    A game has state that `entities()` does not list: a countdown, a speed, a wall's health. A move
    that changes only that seems to lead nowhere, so the main search never repeats it.
    """
    rng, graph = random.Random(len(trials.graph.nodes)), trials.graph
    spots = [*{node.spot: node for node in reversed(graph.nodes)}.values()]
    aim = trials.aim
    spots.sort(key=lambda n: (-aim.depth(n.played.phase), -len(n.used), distance(aim, n)))
    waiting_spots = [*dict.fromkeys([*spots[:1], trials.root, *spots[1:]])][:_PLACES_TO_WAIT]
    anywhere = ((rng.choice(rng.choice([spots, spots[:_NEAREST]])), 0) for _ in itertools.count())
    # The long waits come late, or they would end up in a path that does not need them.
    starts = itertools.chain(
        zip(waiting_spots, itertools.repeat(_FEW_PAUSES)),
        itertools.islice(anywhere, _BEFORE_LONG_WAITS),
        zip(waiting_spots, itertools.repeat(_MANY_PAUSES)),
        anywhere,
    )
    for node, pauses in starts:
        runs = (
            [rng.choice([*moves, _LONG_PAUSE])] * rng.choice(_REPEATS) for _ in range(_RANDOM_RUNS)
        )
        for move in itertools.chain([_LONG_PAUSE] * pauses, *runs):
            node = trials.try_once(node, move)
            yield node
            if node.played.end or node.frame > lookahead:
                break
