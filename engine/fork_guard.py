"""Keeps a fork of the game's from writing to the files of the run."""

import os

from .run import Frame, Listener


class ForkGuard(Listener):
    """Ends a fork of the game's that comes back into the loop, before it writes to our files."""

    def __init__(self) -> None:
        self._process = os.getpid()

    def after(self, frame: Frame) -> None:
        if os.getpid() != self._process:
            os._exit(0)
