"""Decides which thread runs. The choice depends only on game time and on what the threads did.

A thread keeps its turn until it calls `wait`. A *free* thread is one that takes no turns: one of
`multiprocessing`'s, or one of the game's that had to be released.
"""

import contextlib
import enum
import math
import os
import sys
import threading
import time
from _thread import LockType, allocate_lock, get_ident
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

from ...tool_work import shims, this_thread
from ..clocks import MS, SECOND
from .watch import WATCH_EVERY, TurnWatch

#: Begins the name of a local variable in a thread other than the main one.
THREAD_FIELD = "<thread>"

#: The length of a frame that the main thread ends while it waits. See `frame_ender`.
_WAITING_FRAME = SECOND // 60
#: How long a late thread is held back once it is ready.
_LATENESS = 50 * MS
# Threads that only wake each other must still let time pass, so a frame's later turns take some.
_FREE_TURNS, _TURN_COST = 200, 100
#: How long other threads may keep time moving while the main thread waits with no time-out.
_LONGEST_WAIT = 600 * SECOND
#: The same, once its locks are known to form a cycle, which only a third thread could break.
_LONGEST_WAIT_IN_CYCLE = 2 * SECOND
# In real seconds.
_SHORTEST_NAP, _LONGEST_NAP, _DEADLOCK_GRACE, _LONGEST_REAL_WAIT = 5e-5, 2e-3, 1.0, 10.0

_acquire = LockType.acquire


class Clock(Protocol):
    now: int

    def pass_to(self, moment: int) -> None:
        """Moves game time on, and sleeps for as long if the run keeps pace with real time."""

    def jump_to(self, moment: int) -> None: ...


class Arrival(Protocol):
    """Something from outside that a thread waits for."""

    #: False if it comes from a recording, so that no real time need pass.
    is_live: bool

    def has_come(self) -> bool: ...

    def is_lost(self) -> bool:
        """Whether it will not come in this frame, however long the threads wait."""


class Woken(enum.Enum):
    READY = "it is ready, or its time is up"
    ARRIVED = "what it waited for has come from outside, or never will"
    RELEASED = "it is now a free thread, and must do the real wait itself"


@dataclass(slots=True)
class Wait:
    #: Any thread may call this, with the shims off.
    is_ready: Callable[[], bool] | None = None
    due: int | None = None
    arrival: Arrival | None = None
    #: The lock that it wants.
    lock: object = None
    #: Whether another process could make it ready, so that it is never part of a deadlock.
    is_on_descriptor: bool = False
    #: For a late thread: the game time at which it was first found ready.
    ready_since: int | None = None

    def is_idle(self) -> bool:
        """Whether only another thread could end it, as with a pool's worker that has no job."""
        return self.due is None and not (self.arrival or (self.is_ready and self.is_ready()))


@dataclass(slots=True, eq=False)
class Task:
    #: The main thread is 0, and the others count up as they start.
    number: int
    thread: threading.Thread | None = None
    ident: int = 0
    gate: LockType = field(default_factory=allocate_lock)
    wait: Wait = field(default_factory=Wait)
    woken: Woken = Woken.READY
    is_late: bool = False
    #: Its thread's `this_thread` attributes.
    flags: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _acquire(self.gate)


#: The schedulers of the runs under way in this process.
active: list["Scheduler"] = []


def _forget_in_fork() -> None:
    for scheduler in active:
        scheduler.tasks, scheduler.free, scheduler.is_stopped = {}, {}, True
        scheduler.on_turn(None)


@contextlib.contextmanager
def kept_in_fork() -> Iterator[None]:
    """For a fork of the tool's own, which goes on as the game. The game must have no thread."""
    held, active[:] = [*active], []
    try:
        yield
    finally:
        active[:] = held


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_in_fork)


