"""Collects garbage as early as Python ever might, where a plain run does it by frame number."""

import gc

from ....engine.run import Listener, Step

_THRESHOLDS = (40, 3, 1 << 30)
_ALL_EVERY = 7  # frames


class EagerCollector(Listener):
    def __init__(self) -> None:
        gc.set_threshold(*_THRESHOLDS)

    def before(self, step: Step) -> None:
        if gc.isenabled():
            gc.collect(1 if step.frame % _ALL_EVERY else 2)
