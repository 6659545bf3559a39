"""Builds a night's result from its ledger. The terminal and the four reports are views of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ...engine.wording import shown_path
from ...playback.model.command_lines import command_line
from ..jobs.values import Failure, Job, Status
from .bugs import FailureGroup, grouped
from .ledger import Done, FailureArtifacts, Ledger
from .plan import KnownBug, NightPlan
from .reproducing import reproducing_command


@dataclass(frozen=True, slots=True)
class Bug:
    failure: Failure
    #: The jobs that failed on this bug. The first is the one that is shown.
    jobs: tuple[Job, ...]
    marks: tuple[str, ...]
    command: str
    #: The paths in the folder of `recording`, `shrunk.simrec`, `bug.zip` and `frame.png`.
    files: dict[str, str]
    notes: tuple[str, ...]
    is_new: bool


@dataclass(frozen=True, slots=True)
class LevelRow:
    """The jobs of one kind on one level, or one golden recording."""

    kind: str
    name: str
    results: tuple[Done, ...]

    @property
    def passed(self) -> int:
        return sum(done.outcome.status == "passed" for done in self.results)

    @property
    def status(self) -> Status:
        found = {done.outcome.status for done in self.results}
        worst: tuple[Status, ...] = ("failed", "not comparable", "passed", "skipped")
        return next(status for status in worst if status in found)

    @property
    def frames(self) -> int:
        return sum(done.outcome.frames for done in self.results)

    @property
    def seconds(self) -> float:
        return round(sum(done.outcome.seconds for done in self.results), 1)

    @property
    def shown(self) -> Done:
        """The result that represents the row."""
        return next(done for done in self.results if done.outcome.status == self.status)

    @property
    def notes(self) -> list[str]:
        return [*dict.fromkeys(note for done in self.results for note in done.outcome.notes)]


@dataclass(frozen=True, slots=True)
class Night:
    plan: NightPlan
    folder: str
    results: tuple[Done, ...]
    rows: tuple[LevelRow, ...]
    bugs: tuple[Bug, ...]
    #: Last night's bugs that their job no longer shows, and those whose job gave no verdict.
    fixed: tuple[KnownBug, ...]
    untried: tuple[KnownBug, ...]
    seconds: float
    is_finished: bool
    warnings: tuple[str, ...]

    @property
    def result(self) -> Literal["passed", "failed", "unfinished"]:
        return "failed" if self.bugs else "passed" if self.is_finished else "unfinished"

    @property
    def frames(self) -> int:
        return sum(done.outcome.frames for done in self.results)

    @property
    def seeds(self) -> list[int]:
        rows = (row for row in self.rows if row.kind == "monkey")
        return sorted({done.job.seed or 0 for row in rows for done in row.results})

    @property
    def tally(self) -> str:
        statuses = [done.outcome.status for done in self.results]
        others = (f", {n} {x}" for x in ("not comparable", "skipped") if (n := statuses.count(x)))
        return f"{statuses.count('passed')} of {len(statuses)} jobs passed{''.join(others)}"

    def known(self) -> tuple[KnownBug, ...]:
        """Returns the bugs that the next night must recheck."""
        own = (KnownBug(bug.failure.title, bug.marks, bug.jobs[0]) for bug in self.bugs)
        return *own, *(self.untried if not self.is_finished else ())


def summarize(ledger: Ledger) -> Night:
    plan = ledger.plan
    assert plan
    order = {job.name: n for n, job in enumerate(plan.due())}
    results, last = ledger.results, len(order)
    results.sort(key=lambda done: (order.get(done.job.name, last), done.job.seed, done.job.name))
    groups, folder, artifacts = grouped(results), shown_path(ledger.folder), ledger.artifacts
    seen = {mark for group in groups for mark in group.all_marks}
    gone = [known for known in plan.known or () if seen.isdisjoint(known.marks)]
    tried = {each.job.name for each in results if _has_rechecked(each, plan)}
    return Night(
        plan=plan,
        folder=folder,
        results=tuple(results),
        rows=tuple(_rows(plan, results)),
        bugs=tuple(_bug(plan, folder, group, artifacts) for group in groups),
        fixed=tuple(known for known in gone if known.job.name in tried),
        untried=tuple(known for known in gone if known.job.name not in tried),
        seconds=ledger.lines[-1].seconds,
        is_finished=ledger.is_finished,
        warnings=tuple(dict.fromkeys(ledger.warnings)),
    )


def _has_rechecked(done: Done, plan: NightPlan) -> bool:
    """Whether the job would have shown last night's bugs, if they were still there."""
    job, outcome = done.job, done.outcome
    is_cut_short = any(each.kind in ("time", "error") for each in outcome.failures)
    if is_cut_short or outcome.status in ("skipped", "not comparable"):
        return False
    if job.kind != "explore":
        return True
    # A search plays the inputs of last night's findings first, if it has them and the time.
    findings = sum(known.job.name == job.name for known in plan.known or ())
    return outcome.reach is not None and outcome.reach.taken >= findings


def _rows(plan: NightPlan, results: list[Done]) -> Iterator[LevelRow]:
    rows: dict[tuple[str, str], list[Done]] = {}
    for done in results:
        job = done.job
        key = job.kind, job.recording or job.level.name or "the game" * (job.kind != "canary")
        rows.setdefault(key if plan.is_tonights(job) else ("recheck", job.name), []).append(done)
    return (LevelRow(*key, tuple(found)) for key, found in rows.items())


def _bug(
    plan: NightPlan,
    folder: str,
    group: FailureGroup,
    artifacts: dict[tuple[str, int], FailureArtifacts],
) -> Bug:
    case = next((x for x in group.cases if x.is_packed or x.key in artifacts), group.cases[0])
    saved = artifacts.get(case.key)
    files = case.files | (saved.files if saved else {})
    before = {mark for known in plan.known or () for mark in known.marks}
    return Bug(
        failure=case.failure,
        jobs=tuple(dict.fromkeys(each.done.job for each in (case, *group.cases))),
        marks=tuple(sorted(group.marks or group.weak_marks)),
        command=command_line(reproducing_command(plan, folder, case, files)),
        files=files,
        notes=saved.notes if saved else (),
        is_new=plan.known is not None and before.isdisjoint(group.all_marks),
    )
