"""Calls a function in a process of its own, which cannot outlive its time or its parent."""

import contextlib
import os
import pickle
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ..file.temporary import no_room, temporary_folder
from .mailbox import load, store
from .spawn import CORES, Output, new_python

T = TypeVar("T")

_POLL = 0.1
_STDERR_TAIL = 2000  # characters


class StoppedError(Exception):
    """The caller asked for the work to stop before it was finished."""


class WorkerDiedError(Exception):
    """The process ended with no value. The message is the last that it printed."""


def call_in_worker(
    function: Callable[[Path], T], seconds: float, stop: threading.Event | None = None
) -> T:
    """`function` is given a temporary folder. The games that it starts end with it.

    Raises TimeoutError after `seconds`.
    """
    deadline = time.monotonic() + seconds
    with temporary_folder() as folder:
        try:
            store(folder / "call", function)
        except OSError as error:
            raise no_room(error) from None
        with (folder / "errors").open("w+", encoding="utf-8", errors="replace") as errors:
            _run(folder, errors.fileno(), deadline, stop)
            errors.seek(0)
            if (returned := load(folder / "returned")) is None:
                raise WorkerDiedError(errors.read()[-_STDERR_TAIL:])
    value: T = returned[0]
    return value


def _run(folder: Path, errors: int, deadline: float, stop: threading.Event | None) -> None:
    variables = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder))
    variables |= {CORES: "1", "PYGAME_HIDE_SUPPORT_PROMPT": "1"}
    # Or each of the processes would start a thread of numpy's for every core.
    variables["OPENBLAS_NUM_THREADS"] = os.environ.get("OPENBLAS_NUM_THREADS", "1")
    output = Output(subprocess.DEVNULL, errors, subprocess.PIPE, is_detached=True)
    with new_python("worker", str(folder), variables, output) as process:
        try:
            while time.monotonic() < deadline:
                if stop and stop.is_set():
                    raise StoppedError
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL)
                    return
            raise TimeoutError
        finally:
            process.kill()


def _exit_when_pipe_closes(pipe: int, folder: Path) -> None:
    """Blocks until the parent dies and its pipe closes, then removes the folder and exits."""
    os.read(pipe, 1)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


def _main(folder: Path) -> None:
    # On Windows, while a thread reads standard input, an import that looks at it waits for ever.
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_exit_when_pipe_closes, args=(pipe, folder), daemon=True).start()
    function = pickle.loads((folder / "call").read_bytes())
    store(folder / "returned", (function(folder),))


if __name__ == "__main__":
    _main(Path(sys.argv.pop()))
