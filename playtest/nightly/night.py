"""Gives out a night's jobs, and takes in their results."""

import contextlib
import queue
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Protocol

from ...engine import UsageError
from ...engine.wording import shown_path
from ...playback.process.interrupts import on_interrupt
from ...playback.process.worker import StoppedError
from ..jobs.fingerprint import fingerprints, unlike
from ..jobs.kinds import Runner, perform, runner_for
from ..jobs.values import Job, Reply, Task
from .bugs import Case, grouped
from .ledger import Done, Dossier, Ledger, LedgerLine
from .plan import NightPlan
from .planning import NightRequest, make_plan
from .reports.writing import write_reports
from .summary import Night, summarize

_POLL = 0.2
_REPORT_EVERY = 5.0  # seconds, or a hundred times as long as the reports take
_RECORDINGS_KEPT = 3  # of each bug

#: Is done in a thread, and gives what is then to be done with its result in ours.
_Work = Callable[[], Callable[[], None]]


class Watcher(Protocol):
    """Whoever waits for the night."""

    def began(self, plan: NightPlan, done: int) -> None:
        """`done` jobs were finished before it was resumed."""

    def finished(self, done: Done) -> None: ...

    def warned(self, warning: str) -> None: ...


def nightly(request: NightRequest, watcher: Watcher) -> Night:
    """After Ctrl-C it gives what it has, unfinished."""
    ledger = Ledger(request.out)
    with ledger.held():
        plan = ledger.plan
        if request.resume and plan and not ledger.is_finished:
            _check_resumable(plan, request)
        else:
            plan = replace(make_plan(request), known=summarize(ledger).known() if plan else None)
        return _Night(request, plan, ledger, watcher).run()


def _check_resumable(plan: NightPlan, request: NightRequest) -> None:
    name, game = shown_path(request.out), request.target.game
    if plan.target.game != game:
        raise UsageError(f"The night in {name} is of {plan.target.game}. Leave -resume out.")
    if changed := unlike(plan.fingerprints, fingerprints(game, plan.data)):
        raise UsageError(
            f"The night in {name} cannot go on, since this has changed: {changed}.\n"
            "Leave -resume out, to begin a new one."
        )


