"""Ends a thread's turn after a counted number of steps, so that one that never waits still shares.

A step is a call or a round of a loop in the game's own code, a file that it opens, or a look for
something that is not there.
A turn that must also end by real time, as under a loading screen, has its count recorded.
"""

import builtins
import contextlib
import math
import time
from _thread import get_ident

from ...loading.loop_steps import CHECK, COUNT
from ...shims.clocks import MS, SECOND
from ...shims.outside.log import ExchangeLog
from ...shims.threads.scheduler import Scheduler, Task

# A new thread gets a head start, as in Python. The main thread's first turn in a frame is long,
# so that only a loop that waits for another thread is cut.
_FIRST_STEPS, _STEPS, _MAIN_STEPS = 32, 20_000, 200_000
_TURN_TIME = 2 * MS  # the game time that a whole turn takes
_LARGEST_BATCH, _QUICK_BATCH = 512, 0.0005  # steps, and real seconds
_BATCH = [True, *[False] * (_LARGEST_BATCH - 1)]
# In real seconds: a timed turn; and the other threads' work in a frame, past which turns are timed.
_SHORTEST_TURN, _LONGEST_TURN, _HEAVY_FRAME = 0.008, 0.05, 0.25
_LONGEST_MAIN_TURN = 5.0


class StepCounter:
    def __init__(self, scheduler: Scheduler, log: ExchangeLog, stack: contextlib.ExitStack) -> None:
        self._scheduler, self._log = scheduler, log
        #: The rest of a batch. Each step pops one item, and the last, True, calls `_check`.
        self._left: list[bool] = []
        self._task: Task | None = None
        self._has_run: set[int] = set()
        self._place = self._main_cut_on = (0, 0)
        self._limit: float = 0
        self._charge = self._given = self._batch = 0
        self._began = self._batch_began = self._deadline = self._main_took = 0.0
        self._frame, self._frame_work, self._is_heavy = 0, 0.0, False
        scheduler.on_turn, scheduler.on_turn_end = self._start_turn, self._end_turn
        scheduler.on_free = self._choose_counter
        scheduler.progress = lambda: self._given - len(self._left)
        vars(builtins).update({COUNT: None, CHECK: self._check})
        # A function may outlive the run. The game must not: pymunk dies if it is freed too late.
        stack.callback(vars(builtins).update, {COUNT: None, CHECK: int})

    def step(self) -> None:
        """Counts a step that may have been slow, and checks the time at once."""
        if self._task and self._scheduler.current() and self._left:
            self._given -= len(self._left) - 1
            self._left.clear()
            self._check()

    def _choose_counter(self) -> None:
        count = self._count_in_turn if self._scheduler.free else self._left.pop
        vars(builtins)[COUNT] = count if self._task else None

    def _count_in_turn(self) -> bool:
        """Counts a step only for the thread whose turn it is. It is slower than a bare `pop`."""
        return bool(self._task and self._task.ident == get_ident() and self._left.pop())

    def _start_turn(self, task: Task | None) -> None:
        self._task, log = task, self._log
        self._choose_counter()
        if not task:
            return
        is_main = task is self._scheduler.main
        if log.progress.frame != self._frame:
            self._frame, self._frame_work = log.progress.frame, 0.0
        self._place, self._began = (log.progress.frame, self._scheduler.turn), time.perf_counter()
        self._limit, self._charge = self._quota(task), _TURN_TIME
        self._given, self._batch, self._deadline = 0, 1, math.inf
        self._has_run.add(task.number)
        if cut := log.recorded.cuts.get(self._place):
            self._limit, self._charge = cut[0] or math.inf, cut[1]
            if cut[0]:  # for a recording that is made of this replay
                log.record_cut(*self._place, *cut)
        elif not log.is_within_recording:
            self._deadline = self._began + (_LONGEST_MAIN_TURN if is_main else self._real_time())
            if log.live.is_person and not is_main:
                self._limit = math.inf
        self._refill(self._began)

    def _quota(self, task: Task) -> int:
        if task is self._scheduler.main:
            return _STEPS if self._main_cut_on[0] == self._frame else _MAIN_STEPS
        return _STEPS if task.number in self._has_run else _FIRST_STEPS

    def _real_time(self) -> float:
        """How long another thread's turn may take. Under a person it gets half the time or more."""
        due, main = self._scheduler.next_due(), self._scheduler.main.wait
        if not (self._log.live.is_person or self._is_heavy):
            is_joined = main.due is None and main.lock is not None
            return math.inf if is_joined else max(0.0, _HEAVY_FRAME - self._frame_work)
        free = 0 if due is None else (due - self._scheduler.clock.now) / SECOND
        return min(_LONGEST_TURN, max(_SHORTEST_TURN, free, self._main_took))

    def _refill(self, now: float) -> None:
        size = int(min(self._batch, self._limit - self._given))
        self._left[:] = _BATCH[:size]
        self._given, self._batch_began = self._given + size, now

    def _check(self) -> None:
        task, now = self._task, time.perf_counter()
        if not task or self._scheduler.current() is not task:  # a thread of C's took the last step
            self._left[:] = _BATCH[:1]
        elif self._given >= self._limit:
            self._cut(task, self._charge)
        elif now > self._deadline:
            self._is_heavy |= task is not self._scheduler.main
            charge = round((now - self._began) * SECOND)
            self._log.record_cut(*self._place, self._given, charge)
            self._limit = self._given
            self._cut(task, charge)
        else:
            is_quick = now - self._batch_began < _QUICK_BATCH
            self._batch = min(2 * self._batch, _LARGEST_BATCH) if is_quick else 1
            self._refill(now)

    def _cut(self, task: Task, charge: int) -> None:
        if task is self._scheduler.main:
            self._main_cut_on = self._place
        self._scheduler.preempt(charge)

    def _end_turn(self) -> None:
        if not (task := self._task):
            return
        took = time.perf_counter() - self._began
        if task is self._scheduler.main:
            self._main_took = took
        else:
            self._frame_work += took
        # Record that this turn had no limit, or a replay would cut it at the quota.
        if self._limit == math.inf and self._given >= _FIRST_STEPS:
            self._log.record_cut(*self._place, 0, 0)
        self._task = None
