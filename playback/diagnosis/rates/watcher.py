"""Traces the game's statements, and notes what each does to its variables in a frame."""

import sys
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from operator import add, sub
from types import FrameType
from typing import Any

from ....engine.crash import Owns
from ..tracing.places import Place, place_of
from .statements import Statement, by_line, thresholds_by_line
from .variables import BoundVariable, Expression, first_bodies, has_hidden_writes, is_rect, is_space

# For one statement: in one frame, and in the whole run.
_MOST_VARIABLES, _MOST_RUNS, _MOST_CHANGES = 4, 48, 5000

_Numbers = tuple[float, ...]


@dataclass(slots=True)
class Effect:
    """What one statement did to one variable in one frame. A space's number is its total time."""

    statement: Statement
    place: Place
    variable: BoundVariable | None
    before: _Numbers
    added: _Numbers = ()
    factors: _Numbers = ()
    is_space: bool = False
    runs: int = 0
    #: The limit of the statement's own threshold, and the statements whose threshold it ran under.
    limit: _Numbers = ()
    under: frozenset[Statement] = frozenset()

    def is_like(self, other: "Effect") -> bool:
        return (self.before, self.runs) == (other.before, other.runs)

    def values_now(self, index: int, is_place: bool) -> _Numbers:
        """The values by which its fields can be known. A counter may equal any Rect's place."""
        assert self.variable
        if self.is_space:
            return first_bodies(self.variable.value())
        is_place |= is_rect(self.variable.value())
        return tuple(x for x in self.variable.numbers()[index:][:1] if is_place or type(x) is float)

    def moves_integer_place(self, index: int) -> bool:
        """Whether it moves a plain integer that is a place, and not a count of frames."""
        assert self.variable
        if self.is_space or type(self.added[index]) is not int or is_rect(self.variable.value()):
            return False
        is_steered = self.statement.reads_input and abs(self.added[index]) > self.runs
        return self.statement.sets_place or is_steered


@dataclass(slots=True)
class Bounded:
    """What a statement with bounds has seen: the values of those, and of its targets."""

    place: Place
    bounds: set[float] = field(default_factory=set)
    targets: set[float] = field(default_factory=set)


