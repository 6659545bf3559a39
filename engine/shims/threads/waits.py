"""Makes the start of a thread, and waits for locks, queues and threads, go through a scheduler.

Conditions, events, semaphores, barriers, timers, futures and `queue.Queue` are built on these.
"""

import _queue
import _thread
import itertools
import sys
import threading
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import Any

from ...in_place import original
from ...patches import Patches
from ...tool_work import shims, this_thread
from ..callers import is_from_process_module, past_shims
from .scheduler import Scheduler, Task, Wait

_RLock: Any = _thread.RLock


class Waits:
    def __init__(self, patches: Patches, scheduler: Scheduler) -> None:
        self._patches, self._scheduler = patches, scheduler
        #: The thread that last took each lock, by the lock's address.
        self.holders: dict[int, Task] = {}
        #: How many threads Python has started, for anyone.
        self.started = 0
        #: Called when a thread looks for something and does not find it.
        self.on_step: Callable[[], None] = lambda: None
        #: Called before a thread waits, with no time-out, for a lock or for another thread.
        self.on_wait: Callable[[Task, object], None] = lambda *_: None
        self._install_starts()
        self._install_joins()
        self._install_locks(_thread.LockType, lambda lock: not lock.locked())
        self._install_locks(_RLock, _is_free)
        self._install_simple_queue()

    def _until(self, wait: Wait) -> float | None:
        if wait.lock is not None and wait.due is None and (task := self._scheduler.current()):
            self.on_wait(task, wait.lock)
        return self._scheduler.wait_until(wait)

    def _install_starts(self) -> None:
        for name in ("start_new_thread", "start_new", "start_joinable_thread"):
            if hasattr(_thread, name):
                start = partial(self._start, original(getattr(_thread, name)))
                self._patches.set(_thread, **{name: start})
        # A thread's name must not depend on how many the process had before the run.
        self._patches.set(threading, _counter=itertools.count(1).__next__)

    def _start(self, real: Any, function: Any, *arguments: Any, **options: Any) -> Any:
        scheduler, caller = self._scheduler, sys._getframe(1)
        is_games = scheduler.current() or (
            _thread.get_ident() in scheduler.free and not this_thread.are_shims_off
        )
        if not (is_games and callable(function)):
            started = real(function, *arguments, **options)
            self.started += 1
            return started
        thread = getattr(function, "__self__", None)
        thread = thread if isinstance(thread, threading.Thread) else None
        is_for_processes = is_from_process_module(caller) and not _in_thread_pool(thread, caller)
        is_free = is_for_processes or scheduler.is_stopped or not scheduler.current()
        task, call = scheduler.add(thread, is_free), [function]

        def run(*given: Any, **named: Any) -> None:
            scheduler.enter(task)
            try:
                call.pop()(*given, **named)
            finally:
                del given, named  # whose finalizers must run within its turn
                scheduler.leave()

        if thread and task.is_late and not is_free:
            _yield_once_started(thread, scheduler)
        started = real(run, *arguments, **options)
        self.started += 1
        task.ident = getattr(started, "ident", started)
        if is_free:
            scheduler.release(task, has_game_time=not is_for_processes)
        else:
            scheduler.admit(task)
        return started

    def _install_joins(self) -> None:
        scheduler = self._scheduler
        real_join, real_is_alive = threading.Thread.join, threading.Thread.is_alive

        def join(thread: threading.Thread, timeout: float | None = None) -> None:
            ident, task = thread.ident or 0, scheduler.current()
            joined = scheduler.tasks.get(ident)
            is_running = (joined and joined.thread is thread) or ident in scheduler.free
            if task and is_running and joined is not task and real_is_alive(thread):

                def has_ended() -> bool:
                    if joined:
                        return scheduler.tasks.get(ident) is not joined
                    return not real_is_alive(thread)

                timeout = self._until(Wait(has_ended, scheduler.due_after(timeout), lock=thread))
            with shims(on=False):
                real_join(thread, timeout)

        def is_alive(thread: threading.Thread) -> bool:
            self.on_step()
            with shims(on=False):
                return real_is_alive(thread)

        self._patches.set(threading.Thread, join=join, is_alive=is_alive)

    def _install_locks(self, kind: Any, is_free: Callable[[Any], bool]) -> None:
        scheduler, real = self._scheduler, vars(kind)["acquire"]

        def acquire(lock: Any, blocking: bool = True, timeout: float = -1) -> bool:
            task = scheduler.current()
            if not (task and blocking and (timeout > 0 or timeout == -1)):
                is_taken = real(lock, blocking, timeout)
                if task and not is_taken:
                    self.on_step()
            else:
                # Or a thread that takes a lock again and again would starve one that waits.
                is_wanted = any(other.wait.lock is lock for other in scheduler.waiting)
                is_wanted = is_wanted and not (kind is _RLock and lock._is_owned())
                is_taken = not is_wanted and real(lock, False)
                due = None if is_taken or timeout < 0 else scheduler.due_after(timeout)
                while not is_taken:
                    left = self._until(Wait(partial(is_free, lock), due, lock=lock))
                    if scheduler.current() and not scheduler.is_deadlocked:
                        is_taken = real(lock, False)
                    else:
                        return bool(real(lock, True, -1 if left is None else left))
                    if left == 0:
                        break
            if is_taken and task:
                self.holders[id(lock)] = task
            return bool(is_taken)

        names = {"acquire", "acquire_lock", "__enter__"} & vars(kind).keys()
        self._patches.set(kind, **dict.fromkeys(names, acquire))
        if restore := vars(kind).get("_acquire_restore"):

            def acquire_restore(lock: Any, state: Any) -> None:
                with shims(on=False):
                    is_held = not is_free(lock)
                if is_held:
                    self._until(Wait(partial(is_free, lock), lock=lock))
                restore(lock, state)

            self._patches.set(kind, _acquire_restore=acquire_restore)

    def _install_simple_queue(self) -> None:
        real = vars(_queue.SimpleQueue)["get"]

        def get(queue: Any, block: bool = True, timeout: float | None = None) -> Any:
            if block and queue.empty() and (timeout is None or timeout > 0):
                due = self._scheduler.due_after(timeout)
                timeout = self._until(Wait(lambda: not queue.empty(), due))
            return real(queue, block, timeout)

        self._patches.set(_queue.SimpleQueue, get=get)


def _in_thread_pool(thread: Any, caller: FrameType) -> bool:
    """Whether it is a `multiprocessing` `ThreadPool`'s thread, which can take turns.

    The one that tends the workers cannot, since it waits on a pipe.
    """
    if type(thread).__module__ == "multiprocessing.dummy":
        return True
    starter = past_shims(caller, "threading")
    is_pool = starter and type(starter.f_locals.get("self")).__name__ == "ThreadPool"
    return bool(is_pool and thread._target.__name__ != "_handle_workers")


def _is_free(lock: Any) -> bool:
    """For an RLock, which has no `locked` before Python 3.14."""
    if lock._is_owned() or not lock.acquire(False):
        return False
    lock.release()
    return True


def _yield_once_started(thread: Any, scheduler: Scheduler) -> None:
    """Without this, `Thread.start` would not return until the new thread waits."""
    started = thread._started

    def set_and_yield() -> None:
        del started.set
        started.set()
        scheduler.preempt(0)

    started.set = set_and_yield
