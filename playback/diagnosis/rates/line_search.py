"""A traced run with long and short frames in turn, which finds the lines that misuse dt."""

import math
import sys
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from ....engine.input.inputs import Controls
from ....engine.run import Frame
from ...run.driver import RunContext
from ..tracing.places import Place, traced_files
from . import fields, scaling
from .runs import GridDriver, Stepper
from .scaling import BLOCK, CYCLE, WINDOW, Change, DtFault
from .statements import Statement
from .timing import Timing
from .watcher import Effect, StatementWatcher

# Of the windows in which a statement is at work. Noise can look like a fault in one or two.
_LEAST_SHARE = 0.2
_MOST_LOOKS = 8  # at the state, for the fields that one statement writes
_STEP_SIZES = 2.5  # a bounce may undo a step, and take another
_LEAST_EVENTS = 3  # for a statement to count as paced by a counter

#: The families of differing fields, by whether they hold a plain integer, and by value.
_Families = dict[tuple[bool, float], set[str]]


@dataclass(frozen=True, slots=True)
class Culprit:
    place: Place
    fault: DtFault
    #: The families of differing fields that it writes or feeds. Empty if it may change any.
    families: frozenset[str]


class LineSearch(GridDriver[list[Culprit]]):
    """Its answer has the likeliest origin first."""

    def __init__(
        self,
        cells: Sequence[Controls],
        files: Path | None,
        rates: Sequence[float],
        tolerance: float,
        least: Mapping[str, float],
    ) -> None:
        """`least` has the families of fields that differ, and the least change that matters."""
        super().__init__(cells, scaling.frame_lengths(rates), files)
        self._least, self._timing = least, Timing(rates, self.dts, tolerance)

    def play(self, context: RunContext) -> bool:
        search = _Search(context, self.cells, self.dts, self._least, self._timing)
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
    #: The frames in which it ran, and whether two of them were in a row.
    frames: int = 0
    has_repeated: bool = False
    #: The windows in which it was at work, and what was wrong in them.
    windows: int = 0
    faults: Counter[DtFault] = field(default_factory=Counter)
    proved: DtFault | None = None
    #: The families of differing fields that it writes, and how often they were looked for.
    families: set[str] = field(default_factory=set)
    looks: int = 0
    #: The lengths of frame that it was seen to multiply by.
    dts: set[float] = field(default_factory=set)
    #: The caps and timers that it depends on.
    drivers: set[Statement] = field(default_factory=set)

    @property
    def fault(self) -> DtFault | None:
        if self.proved or not self.faults or self.faults.total() < _LEAST_SHARE * self.windows:
            return self.proved
        fault = self.faults.most_common(1)[0][0]
        if fault is DtFault.NO_DT and len(self.dts) > 1:  # a ball at rest bounces in step with dt
            return None
        return None if fault is DtFault.ONE_OFF and self.has_repeated else fault


