"""Makes the game's threads take turns, early or late, or lets them race."""

import queue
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

# Late jobs need a setting of their own: jobs that also sleep are reversed twice, and end in order.
_EARLY, _LATE, _RACING, _LATE_JOBS = STILL, 1, 2, 3


class _Clock:
    """For a game that has no game time: only waits and frames move it."""

    now = 0

    def pass_to(self, moment: int) -> None:
        self.now = max(self.now, moment)

    jump_to = pass_to


class _LateJobs:
    """A late thread that takes a job from a queue lets the others take theirs, and run, first.

    Otherwise one worker of a pool would do every job in order, whichever worker ran first.
    """

    def __init__(self, call_sites: CallSiteRecorder, turns: scheduler.Scheduler) -> None:
        self._turns, self._holding = turns, set[scheduler.Task]()
        for kind in queue.SimpleQueue, queue.Queue:
            call_sites.set(kind, get=self._holding_back(vars(kind)["get"]))

    def _holding_back(self, real: Any) -> Any:
        def get(jobs: Any, block: bool = True, timeout: float | None = None) -> Any:
            job = real(jobs, block, timeout)
            if (task := self._turns.current()) and task.is_late:
                self._hold(task)
            return job

        return get

    def _hold(self, task: scheduler.Task) -> None:
        """Passes no game time. Each other thread gets one turn, so a busy one cannot starve it."""
        turns = self._turns
        others = [(x, x.wait) for x in turns.waiting if x.is_late and x not in self._holding]

        def is_last() -> bool:
            waits = (wait for x, wait in others if x.wait is wait and x in turns.waiting)
            return not any(
                turns.seconds_until(wait.due) == 0 or (wait.is_ready and wait.is_ready())
                for wait in waits
            )

        with shims(on=False):
            if is_last():
                return
        self._holding.add(task)
        turns.wait(scheduler.Wait(is_last))
        self._holding.remove(task)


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
            self._scheduler.is_late = setting in (_LATE, _LATE_JOBS)
            if setting == _LATE_JOBS:
                _LateJobs(call_sites, self._scheduler)
        if setting != _RACING:
            call_sites.stack.enter_context(when_imported("pymunk", self._use_one_solver_thread))
        # A wrapper of this module's would hide from `Waits` that `multiprocessing` is the caller.
        call_sites.after(threading.Thread, "start", lambda *_: call_sites.note(sys._getframe()))

    def _new_scheduler(self) -> scheduler.Scheduler:
        made = scheduler.Scheduler(_Clock(), self._call_sites.stack)
        real_sleep = original(time.sleep)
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
    conditions={"thread switching": [_LATE, _LATE_JOBS, _EARLY, _RACING, _RACING, _RACING]},
    precedence=40,
    needs_use=True,
    install=_Threads,
    held_as="threads",
    source="a thread that is started",
)
