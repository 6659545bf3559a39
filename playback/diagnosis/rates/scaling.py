"""Judges whether what a statement does in a frame is in proportion to that frame's dt.

The frames are three long ones and three short ones, in turn. A healthy change is small in a short
frame and large in a long one, however far the game has drifted until then.
A script may use the dt of the frame before, so the first of three is not used.
"""

import math
from collections.abc import Sequence
from enum import Enum
from itertools import pairwise
from typing import NamedTuple

from .fields import NOISE

BLOCK, CYCLE, WINDOW = 3, 6, 18  # frames

_LEAST_RATIO = 4
# The part of a short frame's change that would be left at a dt of 0. It is 1 for a line with no
# dt, and below 0 for one with two. A stiff but correct decay comes to about 0.4.
_LEFT_ABOVE, _LEFT_BELOW = 0.47, -1.2
_LEAST_NET, _LEAST_TRUNCATION = 0.25, 0.05


class DtFault(Enum):
    NO_DT = "changes a value by about as much in a short frame as in a long one"
    DAMPS = "scales a value by a fixed factor on every frame, whatever dt is"
    TWICE = "changes a value by dt squared"
    TRUNCATES = "rounds each frame's movement to a whole number, and loses the rest"
    FIXED_STEP = "steps the space by the same time on every frame, whatever dt is"
    CHANCE = "takes the same chance on every frame, so it comes true more often at a higher rate"
    ONE_OFF = "scales a change that happens once by the dt of that frame"
    CAPPED = "caps dt, so the game runs slowly at a low rate"
    DROPS_REST = "resets a timer, and drops the time by which it ran over"
    FALLS_BEHIND = "takes one step at most from an accumulator, though a long frame holds more"


class Change(NamedTuple):
    """One number in one frame: as the statement first found it, and all that it added to it."""

    before: float
    added: float


def frame_lengths(rates: Sequence[float]) -> tuple[float, ...]:
    """The dt of each frame of a window. They are whole milliseconds, as a script's clock reads."""
    long = max(_LEAST_RATIO, round(1000 / min(rates)))
    short = min(round(1000 / max(rates)), long // _LEAST_RATIO)
    return (*[long / 1000] * BLOCK, *[short / 1000] * BLOCK) * (WINDOW // CYCLE)


def is_active(changes: Sequence[Change]) -> bool:
    """Whether it changed the number in every block of long frames."""
    return all(abs(each.added) > NOISE for each in changes[BLOCK - 1 :: CYCLE])


def judge_exactly(changes: Sequence[Change]) -> DtFault | None:
    """One cycle proves a fault if each change is the same multiple of the last, whatever dt is."""
    if not _has_one_sign([each.added for each in changes]):
        return None
    is_alone = all(math.isclose(b.before - a.before, a.added) for a, b in pairwise(changes))
    multiples = [b.added / a.added for a, b in pairwise(changes)]
    if not (is_alone and max(multiples) - min(multiples) < NOISE):
        return None
    return DtFault.DAMPS if _is_fixed_factor(changes) else DtFault.NO_DT


def judge(changes: Sequence[Change], ratio: float, is_sum: bool) -> DtFault | None:
    """`changes` is one window, and `ratio` the long dt over the short.

    `is_sum` says that the statement builds on the old value, and does not wrap it round.
    """
    added = [each.added for each in changes[BLOCK - 1 :: BLOCK]]
    # From one run of the statement to the next, and so with all that other lines did.
    net = [b.before - a.before for a, b in pairwise(changes)][BLOCK - 2 :: BLOCK]
    is_whole = all(type(each.added) is int for each in changes)
    if is_sum and is_whole and net == added and _truncates(changes, ratio):
        return DtFault.TRUNCATES
    steps = [each.added for number, each in enumerate(changes) if number % BLOCK]
    if not (_has_one_sign(steps) or (is_sum and _has_one_sign_by_length(steps))):
        return None
    left, left_net = _at_no_dt(added, ratio), _at_no_dt(net, ratio)
    shorts = [added[number | 1] for number in range(len(left))]
    shares = [part / short for part, short in zip(left, shorts, strict=True)]
    # Another line may undo it, as when forces are summed from zero on every frame.
    is_kept = all(b * a > _LEAST_NET * a * a for a, b in zip(left, left_net, strict=True))
    if not (is_kept and _has_one_sign(left)):
        return None
    if all(share > _LEFT_ABOVE + is_whole / 4 for share in shares):
        return DtFault.DAMPS if _is_fixed_factor(changes) else DtFault.NO_DT
    if all(share < _LEFT_BELOW for share in shares) and not is_whole:
        is_square = all(share < 0.7 * -ratio for share in shares) and _has_one_sign(steps)
        return DtFault.TWICE if is_square else DtFault.NO_DT
    return None


def _at_no_dt(by_block: Sequence[float], ratio: float) -> list[float]:
    """Extrapolates from each two blocks. A trend moves every second result the other way."""
    pairs = (pair[:: -1 if number % 2 else 1] for number, pair in enumerate(pairwise(by_block)))
    return [(short * ratio - long) / (ratio - 1) for long, short in pairs]


def _has_one_sign(values: Sequence[float]) -> bool:
    return min(values) > NOISE or max(values) < -NOISE


def _has_one_sign_by_length(steps: Sequence[float]) -> bool:
    """Near its top speed, `v = v * 0.9 + a * dt` rises in long frames and falls in short ones."""
    return all(_has_one_sign([*steps[at::4], *steps[at + 1 :: 4]]) for at in (0, 2))


def _is_fixed_factor(changes: Sequence[Change]) -> bool:
    factors = [each.added / each.before for each in changes if each.before]
    return len(factors) == len(changes) and math.isclose(max(factors), min(factors), rel_tol=1e-4)


def _truncates(changes: Sequence[Change], ratio: float) -> bool:
    """A line that carries the remainder over does not move by the same amount every time."""
    added = [each.added for each in changes]
    long, short = added[1], added[BLOCK + 1]
    is_regular = all(added[at::BLOCK] == [long, short] * (WINDOW // CYCLE) for at in (1, 2))
    has_no_carry = is_regular and sum(added) == (long + short) * WINDOW // 2
    is_off = abs(short * ratio - long) > _LEAST_TRUNCATION * abs(long)
    return has_no_carry and is_off and abs(long) > abs(short)
