"""Detects and describes deadlocks, and threads that run outside the scheduler's turns."""

import ctypes
import sys
import traceback
from collections.abc import Iterable

from ...crash import HANG, Crash, Owns, crash_at, without_engine
from ...wording import shown_path
from .scheduler import Scheduler, Task

FOREIGN_THREAD = (
    "A thread that C started runs Python code, as an audio callback does. Its timing is not "
    "recorded, so a replay may differ."
)

_api = ctypes.pythonapi
_interpreter = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyInterpreterState_Get", _api))
_new_state = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(("PyThreadState_New", _api))
_id_of = ctypes.PYFUNCTYPE(ctypes.c_uint64, ctypes.c_void_p)(("PyThreadState_GetID", _api))
_clear, _delete = (
    ctypes.PYFUNCTYPE(None, ctypes.c_void_p)((f"PyThreadState_{name}", _api))
    for name in ("Clear", "Delete")
)


class ThreadStates:
    """Counts the thread states that Python has made, which includes those of C's threads."""

    def __init__(self) -> None:
        self._first, self._probes = self._probe(), 0

    def count(self) -> int:
        self._probes += 1
        return self._probe() - self._first - self._probes

    @staticmethod
    def _probe() -> int:
        state = _new_state(_interpreter())
        number: int = _id_of(state)
        _clear(state)
        _delete(state)
        return number


def lock_cycle(
    scheduler: Scheduler, holders: dict[int, Task], task: Task, lock: object
) -> list[Task]:
    """The threads that would wait for each other for ever, if this one waited for this lock."""
    cycle = [task]
    while True:
        joined = (other for other in scheduler.tasks.values() if other.thread is lock)
        holder = next(joined, None) or holders.get(id(lock))
        if holder is task and cycle[1:]:
            return cycle
        if not holder or holder in cycle or holder not in scheduler.waiting:
            return []
        wait = holder.wait
        if wait.lock is None or wait.due is not None or not wait.is_ready or wait.is_ready():
            return []
        cycle.append(holder)
        lock = wait.lock


def deadlock(frame: int, tasks: Iterable[Task], owns: Owns) -> Crash:
    """The crash is placed where the first of these threads waits."""
    stacks = {_name(task): _stack(task) for task in tasks}
    text = "".join(
        f"{name[0].upper()}{name[1:]} waits at:\n{''.join(traceback.format_list(stack))}"
        for name, stack in stacks.items()
    )
    message = f"Deadlock: nothing can wake {' or '.join(stacks)}."
    return crash_at(frame, HANG, message, next(iter(stacks.values())), text, owns)


def stuck(task: Task, owns: Owns) -> str:
    places = [place for place in _stack(task) if owns(place.filename)][-1:]
    at = "".join(f" at {shown_path(place.filename)}:{place.lineno}" for place in places)
    return (
        f"The game's threads no longer take turns, since {_name(task)} waited or worked{at} in a "
        "way that sim cannot see. A replay may differ."
    )


def _name(task: Task) -> str:
    if not task.number:
        return "the main thread"
    return f"thread {task.thread.name!r}" if task.thread else f"thread {task.number}"


def _stack(task: Task) -> list[traceback.FrameSummary]:
    frame = sys._current_frames().get(task.ident)
    return without_engine(traceback.extract_stack(frame)) if frame else []
