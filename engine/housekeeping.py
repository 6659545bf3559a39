"""Listeners that keep the process itself from making one run unlike another."""

import contextlib
import gc
import os
from collections.abc import Iterator

from .run import Frame, Listener, Step
from .tool_work import shims

_EVERY = (8, 64, 1024)  # frames between collections of each generation


@contextlib.contextmanager
def collector_held() -> Iterator[None]:
    """Python collects by counting allocations, and recording and playback allocate differently."""
    thresholds = gc.get_threshold()
    gc.collect(1)
    gc.freeze()  # so that a full collection looks at the game's objects only
    gc.set_threshold(0)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.unfreeze()


class Collector(Listener):
    """Collects garbage by frame number, so that the same objects die on the same frames."""

    def before(self, step: Step) -> None:
        if step.frame % _EVERY[0] == 0 and gc.isenabled():
            with shims(on=True):  # finalizers are the game's code
                gc.collect(sum(step.frame % every == 0 for every in _EVERY[1:]))


class ForkGuard(Listener):
    """Ends a fork of the game's that comes back into the loop, before it writes to our files."""

    def __init__(self) -> None:
        self._process = os.getpid()

    def after(self, frame: Frame) -> None:
        if os.getpid() != self._process:
            os._exit(0)