class _Night:
    def __init__(
        self, request: NightRequest, plan: NightPlan, ledger: Ledger, watcher: Watcher
    ) -> None:
        self._request, self._plan, self._ledger, self._watcher = request, plan, ledger, watcher
        self._is_resumed = ledger.plan is plan
        lines = ledger.lines if self._is_resumed else []
        self._began = time.monotonic() - (lines[-1].seconds if lines else 0.0)
        self._finished = {line.done.job.name for line in lines if line.done}
        self._failed = [line.done for line in lines if line.done and line.done.outcome.failures]
        self._studied = {(d.job, d.index) for line in lines if (d := line.dossier)}
        self._dossiers: list[Case] = []
        #: From the threads: something to do in ours, and whether that ends a piece of work.
        self._news = queue.SimpleQueue[tuple[Callable[[], None], bool]]()
        self._is_interrupted, self._report_at, self._pause = False, 0.0, 0.0

    def run(self) -> Night:
        with contextlib.closing(self._runner()) as runner:
            if not self._is_resumed:
                self._ledger.begin(self._plan)
            self._watcher.began(self._plan, len(self._finished))
            try:
                with on_interrupt(self._interrupt, on_hangup=True):
                    self._work(runner)
                if not self._is_interrupted:
                    self._add(LedgerLine(is_end=True))
            finally:
                night = self._report()
        return night

    def _runner(self) -> Runner:
        plan, jobs, address = self._plan, self._request.jobs, self._request.scheduler

        def warn(warning: str) -> None:
            self._news.put((partial(self._warn, warning), False))

        return runner_for(jobs, address, plan.target.game, plan.data, plan.fingerprints, warn)

    def _interrupt(self) -> None:
        self._is_interrupted = True

    def _work(self, runner: Runner) -> None:
        jobs, running = self._jobs(), 0
        self._find_dossiers()
        try:
            while not self._is_interrupted:
                while running < runner.slots() and (work := self._next(jobs, runner)):
                    threading.Thread(target=self._do, args=(work,), daemon=True).start()
                    running += 1
                if not running and self._news.empty():
                    return
                with contextlib.suppress(queue.Empty):
                    take, is_end = self._news.get(timeout=_POLL)
                    running -= is_end
                    take()
                if self._report_at and time.monotonic() > self._report_at:
                    self._report()
        finally:
            runner.close()
            while running:  # so that no process or temporary folder outlives the night
                running -= self._news.get()[1]

    def _jobs(self) -> Iterator[Job]:
        budget, plan = self._request.budget or self._plan.budget, self._plan
        due = len(plan.due())
        for number, job in enumerate(plan.jobs()):
            is_spent = budget and time.monotonic() - self._began > budget
            if is_spent and number >= due:
                if plan.seeds is not None:
                    self._warn(f"The budget was spent before all {plan.seeds} seeds were played.")
                return
            if job.name not in self._finished:
                yield job

    def _next(self, jobs: Iterator[Job], runner: Runner) -> _Work | None:
        target = self._plan.target
        if self._dossiers:
            case = self._dossiers.pop(0)
            return lambda: partial(self._take_dossier, case, runner.run(self._task(case)))
        job = next(jobs, None)
        return (lambda: partial(self._take, job, perform(job, target, runner))) if job else None

    def _do(self, work: _Work) -> None:
        try:
            take = work()
        except StoppedError:
            take = self._interrupt
        except BaseException as error:
            take = partial(_raise, error)
        self._news.put((take, True))

    def _take(self, job: Job, reply: Reply) -> None:
        done = Done(job, reply.outcome)
        if "map.png" in reply.files:
            done = replace(done, picture=self._ledger.keep_map(job, reply.files["map.png"]))
        if done.outcome.failures:
            groups = grouped([*self._failed, done])
            own = (g for g in groups if any(case.done is done for case in g.cases))
            kept = (sum(case.done.recording is not None for case in g.cases) for g in own)
            if "recording" in reply.files and min(kept) < _RECORDINGS_KEPT:
                path = self._ledger.keep(job, "run.simrec", reply.files["recording"])
                done = replace(done, recording=path)
            self._failed.append(done)
            self._find_dossiers()
        self._add(LedgerLine(done=done))
        self._watcher.finished(done)

    def _find_dossiers(self) -> None:
        """One for each bug, and another only if a case comes that a recording shows better."""
        for group in grouped(self._failed):
            best = group.cases[0]
            studied = [case.rank[:3] for case in group.cases if case.key in self._studied]
            is_better = not studied or best.rank[:3] < min(studied)
            if is_better and best.done.recording and best.failure.frame is not None:
                self._studied.add(best.key)
                self._dossiers.append(best)

    def _task(self, case: Case) -> Task:
        done, is_desync = case.done, case.failure.kind == "desync"
        frames = done.outcome.frames if is_desync and done.job.kind == "monkey" else None
        recording = (self._ledger.folder / (done.recording or "")).read_bytes()
        job = Job(kind="dossier", frames=frames or None)
        return Task("dossier", job, self._plan.target, recording, case.failure)

    def _take_dossier(self, case: Case, reply: Reply) -> None:
        prefix, outcome = f"{case.failure.kind}{case.number or ''}-", reply.outcome
        keep = partial(self._ledger.keep, case.done.job)
        files = {name: keep(prefix + name, data) for name, data in reply.files.items()}
        notes = (*outcome.notes, *(f"Not packed. {each.title}" for each in outcome.failures))
        self._add(LedgerLine(dossier=Dossier(*case.key, files, notes)))

    def _warn(self, warning: str) -> None:
        if not any(line.warning == warning for line in self._ledger.lines):
            self._add(LedgerLine(warning=warning))
            self._watcher.warned(warning)

    def _add(self, line: LedgerLine) -> None:
        self._ledger.add(replace(line, seconds=round(time.monotonic() - self._began, 1)))
        self._report_at = self._report_at or time.monotonic() + self._pause

    def _report(self) -> Night:
        started, night = time.monotonic(), summarize(self._ledger)
        write_reports(night, self._ledger)
        self._report_at, self._pause = 0.0, max(_REPORT_EVERY, 100 * (time.monotonic() - started))
        return night


def _raise(error: BaseException) -> None:
    raise error
