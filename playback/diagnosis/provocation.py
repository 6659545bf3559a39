"""Replays a recording unchanged, and then under each condition.

A replay varies many conditions at once. Only if it fails are they tried one by one.
"""

import contextlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from itertools import chain
from typing import Literal

from ...engine import UsageError
from ..file.recording import Recording
from ..model.results import Result
from ..process.spawn import cores
from .conditions import CONDITIONS
from .conditions.kind import Condition, EarlierRun
from .experiments.experiment import ExperimentPlan
from .experiments.lab import ExperimentOutcome, Lab
from .failures import ReplayFailure, failure_of
from .run_conditions import RunConditions

UNCHANGED, TOGETHER = "unchanged", "several at once"
_EXACT_WAYS = 3  # the first replays, which get no extra drawing and no earlier game
_MARGIN = 300  # frames past a failure, since one condition alone may take longer to show


@dataclass(frozen=True, slots=True)
class ConditionRow:
    name: str
    result: Literal["passed", "failed", "skipped"]
    #: Why it was skipped, why one replay was enough, or what the failing one changed.
    note: str | None = None
    replays: int = 0
    #: The replay that failed, and what it ran under.
    failed: Result | None = None
    under: RunConditions | None = None

    @property
    def condition(self) -> str | None:
        return None if self.name == UNCHANGED else self.name

    @property
    def failure(self) -> ReplayFailure | None:
        return failure_of(self.failed) if self.failed else None

    @property
    def frame(self) -> int:
        return self.failure.frame if self.failure else 0


def first_failure(rows: Iterable[ConditionRow]) -> ConditionRow | None:
    return next((row for row in rows if row.result == "failed"), None)


def as_in_playback(lab: Lab) -> RunConditions:
    assert lab.settings.playback
    with contextlib.closing(Recording(lab.settings.playback, lab.settings.frames)) as recording:
        drawn = recording.header.drawn and (
            recording.may_end_in_crash or not lab.settings.game.abilities.can_skip_drawing
        )
    return RunConditions(hash_seed=lab.hash_seed, drawn=drawn)


def replay_unchanged(
    lab: Lab, given: RunConditions, lists_loose: bool = False
) -> ExperimentOutcome:
    lab.announce("replaying")
    fresh = replace(given, is_fresh=True)
    return lab.run_one(ExperimentPlan(fresh, lists_loose=lists_loose, leaves_files=True))


def provoke(
    lab: Lab, given: RunConditions, unchanged: ExperimentOutcome, skip: Collection[str] = ()
) -> list[ConditionRow]:
    trials = _Trials(lab, given, unchanged, skip)
    while trials.run_more():
        pass
    return trials.rows()


def provoke_until_failure(
    lab: Lab, given: RunConditions, unchanged: ExperimentOutcome
) -> list[ConditionRow]:
    """Stops at the first failure, which may be `unchanged`. It gives the rows that were tried."""
    trials = _Trials(lab, given, unchanged, skip=())
    while not first_failure(trials.rows()) and trials.run_more(most=cores()):
        pass
    return [row for row in trials.rows() if row.replays]


class NothingFailsError(UsageError):
    """A recording matches under every condition."""


def nothing_fails(plain: Result, rows: list[ConditionRow], verb: str) -> UsageError:
    tried = ", ".join(row.name for row in rows[1:] if row.result == "passed")
    fixed = " The crash that it ends in no longer happens." * (plain.crash_outcome == "survived")
    return NothingFailsError(
        f"There is nothing to {verb}: {plain.recording} does not fail, and nothing in it diverges "
        f"under any condition.{fixed}\n"
        f"It matches unchanged, and with each of these changed: {tried}."
    )


#: The conditions that one replay varies, each in one of its ways.
_Group = dict[Condition, RunConditions]


