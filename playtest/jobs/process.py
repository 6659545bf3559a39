"""Does one step of a job in a process of its own, which cannot outlive its time or its parent."""

import contextlib
import os
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...playback.experiments.lab import CORES
from ...playback.processes import QUIET
from ...playback.scratch import no_room, temporary_folder
from ..handover import collect, leave
from .values import Failure, Outcome, Reply, Task

#: Within a step's folder.
TASK, REPLY = "task", "reply"

_POLL = 0.1
_LAST_WORDS = 2000  # letters


class StoppedError(Exception):
    """The night is over, and the step was not finished."""


def run_task(task: Task, stop: threading.Event | None = None) -> Reply:
    started = time.monotonic()
    with temporary_folder() as folder:
        try:
            leave(folder / TASK, task)
        except OSError as error:
            raise no_room(error) from None
        with (folder / "said").open("w+", encoding="utf-8", errors="replace") as said:
            is_late = _run(folder, said.fileno(), started + task.target.job_timeout, stop)
            said.seek(0)
            reply = _late(task) if is_late else _read(folder, said.read()[-_LAST_WORDS:])
    outcome = replace(reply.outcome, seconds=round(time.monotonic() - started, 3))
    return replace(reply, outcome=outcome)


def _run(folder: Path, said: int, deadline: float, stop: threading.Event | None) -> bool:
    """True if it ran out of time. The games that it has started end with it."""
    temporary = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder))
    # Or each of the processes would start a thread of numpy's for every core.
    shares = {"OPENBLAS_NUM_THREADS": "1", **os.environ, CORES: "1"}
    streams: dict[str, Any] = {**QUIET, "stdin": subprocess.PIPE, "stderr": said}
    with subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.worker", str(folder)],
        env=shares | temporary | {"PYGAME_HIDE_SUPPORT_PROMPT": "1"},
        **streams,
    ) as process:
        try:
            while time.monotonic() < deadline:
                if stop and stop.is_set():
                    raise StoppedError
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL)
                    return False
            return True
        finally:
            process.kill()


def _read(folder: Path, said: str) -> Reply:
    return collect(folder / REPLY, failed("error", "The job's process died with no result", said))


def _late(task: Task) -> Reply:
    title = f"A job took more than {task.target.job_timeout:g} s"
    return failed("time", title, "Raise -job-timeout, or lower -frames.")


def failed(kind: str, title: str, details: str = "") -> Reply:
    failure = Failure(kind=kind, title=title, marks=(title,), details=details, needs_job=True)
    return Reply(Outcome(status="failed", failures=(failure,)))
