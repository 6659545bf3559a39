"""A traced run with long and short frames in turn, which finds the lines that misuse dt."""

import math
import sys
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from ....engine.input.inputs import Controls
from ....engine.run import Frame
from ...run.driver import RunContext
from ..tracing.places import Place, traced_files
from . import fields, scaling
from .runs import GridDriver, Stepper
from .scaling import BLOCK, CYCLE, WINDOW, Change, Fault
from .statements import Statement
from .watcher import Effect, Watcher

# Of the windows in which a statement is at work. Noise can look like a fault in one or two.
_LEAST_SHARE = 0.2
_MOST_LOOKS = 4  # at the state, for the fields that one statement writes


@dataclass(frozen=True, slots=True)
class Culprit:
    place: Place
    fault: Fault
    #: The families of differing fields that it writes or feeds. Empty if it may change any.
    families: frozenset[str]


class LineSearch(GridDriver[list[Culprit]]):
    """Its answer has the likeliest origin first."""

    def __init__(
        self, cells: Sequence[Controls], rates: Sequence[float], least: Mapping[str, float]
    ) -> None:
        """`least` has the families of fields that differ, and the least change that matters."""
        super().__init__(cells, scaling.frame_lengths(rates))
        self._least = least

    def play(self, context: RunContext) -> bool:
        search = _Search(context, self.cells, self.dts, self._least)
        try:
            return self.play_steps(context, search)
        finally:
            sys.settrace(None)
            context.answer(search.culprits())


@dataclass(slots=True)
class _Evidence:
    """What is known of one statement."""

    place: Place
    #: Its turn in a frame in which it was at fault.
    turn: float = math.inf
    windows: int = 0
    faults: Counter[Fault] = field(default_factory=Counter)
    families: set[str] = field(default_factory=set)
    looks: Counter[bool] = field(default_factory=Counter)
    has_repeated: bool = False

    @property
    def fault(self) -> Fault | None:
        if not self.faults or self.faults.total() < _LEAST_SHARE * self.windows:
            return None
        fault = self.faults.most_common(1)[0][0]
        return None if fault is Fault.ONE_OFF and self.has_repeated else fault


class _Search(Stepper):
    def __init__(
        self,
        context: RunContext,
        cells: Sequence[Controls],
        dts: Sequence[float],
        least: Mapping[str, float],
    ) -> None:
        super().__init__(context, cells, dts)
        self._ignored, self._least, self._ratio = context.ignored, least, dts[0] / dts[BLOCK]
        self._watcher = Watcher(traced_files(context.host))
        #: Each variable's effects on the last frames, with no frame missing.
        self._tracks: dict[Hashable, deque[Effect]] = {}
        self._evidence: dict[Statement, _Evidence] = {}

    def end_step(self, frame: Frame) -> None:
        effects, self._fields = self._watcher.take(), cache(partial(self._by_value, frame))
        self._watcher.start()
        self._tracks = {key: self._tracks.get(key) or deque(maxlen=WINDOW) for key in effects}
        for turn, (key, effect) in enumerate(effects.items()):
            track = self._tracks[key]
            track.append(effect)
            if effect.statement not in self._evidence:
                self._evidence[effect.statement] = _Evidence(effect.place)
            evidence = self._evidence[effect.statement]
            evidence.has_repeated |= len(track) > 1
            if self.steps % CYCLE == 0 and len(track) == WINDOW:
                faults = self._judge_window(track, evidence)
            else:
                faults = [] if evidence.has_repeated else self._judge_one_off(effect, evidence)
            if faults:
                evidence.faults.update(faults)
                evidence.turn = min(evidence.turn, turn)

    def _judge_window(self, track: Sequence[Effect], evidence: _Evidence) -> list[Fault]:
        last, faults = track[-1], list[Fault]()
        if last.statement.toss:
            evidence.windows += 1
            return [Fault.CHANCE] * all(x.is_like(last) and not self._uses_dt(x) for x in track)
        if any(len(each.added) != len(last.added) for each in track):
            return []
        is_sum = last.statement.is_update and not last.statement.wraps
        for index in range(len(last.added)):
            changes = [Change(each.before[index], each.added[index]) for each in track]
            if scaling.is_active(changes):
                fault = scaling.judge(changes, self._ratio, is_sum)
                evidence.windows += 1
                evidence.families |= self._written(last, index, evidence, bool(fault))
                faults += [Fault.FIXED_STEP if last.is_space else fault] if fault else []
        return faults

    def _judge_one_off(self, effect: Effect, evidence: _Evidence) -> list[Fault]:
        """Finds a jump that is multiplied by dt, and not a step that is undone at a wall."""
        if not self._uses_dt(effect):
            return []
        for index, added in enumerate(effect.added):
            families = self._written(effect, index, evidence, True)
            if large := {each for each in families if abs(added) > self._least[each]}:
                evidence.families |= large
                return [Fault.ONE_OFF]
        return []

    def _uses_dt(self, effect: Effect) -> bool:
        lengths = self._dts[0], self._dts[BLOCK]
        return any(math.isclose(x, dt, rel_tol=1e-4) for x in effect.factors for dt in lengths)

    def _written(self, effect: Effect, index: int, evidence: _Evidence, is_bad: bool) -> set[str]:
        """The families of differing fields that now hold this number, and so are its variable."""
        if evidence.looks[is_bad] >= _MOST_LOOKS * len(effect.added):
            return set()
        evidence.looks[is_bad] += 1
        return {
            name for value in effect.values_now(index) for name in self._fields().get(value, ())
        }

    def _by_value(self, frame: Frame) -> dict[float, set[str]]:
        found = defaultdict(set)
        for name, value in fields.read(frame.snapshot, self._ignored).numbers.items():
            if value and (family := fields.family(name)) in self._least:
                found[value].add(family)
        return found

    def culprits(self) -> list[Culprit]:
        ranked = []
        for statement, evidence in self._evidence.items():
            fed = (x.families for other, x in self._evidence.items() if other.is_fed_by(statement))
            if fault := evidence.fault:
                families = frozenset(evidence.families or set().union(*fed))
                if families or (fault is Fault.CHANCE and statement in self._watcher.come_true):
                    # A plain copy passes on the error of the line that made its value.
                    rank = fault is Fault.CHANCE, not statement.is_update, evidence.turn
                    ranked.append((rank, Culprit(evidence.place, fault, families)))
        return [culprit for _, culprit in sorted(ranked, key=lambda each: each[0])]
