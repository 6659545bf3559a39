"""Puts pygame's clocks and timers on game time, and Python's too for the game's own code."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import pygame

from ..stand_ins import clocks
from ..stand_ins.clocks import MS, SECOND, UPTIME
from ..stand_ins.patches import Patches
from .clock import GameClock

_FPS_OVER = 10  # ticks, as in pygame


class Timers:
    def __init__(self, clock: GameClock, post: Callable[[Any], Any]) -> None:
        self._clock, self._post = clock, post
        #: By type of event: when it is due, its period, the repeats left, and the event.
        self._timers: dict[int, tuple[int, int, int, Any]] = {}
        clock.watchers.append(self._fire)

    def set_timer(self, event: Any, millis: int, loops: int = 0) -> None:
        event = pygame.event.Event(event) if isinstance(event, int) else event
        self._timers.pop(event.type, None)
        if millis > 0:
            period = max(1, int(millis)) * MS
            self._timers[event.type] = self._clock.now + period, period, loops, event

    def clear(self) -> None:
        self._timers.clear()

    def _fire(self) -> None:
        while self._timers:
            due, period, loops, event = min(self._timers.values(), key=lambda timer: timer[0])
            if due > self._clock.now:
                return
            self._timers[event.type] = due + period, period, loops - 1, event
            if loops == 1:
                del self._timers[event.type]
            self._post(event)


def _clock_class(clock: GameClock, on_tick: Callable[[], None]) -> type:
    class Clock:
        def __init__(self) -> None:
            self._ticks = deque([clock.now], maxlen=_FPS_OVER + 1)
            self._time = self._raw = 0

        def tick(self, framerate: float = 0) -> int:
            on_tick()
            last = self._ticks[-1]
            self._raw = max(1, (clock.now - last) // MS)
            if framerate > 0:
                clock.keep_rate(last + round(SECOND / framerate))
            else:
                clock.forget_rate()
                clock.advance_to(last + MS)
            self._ticks.append(clock.now)
            self._time = clock.now // MS - last // MS
            return self._time

        tick_busy_loop = tick

        def get_time(self) -> int:
            return self._time

        def get_rawtime(self) -> int:
            return self._raw

        def get_fps(self) -> float:
            span = self._ticks[-1] - self._ticks[0]
            return _FPS_OVER * SECOND / span if span and len(self._ticks) > _FPS_OVER else 0.0

    Clock.__qualname__ = "Clock"
    return Clock


def install(
    patches: Patches, clock: GameClock, post: Callable[[Any], Any], on_tick: Callable[[], None]
) -> None:
    def wait(milliseconds: float) -> int:
        on_tick()
        clock.wait(milliseconds * MS)
        return max(0, int(milliseconds))

    def sleep(seconds: float) -> None:
        if seconds < 0:
            raise ValueError("sleep length must be non-negative")
        wait(seconds * 1000)

    virtual, timers = _clock_class(clock, on_tick), Timers(clock, post)
    patches.after(pygame, "quit", timers.clear)
    patches.set(pygame, Clock=virtual)
    patches.set(
        pygame.time,
        Clock=virtual,
        get_ticks=lambda: clock.read() // MS,
        wait=wait,
        delay=wait,
        set_timer=timers.set_timer,
    )
    patches.set_for_game(time, (), sleep=sleep)
    clocks.install(patches, clock)
    _install_asyncio(patches, clock)


def _install_asyncio(patches: Patches, clock: GameClock) -> None:
    """The loop runs on game time, so that tasks that sleep side by side wake in their order."""
    base: Any = asyncio.BaseEventLoop
    real_time, real_run_once = base.time, base._run_once

    def loop_time(loop: Any) -> float:
        return (UPTIME + clock.now) / SECOND if patches.is_game_thread() else float(real_time(loop))

    def run_once(loop: Any) -> None:
        timers = [timer.when() for timer in loop._scheduled if not timer.cancelled()]
        if timers and not loop._ready and patches.is_game_thread():
            clock.advance_to(int(min(timers) * SECOND) + 1 - UPTIME)
        real_run_once(loop)

    patches.set(base, time=loop_time, _run_once=run_once)
