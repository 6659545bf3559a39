"""Runs experiments on one game, as many at a time as there are cores."""

import concurrent.futures
import contextlib
import itertools
import shutil
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ....engine import UsageError
from ...file.temporary import no_room, temporary_folder
from ...model.results import Result, Tell
from ...model.settings import Settings
from ...process.forks import ForkServer, can_fork
from ...process.interrupts import on_interrupt
from ...process.launch import launch
from ...process.spawn import cores
from ...process.supervisor import ChildProcess, Launched
from .experiment import Experiment, ExperimentPlan, Observations, overlay_in

_POLL = 0.1
_TRACING_ALLOWANCE = 10  # times the time-out


class DeadlineError(Exception):
    """The lab's deadline has passed."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ExperimentJob:
    plan: ExperimentPlan
    #: The recording to play, if not the lab's own.
    playback: Path | None = None
    frames: int | None = None
    compare: bool = True
    records: bool = False
    #: Whether a later run will start from the files that this one leaves.
    leaves_files: bool = False


@dataclass(frozen=True, slots=True)
class ExperimentOutcome:
    result: Result
    findings: Observations
    folder: Path

    @property
    def recording(self) -> Path:
        return _recording_in(self.folder)

    @property
    def files(self) -> Path:
        return overlay_in(self.folder)

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def _recording_in(folder: Path) -> Path:
    return folder / "run.simrec"


class Lab:
    """Ctrl-C raises KeyboardInterrupt from `run`, once the games under way have been ended."""

    def __init__(self, settings: Settings, stack: contextlib.ExitStack, tell: Tell) -> None:
        #: Prepared. The playback in them is the lab's own recording.
        self.settings, self.hash_seed, self._tell = settings, settings.hash_seed or 0, tell
        self._doing = ""
        self.deadline: float | None = None
        self._is_interrupted = self._is_cancelled = False
        self._numbers = itertools.count()
        stack.enter_context(on_interrupt(self._interrupt, on_hangup=True))
        self.folder = stack.enter_context(temporary_folder())
        self._server = None
        if can_fork():
            self._server = stack.enter_context(contextlib.closing(ForkServer(self.hash_seed)))
            self._server.preloaded = (Experiment.__module__, *settings.game.abilities.libraries)
        self._pool = stack.enter_context(concurrent.futures.ThreadPoolExecutor(cores()))

    def announce(self, doing: str) -> None:
        """Says what is being done, to whoever waits."""
        self._doing = doing
        self._tell(doing, 0, 0)

    def _interrupt(self) -> None:
        self._is_interrupted = True

    def run(
        self, jobs: Sequence[ExperimentJob], settings: Settings | None = None
    ) -> list[ExperimentOutcome]:
        futures = [self._pool.submit(self._run, job, settings or self.settings) for job in jobs]
        try:
            while True:
                waiting = concurrent.futures.wait(futures, _POLL, "FIRST_EXCEPTION").not_done
                self._check()
                for future in {*futures} - waiting:
                    future.result()
                if not waiting:
                    return [future.result() for future in futures]
                self._tell(self._doing, len(jobs) - len(waiting), len(jobs))
        finally:
            self._is_cancelled = True
            concurrent.futures.wait(futures)
            self._is_cancelled = False

    def run_one(self, job: ExperimentJob, settings: Settings | None = None) -> ExperimentOutcome:
        return self.run([job], settings)[0]

    def _check(self) -> None:
        if self._is_interrupted:
            self._is_interrupted = False
            raise KeyboardInterrupt
        if self.deadline is not None and time.monotonic() > self.deadline:
            raise DeadlineError

    def _stop_if_cancelled(self, *_: object) -> None:
        if self._is_cancelled:
            raise concurrent.futures.CancelledError

    def _run(self, job: ExperimentJob, settings: Settings) -> ExperimentOutcome:
        self._stop_if_cancelled()
        given, folder = job.plan.conditions, self.folder / str(next(self._numbers))
        try:
            folder.mkdir()
            if given.files and given.files.is_dir():
                shutil.copytree(given.files, overlay_in(folder), symlinks=True)
        except OSError as error:
            raise no_room(error) from None
        settings = replace(
            settings,
            playback=job.playback or settings.playback,
            record=_recording_in(folder) if job.records else None,
            frames=job.frames or settings.frames,
            compare=job.compare,
            render="offscreen" if given.drawn else "no",
            timeout=settings.timeout * (_TRACING_ALLOWANCE if job.plan.trace else 1),
            hash_seed=given.hash_seed,
        )
        driver = Experiment(job.plan, folder, settings.game.abilities)
        server = None if given.is_fresh else self._server
        child = ChildProcess(progress=self._stop_if_cancelled, within=self.folder, server=server)
        try:
            launched = launch(settings, driver, child)
        except UsageError:
            if job.plan.inputs is None:  # and not input that we made up
                raise
            launched = Launched(Result("ok", settings.game.name, ending="error"), None)
        result, findings = launched.result, launched.answer or Observations()
        if result.crash_outcome == "survived" and findings.changes.can_alter_play:
            result = replace(result, recorded_crash=None)  # it was mended, and is no longer due
        outcome = ExperimentOutcome(result, findings, folder)
        # Not after a drawn run, or a game that needs no pygame would be given one in every run.
        if self._server and findings.libraries and not given.drawn:
            self._server.preloaded = (Experiment.__module__, *findings.libraries)
        if not (job.records or job.leaves_files):
            outcome.discard()
        return outcome


@contextlib.contextmanager
def opened(settings: Settings, tell: Tell) -> Iterator[Lab]:
    with contextlib.ExitStack() as stack:
        yield Lab(settings, stack, tell)
