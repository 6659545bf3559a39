"""Runs experiments on one game, as many at a time as there are cores."""

import concurrent.futures
import contextlib
import itertools
import shutil
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ....engine import UsageError
from ....engine.abilities import Abilities
from ....engine.wording import some
from ...file.temporary import no_room, temporary_folder
from ...model.results import Result, StatusCallback
from ...model.settings import Settings
from ...process.checkpoints import Checkpoint
from ...process.forks import can_fork, quickest_server
from ...process.interrupts import on_interrupt
from ...process.launch import launch
from ...process.spawn import cores
from ...process.supervisor import ChildProcess, Launched
from ...process.warm import WarmProcesses
from ...run.driver import Answer, Driver, OverlayDriver
from ..conditions import CONDITIONS
from ..run_conditions import RunConditions, start_overlay_from
from ..tracing.tracer import TRACING_ALLOWANCE
from .branching import Trunk, can_branch
from .experiment import Experiment, ExperimentPlan, Observations, overlay_in

_RECORDING = "run.simrec"
_POLL = 0.1


class DeadlineError(Exception):
    """The time for a search is up."""


@dataclass(frozen=True, slots=True)
class ExperimentOutcome:
    result: Result
    findings: Observations
    folder: Path

    @property
    def recording(self) -> Path:
        return self.folder / _RECORDING

    @property
    def files(self) -> Path:
        return overlay_in(self.folder)

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


