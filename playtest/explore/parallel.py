"""Runs a search's jobs side by side, each in a thread with a runner of its own, and stops them."""

import concurrent.futures
import contextlib
import threading
import time
from collections.abc import Callable, Iterable, Iterator

import psutil

from ...playback.file.temporary import temporary_folder
from ...playback.model.settings import Settings
from ...playback.process.forks import quickest_server
from ...playback.process.interrupts import adopt_orphans, on_interrupt
from .in_game.rollout import Rollout
from .runner import CheckpointLimits, Runner

_POLL = 0.2
_MEMORY_SHARE, _MOST_MEMORY = 0.25, 2e9  # for checkpoints: of what is free, and bytes a job
#: For a job, and for all. Each holds two descriptors here, and a process is often limited to 1024.
_MOST_CHECKPOINTS, _MOST_CHECKPOINTS_IN_ALL = 100, 300


class _StoppedError(Exception):
    """Ends a job in the middle of a rollout."""


class ParallelRunners:
    """Jobs stop at Ctrl-C, at `stop`, and when `time.monotonic` passes `deadline`."""

    def __init__(
        self, settings: Settings, jobs: int, deadline: float, stack: contextlib.ExitStack
    ) -> None:
        self.deadline, self.is_interrupted, self._is_stopped = deadline, False, False
        self._threads_past_deadline: set[int] = set()
        stack.enter_context(on_interrupt(self._interrupt, on_hangup=True))
        adopt_orphans()
        self.folder = stack.enter_context(temporary_folder())
        preloaded = (Rollout.__module__, *settings.game.abilities.libraries)
        server = quickest_server(settings.hash_seed or 0, preloaded)
        stack.callback(server.close)
        self.runners = [
            Runner(settings, self.folder / str(number), server, _limits(jobs), self.poll)
            for number in range(jobs)
        ]
        for runner in self.runners:
            stack.callback(runner.close)
        self._threads = stack.enter_context(concurrent.futures.ThreadPoolExecutor(jobs))

    @property
    def frames(self) -> int:
        return sum(runner.frames for runner in self.runners)

    def run(
        self, jobs: Iterable[Callable[[Runner], object]], while_waiting: Callable[[], None]
    ) -> None:
        """Gives each job a runner, in turn. An error in one ends the others."""
        waiting = iter([*jobs])

        def work(runner: Runner) -> None:
            with contextlib.suppress(_StoppedError):
                for job in waiting:
                    self.poll()
                    job(runner)

        futures = [self._threads.submit(work, runner) for runner in self.runners]
        try:
            while concurrent.futures.wait(futures, _POLL, "FIRST_EXCEPTION").not_done:
                if any(future.done() and future.exception() for future in futures):
                    break
                while_waiting()
        finally:
            self.stop()
            concurrent.futures.wait(futures)
            self._is_stopped = False
        for future in futures:
            future.result()

    def poll(self) -> None:
        """Ends the job that calls it, if it is time to."""
        has_deadline = threading.get_ident() not in self._threads_past_deadline
        is_late = has_deadline and time.monotonic() > self.deadline
        if self.is_interrupted or self._is_stopped or is_late:
            raise _StoppedError

    def stop(self) -> None:
        """Ends the jobs of the current `run`."""
        self._is_stopped = True

    @contextlib.contextmanager
    def past_deadline(self) -> Iterator[None]:
        """Lets the job that calls it finish this block, however late it is."""
        self._threads_past_deadline.add(thread := threading.get_ident())
        try:
            yield
        finally:
            self._threads_past_deadline.remove(thread)

    def _interrupt(self) -> None:
        self.is_interrupted = True


def _limits(jobs: int) -> CheckpointLimits:
    sharers = max(jobs, psutil.cpu_count() or 1)  # a night runs a search on every core
    memory = min(_MEMORY_SHARE * psutil.virtual_memory().available / sharers, _MOST_MEMORY)
    return CheckpointLimits(min(_MOST_CHECKPOINTS, _MOST_CHECKPOINTS_IN_ALL // jobs), int(memory))
