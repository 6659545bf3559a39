"""What each frame costs in time, and the process in memory."""

from __future__ import annotations

import os
from array import array
from collections.abc import Callable
from dataclasses import dataclass, field
from time import perf_counter

from ....engine.run import Listener, Step
from ....statediff import Snapshot
from ...process.spawn import memory_of

WEIGHED_EVERY = 20  # frames


@dataclass(frozen=True, slots=True)
class Costs:
    #: Of each update from frame 1, without what comparing takes.
    seconds: array[float] = field(default_factory=lambda: array("d"))
    #: In bytes.
    memory: array[int] = field(default_factory=lambda: array("Q"))


class Meter(Listener):
    """It must be the last listener."""

    def __init__(self) -> None:
        self.costs, self._began = Costs(), 0.0
        memory_of(os.getpid())  # which imports what it needs, ahead of the game's folder

    def before(self, step: Step) -> None:
        if step.frame % WEIGHED_EVERY == 2:
            self.costs.memory.append(memory_of(os.getpid()))
        self._began = perf_counter()

    def stopping(self, capture: Callable[[object], Snapshot]) -> Callable[[object], Snapshot]:
        def stop_and_capture(state: object) -> Snapshot:
            if self._began:
                self.costs.seconds.append(perf_counter() - self._began)
            return capture(state)

        return stop_and_capture
