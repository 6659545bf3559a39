"""Runs steps on this machine."""

import threading

from .process import run_task
from .values import Reply, Task


class Local:
    def __init__(self, slots: int) -> None:
        self._slots, self._stop = slots, threading.Event()

    def slots(self) -> int:
        return self._slots

    def run(self, task: Task, avoid: tuple[str, ...] = ()) -> Reply:
        return run_task(task, self._stop)

    def close(self) -> None:
        self._stop.set()
