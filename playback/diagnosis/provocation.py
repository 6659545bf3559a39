"""Replays a recording unchanged, and then under each condition."""

import contextlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Literal

from ...engine import UsageError
from ..file.recording import Recording
from ..model.results import Result
from .conditions import CONDITIONS
from .conditions.kind import Condition, EarlierRun
from .experiments.experiment import ExperimentPlan
from .experiments.lab import ExperimentOutcome, Lab
from .failures import ReplayFailure, failure_of
from .run_conditions import RunConditions

UNCHANGED = "unchanged"


@dataclass(frozen=True, slots=True)
class ConditionRow:
    name: str
    result: Literal["passed", "failed", "skipped"]
    #: Why it was skipped, or why one replay was enough.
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
    tried = _Tried(lab, given, unchanged, skip)
    # The slowest go first, so that the rest can run beside them.
    tried.run(sorted(tried.ways, key=lambda condition: not condition.cause.is_slow))
    tried.run(tried.ways)
    return [_row(UNCHANGED, [given], [unchanged]), *map(tried.row, CONDITIONS)]


def provoke_until_failure(
    lab: Lab, given: RunConditions, unchanged: ExperimentOutcome
) -> list[ConditionRow]:
    """Stops at the first failure, which may be `unchanged`. Slow conditions are tried last."""
    tried = _Tried(lab, given, unchanged, skip=())
    quick = [condition for condition in tried.ways if not condition.cause.is_slow]
    rows = [_row(UNCHANGED, [given], [unchanged])]
    for batch in (quick, quick, *([condition] for condition in reversed(tried.ways))):
        if first_failure(rows):
            break
        tried.run(batch)
        rows[1:] = (tried.row(each) for each, outcomes in tried.outcomes.items() if outcomes)
    return rows


def nothing_fails(plain: Result, rows: list[ConditionRow], verb: str) -> UsageError:
    tried = ", ".join(row.name for row in rows[1:] if row.result == "passed")
    fixed = " The crash that it ends in no longer happens." * (plain.crash_outcome == "survived")
    return UsageError(
        f"There is nothing to {verb}: {plain.recording} does not fail, and nothing in it diverges "
        f"under any condition.{fixed}\n"
        f"It matches unchanged, and with each of these changed: {tried}."
    )


class _Tried:
    """The replays that have been run so far for each condition."""

    def __init__(
        self, lab: Lab, given: RunConditions, unchanged: ExperimentOutcome, skip: Collection[str]
    ) -> None:
        abilities = lab.settings.game.abilities
        self._skipped = {
            each: each.cause.skip_reason(abilities) or ("as asked" if each.kind in skip else None)
            for each in CONDITIONS
        }
        conditions = [each for each in CONDITIONS if not self._skipped[each]]
        frames, crash = unchanged.result.recorded_frames or 0, unchanged.result.crash
        # Stops short of a hang, or every replay would wait for its time-out.
        self._frames = max(1, crash.frame - 1) if crash and crash.is_hang else lab.settings.frames
        earlier = EarlierRun(max(1, min(frames, self._frames or frames)), (unchanged.files,))
        self._lab = lab
        self.ways = {condition: condition.ways(given, earlier) for condition in conditions}
        self.outcomes: dict[Condition, list[ExperimentOutcome]] = {each: [] for each in conditions}

    def run(self, conditions: Iterable[Condition]) -> None:
        """Tries a condition's first way or, the next time, its others if they can still matter."""
        batch = [(condition, way) for condition in conditions for way in self._due(condition)]
        self._lab.announce("changing one condition at a time")
        outcomes = self._lab.run([ExperimentPlan(w, frames=self._frames) for _, w in batch])
        for (condition, _), outcome in zip(batch, outcomes, strict=True):
            self.outcomes[condition].append(outcome)

    def _due(self, condition: Condition) -> list[RunConditions]:
        so_far, ways = self.outcomes[condition], self.ways[condition]
        if not so_far:
            return ways[:1]
        is_open = not failure_of(so_far[0].result) and _can_matter(condition, so_far[0])
        return ways[len(so_far) :] if is_open else []

    def row(self, condition: Condition) -> ConditionRow:
        if reason := self._skipped[condition]:
            return ConditionRow(condition.name, "skipped", reason)
        row = _row(condition.name, self.ways[condition], self.outcomes[condition])
        is_idle = row.result == "passed" and not _can_matter(condition, self.outcomes[condition][0])
        return replace(row, note="the game makes no use of it") if is_idle else row


def _can_matter(condition: Condition, outcome: ExperimentOutcome) -> bool:
    is_used = any(use.kind == condition.kind for use in outcome.findings.uses)
    return is_used or not condition.cause.needs_use


def _row(name: str, ways: list[RunConditions], outcomes: list[ExperimentOutcome]) -> ConditionRow:
    pairs = zip(ways, outcomes, strict=False)
    failed = [(found.frame, way, o.result) for way, o in pairs if (found := failure_of(o.result))]
    if not failed:
        return ConditionRow(name, "passed", replays=len(outcomes))
    _, way, result = min(failed, key=lambda each: each[0])
    return ConditionRow(name, "failed", None, len(outcomes), result, way)
