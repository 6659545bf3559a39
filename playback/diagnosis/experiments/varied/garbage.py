"""Collects garbage as early as Python ever might, where a plain run does it by frame number."""

import gc
from collections.abc import Callable

from .....engine.run import Listener, Step
from .....statediff import Snapshot

#: By setting. What lives through a collection is spared by the next few, so often is not enough.
THRESHOLDS = {1: (40, 3, 1 << 30), 2: (1500, 2, 1 << 30)}
_ALL_EVERY = 7  # frames


class EagerCollector(Listener):
    def __init__(self, setting: int) -> None:
        self._thresholds = THRESHOLDS[setting]
        gc.set_threshold(*self._thresholds)

    def before(self, step: Step) -> None:
        if gc.isenabled():
            gc.collect(1 if step.frame % _ALL_EVERY else 2)
        gc.set_threshold(*self._thresholds)

    def pausing(self, capture: Callable[[object], Snapshot]) -> Callable[[object], Snapshot]:
        """Between frames it is the tool that allocates, and not alike in any two kinds of run."""

        def paused(state: object) -> Snapshot:
            gc.set_threshold(0)
            return capture(state)

        return paused
