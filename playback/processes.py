"""Starts the process that runs a game."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any, Protocol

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
        return int(psutil.Process(process).memory_info().rss)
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
    return new_python("child", str(scratch), hash_seed, **options)
