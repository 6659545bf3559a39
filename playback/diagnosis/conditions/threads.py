"""Makes the game's threads take turns, early or late, or lets them race."""

import sys
import threading
import time
from typing import Any

from ....engine.in_place import original
from ....engine.patches import when_imported
from ....engine.run import Step
from ....engine.shims.clocks import SECOND
from ....engine.shims.threads import scheduler
from ....engine.shims.threads.waits import Waits
from ....engine.tool_work import shims
from ....statediff import Difference
from ..call_sites import CallSiteRecorder
from ..run_conditions import STILL
from .kind import CauseKind, ConditionShim

_EARLY, _LATE, _RACING = STILL, 1, 2


class _Clock:
    """For a game that has no game time: only waits and frames move it."""

    now = 0

    def pass_to(self, moment: int) -> None:
        self.now = max(self.now, moment)

    jump_to = pass_to


class _Threads(ConditionShim):
    """A script's threads already take turns, so there is only their order to change."""

    def __init__(self, call_sites: CallSiteRecorder, setting: int) -> None:
        self._call_sites, self._is_script = call_sites, bool(scheduler.active)
        self._scheduler: scheduler.Scheduler | None = None
        call_sites.through = ("threading", "concurrent", "multiprocessing", "asyncio")
        if self._is_script:
            self._scheduler = scheduler.active[-1]
        elif setting == _RACING:
            sys.setswitchinterval(1e-6)
        else:
            self._scheduler = self._new_scheduler()
        if self._scheduler:
            self._scheduler.is_late = setting == _LATE
        if setting != _RACING:
            call_sites.stack.enter_context(when_imported("pymunk", self._use_one_solver_thread))
        real = threading.Thread.start

        def start(thread: Any) -> None:
            call_sites.note(sys._getframe())
            real(thread)

        call_sites.set(threading.Thread, start=start)

    def _new_scheduler(self) -> scheduler.Scheduler:
        made, real_sleep = (
            scheduler.Scheduler(_Clock(), self._call_sites.stack),
            original(time.sleep),
        )
        Waits(self._call_sites, made)

        def sleep(seconds: float) -> None:
            if seconds < 0 or not made.sleep_until(made.due_after(seconds) or 0):
                real_sleep(seconds)

        self._call_sites.set(time, sleep=sleep)
        return made

    def before(self, step: Step) -> None:
        if self._scheduler and not self._is_script:
            with shims(on=True):
                self._scheduler.start_frame(round(step.dt * SECOND))

    def excuses(self, difference: Difference) -> bool:
        is_late = self._scheduler and self._scheduler.is_late
        return bool(is_late and difference.field.startswith(scheduler.THREAD_FIELD))

    def has_lost_control(self) -> bool:
        return not self._scheduler or self._scheduler.is_stopped

    def _use_one_solver_thread(self) -> None:
        import pymunk

        real = pymunk.Space.step

        def step(space: Any, dt: float) -> None:
            threads = space.threads
            if threads == 1:
                real(space, dt)
                return
            self._call_sites.note(sys._getframe())
            space.threads = 1
            try:
                real(space, dt)
            finally:
                space.threads = threads

        self._call_sites.set(pymunk.Space, step=step)


KIND = CauseKind(
    name="threads",
    meaning="the state depends on when threads happen to run",
    advice="Wait for the threads on a fixed frame, and take their results in a fixed order.",
    advice_in_step="Leave space.threads at 1.",
    conditions={"thread switching": [_LATE, _EARLY, _RACING, _RACING, _RACING]},
    precedence=40,
    needs_use=True,
    install=_Threads,
    held_as="threads",
    source="a thread that is started",
)
