"""Rates how hard a level is, from the way that a bot found through it."""

from ..entities import HURT
from ..moves import ATTACK, JUMP, USE, Move
from .search import Search

_RISK_SAMPLES = 12


def risk(search: Search, moves: tuple[Move, ...]) -> float:
    """Returns the fraction of moves that kill or hurt, tried at even intervals along the plan."""
    if search.found is None:
        return 0.0
    path = [search.trials.root, *search.found.path()[:-1]]
    times = (search.found.frame * (n + 0.5) / _RISK_SAMPLES for n in range(_RISK_SAMPLES))
    starts = [min(path, key=lambda node: abs(node.frame - time)) for time in times]
    travelling = [move for move in moves if move.kind not in (ATTACK, USE)]
    harm = {}
    for start in dict.fromkeys(starts):
        tried = [search.trials.try_once(start, move).played for move in travelling]
        harm[start] = sum(
            each.end in ("died", "done", "gone")
            or any((m.type, m.entity) == (HURT, each.player.name) for m in each.messages)
            for each in tried
        )
    return sum(harm[start] for start in starts) / (_RISK_SAMPLES * len(travelling) or 1)


def difficulty(seconds: float, made: dict[Move, int], used: int, hurts: int, risk: float) -> float:
    jumps, attacks = (sum(n for m, n in made.items() if m.kind == k) for k in (JUMP, ATTACK))
    return round(seconds / 10 + jumps / 4 + attacks / 4 + used + hurts + 20 * risk, 1)