class StatementWatcher:
    def __init__(self, owns: Owns) -> None:
        self._owns = owns
        self._effects: dict[Hashable, Effect] = {}
        self._runs, self._variables = Counter[Statement](), Counter[Statement]()
        self._changes = Counter[Statement]()
        #: The random branches whose body has run.
        self.taken_branches: set[Statement] = set()
        self.bounded: dict[Statement, Bounded] = {}
        self._space_times: dict[Hashable, float] = {}

    def start(self) -> None:
        """Also finds the functions that last from frame to frame, as a script's loop does."""
        frame: FrameType | None = sys._getframe()
        while frame := frame and frame.f_back:
            if self._owns(frame.f_code.co_filename):
                if not isinstance(frame.f_trace, _Call):
                    frame.f_trace = _Call(self, frame)
                frame.f_trace.is_lasting = True
        sys.settrace(self._on_call)

    def _on_call(self, frame: FrameType, event: str, value: Any) -> "_Call | None":
        return _Call(self, frame) if self._owns(frame.f_code.co_filename) else None

    def take(self) -> dict[Hashable, Effect]:
        """The frame's effects, in the order in which they were first complete."""
        sys.settrace(None)
        # A sum over only some of a statement's runs would not follow dt.
        cut = {statement for statement, runs in self._runs.items() if runs > _MOST_RUNS}
        found = {k: x for k, x in self._effects.items() if x.runs == 1 or x.statement not in cut}
        self._changes.update(x.statement for x in found.values() if any(x.added))
        self._effects = {}
        self._runs.clear()
        self._variables.clear()
        return found

    def note_line_after(self, statement: Statement, line: int) -> None:
        if statement.branch and statement.branch.body_line in (line, statement.line):
            self.taken_branches.add(statement)

    def begin(self, statement: Statement, frame: FrameType, is_lasting: bool) -> list[Effect]:
        self._runs[statement] += 1
        if self._runs[statement] > _MOST_RUNS or self._changes[statement] > _MOST_CHANGES:
            return []
        if statement.bounds:
            self._note_bounds(statement, frame)
        if branch := statement.branch:
            if not all(BoundVariable(guard, frame).is_true() for guard in branch.guards):
                return []
            odds, factors = _read(branch.odds, frame), _read(statement.factors, frame)
            return [Effect(statement, _place(statement, frame), None, odds, factors=factors)]
        effects = []
        for target in statement.targets:
            if not target.is_name or is_lasting or statement.is_update:
                effects += self._begin_change(statement, BoundVariable(target, frame), frame)
        return effects

    def _note_bounds(self, statement: Statement, frame: FrameType) -> None:
        seen = self.bounded.setdefault(statement, Bounded(_place(statement, frame)))
        if len(seen.bounds) < _MOST_RUNS:
            seen.bounds.update(_read(statement.bounds, frame))
        if len(seen.targets) < _MOST_RUNS:
            seen.targets.update(_read(statement.targets, frame))

    def _begin_change(
        self, statement: Statement, variable: BoundVariable, frame: FrameType
    ) -> list[Effect]:
        is_new = (statement, variable.key) not in self._effects
        if is_new and self._variables[statement] >= _MOST_VARIABLES:
            return []
        if statement.method == "step" and is_space(variable.value()):
            before = (self._space_times.get(variable.key, 0.0),)
            return [Effect(statement, _place(statement, frame), variable, before, is_space=True)]
        if statement.method and not has_hidden_writes(variable.value()):
            return []
        if not (numbers := variable.numbers()):
            return []
        effect = Effect(statement, _place(statement, frame), variable, numbers)
        if self._changes[statement] <= _MOST_RUNS:  # a one-off is rare
            effect.factors = _read(statement.factors, frame)
        if statement.threshold:
            effect.limit = _read([statement.threshold.limit], frame)
        return [effect]

    def end(self, effect: Effect) -> None:
        variable, added = effect.variable, _Numbers()
        if variable and effect.is_space:
            added = (getattr(variable.value(), "current_time_step", 0.0),)
            self._space_times[variable.key] = effect.before[0] + added[0]
        elif variable:
            if len(after := variable.numbers()) != len(effect.before):
                return
            added = tuple(map(sub, after, effect.before))
        first = self._effects.setdefault((effect.statement, variable and variable.key), effect)
        # An object at rest must not use up the place of one that moves.
        self._variables[effect.statement] += first is effect and (
            any(added) or not effect.statement.is_update
        )
        first.added = added if first is effect else tuple(map(add, first.added, added))
        first.runs += 1


def _read(expressions: Iterable[Expression], frame: FrameType) -> _Numbers:
    return tuple(number for each in expressions for number in BoundVariable(each, frame).numbers())


def _place(statement: Statement, frame: FrameType) -> Place:
    return place_of(frame)._replace(line=statement.line)


class _Call:
    """The trace function of one call of a function."""

    def __init__(self, watcher: StatementWatcher, frame: FrameType) -> None:
        self._watcher, self._statements = watcher, by_line(frame.f_code.co_filename)
        self._running: dict[Statement, list[Effect]] = {}
        self._thresholds = thresholds_by_line(frame.f_code.co_filename)
        self._called_under = frozenset[Statement]()
        caller = frame.f_back
        while caller and not isinstance(caller.f_trace, _Call):
            caller = caller.f_back
        if caller and isinstance(caller.f_trace, _Call):
            self._called_under = caller.f_trace.under(caller)
        self.is_lasting = False
        # A comprehension or a lambda is part of a statement that its caller is running.
        if frame.f_code.co_name.startswith("<") and frame.f_code.co_name != "<module>":
            self._statements = {}

    def under(self, frame: FrameType) -> frozenset[Statement]:
        return self._called_under.union(self._thresholds.get(frame.f_lineno, ()))

    def __call__(self, frame: FrameType, event: str, value: Any) -> "_Call":
        """Python reports lines, so the statements of one line begin and end together."""
        statements = self._statements.get(frame.f_lineno, ()) if event == "line" else ()
        for statement in [each for each in self._running if each not in statements]:
            effects = self._running.pop(statement)
            for effect in effects if event != "exception" else ():
                self._watcher.end(effect)
            self._watcher.note_line_after(statement, frame.f_lineno)
        for statement in statements:
            if statement not in self._running:
                self._running[statement] = self._watcher.begin(statement, frame, self.is_lasting)
                for effect in self._running[statement]:
                    effect.under = self.under(frame)
        return self
