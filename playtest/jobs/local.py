"""Runs the steps of jobs on this machine, each in a process of its own."""

import os
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path

from ...engine import UsageError
from ...playback.process.worker import WorkerDiedError, call_in_worker
from .values import Reply, Task, failed

#: Each has a function `NAME_step(task, folder)`. A worker imports only the one that it needs.
_STEP_MODULES = {
    **dict.fromkeys(("record", "check", "canary"), ".steps.monkey"),
    **dict.fromkeys(("bot", "level", "test"), ".steps.bots"),
    "golden": ".steps.golden",
    "explore": ".steps.explore",
    "restarts": ".steps.restarts",
    "artifacts": ".steps.artifacts",
    "probe": ".probe",
}


def run_task(task: Task, stop: threading.Event | None = None) -> Reply:
    started, seconds = time.monotonic(), task.target.job_timeout
    seconds += (task.target.explore or 0) * (task.step == "explore")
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
    """Runs in the worker."""
    try:
        module = import_module(_STEP_MODULES[task.step], __package__)
        step: Callable[[Task, Path], Reply] = getattr(module, f"{task.step}_step")
        return step(task, folder)
    except UsageError as error:
        title, _, details = str(error).replace(f"{folder}{os.sep}", "").partition("\n")
        return failed("error", title, details)
    except Exception:
        title = "simreplay itself failed. Please report this"
        return failed("error", title, traceback.format_exc())


class Local:
    def __init__(self, slots: int) -> None:
        self._slots, self._stop = slots, threading.Event()

    def slots(self) -> int:
        return self._slots

    def run(self, task: Task, avoid: tuple[str, ...] = ()) -> Reply:
        return run_task(task, self._stop)

    def close(self) -> None:
        self._stop.set()
