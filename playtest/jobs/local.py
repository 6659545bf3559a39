"""Runs the steps of jobs on this machine, each in a process of its own."""

import json
import os
import threading
import time
import traceback
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path

from ...engine import UsageError
from ...playback.process.worker import WorkerDiedError, call_in_worker
from .values import Failure, Job, Level, Outcome, Reply, Target, Task


def run_task(task: Task, stop: threading.Event | None = None) -> Reply:
    started, seconds = time.monotonic(), task.target.job_timeout
    try:
        reply = call_in_worker(partial(_perform, task), seconds, stop)
    except TimeoutError:
        title = f"A job took more than {seconds:g} s"
        reply = failed("time", title, "Raise -job-timeout, or lower -frames.")
    except WorkerDiedError as error:
        reply = failed("error", "The job's process died with no result", str(error))
    outcome = replace(reply.outcome, seconds=round(time.monotonic() - started, 3))
    return replace(reply, outcome=outcome)


def _perform(task: Task, folder: Path) -> Reply:
    """Runs in the worker. A step is a module of `steps` with a function `perform`."""
    try:
        reply: Reply = import_module(f".steps.{task.step}", __package__).perform(task, folder)
    except UsageError as error:
        title, _, details = str(error).replace(f"{folder}{os.sep}", "").partition("\n")
        return failed("error", title, details)
    except Exception:
        title = "simreplay itself failed. Please report this"
        return failed("error", title, traceback.format_exc())
    return reply


def failed(kind: str, title: str, details: str = "") -> Reply:
    failure = Failure(kind=kind, title=title, marks=(title,), details=details, needs_job=True)
    return Reply(Outcome(status="failed", failures=(failure,)))


class Local:
    def __init__(self, slots: int) -> None:
        self._slots, self._stop = slots, threading.Event()

    def slots(self) -> int:
        return self._slots

    def run(self, task: Task, avoid: tuple[str, ...] = ()) -> Reply:
        return run_task(task, self._stop)

    def close(self) -> None:
        self._stop.set()


@dataclass(frozen=True, slots=True)
class Probed:
    levels: tuple[str, ...]
    #: The files that it was seen to read.
    data: tuple[str, ...]
    has_bots: bool


def probe(target: Target, level: Level) -> Probed:
    """A game that cannot even be loaded is a wrong call, and no job's result."""
    job = Job(kind="probe", level=Level() if level.playback else level)
    reply = run_task(Task("probe", job, target))
    for failure in reply.outcome.failures:
        raise UsageError(f"{failure.title}\n{failure.details}".strip())
    found = json.loads(reply.files["probe"])
    levels = tuple(dict.fromkeys(found.get("levels", ())))
    return Probed(levels, tuple(found.get("data", ())), found.get("has_bots", False))
