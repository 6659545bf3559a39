"""Runs a night: hands out its jobs, and collects their results."""

import contextlib
import json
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
from ..jobs.kinds import Runner, perform, perform_search, runner_for
from ..jobs.probe import differing_files, fingerprints
from ..jobs.values import Job, Reply, Task
from .bugs import FailureCase, grouped
from .ledger import REPORTS, Done, FailureArtifacts, Ledger, LedgerLine, search_folder
from .plan import NightPlan, NightRequest, make_plan
from .reports.ci import junit, summary
from .reports.data import as_data
from .reports.page import page
from .summary import Night, summarize

_POLL = 0.2
_REPORT_EVERY = 5.0  # seconds, or a hundred times as long as the reports take
_RECORDINGS_KEPT = 3  # for each bug

#: Runs in a thread, and returns a callback that handles its result in the main thread.
_Work = Callable[[], Callable[[], None]]


class Watcher(Protocol):
    """Is notified of a night's progress."""

    def began(self, plan: NightPlan, done: int) -> None:
        """`done` is the number of jobs that had finished before the night was resumed."""

    def finished(self, done: Done) -> None: ...

    def warned(self, warning: str) -> None: ...


def nightly(request: NightRequest, watcher: Watcher) -> Night:
    """After Ctrl-C it returns the results so far, marked as unfinished."""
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
    if changed := differing_files(plan.fingerprints, fingerprints(request.target, plan.data)):
        raise UsageError(
            f"The night in {name} cannot be resumed, since this has changed: {changed}.\n"
            "Leave -resume out, to begin a new one."
        )


class _Night:
    def __init__(
        self, request: NightRequest, plan: NightPlan, ledger: Ledger, watcher: Watcher
    ) -> None:
        self._request, self._plan, self._ledger, self._watcher = request, plan, ledger, watcher
        self._is_resumed = ledger.plan is plan
        # Until a new night begins, the ledger still holds the last one.
        results = ledger.results if self._is_resumed else []
        self._began = time.monotonic() - (ledger.lines[-1].seconds if self._is_resumed else 0.0)
        self._finished = {done.job.name for done in results}
        self._failed = [done for done in results if done.outcome.failures]
        self._requested = set(ledger.artifacts if self._is_resumed else ())
        self._needing_artifacts: list[FailureCase] = []
        #: From the threads: a callback for the main thread, and whether its thread has ended.
        self._callbacks = queue.SimpleQueue[tuple[Callable[[], None], bool]]()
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
            self._callbacks.put((partial(self._warn, warning), False))

        return runner_for(jobs, address, plan.target, plan.data, plan.fingerprints, warn)

    def _interrupt(self) -> None:
        self._is_interrupted = True

    def _work(self, runner: Runner) -> None:
        jobs, running = self._jobs(), 0
        self._queue_artifacts()
        try:
            while not self._is_interrupted:
                while running < runner.slots() and (work := self._next(jobs, runner)):
                    threading.Thread(target=self._do, args=(work,), daemon=True).start()
                    running += 1
                if not running and self._callbacks.empty():
                    return
                with contextlib.suppress(queue.Empty):
                    callback, is_end = self._callbacks.get(timeout=_POLL)
                    running -= is_end
                    callback()
                if self._report_at and time.monotonic() > self._report_at:
                    self._report()
        finally:
            runner.close()
            while running:  # so that no process or temporary folder outlives the night
                running -= self._callbacks.get()[1]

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
        if self._needing_artifacts:
            case = self._needing_artifacts.pop(0)
            return lambda: partial(self._store_artifacts, case, self._make_artifacts(case, runner))
        job = next(jobs, None)
        return (lambda: partial(self._store, job, self._perform(job, runner))) if job else None

    def _perform(self, job: Job, runner: Runner) -> Reply:
        target, ledger = self._plan.target, self._ledger
        if job.kind != "explore":
            return perform(job, target, runner)
        home = shown_path(ledger.folder / search_folder(job))
        task = Task("explore", job, target, final_folder=home, kept=ledger.read_kept(job))
        return perform_search(task, runner)

    def _do(self, work: _Work) -> None:
        try:
            callback = work()
        except StoppedError:
            callback = self._interrupt
        except BaseException as error:
            callback = partial(_raise, error)
        self._callbacks.put((callback, True))

    def _store(self, job: Job, reply: Reply) -> None:
        done = Done(job, reply.outcome)
        if reply.kept is not None:
            self._ledger.write_kept(job, reply.kept)
        for name, data in reply.files.items() if job.kind == "explore" else ():
            self._ledger.write(f"{search_folder(job)}/{name}", data)
        if "map.png" in reply.files:
            done = replace(done, picture=self._ledger.write_map(job, reply.files["map.png"]))
        if done.outcome.failures:
            groups = grouped([*self._failed, done])
            own = (g for g in groups if any(case.done is done for case in g.cases))
            kept = (sum(case.done.recording is not None for case in g.cases) for g in own)
            if "recording" in reply.files and min(kept) < _RECORDINGS_KEPT:
                path = self._ledger.write_failure_file(job, "run.simrec", reply.files["recording"])
                done = replace(done, recording=path)
            self._failed.append(done)
            self._queue_artifacts()
        self._add(LedgerLine(done=done))
        self._watcher.finished(done)

    def _queue_artifacts(self) -> None:
        """Queues artifacts for each bug once, and again only if a better case turns up."""
        for group in grouped(self._failed):
            best = group.cases[0]
            requested = [case.gaps for case in group.cases if case.key in self._requested]
            is_better = not requested or best.gaps < min(requested)
            can_pack = "recording" in best.files and best.failure.frame is not None
            if is_better and can_pack and not best.is_packed:
                self._requested.add(best.key)
                self._needing_artifacts.append(best)

    def _make_artifacts(self, case: FailureCase, runner: Runner) -> Reply:
        done, is_desync = case.done, case.failure.kind == "desync"
        frames = done.outcome.frames if is_desync and done.job.kind == "monkey" else None
        recording = (self._ledger.folder / case.files["recording"]).read_bytes()
        job = Job(kind="artifacts", frames=frames or None)
        return runner.run(Task("artifacts", job, self._plan.target, recording, case.failure))

    def _store_artifacts(self, case: FailureCase, reply: Reply) -> None:
        prefix, outcome = f"{case.failure.kind}{case.number or ''}-", reply.outcome
        write = partial(self._ledger.write_failure_file, case.done.job)
        files = {name: write(prefix + name, data) for name, data in reply.files.items()}
        notes = (*outcome.notes, *(f"Not packed. {each.title}" for each in outcome.failures))
        self._add(LedgerLine(dossier=FailureArtifacts(*case.key, files, notes)))

    def _warn(self, warning: str) -> None:
        if warning not in self._ledger.warnings:
            self._add(LedgerLine(warning=warning))
            self._watcher.warned(warning)

    def _add(self, line: LedgerLine) -> None:
        self._ledger.add(replace(line, seconds=round(time.monotonic() - self._began, 1)))
        self._report_at = self._report_at or time.monotonic() + self._pause

    def _report(self) -> Night:
        started, night = time.monotonic(), summarize(self._ledger)
        data = json.dumps(as_data(night), indent=1)
        texts = page(night, self._ledger.folder), junit(night), data, summary(night)
        for name, text in zip(REPORTS, texts, strict=True):
            self._ledger.write(name, text.encode(errors="backslashreplace"))
        self._report_at, self._pause = 0.0, max(_REPORT_EVERY, 100 * (time.monotonic() - started))
        return night


def _raise(error: BaseException) -> None:
    raise error
