"""Builds a night's result from its ledger. The terminal and the four reports are views of it."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Literal

from ...engine.wording import shown_path
from ...playback.model.command_lines import command_line
from ...playback.model.settings import DEFAULT_TIMEOUT
from ..bots.settings import Limits
from ..jobs.values import Failure, Job, Status, Target
from .bugs import FailureCase, FailureGroup, grouped
from .ledger import Done, FailureArtifacts, Ledger, search_folder
from .plan import KnownBug, NightPlan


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
    done = (line.done for line in ledger.lines if line.done)
    last = len(order)
    results = sorted(done, key=lambda d: (order.get(d.job.name, last), d.job.seed, d.job.name))
    artifacts = {(d.job, d.index): d for line in ledger.lines if (d := line.dossier)}
    groups, folder = grouped(results), shown_path(ledger.folder)
    seen = {mark for group in groups for mark in group.marks | group.weak_marks}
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
        warnings=tuple(dict.fromkeys(line.warning for line in ledger.lines if line.warning)),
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
        marks=tuple(sorted(group.all_marks)),
        command=command_line(_command(plan, folder, case, files)),
        files=files,
        notes=saved.notes if saved else (),
        is_new=plan.known is not None and before.isdisjoint(group.marks | group.weak_marks),
    )


def _bot_flags(target: Target) -> list[str]:
    given, usual = asdict(target.limits), asdict(Limits())
    flags = [f"-{key.replace('_', '-')}={v:g}" for key, v in given.items() if v != usual[key]]
    return [f"-goal={target.goal}"] * (target.goal is not None) + flags


def _command(plan: NightPlan, folder: str, case: FailureCase, files: dict[str, str]) -> list[str]:
    target, failure, job = plan.target, case.failure, case.done.job
    game = f"-{'env' if target.is_environment else 'game'}={target.game}"
    flags = [game, *[f"-cwd={target.cwd}"] * bool(target.cwd)]
    flags += [f"-timeout={target.timeout:g}"] * (target.timeout != DEFAULT_TIMEOUT)
    flags += [f"-memory={target.memory}"] * (failure.kind == "memory")
    flags += (f"-ignore={pattern}" for pattern in target.ignore)
    flags += (f"-into={package}" for package in target.into)
    flags += [f"-math={target.math}"] * bool(target.math)
    if job.kind == "test":
        # The flag would override a game that the test names.
        return ["sim", "test", job.recording or "", *[game] * case.done.outcome.borrows_game]
    file = files.get("bug.zip") or files.get("recording")
    path = f"{folder}/{file}" if file else job.recording
    is_breach = failure.kind in ("assert", "nan")  # which fails no playback
    if (
        path
        and failure.kind != "slow"
        and not is_breach
        and (job.recording or not failure.needs_job)
    ):
        return ["sim", *(["explain", path] if failure.condition else [f"-playback={path}"]), *flags]
    has_level = job.level.name is not None and (not is_breach or target.spec().abilities.has_levels)
    flags += [f"-level={job.level.name}"] * has_level
    flags += [f"-seed={job.seed}"] * (job.seed is not None and not is_breach)
    if job.kind == "bot":
        return ["sim", "bot", *flags, *_bot_flags(target)]
    flags += [f"-keys={','.join(target.keys or ())}"] * (target.keys is not None)
    flags += [f"-never={','.join(target.never)}"] * bool(target.never)
    if is_breach:  # A search begins with the inputs of the last one's findings.
        found = sum(bool(each.steps) for each in case.done.outcome.failures)
        flags += f"-out={folder}/{search_folder(job)}", f"-failures={found}"
        return ["sim", "explore", *flags, *["--"] * bool(job.level.arguments), *job.level.arguments]
    flags += [f"-explore={target.explore or 0:g}"] * (job.kind == "explore")
    flags += [f"-seeds={int(job.kind == 'monkey')}", f"-restarts={job.restarts or 0}"]
    flags += ["-bots=0"] * bool(plan.bot_levels)
    flags += [f"-{'restart-' * bool(job.restarts)}frames={job.frames}"] * bool(job.frames)
    flags += [f"-frame-budget={target.frame_budget or 0:g}"] * (failure.kind == "slow")
    flags += [f"-job-timeout={target.job_timeout:g}"] * (failure.kind == "time")
    return ["sim", "nightly", *flags, "-out=again"]
