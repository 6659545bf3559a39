"""Moves a recording's presses onto moments at which every rate begins a frame."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction

from ....engine import UsageError
from ....engine.input.events import CHANGED, LAGGED
from ....engine.input.inputs import Controls

_HIGHEST_RATE = 1000  # pygame's clocks count milliseconds
_SHORTEST_CELL, _LONGEST_CELL = Fraction(1, 10), Fraction(1, 2)  # seconds
_EXAMPLE = "such as -rates=30,60,144"


def check_rates(rates: Sequence[float]) -> None:
    for rate in rates:
        if not 0 < rate <= _HIGHEST_RATE:
            raise UsageError(
                f"A frame rate must be above 0 and at most {_HIGHEST_RATE}, and -rates has "
                f"{rate:g}.\nGive frames a second, {_EXAMPLE}."
            )
    if len({*rates}) < 2:
        raise UsageError(
            f"-rates needs two different frame rates to compare.\nGive two or more, {_EXAMPLE}."
        )
    if (cell := cell_seconds(rates)) > _LONGEST_CELL:
        raise UsageError(
            f"The rates {listed(rates)} begin a frame together only every {float(cell):g} s, "
            "which is too seldom to give them the same presses.\n"
            f"Choose whole rates that have a common factor, {_EXAMPLE}."
        )


def listed(rates: Sequence[float]) -> str:
    *most, last = (f"{rate:g}" for rate in rates)
    return f"{', '.join(most)} and {last}" if most else last


def cell_seconds(rates: Sequence[float]) -> Fraction:
    """The time between two moments of the grid: a whole number of frames at every rate."""
    exact = [Fraction(str(rate)) for rate in rates]
    shared = Fraction(
        math.lcm(*(rate.denominator for rate in exact)),
        math.gcd(*(rate.numerator for rate in exact)),
    )
    return shared * math.ceil(_SHORTEST_CELL / shared)


def on_grid(inputs: Iterable[tuple[Controls, float]], cell: float) -> tuple[Controls, ...]:
    """Returns the controls of each whole cell."""
    frames: dict[int, list[Controls]] = defaultdict(list)
    now = 1e-9  # or rounding would put a cell's first frame in the cell before
    for controls, dt in inputs:
        frames[int(now / cell)].append(controls)
        now += dt
    cells = [Controls()]
    for number in range(int(now / cell)):
        cells.append(_merged(frames[number] or [cells[-1]._replace(events=())], cells[-1]))
    return tuple(cells[1:])


def _merged(frames: list[Controls], before: Controls) -> Controls:
    """A tap lasts for the whole cell, and a click keeps its place."""
    clicks = (x for x in frames if any(name.startswith("mouse") for name in x.held - before.held))
    # These two describe the inside of a recorded frame, which no longer exists.
    events = (e for frame in frames for e in frame.events if e[0] not in (CHANGED, LAGGED))
    held = frozenset[str]().union(*(frame.held for frame in frames))
    return next(clicks, frames[0])._replace(held=held, events=tuple(events))