class Scheduler:
    def __init__(self, clock: Clock, stack: contextlib.ExitStack) -> None:
        self.clock = clock
        self.main = Task(0, threading.current_thread(), get_ident(), flags=this_thread.__dict__)
        #: The threads that take turns, by their idents.
        self.tasks = {self.main.ident: self.main}
        self.waiting: list[Task] = []
        self._running: Task | None = self.main
        #: How many turns this frame has had.
        self.turn = 0
        self._turns = self._started = self._main_waits_since = 0
        self._main_began = 0.0
        #: The game time that passed while the latest arrival was awaited.
        self.waited = 0
        #: Set when the main thread's wait has become part of a cycle of locks.
        self.is_main_in_cycle = False
        self._ended: list[threading.Thread] = []
        self._release_lock = allocate_lock()
        #: The idents of the free threads. For a released one, how far its clock is from real time.
        self.free: dict[int, int | None] = {}
        #: Whether new threads are free ones.
        self.is_stopped = False
        #: Whether the main thread has been left to wait for real.
        self.is_deadlocked = False
        #: Whether threads run as late as they can, the newest first, and not as soon as they can.
        self.is_late = False
        #: The numbers of threads that are never late, since a recording says when they wake.
        self.never_late: set[int] = set()

        #: Called on the thread that gets a turn, or with None when there is no other to share with.
        self.on_turn: Callable[[Task | None], None] = lambda _: None
        self.on_free: Callable[[], None] = lambda: None
        self.on_turn_end: Callable[[], None] = lambda: None
        #: A number that changes while the running thread is in a loop of the game's.
        self.progress: Callable[[], int] = int
        self.on_stuck: Callable[[Task], None] = lambda _: None
        #: Called on the main thread. If it returns, every thread is released.
        self.on_deadlock: Callable[[], None] = lambda: None
        #: If this returns a function, the main thread calls it to end frames while it waits.
        self.frame_ender: Callable[[], Callable[[], None] | None] = lambda: None
        #: Waits for a moment of real time, and is told whether the wait has a time-out.
        self.nap: Callable[[float, bool], None] = lambda seconds, _: time.sleep(seconds)
        active.append(self)
        stack.callback(active.remove, self)
        stack.callback(self.release_all)

    def current(self) -> Task | None:
        """None in a free thread, and while the tool's own code runs."""
        return None if this_thread.are_shims_off else self.tasks.get(get_ident())

    def has_game_time(self) -> bool:
        """Whether this thread takes turns, or once did."""
        return get_ident() in self.tasks or self.free.get(get_ident()) is not None

    def is_needed(self) -> bool:
        """Whether a wait of this thread's must let something else happen meanwhile."""
        return bool(self.current() and (len(self.tasks) > 1 or self.frame_ender()))

    # ---- Threads come and go.

    def add(self, thread: threading.Thread | None, is_free: bool) -> Task:
        if is_free:  # it may be started at any moment, and must not take another's number
            return Task(-1, thread)
        self._started += 1
        is_late = self.is_late and self._started not in self.never_late
        return Task(self._started, thread, is_late=is_late)

    def admit(self, task: Task) -> None:
        """The starting thread calls this for a new task, whose own thread must call `enter`."""
        task.wait = Wait(due=self.clock.now)
        self.tasks[task.ident] = task
        self.waiting.append(task)
        if len(self.tasks) == 2:
            self.turn += 1
            self.on_turn(self._running)

    def enter(self, task: Task) -> None:
        task.flags = this_thread.__dict__
        with shims(on=False):
            self._await_turn(task)

    def leave(self) -> None:
        with shims(on=False):
            if task := self.tasks.get(get_ident()):
                self.on_turn_end()
                self._ended += filter(None, [task.thread])
                del self.tasks[task.ident]
                self._pass_turn()
            self.free.pop(get_ident(), None)

    def release_all(self) -> None:
        """Leaves every thread but the main one to Python's own scheduling, for good."""
        self.is_stopped = True
        with shims(on=False), self._release_lock:
            for task in [*self.tasks.values()]:
                if task is not self.main:
                    self.release(task)
            if self.main in self.waiting:
                self._give_turn(self.main, Woken.READY)
            self._running = self.main
            self.on_turn(None)

    def release(self, task: Task, has_game_time: bool = True) -> None:
        ahead = self.clock.now - round(time.perf_counter() * SECOND)
        self.free[task.ident] = ahead if has_game_time else None
        self.tasks.pop(task.ident, None)
        self.on_free()
        if task is not self._running:
            self.waiting = [other for other in self.waiting if other is not task]
            task.woken = Woken.RELEASED
            task.gate.release()

    def free_time(self) -> int | None:
        """A released thread's clock, which goes on from game time in real time."""
        ahead = self.free.get(get_ident())
        return None if ahead is None else ahead + round(time.perf_counter() * SECOND)

    # ---- Waiting.

    def start_frame(self, duration: int = 0) -> None:
        """Gives the other threads a turn, or this much game time."""
        self.turn = 0
        self.sleep_until(self.clock.now + duration)

    def sleep_until(self, moment: int) -> bool:
        """False if there is no other thread to run, so that the caller must pass the time."""
        if len(self.tasks) < 2 or not (task := self.current()):
            return False
        return self._switch(task, Wait(due=moment)) is not Woken.RELEASED and (
            self.clock.now >= moment
        )

    def preempt(self, charge: int) -> None:
        """Ends a turn whose work took this much game time. No sleeper is made late by it."""
        if task := self.current():
            with shims(on=False):
                self._charge(charge)
            self._switch(task, Wait(lambda: True))

    def due_after(self, seconds: float | None) -> int | None:
        return None if seconds is None else self.clock.now + max(1, math.ceil(seconds * SECOND))

    def seconds_until(self, due: int | None) -> float | None:
        return None if due is None else max(0, due - self.clock.now) / SECOND

    def wait_until(self, wait: Wait) -> float | None:
        """Waits until it is ready or due. Returns the time-out that is left for the real call."""
        while self.wait(wait) is not Woken.RELEASED and self.seconds_until(wait.due) != 0:
            with shims(on=False):
                if wait.is_ready and wait.is_ready():
                    break
        return self.seconds_until(wait.due)

    def wait(self, wait: Wait) -> Woken:
        """Gives up the turn. It may return early, so the caller must check its condition again."""
        if not (task := self.current()) or self.is_deadlocked:
            return Woken.RELEASED
        if task is self.main and (end_frame := self.frame_ender()):
            due, frame_end = wait.due, self.clock.now + _WAITING_FRAME
            wait.due = frame_end if due is None else min(due, frame_end)
            woken, wait.due = self._switch(task, wait), due
            if woken is Woken.READY and self.clock.now >= frame_end:
                end_frame()
            return woken
        return self._switch(task, wait)

    def _switch(self, task: Task, wait: Wait) -> Woken:
        with shims(on=False):
            self.on_turn_end()
            task.wait = wait
            if task is self.main:
                self._main_waits_since, self._main_began = self.clock.now, time.perf_counter()
            self.waiting.append(task)
            try:
                self._pass_turn()
                self._await_turn(task)
            except BaseException:  # from a signal's handler, so this is the main thread
                self._interrupt(task)
                raise
        self.is_main_in_cycle &= task is not self.main
        if task is self.main and task.woken is Woken.RELEASED:
            self.on_deadlock()
            self.is_deadlocked = True
            self.release_all()
        return task.woken

    def _interrupt(self, task: Task) -> None:
        if len(self.tasks) > 1:
            self.release_all()
        self.waiting.clear()
        self._running = task
        _acquire(task.gate, False)

    def _pass_turn(self) -> None:
        self._running, self.waited = None, 0
        self.turn += 1
        self._turns += 1
        if self.turn > _FREE_TURNS:
            self._charge(_TURN_COST)
        while not (chosen := self._choose() or self._idle()):
            if self._running:  # a signal has released every thread meanwhile
                return
        with self._release_lock:
            if not self._running:
                self._give_turn(*chosen)

    def _give_turn(self, task: Task, woken: Woken) -> None:
        self.waiting.remove(task)
        self._running, task.woken = task, woken
        task.gate.release()

    def next_due(self) -> int | None:
        dues = (self._due(task) for task in self.waiting)
        return min((due for due in dues if due is not None), default=None)

    def _charge(self, cost: int) -> None:
        if (due := self.next_due()) is not None:
            self.clock.pass_to(min(due, self.clock.now + cost))

    def _choose(self) -> tuple[Task, Woken] | None:
        for task in self.waiting:
            if task.wait.arrival and task.wait.arrival.has_come():
                return task, Woken.ARRIVED
        return self._choose_ready()

    def _choose_ready(self) -> tuple[Task, Woken] | None:
        order = self.waiting
        if self.is_late:
            order = [x for x in order if not x.is_late] + [x for x in order[::-1] if x.is_late]
        return next(((task, Woken.READY) for task in order if self._can_run(task)), None)

    def _can_run(self, task: Task) -> bool:
        wait, now = task.wait, self.clock.now
        is_due = wait.due is not None and wait.due <= now
        if not (is_due or (wait.is_ready and wait.is_ready())):
            wait.ready_since = None
            return False
        main = self.main.wait
        if task.is_late and not (main.is_ready or main.arrival):
            wait.ready_since = now if wait.ready_since is None else wait.ready_since
            return now >= wait.ready_since + _LATENESS
        return True

    def _due(self, task: Task) -> int | None:
        since = task.wait.ready_since
        return task.wait.due if since is None else since + _LATENESS

    def _idle(self) -> tuple[Task, Woken] | None:
        """No thread can run. Passes time until one can, and returns it if it has found which."""
        due, waits = self.next_due(), [task.wait for task in self.waiting]
        arrivals = [wait.arrival for wait in waits if wait.arrival]
        longest = _LONGEST_WAIT_IN_CYCLE if self.is_main_in_cycle else _LONGEST_WAIT
        is_overlong = self.clock.now - self._main_waits_since > longest
        if self.is_main_in_cycle and (due is None or is_overlong):
            return self.main, Woken.RELEASED
        if any(arrival.is_live for arrival in arrivals) or self.has_free_work():
            return self._wait_in_real_time(due)
        if due is None or (is_overlong and self.main.wait.due is None):
            for task in sorted(self.waiting, key=lambda task: task is not self.main):
                if task.wait.arrival and (due is None or task.wait.arrival.is_lost()):
                    return task, Woken.ARRIVED
            if due is None and any(wait.is_on_descriptor for wait in waits):
                return self._wait_in_real_time(None)
            has_taken_long = time.perf_counter() - self._main_began > _LONGEST_REAL_WAIT
            if not arrivals and (due is None or has_taken_long):
                # A thread that C started, or a signal's handler, may yet end the wait.
                return self._wait_in_real_time(None, _DEADLOCK_GRACE) or (self.main, Woken.RELEASED)
        assert due is not None
        self.clock.pass_to(due)
        return None

    def has_free_work(self) -> bool:
        """Whether free threads or the game's other processes are at work, in real time."""
        process = sys.modules.get("multiprocessing.process")
        return bool(self.free or (process and process.active_children()))

    def _wait_in_real_time(self, due: int | None, most: float = 0.1) -> tuple[Task, Woken] | None:
        """Naps until a thread can run, `due` comes or, without one, `most` seconds pass."""
        began, nap = time.perf_counter(), _SHORTEST_NAP
        most = most if due is None else (due - self.clock.now - self.waited) / SECOND
        while not self._running and (left := began + most - time.perf_counter()) > 0:
            self.nap(min(nap, left), self.main.wait.due is not None)
            nap = min(2 * nap, _LONGEST_NAP)
            if chosen := self._choose():
                self.waited += round(min(most, time.perf_counter() - began) * SECOND)
                return chosen
        if due is None:
            self.waited += round(most * SECOND)
        elif not self._running:
            self.waited = 0
            self.clock.jump_to(due)
            # An arrival that has come just now waits a turn, or its replay would precede this jump.
            return self._choose_ready()
        return None

    def _await_turn(self, task: Task) -> None:
        watch = TurnWatch()
        while not _acquire(task.gate, True, WATCH_EVERY):
            if stuck := self._stuck_task(watch, task.wait):
                self.on_stuck(stuck)
                self.release_all()
        if task.ident in self.tasks:
            # A thread gives up its turn a moment before it dies, which `is_alive` could show.
            while self._ended:
                self._ended.pop().join(1)
            self.on_turn(task if len(self.tasks) > 1 else None)

    def _stuck_task(self, watch: TurnWatch, wait: Wait) -> Task | None:
        """Returns the running thread if it has kept the one with this wait waiting too long."""
        running = self._running
        is_ready = wait.is_ready and (not wait.lock or wait.is_ready())
        is_in_our_code = bool(running and running.flags.get("are_shims_off"))
        is_main = running is self.main
        is_watched = running and not (is_main and is_in_our_code)
        is_starved = wait.due is not None or wait.arrival or is_ready
        turn = self._turns if is_watched and is_starved else None
        return running if watch.is_stuck(turn, self.progress(), is_main or is_in_our_code) else None
