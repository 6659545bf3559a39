"""Runs experiments on one game, as many at a time as there are cores."""

import concurrent.futures
import contextlib
import itertools
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...engine import UsageError
from ..interrupts import on_interrupt
from ..processes import QUIET, Child, new_child
from ..progress import Tell
from ..results import Result
from ..scratch import no_room, temporary_folder
from ..settings import Settings
from ..supervisor import run_child
from .experiment import Experiment, Findings, Plan, findings_in, overlay_in
from .forks import ForkServer, can_fork

#: The variable by which a process that is one of many is kept to its share.
CORES = "SIMREPLAY_CORES"

_POLL = 0.1
_TRACING_ALLOWANCE = 10  # times the time-out


class OutOfTimeError(Exception):
    """The lab's deadline has passed."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    plan: Plan
    #: The recording to play, if not the lab's own.
    playback: Path | None = None
    frames: int | None = None
    compare: bool = True
    records: bool = False
    #: Whether a later run will start from the files that this one leaves.
    leaves_files: bool = False


@dataclass(frozen=True, slots=True)
class Outcome:
    result: Result
    findings: Findings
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


def cores() -> int:
    if (given := os.environ.get(CORES, "")).isdecimal():
        return max(1, int(given))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Lab:
    """Ctrl-C raises KeyboardInterrupt from `run`, once the games under way have been ended."""

    def __init__(
        self, settings: Settings, hash_seed: int, stack: contextlib.ExitStack, tell: Tell
    ) -> None:
        #: Prepared. The playback in them is the lab's own recording.
        self.settings, self.hash_seed, self._tell = settings, hash_seed, tell
        self._doing = ""
        self.deadline: float | None = None
        self._is_interrupted = self._is_cancelled = False
        self._numbers = itertools.count()
        self._libraries = ("pygame",) if settings.game.is_script else tuple[str, ...]()
        stack.enter_context(on_interrupt(self._interrupt, on_hangup=True))
        self.folder = stack.enter_context(temporary_folder())
        self._server = None
        if can_fork():
            self._server = stack.enter_context(contextlib.closing(ForkServer(hash_seed)))
        self._pool = stack.enter_context(concurrent.futures.ThreadPoolExecutor(cores()))

    def announce(self, doing: str) -> None:
        """Says what is being done, to whoever waits."""
        self._doing = doing
        self._tell(doing, 0, 0)

    def _interrupt(self) -> None:
        self._is_interrupted = True

    def run(self, jobs: Sequence[Job], settings: Settings | None = None) -> list[Outcome]:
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

    def run_one(self, job: Job, settings: Settings | None = None) -> Outcome:
        return self.run([job], settings)[0]

    def _check(self) -> None:
        if self._is_interrupted:
            self._is_interrupted = False
            raise KeyboardInterrupt
        if self.deadline is not None and time.monotonic() > self.deadline:
            raise OutOfTimeError

    def _stop_if_cancelled(self, *_: object) -> None:
        if self._is_cancelled:
            raise concurrent.futures.CancelledError

    def _run(self, job: Job, settings: Settings) -> Outcome:
        self._stop_if_cancelled()
        given, folder = job.plan.circumstances, self.folder / str(next(self._numbers))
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
            rig=Experiment(job.plan, folder, settings.game.is_script),
        )

        def start(scratch: Path) -> Child:
            server = None if given.is_fresh or given.hash_seed != self.hash_seed else self._server
            forked = server.start(scratch, self._libraries) if server else None
            return forked or new_child(scratch, given.hash_seed, **QUIET)

        try:
            result = run_child(settings, start, self._stop_if_cancelled, self.folder)
        except UsageError:
            if job.plan.inputs is None:
                raise
            result = Result("ok", settings.game.name, ending="error")  # input that we made up
        findings = findings_in(folder)
        if result.crash_outcome == "survived" and findings.changes.can_alter_play:
            result = replace(result, recorded_crash=None)  # it was mended, and is no longer due
        outcome = Outcome(result, findings, folder)
        if not given.drawn:  # or a game that needs no pygame would be given one in every run
            self._libraries = outcome.findings.libraries or self._libraries
        if not (job.records or job.leaves_files):
            outcome.discard()
        return outcome


@contextlib.contextmanager
def opened(settings: Settings, hash_seed: int, tell: Tell) -> Iterator[Lab]:
    with contextlib.ExitStack() as stack:
        yield Lab(settings, hash_seed, stack, tell)
