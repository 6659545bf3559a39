"""Makes the game's threads take turns, or lets them race."""

import queue
import random
import sys
import threading
import time
from _thread import allocate_lock
from collections.abc import Callable
from typing import Any

from ....engine.in_place import original
from ....engine.patches import when_imported
from ....engine.run import Step
from ..call_sites import CallSiteRecorder
from ..run_conditions import STILL
from .kind import CauseKind, ConditionShim
from .thread_turns import Turns

_EARLY, _LATE, _RACING = STILL, 1, 2
_SHORTEST_SLEEP = 1e-4
_REAL_JOIN = threading.Thread.join


class _Threads(ConditionShim):
    def __init__(self, call_sites: CallSiteRecorder, setting: int) -> None:
        self._call_sites, self.turns = call_sites, Turns(is_late=setting == _LATE)
        self._ended: list[threading.Thread] = []
        self._is_starting = False
        self._rng = random.Random(_LATE) if setting == _LATE else None
        call_sites.through = ("threading", "concurrent", "multiprocessing", "asyncio")
        if setting == _RACING:
            self.turns.has_given_up = True
            sys.setswitchinterval(1e-6)
        else:
            call_sites.stack.enter_context(when_imported("pymunk", self._use_one_solver_thread))
        self.turns.on_turn = self._join_ended
        self._install_start()
        self._install_waits()

    def before(self, step: Step) -> None:
        self.turns.between_frames(step.dt)

    def has_lost_control(self) -> bool:
        return self.turns.has_given_up

    def _overshoot(self) -> float:
        """Late sleepers wake unevenly, so that they do not stay in step."""
        return 1 + 3 * self._rng.random() ** 2 if self._rng else 1

    def _join_ended(self) -> None:
        """A thread gives up its turn a moment before it dies, which `is_alive` could show."""
        while self._ended and not self.turns.has_given_up:
            _REAL_JOIN(self._ended.pop(), 1)

    def _install_start(self) -> None:
        real, turns = threading.Thread.start, self.turns

        def start(thread: Any) -> None:
            self._call_sites.note(sys._getframe())
            if not turns.is_in_charge or thread.ident is not None:
                real(thread)
                return
            run, queued = thread.run, allocate_lock()

            def run_in_turn() -> None:
                del thread.run
                turns.admit(queued.release)
                try:
                    run()
                finally:
                    self._ended.append(thread)
                    turns.leave()

            queued.acquire()
            thread.run, self._is_starting = run_in_turn, True
            try:
                real(thread)
            finally:
                self._is_starting = False
            queued.acquire()
            turns.after_start()

        self._call_sites.set(threading.Thread, start=start)

    def _wait(self, is_ready: Callable[[], bool], seconds: float | None) -> bool:
        """Lets other threads run. Returns False if the caller must do the real wait itself."""
        if self._is_starting or not self.turns.is_in_charge or len(self.turns.tasks) == 1:
            return False
        if not is_ready():
            self.turns.wait(is_ready, seconds)
        return not self.turns.has_given_up

    def _install_waits(self) -> None:
        wait, tasks = self._wait, self.turns.tasks
        real_sleep, real_queue = original(time.sleep), queue.SimpleQueue

        def sleep(seconds: float) -> None:
            if seconds < 0 or not wait(bool, max(seconds, _SHORTEST_SLEEP) * self._overshoot()):
                real_sleep(seconds)

        def join(thread: threading.Thread, timeout: float | None = None) -> None:
            has_waited = thread is not threading.current_thread() and wait(
                lambda: thread.ident not in tasks or not thread.is_alive(), timeout
            )
            _REAL_JOIN(thread, 0 if has_waited and thread.ident in tasks else timeout)

        class Waiter:
            """The lock on which a `Condition` sleeps, and so every event, queue and future."""

            def __init__(self) -> None:
                self._lock = allocate_lock()
                self.release = self._lock.release

            def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
                seconds = None if timeout < 0 else timeout
                if blocking and not wait(lambda: not self._lock.locked(), seconds):
                    return self._lock.acquire(True, timeout)
                return self._lock.acquire(False)

        class SimpleQueue(real_queue):  # type: ignore[valid-type, misc]
            __slots__ = ()

            def get(self, block: bool = True, timeout: float | None = None) -> Any:
                has_waited = block and wait(lambda: not self.empty(), timeout)
                return super().get(block and not has_waited, timeout)

        # Without the real names, a snapshot would show another type.
        SimpleQueue.__qualname__, SimpleQueue.__module__ = "SimpleQueue", real_queue.__module__
        self._call_sites.set(time, sleep=sleep)
        self._call_sites.set(threading.Thread, join=join)
        self._call_sites.set(threading, _allocate_lock=Waiter)
        self._call_sites.set(queue, SimpleQueue=SimpleQueue)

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
