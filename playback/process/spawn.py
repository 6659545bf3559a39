"""Starts the process that runs a game."""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import IO, Any, NamedTuple, Protocol

from .head_start import game_variables, python_command
from .interrupts import hold_interrupts

#: The variable by which a process that is one of many is kept to its share of the cores.
CORES = "SIMREPLAY_CORES"

_Stream = int | IO[bytes] | None


class Output(NamedTuple):
    """A new process's streams, as `subprocess.Popen` takes them. By default they are ours."""

    stdout: _Stream = None
    stderr: _Stream = None
    stdin: _Stream = None
    #: Whether Ctrl-C is kept from it, and reaches only us.
    is_detached: bool = False


SHOWN, TO_STDERR = Output(), Output(stdout=2)
HIDDEN = Output(subprocess.DEVNULL, subprocess.DEVNULL, subprocess.DEVNULL, is_detached=True)


class TrialOutput:
    """What a script prints: the first run's is shown as it comes, and a trial's is held back."""

    def __init__(self, first: Output) -> None:
        self._first, self._is_first = first, True
        self._held: list[IO[bytes]] = []

    def next(self) -> Output:
        if self._is_first or self._first == HIDDEN:
            self._is_first = False
            return self._first
        self.close()
        self._held = [tempfile.TemporaryFile() for _ in range(2)]  # noqa: SIM115
        return Output(self._held[0], self._held[1])

    def show_last(self) -> None:
        for held, stream in zip(self._held, (1 + (self._first == TO_STDERR), 2), strict=False):
            held.seek(0)
            with contextlib.suppress(OSError), open(stream, "wb", closefd=False) as shown:
                shutil.copyfileobj(held, shown)

    def close(self) -> None:
        for held in self._held:
            held.close()


class Child(Protocol):
    """What we use of `subprocess.Popen`."""

    pid: int
    returncode: int | None

    def poll(self) -> int | None: ...

    def wait(self, timeout: float | None = None) -> int: ...

    def send_signal(self, number: int, /) -> None: ...

    def kill(self) -> None: ...


class Server(Protocol):
    """Supplies a child sooner than a new process could be started."""

    hash_seed: int

    def start(self, mailbox: Path) -> Child | None: ...


def memory_of(process: int) -> int:
    """In bytes. 0 for one that has ended."""
    import psutil

    try:
        started = psutil.Process(process)
        # There a virtual environment's python.exe only launches the real one.
        launched = started.children() if sys.platform == "win32" else []
        return max(int(each.memory_info().rss) for each in (started, *launched))
    except psutil.Error:
        return 0


def cores() -> int:
    if (given := os.environ.get(CORES, "")).isdecimal():
        return max(1, int(given))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def new_python(
    module: str, argument: str, variables: dict[str, str], output: Output, **options: Any
) -> subprocess.Popen[bytes]:
    """Runs a module of this package, with these environment variables added."""
    process = subprocess.Popen(
        python_command(module, argument),
        env=os.environ | variables,
        stdin=output.stdin,
        stdout=output.stdout,
        stderr=output.stderr,
        start_new_session=output.is_detached,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0) * output.is_detached,
        **options,
    )
    if sys.platform == "win32":
        from .windows_job import end_with_us

        end_with_us(process.pid)
    return process


def new_child(mailbox: Path, hash_seed: int, output: Output) -> Child:
    hold_interrupts(True)  # until the child has a handler, or it would print an import's traceback
    try:
        return new_python("child", str(mailbox), game_variables(hash_seed), output)
    finally:
        hold_interrupts(False)