class Lab:
    """Ctrl-C raises KeyboardInterrupt from `run`, once the games under way have been ended."""

    def __init__(
        self, settings: Settings, stack: contextlib.ExitStack, on_status: StatusCallback
    ) -> None:
        #: The settings are prepared, and their `playback` is the lab's own recording.
        self.settings = settings
        self.hash_seed = settings.hash_seed or 0
        self._on_status, self._doing = on_status, ""
        #: How many runs it has been asked for.
        self.runs = 0
        self.deadline: float | None = None
        self._is_interrupted = self._is_cancelled = False
        self._numbers, self._branching = itertools.count(), threading.Lock()
        self._checkpoint: tuple[Checkpoint, RunConditions] | None = None
        stack.enter_context(on_interrupt(self._interrupt, on_hangup=True))
        self.folder = stack.enter_context(temporary_folder())
        preloaded = (Experiment.__module__, *settings.game.abilities.libraries)
        self._server = quickest_server(self.hash_seed, preloaded)
        stack.callback(self._server.close)
        stack.callback(self.drop_checkpoint)
        self._pool = stack.enter_context(concurrent.futures.ThreadPoolExecutor(cores()))

    def announce(self, doing: str) -> None:
        """Sets the text of the progress line."""
        self._doing = doing
        self._on_status(doing, 0, 0)

    @property
    def can_reuse(self) -> bool:
        return isinstance(self._server, WarmProcesses)

    def reusing(self) -> contextlib.AbstractContextManager[None]:
        """Within this, a process that is no fork plays one run after another.

        That is many times faster, but what a run leaves in a library may change the next.
        """
        assert isinstance(self._server, WarmProcesses)
        return self._server.reusing()

    def drop_checkpoint(self) -> None:
        if self._checkpoint:
            self._checkpoint[0].close()
        self._checkpoint = None

    def _interrupt(self) -> None:
        self._is_interrupted = True

    def run(
        self, plans: Sequence[ExperimentPlan], settings: Settings | None = None
    ) -> list[ExperimentOutcome]:
        return self._in_parallel([partial(self._run, x, settings or self.settings) for x in plans])

    def launch(
        self, runs: Sequence[tuple[Settings, OverlayDriver[Answer]]]
    ) -> list[Launched[Answer]]:
        """Makes runs that have drivers of their own. Their files belong in `self.folder`."""
        return self._in_parallel([partial(self._launch, *run) for run in runs])

    def _launch(
        self, settings: Settings, driver: Driver[Answer], is_fresh: bool = False
    ) -> Launched[Answer]:
        self._stop_if_cancelled()
        server = None if is_fresh else self._server
        child = ChildProcess(progress=self._stop_if_cancelled, within=self.folder, server=server)
        return launch(settings, driver, child)

    def _in_parallel(self, jobs: Sequence[Callable[[], Answer]]) -> list[Answer]:
        self.runs += len(jobs)
        futures = [*map(self._pool.submit, jobs)]
        try:
            while True:
                waiting = concurrent.futures.wait(futures, _POLL, "FIRST_EXCEPTION").not_done
                self._raise_if_stopped()
                for future in {*futures} - waiting:
                    future.result()
                if not waiting:
                    return [future.result() for future in futures]
                self._on_status(self._doing, len(jobs) - len(waiting), len(jobs))
        finally:
            self._is_cancelled = True
            concurrent.futures.wait(futures)
            self._is_cancelled = False

    def run_one(self, plan: ExperimentPlan, settings: Settings | None = None) -> ExperimentOutcome:
        return self.run([plan], settings)[0]

    def _raise_if_stopped(self) -> None:
        if self._is_interrupted:
            self._is_interrupted = False
            raise KeyboardInterrupt
        if self.deadline is not None and time.monotonic() > self.deadline:
            raise DeadlineError

    def _stop_if_cancelled(self, *_: object) -> None:
        if self._is_cancelled:
            raise concurrent.futures.CancelledError

    def _driver(self, plan: ExperimentPlan, folder: Path, abilities: Abilities) -> Experiment:
        if not (plan.leaves_checkpoint and can_fork()):
            return Experiment(plan, folder, abilities)
        self.drop_checkpoint()
        self._checkpoint = Checkpoint(), plan.conditions
        return Trunk(plan, folder, abilities, self._checkpoint[0].address)

    def _run(self, plan: ExperimentPlan, settings: Settings) -> ExperimentOutcome:
        self._stop_if_cancelled()
        given, folder = plan.conditions, self.folder / str(next(self._numbers))
        if self._checkpoint and can_branch(plan, self._checkpoint[1]):
            request = replace(plan, playback=plan.playback or settings.playback)
            with self._branching:
                if answer := self._checkpoint[0].ask(request, self._stop_if_cancelled):
                    return ExperimentOutcome(answer[0], answer[1], folder)
        try:
            folder.mkdir()
            start_overlay_from(given.files, overlay_in(folder))
        except OSError as error:
            raise no_room(error) from None
        settings = replace(
            settings,
            playback=plan.playback or settings.playback,
            record=folder / _RECORDING if plan.records else None,
            frames=plan.frames or settings.frames,
            compare=plan.compare,
            render=given.render,
            timeout=settings.timeout * (TRACING_ALLOWANCE if plan.trace else 1),
            hash_seed=given.hash_seed,
        )
        driver = self._driver(plan, folder, settings.game.abilities)
        try:
            launched = self._launch(settings, driver, given.is_fresh)
        except UsageError as error:
            if plan.inputs is None:  # only input that we made up is allowed to be refused
                raise _naming_conditions(given, error) from None
            launched = Launched(Result("ok", settings.game.name, ending="error"), None)
        result, findings = launched.result, launched.answer or Observations()
        if result.crash_outcome == "survived" and findings.changes.can_alter_play:
            result = replace(result, recorded_crash=None)  # an edit fixed it, so it is not expected
        outcome = ExperimentOutcome(result, findings, folder)
        # Not after a drawn run, or a game that needs no pygame would be given one in every run.
        if findings.libraries and not given.drawn:
            self._server.preloaded = (Experiment.__module__, *findings.libraries)
        if not (plan.records or plan.leaves_files):
            outcome.discard()
        return outcome


def _naming_conditions(given: RunConditions, error: UsageError) -> UsageError:
    """Adds the varied conditions to the message, since the game may load without them."""
    named = {name: each.kind for each in CONDITIONS if (name := each.name_of(given))}
    if named:
        skip = ",".join(dict.fromkeys(named.values()))
        error.args = (f"{error}\nThat was with {some([*named])}, which -skip={skip} leaves out.",)
    return error


@contextlib.contextmanager
def opened(settings: Settings, on_status: StatusCallback) -> Iterator[Lab]:
    with contextlib.ExitStack() as stack:
        yield Lab(settings, stack, on_status)