class _Search(Stepper):
    def __init__(
        self,
        context: RunContext,
        cells: Sequence[Controls],
        dts: Sequence[float],
        least: Mapping[str, float],
        timing: Timing,
    ) -> None:
        super().__init__(context, cells, dts)
        self._ignored, self._least, self._ratio = context.ignored, least, dts[0] / dts[BLOCK]
        self._timing = timing
        self._watcher = StatementWatcher(traced_files(context.host))
        #: Each variable's effects on the last frames, with no frame missing.
        self._tracks: dict[Hashable, deque[Effect]] = {}
        self._evidence: dict[Statement, _Evidence] = {}
        self._suspects: set[Statement] = set()
        self._families_by_value: Callable[[], _Families] = dict

    def end_step(self, frame: Frame) -> None:
        effects = self._watcher.take()
        self._families_by_value = cache(partial(self._read_families, frame))
        self._tracks = {key: self._tracks.get(key) or deque(maxlen=WINDOW) for key in effects}
        self._timing.note_frame(effects.values(), self._watcher.bounded)
        for turn, (key, effect) in enumerate(effects.items()):
            self._tracks[key].append(effect)
            if effect.statement not in self._evidence:
                self._evidence[effect.statement] = _Evidence(effect.place)
            evidence = self._evidence[effect.statement]
            self._note_drivers(effect, evidence)
            if self._judge(self._tracks[key], evidence):
                self._suspects.add(effect.statement)
                evidence.turn = min(evidence.turn, turn)
        self._watcher.start()

    def _note_drivers(self, effect: Effect, evidence: _Evidence) -> None:
        if any(effect.added) and (drivers := {*self._timing.drivers(effect)}):
            evidence.drivers |= drivers
            for index, added in enumerate(effect.added):
                evidence.families |= self._written(effect, index, evidence) if added else set()

    def _judge(self, track: deque[Effect], evidence: _Evidence) -> bool:
        """Adds to the evidence, and returns whether it found a fault."""
        evidence.frames += 1
        evidence.dts |= self._dts_used(track[-1])
        evidence.has_repeated |= len(track) > 1
        if not evidence.has_repeated:
            return self._judge_event(track[-1], evidence)
        if self.steps % CYCLE or len(track) < CYCLE:
            return False
        if track[-1].statement.branch:
            return self._judge_random_branch(track, evidence)
        if any(len(each.added) != len(track[-1].added) for each in track):
            return False
        found = [self._judge_number(track, at, evidence) for at in range(len(track[-1].added))]
        return any(found)

    def _judge_random_branch(self, track: deque[Effect], evidence: _Evidence) -> bool:
        if len(track) < WINDOW:
            return False
        evidence.windows += 1
        is_fixed = all(each.is_like(track[-1]) and not self._dts_used(each) for each in track)
        evidence.faults.update([DtFault.CHANCE] * is_fixed)
        return is_fixed

    def _judge_number(self, track: deque[Effect], index: int, evidence: _Evidence) -> bool:
        last, statement = track[-1], track[-1].statement
        changes = [Change(each.before[index], each.added[index]) for each in track]
        fault = proved = scaling.judge_exactly(changes[-CYCLE:])
        if len(changes) == WINDOW and scaling.is_active(changes):
            is_sum = statement.is_update and not statement.wraps
            fault = proved or scaling.judge(changes, self._ratio, is_sum)
            evidence.windows += 1
        if fault:
            fault = DtFault.FIXED_STEP if last.is_space else fault
            evidence.faults[fault] += 1
            evidence.proved = fault if proved else evidence.proved
        if fault or (last.added[index] and any(map(statement.is_fed_by, self._suspects))):
            evidence.families |= self._written(last, index, evidence)
        return bool(fault)

    def _judge_event(self, effect: Effect, evidence: _Evidence) -> bool:
        """Finds a jump that is multiplied by dt, and not a step that is undone at a wall."""
        uses_dt, is_large = self._dts_used(effect), False
        if uses_dt or any(map(effect.statement.is_guarded_by, self._suspects)):
            for index, added in enumerate(effect.added):
                families = self._written(effect, index, evidence) if added else set()
                evidence.families |= families
                if uses_dt and any(abs(added) > self._least[each] for each in families):
                    is_large |= not self._is_like_a_step(added)
        evidence.faults.update([DtFault.ONE_OFF] * is_large)
        return is_large

    def _is_like_a_step(self, added: float) -> bool:
        """Whether a statement that runs on every frame has made a change of about this size."""
        steps = (x for track in self._tracks.values() if len(track) > 1 for x in track[-1].added)
        return any(abs(added) / _STEP_SIZES < abs(x) < abs(added) * _STEP_SIZES for x in steps)

    def _dts_used(self, effect: Effect) -> set[float]:
        lengths = self._dts[0], self._dts[BLOCK]
        return {dt for x in effect.factors for dt in lengths if math.isclose(x, dt, rel_tol=1e-4)}

    def _written(self, effect: Effect, index: int, evidence: _Evidence) -> set[str]:
        """The families of differing fields that now hold this number, and so are its variable."""
        evidence.looks += 1
        # Reading a state is slow. Later looks are ever rarer, but may find other objects.
        if evidence.looks > _MOST_LOOKS and evidence.looks.bit_count() > 1:
            return set()
        is_plain = effect.moves_integer_place(index)
        keys = [(is_plain, value) for value in effect.values_now(index, is_plain)]
        return {name for key in keys for name in self._families_by_value().get(key, ())}

    def _read_families(self, frame: Frame) -> _Families:
        found, reading = defaultdict(set), fields.read(frame.snapshot, self._ignored)
        for is_plain, numbers in ((False, reading.numbers), (True, reading.integers)):
            for name, value in numbers.items():
                if value and (family := fields.family(name)) in self._least:
                    found[is_plain, value].add(family)
        return found

    def culprits(self) -> list[Culprit]:
        ranked, timing = [], self._timing_culprits()
        for statement, evidence in self._evidence.items():
            is_explained = not timing.keys().isdisjoint({statement, *evidence.drivers})
            if is_explained or not (fault := evidence.fault):
                continue
            families = frozenset(evidence.families or self._reached_by(statement))
            if families or (fault is DtFault.CHANCE and statement in self._watcher.taken_branches):
                # A plain copy passes on the error of the line that made its value.
                rank = fault is DtFault.CHANCE, not statement.is_update, evidence.turn
                ranked.append((rank, Culprit(evidence.place, fault, families)))
        return [*timing.values(), *(x for _, x in sorted(ranked, key=lambda each: each[0]))]

    def _timing_culprits(self) -> dict[Statement, Culprit]:
        found = {}
        places = {statement: each.place for statement, each in self._watcher.bounded.items()}
        places |= {statement: each.place for statement, each in self._evidence.items()}
        for statement, place in places.items():
            if not (fault := self._timing.fault(statement)):
                continue
            driven = [each for each in self._evidence.values() if statement in each.drivers]
            families = frozenset(name for each in driven for name in each.families)
            if not families and fault is DtFault.FALLS_BEHIND:  # the accumulator itself runs away
                families = frozenset(self._evidence[statement].families)
            if families:
                found[statement] = Culprit(place, fault, families)
        return found

    def _reached_by(self, statement: Statement) -> Iterator[str]:
        """For a variable that is not compared: the fields that it feeds or paces."""
        for other, evidence in self._evidence.items():
            is_event = evidence.frames >= _LEAST_EVENTS and not evidence.has_repeated
            is_paced = is_event and other.is_update and other.is_guarded_by(statement)
            if is_paced or other.is_fed_by(statement):
                yield from evidence.families
