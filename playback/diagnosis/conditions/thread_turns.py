"""Lets one thread run at a time, in a set order and on game time.

A thread yields only when it waits. If one blocks in a way that the shims cannot see, or never
waits, all threads are released, and the run goes on under Python's own scheduling.
"""

import contextlib
import math
import time
from _thread import LockType, allocate_lock, get_ident
from collections.abc import Callable
from dataclasses import dataclass, field

_LAG = 3  # frames by which late threads fall behind
_SWITCH_COST = 1e-5  # game seconds, so that threads that only wake each other let a frame end
_POLL, _LONGEST_TURN = 0.4, 3.0  # real seconds
_IDLE = 0.005  # seconds of work within `_POLL`, below which a process is blocked
_cpu_time = time.process_time


@dataclass(slots=True, eq=False)
class _Task:
    gate: LockType = field(default_factory=allocate_lock)
    is_ready: Callable[[], bool] = bool
    due: float = 0.0
    #: For how many frames it was ready and was not run.
    passed_over: int = 0

    def __post_init__(self) -> None:
        self.gate.acquire()


class Turns:
    """Early threads run as soon as they can. Late ones only when they must, the newest first."""

    def __init__(self, is_late: bool) -> None:
        self._is_late, self._main = is_late, _Task()
        self.tasks = {get_ident(): self._main}
        self._waiting: list[_Task] = []
        self._now, self._switches, self._is_between_frames = 0.0, 0, False
        self.has_given_up = False
        #: Each thread calls this as it gets its turn.
        self.on_turn: Callable[[], None] = lambda: None

    @property
    def is_in_charge(self) -> bool:
        return not self.has_given_up and get_ident() in self.tasks

    def admit(self, on_queued: Callable[[], None]) -> None:
        """Called by a new thread, while the one that started it waits for `on_queued`."""
        task = self.tasks[get_ident()] = _Task(due=self._now)
        self._waiting.append(task)
        on_queued()
        self._await(task)

    def after_start(self) -> None:
        if not self._is_late:
            self.wait(bool, 0)

    def leave(self) -> None:
        if self.is_in_charge:
            del self.tasks[get_ident()]
            self._pass_on()

    def between_frames(self, dt: float) -> None:
        if self.is_in_charge and self._waiting:
            self._is_between_frames = True
            self.wait(bool, dt)
            self._is_between_frames = False
            for task in self._waiting:
                task.passed_over += self._can_run(task)

    def wait(self, is_ready: Callable[[], bool], seconds: float | None) -> None:
        task = self.tasks[get_ident()]
        task.is_ready, task.due = is_ready, self._now + (math.inf if seconds is None else seconds)
        task.passed_over = 0
        self._waiting.append(task)
        self._pass_on()
        self._await(task)

    def _can_run(self, task: _Task) -> bool:
        return task.due <= self._now or task.is_ready()

    def _pass_on(self) -> None:
        self._switches += 1
        self._now += _SWITCH_COST
        while not (chosen := self._choose()):
            later = [task.due for task in self._waiting if self._now < task.due < math.inf]
            if not later:
                self._give_up()
                return
            self._now = min(later)
        self._waiting.remove(chosen)
        _open(chosen)

    def _choose(self) -> _Task | None:
        ready = [task for task in self._waiting if self._can_run(task)]
        if not self._is_late:
            return ready[0] if ready else None
        if self._main in ready:
            return self._main
        if self._is_between_frames:
            ready = [task for task in ready if task.passed_over >= _LAG]
        return ready[-1] if ready else None

    def _await(self, task: _Task) -> None:
        stuck, switches, work = 0.0, self._switches, _cpu_time()
        while not (self.has_given_up or task.gate.acquire(timeout=_POLL)):
            stuck = stuck + _POLL if switches == self._switches else 0.0
            if stuck > _LONGEST_TURN or (stuck > _POLL and _cpu_time() - work < _IDLE):
                self._give_up()
            switches, work = self._switches, _cpu_time()
        self.on_turn()

    def _give_up(self) -> None:
        self.has_given_up = True
        for task in [*self.tasks.values()]:
            _open(task)


def _open(task: _Task) -> None:
    with contextlib.suppress(RuntimeError):  # another thread has just given up
        task.gate.release()
