"""Puts a script's threads under a scheduler, and reports what goes wrong among them."""

import sys
import time
from collections.abc import Callable, Iterator
from types import FrameType
from typing import NoReturn

import pygame

from ...crash import GameCrashedError
from ...patches import Patches
from ...shims.outside.log import ExchangeLog
from ...shims.threads import faults
from ...shims.threads.scheduler import Scheduler, Task, Wait
from ...shims.threads.waits import Waits
from ...tool_work import ToolWork
from .steps import StepCounter

_LOOK_EVERY = 64  # frames, for threads that C started
_LONGEST_EXIT, _EXIT_STEP = 5.0, 0.02  # seconds of game time


class ScriptThreads:
    def __init__(
        self,
        patches: Patches,
        scheduler: Scheduler,
        log: ExchangeLog,
        warn: Callable[[str], None],
        end_run: Callable[[BaseException], NoReturn] | None,
    ) -> None:
        """Without `end_run` a deadlock is left to Python, as it must be in a shipped game."""
        self._scheduler, self._log, self._owns = scheduler, log, patches.owns
        self._warn, self._end_run = warn, end_run
        self._waits, steps = Waits(patches, scheduler), StepCounter(scheduler, log, patches.stack)
        self._states: faults.ThreadStates | None = faults.ThreadStates()
        self._waits.on_step = log.on_step = steps.step
        self._waits.on_wait = self._look_for_cycle
        # A library's loader has no loop of the game's in it.
        patches.after(pygame.image, "load", lambda *_, **__: steps.step())
        #: pygame's audio thread enters Python when a sound ends, though it runs no code there.
        self._sounds = 0
        for player in (pygame.mixer.Channel, pygame.mixer.music) if pygame.mixer else ():
            for name in ("play", "queue"):
                patches.after(player, name, self._count_sound)
        scheduler.on_deadlock = self._on_deadlock
        scheduler.on_stuck = lambda task: warn(faults.stuck(task, self._owns))
        scheduler.nap = self._nap

    def stacks(self) -> Iterator[tuple[int, FrameType]]:
        """The number and the innermost frame of each other thread that takes turns."""
        if len(tasks := self._scheduler.tasks) > 1:
            frames = sys._current_frames()
            for task in [*tasks.values()]:
                if task is not self._scheduler.main and task.ident in frames:
                    yield task.number, frames[task.ident]

    def join(self) -> None:
        """Lets the threads that are not daemons finish, as Python does when a script has ended."""
        scheduler = self._scheduler

        def are_done() -> bool:
            others = (x for x in scheduler.tasks.values() if x is not scheduler.main)
            return all(x.wait.is_idle() for x in others if x.thread and not x.thread.daemon)

        due = scheduler.due_after(_LONGEST_EXIT)
        while scheduler.seconds_until(due):
            with ToolWork():
                if are_done():
                    return
            # At first the waits are short, since a thread may yet show that it has the game's loop.
            if has_frames := scheduler.frame_ender():
                due = scheduler.due_after(2 * _LONGEST_EXIT)
            step = _LONGEST_EXIT if has_frames else _EXIT_STEP
            scheduler.wait_until(Wait(are_done, scheduler.due_after(step)))

    def look_for_foreign(self, frame: int) -> None:
        is_due = frame % _LOOK_EVERY == 0 or frame & (frame - 1) == 0
        if is_due and self._states and self._states.count() > self._waits.started + self._sounds:
            self._states = None
            self._warn(faults.FOREIGN_THREAD)

    def _count_sound(self, *_: object, **__: object) -> None:
        self._sounds += 1

    def _nap(self, seconds: float, has_time_out: bool) -> None:
        with self._log.live.waiting(is_excused=has_time_out):
            time.sleep(seconds)

    def _look_for_cycle(self, task: Task, lock: object) -> None:
        with ToolWork():
            cycle = faults.lock_cycle(self._scheduler, self._waits.holders, task, lock)
            is_fatal = self._scheduler.main in cycle
            if cycle and not is_fatal:
                crash = faults.deadlock(self._log.progress.frame, cycle, self._owns)
                self._warn(f"{crash.message}\n{crash.traceback.rstrip()}")
        self._scheduler.is_main_in_cycle |= is_fatal

    def _on_deadlock(self) -> None:
        if self._end_run:
            tasks = [*self._scheduler.tasks.values()]
            with ToolWork():
                crash = faults.deadlock(self._log.progress.frame, tasks, self._owns)
            self._scheduler.release_all()
            self._end_run(GameCrashedError(crash))
