"""Starts the game's process before `sim` has imported the rest of itself, so that both do at once.

The process imports the tool, and then waits for its mailbox's path. It ends if none comes. To be
of any use, this module must import next to nothing.
"""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys

from .interrupts import hold_interrupts

#: In place of a mailbox's path, this is followed by the number of the pipe that will bring it.
FROM_PIPE = "--pipe="


def python_command(module: str, argument: str) -> list[str]:
    # -P, or the user's own `engine` or `random.py` could be imported in place of ours.
    return [sys.executable, "-P", "-m", f"{__package__}.{module}", argument]


def game_variables(hash_seed: int) -> dict[str, str]:
    """Its output is unbuffered, so that what the game printed before an abort is seen."""
    return {"PYTHONHASHSEED": str(hash_seed), "PYTHONUNBUFFERED": "1"}


class WaitingChild:
    """It has our streams, but for `stdout`. Only POSIX can hand it the pipe."""

    def __init__(self, hash_seed: int, stdout: int | None) -> None:
        self.hash_seed, self.stdout = hash_seed, stdout
        theirs, ours = os.pipe()
        self._pipe = open(ours, "wb", buffering=0)  # noqa: SIM115
        hold_interrupts(True)  # until the child has a handler
        try:
            self._process = subprocess.Popen(
                python_command("child", f"{FROM_PIPE}{theirs}"),
                env=os.environ | game_variables(hash_seed),
                stdout=stdout,
                pass_fds=[theirs],
            )
        finally:
            os.close(theirs)
            hold_interrupts(False)

    def start(self, mailbox: os.PathLike[str]) -> subprocess.Popen[bytes] | None:
        """None if it has been used or closed. If it was killed, that is the run's result."""
        if self._pipe.closed:
            return None
        with contextlib.suppress(BrokenPipeError), self._pipe:
            self._pipe.write(os.fsencode(mailbox))
        return self._process

    def close(self) -> None:
        self._pipe.close()
        self._process.kill()
        self._process.wait()


def mailbox_path(argument: str) -> str:
    """Called in the child. It is empty if the parent has died."""
    if not argument.startswith(FROM_PIPE):
        return argument
    with open(int(argument.removeprefix(FROM_PIPE)), "rb") as pipe:
        return os.fsdecode(pipe.read())
