"""Replays a recording unchanged, and then under each condition."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

from ..experiments.circumstances import Circumstances
from ..experiments.experiment import Plan
from ..experiments.lab import Job, Lab, Outcome
from ..results import Result
from .conditions import CONDITIONS, Condition, Earlier
from .failures import failure_of

UNCHANGED = "unchanged"


@dataclass(frozen=True, slots=True)
class Row:
    name: str
    result: Literal["passed", "failed", "skipped"]
    #: Why it was skipped, or why one replay was enough.
    note: str | None = None
    replays: int = 0
    #: The replay that failed, and what it ran under.
    failed: Result | None = None
    under: Circumstances | None = None

    @property
    def frame(self) -> int:
        """On which it failed."""
        failure = self.failed and failure_of(self.failed)
        return failure.frame if failure else 0


def replay_unchanged(lab: Lab, given: Circumstances, lists_loose: bool = False) -> Outcome:
    lab.announce("replaying")
    plan = Plan(circumstances=replace(given, is_fresh=True), lists_loose=lists_loose)
    return lab.run_one(Job(plan=plan, leaves_files=True))


def provoke(
    lab: Lab, given: Circumstances, unchanged: Outcome, skip: Collection[str] = ()
) -> list[Row]:
    """The first way of every condition goes first, and shows which need their other ways."""
    earlier = Earlier(max(1, unchanged.result.recorded_frames or 0), (unchanged.files,))
    earlier = replace(earlier, frames=min(earlier.frames, lab.settings.frames or earlier.frames))
    ways = {c: c.ways(given, earlier) for c in CONDITIONS if not _excuse(c, lab, skip)}
    tried: dict[Condition, list[Outcome]] = {condition: [] for condition in ways}
    lab.announce("changing one condition at a time")
    wave = [(condition, each[0]) for condition, each in ways.items()]
    while wave:
        outcomes = lab.run([Job(plan=Plan(circumstances=way)) for _, way in wave])
        for (condition, _), outcome in zip(wave, outcomes, strict=True):
            tried[condition].append(outcome)
        wave = [
            (condition, way)
            for condition, (first, *others) in tried.items()
            if not others and not failure_of(first.result) and _can_matter(condition, first)
            for way in ways[condition][1:]
        ]
    rows = [_row(UNCHANGED, [given], [unchanged])]
    for condition in CONDITIONS:
        if excuse := _excuse(condition, lab, skip):
            rows.append(Row(condition.name, "skipped", excuse))
            continue
        row = _row(condition.name, ways[condition], tried[condition])
        is_idle = row.result == "passed" and not _can_matter(condition, tried[condition][0])
        rows.append(replace(row, note="the game makes no use of it") if is_idle else row)
    return rows


def _excuse(condition: Condition, lab: Lab, skip: Collection[str]) -> str | None:
    if lab.settings.game.is_script and condition.not_in_scripts:
        return condition.not_in_scripts
    return "as asked" if condition.kind in skip else None


def _can_matter(condition: Condition, outcome: Outcome) -> bool:
    return not condition.needs_use or any(u.kind == condition.kind for u in outcome.findings.uses)


def _row(name: str, ways: list[Circumstances], outcomes: list[Outcome]) -> Row:
    pairs = zip(ways, outcomes, strict=False)
    failed = [(found.frame, way, o.result) for way, o in pairs if (found := failure_of(o.result))]
    if not failed:
        return Row(name, "passed", replays=len(outcomes))
    _, way, result = min(failed, key=lambda each: each[0])
    return Row(name, "failed", None, len(outcomes), result, way)
