"""Collects garbage as early as Python ever might, where a plain run does it by frame number."""

import gc
from collections.abc import Callable

from ....engine.run import Step
from ....statediff import Snapshot
from .kind import CauseKind, ConditionShim

#: By setting. The next few collections skip what survived one, so frequent ones are not enough.
_THRESHOLDS = {1: (40, 3, 1 << 30), 2: (1500, 2, 1 << 30)}
_FULL_EVERY = 7  # frames


class _EagerCollector(ConditionShim):
    def __init__(self, setting: int) -> None:
        self._thresholds = _THRESHOLDS[setting]
        gc.set_threshold(*self._thresholds)

    def before(self, step: Step) -> None:
        if gc.isenabled():
            gc.collect(1 if step.frame % _FULL_EVERY else 2)
        gc.set_threshold(*self._thresholds)

    def wrap_capture(self, capture: Callable[[object], Snapshot]) -> Callable[[object], Snapshot]:
        """Pauses between frames, where the tool allocates, and differently in each kind of run."""

        def paused(state: object) -> Snapshot:
            gc.set_threshold(0)
            return capture(state)

        return paused


KIND: CauseKind = CauseKind(
    name="gc-timing",
    meaning="the state depends on when garbage is collected",
    advice="Remove dead objects yourself, and let no weak reference or __del__ decide anything.",
    conditions={"garbage collection": [*_THRESHOLDS]},
    precedence=80,
    install=lambda _, setting: _EagerCollector(setting),
    installs_last=True,
    is_held_by_playback=True,
    may_differ=lambda failed: failed.under.setting(KIND.name) is not None,
)
