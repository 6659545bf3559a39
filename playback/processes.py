"""Starts the process that runs a game."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any, Protocol

from .interrupts import hold_interrupts

#: For a process that nobody is to hear from. Ctrl-C does not reach it either, only us.
QUIET: dict[str, Any] = {
    **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL),
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
}


class Child(Protocol):
    """What we use of `subprocess.Popen`."""

    pid: int
    returncode: int | None

    def poll(self) -> int | None: ...

    def wait(self, timeout: float | None = None) -> int: ...

    def send_signal(self, number: int, /) -> None: ...

    def kill(self) -> None: ...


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


def new_python(module: str, argument: str, hash_seed: int, **options: Any) -> Child:
    return subprocess.Popen(
        # -P, or the user's own `engine` or `random.py` could be imported in place of ours.
        [sys.executable, "-P", "-m", f"{__package__}.{module}", argument],
        # Unbuffered, so that what the game printed before an abort is seen.
        env=os.environ | {"PYTHONHASHSEED": str(hash_seed), "PYTHONUNBUFFERED": "1"},
        **options,
    )


def new_child(scratch: Path, hash_seed: int, **options: Any) -> Child:
    hold_interrupts(True)  # until the child has a handler, or it would print an import's traceback
    try:
        return new_python("child", str(scratch), hash_seed, **options)
    finally:
        hold_interrupts(False)
