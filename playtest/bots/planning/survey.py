"""Finds out how far a game's moves go, and so how fine its grid must be."""

import math
import statistics
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from ..moves import ATTACK, JUMP, USE, Move, idle
from .graph import GraphNode
from .trials import Trials

_IDLE = idle(20)
_IDLES = 9
_MAX_START = 40  # idle moves, for a game that begins with a countdown
_STARTS = 4


class Shift(NamedTuple):
    x: float
    y: float
    frames: int

    @classmethod
    def of(cls, start: GraphNode, end: GraphNode) -> "Shift":
        return cls(end.at[0] - start.at[0], end.at[1] - start.at[1], end.played.frames)

    @property
    def length(self) -> float:
        return math.hypot(self.x, self.y)


@dataclass(slots=True)
class MoveSurvey:
    #: How far each move takes the player, where nothing is in the way.
    shifts: dict[str, Shift] = field(default_factory=dict)
    step: float = 1.0
    #: In steps per frame.
    speed: float = 0.125
    animated: frozenset[str] = frozenset()


def survey(trials: Trials, moves: tuple[Move, ...]) -> MoveSurvey:
    found, idles = MoveSurvey(), [trials.root]
    while len(idles) <= _IDLES and not idles[-1].played.end:
        idles.append(trials.try_once(idles[-1], _IDLE))
    alive = [node for node in idles if not node.played.end]
    first = trials.root.played.scene.entities
    found.animated = frozenset(
        name
        for before, after in pairwise(alive[2:])
        for name, entity in after.played.scene.entities.items()
        if name in first and entity != before.played.scene.entities.get(name)
    )
    # A player who starts in the air has to land first.
    start = next((a for a, b in pairwise(alive) if math.dist(a.at, b.at) < 0.01), trials.root)
    for _ in range(_MAX_START):
        found.shifts = _shifts(trials, [m for m in moves if m.kind not in (ATTACK, USE)], start)
        if found.shifts or (start := trials.try_once(start, _IDLE)).played.end:
            break
    walks = [found.shifts[m.name] for m in moves if m.name in found.shifts and m.kind != JUMP]
    if shifts := walks or [*found.shifts.values()]:
        # A step is the distance of the briefest move that goes at about the usual speed.
        usual = statistics.median(shift.length / shift.frames for shift in shifts)
        brisk = (shift for shift in shifts if shift.length / shift.frames >= 0.6 * usual)
        step = min(brisk, key=lambda shift: (shift.frames, -shift.length))
        found.step, found.speed = float(f"{step.length:.3g}"), 1 / step.frames
    return found


def _shifts(trials: Trials, moves: list[Move], first: GraphNode) -> dict[str, Shift]:
    """Measures each move. One that is blocked at the start is retried where the others lead."""
    shifts, starts = dict[str, Shift](), [first]
    for start in starts:
        for move in (move for move in moves if move.name not in shifts):
            node = trials.try_once(start, move)
            if node.played.end or math.dist(node.at, start.at) < 1e-6:
                continue
            seen = [Shift.of(start, node)]
            if move.kind != JUMP and not (further := trials.try_once(node, move)).played.end:
                seen.append(Shift.of(node, further))  # with a running start
            shifts[move.name] = max(seen, key=lambda shift: shift.length)
            starts += [node] * (len(starts) < _STARTS)
    return shifts
