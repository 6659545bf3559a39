"""Varies the number of cores that the game is told of."""

import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from .....engine.in_place import original
from .....engine.shims.callers import module_name, past_shims
from ....run.computer import CORES, TITLES
from ...call_sites import CallSiteRecorder
from .row import MachineShim, is_made_of, machine_kind

_COUNTS = (1, 16, 3, 6)
_SETTINGS = ("SC_NPROCESSORS_ONLN", "SC_NPROCESSORS_CONF")


class _Cores(MachineShim):
    def __init__(self, call_sites: CallSiteRecorder, setting: int) -> None:
        super().__init__(call_sites, setting)
        self._count = count = _COUNTS[setting - 1]
        for name, answer in ("cpu_count", lambda: count), ("sched_getaffinity", self._usable):
            if real := original(getattr(os, name, None)):
                call_sites.set(os, **{name: partial(self._ask, real, answer)})
        if sysconf := original(getattr(os, "sysconf", None)):
            call_sites.set(os, sysconf=partial(self._sysconf, sysconf))

    def is_answer(self, value: object) -> bool:
        return is_made_of(value, [self._count])

    def _usable(self) -> set[int]:
        return {*range(self._count)}

    def _sysconf(self, real: Any, /, *given: Any) -> Any:
        if given and given[0] in _SETTINGS:
            return self._ask(real, lambda: self._count, *given)
        return real(*given)

    def _ask(self, real: Any, answer: Callable[[], object], /, *given: Any, **options: Any) -> Any:
        found, frame = real(*given, **options), sys._getframe()
        # A pool sizes itself by the true number, or it would start that many processes.
        asker = past_shims(frame, __name__, "os")
        is_pool = module_name(asker) == "multiprocessing.pool"
        if is_pool or not self.call_sites.note(frame, ("os", "multiprocessing")):
            return found
        self.was_asked = True
        return answer() if self.is_varied and self.call_sites.is_chosen else found


KIND = machine_kind(
    "number of cores",
    [f"the number of cores set to {count}" for count in _COUNTS],
    advice="Split the work, and seed its parts, by a fixed number. "
    "Let the cores decide only how many parts run at once.",
    install=_Cores,
    source=TITLES[CORES],
    varies_by_line=True,
)
