"""Finds the lines that lose game time: a cap on dt, and a timer that drops what it has counted.

The lines that they drive are right, though in a traced run they look as if they had no dt.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from .scaling import DtFault
from .statements import Statement
from .watcher import Bounded, Effect

_UNITS = 1, 1000  # to a second


class Timing:
    def __init__(self, rates: Sequence[float], dts: Iterable[float], tolerance: float) -> None:
        self._rates, self._dts, self._tolerance = rates, {*dts}, tolerance
        #: The statements that add dt to a variable or take it off, and the unit that they count in.
        self._clocks: dict[Statement, int] = {}
        #: For a statement with a threshold, the time that it sets its variable back by.
        self._periods: dict[Statement, set[float]] = defaultdict(set)
        self._looped: set[Statement] = set()
        #: The statements that cap dt below the longest frame, and at what.
        self._caps: dict[Statement, float] = {}

    def note_frame(self, effects: Iterable[Effect], bounded: Mapping[Statement, Bounded]) -> None:
        for effect in effects:
            statement = effect.statement
            if effect.runs > 1:
                self._looped.add(statement)
            if len(effect.added) != 1 or not (added := effect.added[0]):
                continue
            if statement.is_update and (unit := self._unit_of([abs(added)])):
                self._clocks[statement] = unit
            for limit in effect.limit:
                is_step = statement.is_update and not statement.wraps
                rest = 0 if statement.wraps else effect.before[0] + added
                self._periods[statement].add(round(abs(added if is_step else limit - rest), 9))
        self._caps = {x: cap for x, seen in bounded.items() if (cap := self._cap(seen))}

    def _unit_of(self, values: Iterable[float]) -> int | None:
        """The unit in which one of the values is a dt."""
        matches = (unit for x in values for unit in _UNITS for dt in self._dts if _is(x, dt * unit))
        return next(matches, None)

    def _cap(self, seen: Bounded) -> float | None:
        """A bound that varies is no cap: it may be what is left of a frame that is being split."""
        fixed = [bound for bound in seen.bounds if not self._unit_of([bound])]
        unit = len(fixed) == 1 and self._unit_of(seen.bounds | seen.targets)
        is_low = unit and 0 < fixed[0] / unit < (1 - self._tolerance) / min(self._rates)
        return fixed[0] if is_low else None

    def fault(self, statement: Statement) -> DtFault | None:
        if statement in self._caps:
            return DtFault.CAPPED
        periods = self._periods.get(statement, ())
        if len(periods) != 1 or statement in self._looped or statement in self._clocks:
            return None
        units = (unit for clock, unit in self._clocks.items() if statement.is_guarded_by(clock))
        if not ((unit := next(units, None)) and (period := min(periods) / unit)):
            return None
        if statement.is_update:
            fault, paces = DtFault.FALLS_BEHIND, [max(period, 1 / x) for x in self._rates]
        else:
            fault = DtFault.DROPS_REST
            paces = [math.ceil(period * x * (1 - 1e-6)) / x for x in self._rates]
        return fault if min(paces) < (1 - self._tolerance) * max(paces) else None

    def drivers(self, effect: Effect) -> Iterator[Statement]:
        """The caps and timers at fault that decide how much this statement does."""
        for statement, cap in self._caps.items():
            used = (*effect.factors, *map(abs, effect.added))
            if statement is effect.statement or any(_is(x, cap) for x in used):
                yield statement
        if effect.statement.is_update or effect.statement.method:
            yield from (x for x in effect.under if x is not effect.statement and self.fault(x))


def _is(value: float, time: float) -> bool:
    return math.isclose(value, time, rel_tol=1e-4)