class _Trials:
    """The ways that are left to try, and what has come of the others."""

    def __init__(
        self, lab: Lab, given: RunConditions, unchanged: ExperimentOutcome, skip: Collection[str]
    ) -> None:
        self._lab, self._given = lab, given
        frames, crash = unchanged.result.recorded_frames or 0, unchanged.result.crash
        # Stops short of a hang, or every replay would wait for its time-out.
        self._frames = max(1, crash.frame - 1) if crash and crash.is_hang else lab.settings.frames
        self._length = max(1, min(frames, self._frames or frames))
        earlier = EarlierRun(self._length, (unchanged.files,), unchanged.findings.other_levels)
        self._unchanged = _counted(ConditionRow(UNCHANGED, "passed"), given, unchanged.result)
        self._together = ConditionRow(TOGETHER, "passed")
        self._rows: dict[Condition, ConditionRow] = {}
        self._left: dict[Condition, list[RunConditions]] = {}
        self._may_clip, self._groups_run = True, 0
        #: The keys of the kinds that have excused a difference, which could have been another's.
        self._excusing = frozenset[str]()
        for each in CONDITIONS:
            reason = each.cause.skip_reason(lab.settings.game.abilities)
            reason = reason or ("as asked" if each.kind in skip else None)
            self._left[each] = [] if reason else each.ways(given, earlier)
            skipped = ConditionRow(each.name, "skipped", reason or each.cause.lacks_ways)
            self._rows[each] = ConditionRow(each.name, "passed") if self._left[each] else skipped

    def rows(self) -> list[ConditionRow]:
        together = [self._together] if self._together.failed else []
        return [self._unchanged, *self._rows.values(), *together]

    def run_more(self, most: int | None = None) -> bool:
        """False if nothing was left. It starts with a few replays, to see what the game uses."""
        groups = self._groups()[: most if self._groups_run else cores()]
        self._groups_run += len(groups)
        groups.sort(key=lambda group: not self._combined(group).drawn)  # the slowest first
        ways = [*map(self._combined, groups)]
        self._lab.announce("changing many conditions at once")
        outcomes = self._lab.run([ExperimentPlan(way, frames=self._frames) for way in ways])
        for group, way, outcome in zip(groups, ways, outcomes, strict=True):
            failure, plain = failure_of(outcome.result), self._unchanged
            is_alone = [*group.values()] == [way]
            if not failure and (excusing := outcome.findings.excusing):
                self._excusing |= excusing
                group = {x: y for x, y in group.items() if x.cause.key in excusing} or group
            if not failure or is_alone or (plain.failed and failure.frame >= plain.frame):
                self._settle(group, outcome)
            elif not any(self._rows[each].failed for each in group):  # else they are tried again
                self._separate(group, way, outcome, failure)
        return bool(groups)

    def _groups(self) -> list[_Group]:
        """Puts each way that is left in the first group that has room for it.

        Drawing and earlier games make objects and roll dice, which would spoil the first ways of
        other conditions, such as an exact reversal. So they take the last group that has room.
        """
        groups: list[_Group] = []
        left = [(condition, way) for condition, ways in self._left.items() for way in ways]
        plain = [each for each in left if not self._plays_more(each[1])]
        for condition, way in plain:
            self._add(condition, way, groups, groups)
        exact = min(len(groups), max(0, _EXACT_WAYS - self._groups_run))
        for condition, way in (each for each in left if each not in plain):
            self._add(condition, way, groups, groups[exact:][::-1])
        return groups

    def _plays_more(self, way: RunConditions) -> bool:
        return bool(way.earlier or way.has_fast_display or way.drawn > self._given.drawn)

    def _add(
        self, condition: Condition, way: RunConditions, groups: list[_Group], allowed: list[_Group]
    ) -> None:
        if (group := next((x for x in allowed if self._fits(condition, way, x)), None)) is None:
            groups.append(group := {})
        group[condition] = way

    def _fits(self, condition: Condition, way: RunConditions, group: _Group) -> bool:
        """Once several have failed only together, no replay varies more than one."""
        excuses = {each.cause.key in self._excusing for each in (condition, *group)}
        if condition in group or self._together.failed or len(excuses) > 1:
            return False
        return all(self._agree(way, other) for other in group.values())

    def _agree(self, one: RunConditions, other: RunConditions) -> bool:
        ours, theirs = (way.changes_from(self._given) for way in (one, other))
        both = self._given.with_changes(ours | theirs)
        is_drawn_for_nothing = both.drawn != self._given.drawn and bool(both.earlier)
        if is_drawn_for_nothing or (both.has_fast_display and not both.drawn):
            return False
        return all(ours[name] == theirs[name] for name in ours.keys() & theirs.keys())

    def _combined(self, group: _Group) -> RunConditions:
        changes = (way.changes_from(self._given).items() for way in group.values())
        way = self._given.with_changes(dict(chain.from_iterable(changes)))
        can_clip = way.drawn and self._lab.settings.game.abilities.can_skip_drawing
        return replace(way, may_clip=can_clip and self._may_clip)

    def _settle(self, group: _Group, outcome: ExperimentOutcome) -> None:
        for condition, way in group.items():
            if way not in self._left[condition]:
                continue
            row = _counted(self._rows[condition], way, outcome.result)
            if row.failed:
                row = replace(row, note=condition.name_of(way))
            elif row.replays == 1 and not _can_matter(condition, outcome):
                row = replace(row, note="the game makes no use of it")
            self._rows[condition] = row
            self._left[condition].remove(way)
            if row.failed or row.note:
                self._left[condition].clear()

    def _separate(
        self, group: _Group, way: RunConditions, outcome: ExperimentOutcome, failure: ReplayFailure
    ) -> None:
        """Finds the conditions that fail alone. The others stay left, to be tried without them."""
        has_died = not outcome.findings.files  # and so told of no uses
        used = {x: y for x, y in group.items() if has_died or _can_matter(x, outcome)}
        frames = failure.frame + _MARGIN if failure.frame + _MARGIN < self._length else self._frames
        self._lab.announce("changing one condition at a time")
        outcomes = self._lab.run([ExperimentPlan(each, frames=frames) for each in used.values()])
        for (condition, alone), each in zip(used.items(), outcomes, strict=True):
            if failure_of(each.result):
                self._settle({condition: alone}, each)
        if any(self._rows[condition].failed for condition in group):
            return
        if way.may_clip:
            self._may_clip = False
        elif not self._together.failed:
            note = "these together, and no one alone: " + ", ".join(each.name for each in used)
            self._together = replace(_counted(self._together, way, outcome.result), note=note)


def _can_matter(condition: Condition, outcome: ExperimentOutcome) -> bool:
    is_used = any(use.kind == condition.cause.key for use in outcome.findings.uses)
    return is_used or not condition.cause.needs_use


def _counted(row: ConditionRow, way: RunConditions, result: Result) -> ConditionRow:
    row = replace(row, replays=row.replays + 1)
    return replace(row, result="failed", failed=result, under=way) if failure_of(result) else row
