"""Makes pygame's clocks and timers follow game time, and Python's too."""

import asyncio
import dis
import functools
import math
import sys
import time
import weakref
from collections import deque
from collections.abc import Callable, MutableMapping
from numbers import Real
from types import FrameType
from typing import Any

import pygame

from ...statediff.insides import await_chain
from ...statediff.namespaces import Owns, Unordered, Variables
from ..in_place import original
from ..patches import Patches, without_waiting
from . import clocks, legacy_clocks
from .answers import Answers
from .callers import AnyCaller
from .clocks import MS, SECOND, UPTIME
from .devices.event_queue import Post
from .game_clock import GameClock

_FPS_OVER = 10  # ticks, as in pygame


class Timers:
    def __init__(self, clock: GameClock, post: Post, is_legacy: bool) -> None:
        self._clock, self._post, self._is_legacy = clock, post, is_legacy
        #: By type of event: when it is due, its period, the repeats left, and the event or type.
        self._timers: dict[int, tuple[int, int, int, Any]] = {}
        #: The event loops that have run on game time.
        self.loops: MutableMapping[Any, None] = weakref.WeakKeyDictionary()
        clock.watchers.append(self._fire)
        clock.alarms = lambda: [due for due, *_ in self._timers.values()]

    def set_timer(self, event: Any, millis: int, loops: int = 0) -> None:
        kind = event if isinstance(event, int) else event.type
        self._timers.pop(kind, None)
        if millis > 0:
            period = max(1, int(millis)) * MS
            # Under rules 1 a timer posts the same object again and again.
            event = pygame.event.Event(kind) if self._is_legacy and kind is event else event
            self._timers[kind] = self._clock.now + period, period, loops, event

    def clear(self) -> None:
        self._timers.clear()

    def pending(self, owns: Owns) -> dict[str, object]:
        """The timers and tasks that are to run later, by their labels in the state."""
        found: dict[str, object] = {}
        for kind, (due, period, loops, event) in self._timers.items():
            values = {".due_ms": due / MS, ".period_ms": period // MS, ".loops": loops}
            found[f".<timers>[{kind}]"] = Variables(values, **{".event": event})
        tasks, calls = Unordered(), Unordered()
        for loop in [*self.loops] if self.loops else ():
            tasks += (x for x in asyncio.all_tasks(loop) if _runs_own_code(x.get_coro(), owns))
            for handle in (*loop._ready, *loop._scheduled):
                if not handle.cancelled() and _runs_own_code(handle._callback, owns):
                    call = {".callback": handle._callback, ".args": handle._args}
                    calls.append(Variables({".when": getattr(handle, "_when", None)} | call))
        return found | {label: x for label, x in ((".<tasks>", tasks), (".<calls>", calls)) if x}

    def _fire(self) -> None:
        while self._timers:
            kind, (due, period, loops, event) = min(self._timers.items(), key=lambda x: x[1][0])
            if due > self._clock.now:
                return
            self._timers[kind] = due + period, period, loops - 1, event
            if loops == 1:
                del self._timers[kind]
            self._post(pygame.event.Event(event) if isinstance(event, int) else event)


def _runs_own_code(thing: Any, owns: Owns) -> bool:
    """Whether a callback, or a coroutine or one that it awaits, is the game's own code."""
    while type(thing) is functools.partial:
        thing = thing.func
    codes = [getattr(thing, "__code__", None), *(code for _, code in await_chain(thing))]
    return any(code and owns(code.co_filename) for code in codes)


def _check_timer(real: Any, event: Any, millis: Any, loops: Any = 0) -> None:
    real(event, millis * 0 if isinstance(millis, Real) else millis, loops)


def _drops_result(caller: FrameType) -> bool:
    """Whether this frame discards the result of the call that it is making."""
    following = (dis.opname[code] for code in caller.f_code.co_code[caller.f_lasti + 2 :: 2])
    return next((name for name in following if name != "CACHE"), "") == "POP_TOP"


def _clock_class(clock: GameClock, on_tick: Callable[[], None], real: Any) -> type:
    """`real` is a real clock, which checks the arguments. Under rules 1 there is none."""

    class Clock:
        def __init__(self) -> None:
            self._ticks = deque([clock.now], maxlen=_FPS_OVER + 1)
            self._time = self._raw = 0

        def tick(self, *given: Any, **options: Any) -> int:
            if real:
                without_waiting(real.tick, *given, **options)
            framerate = next(iter((*given, *options.values())), 0)
            on_tick()
            last = self._ticks[-1]
            self._raw = max(1, (clock.now - last) // MS)
            if clock.forced and not _drops_result(sys._getframe(1)):
                clock.note_read()
            if not clock.skips_limiter() and framerate > 0:
                clock.keep_rate(last + round(SECOND / framerate))
            else:
                clock.forget_rate()
                clock.advance_to(last + MS)
            self._ticks.append(clock.now)
            self._time = clock.now // MS - last // MS
            return self._time

        tick_busy_loop = tick

        def get_time(self) -> int:
            clock.note_read()
            return self._time

        def get_rawtime(self) -> int:
            return self._raw

        def get_fps(self) -> float:
            span = self._ticks[-1] - self._ticks[0]
            return _FPS_OVER * SECOND / span if span and len(self._ticks) > _FPS_OVER else 0.0

        def __repr__(self) -> str:
            return f"<Clock(fps={self.get_fps():.2f})>"

    Clock.__qualname__ = "Clock"
    return Clock


class _CallersClock:
    """The game's clock, as its own code or a library reads it."""

    def __init__(self, clock: GameClock, callers: AnyCaller) -> None:
        self._clock, self._callers, self.zone_at = clock, callers, clock.zone_at

    @property
    def epoch(self) -> float:
        return self._clock.epoch

    def read(self) -> int:
        clock = self._clock
        return clock.read_for_library() if self._callers.library else clock.read_for_game()


def install(
    patches: Patches,
    callers: AnyCaller | None,
    clock: GameClock,
    post: Post,
    on_tick: Callable[[], None],
) -> Timers:
    """Under rules 1 there are no `callers`, and libraries keep the real clock."""

    def wait(milliseconds: float) -> int:
        on_tick()
        clock.wait(milliseconds * MS)
        return max(0, int(milliseconds))

    def sleep(seconds: float) -> None:
        if seconds < 0:
            raise ValueError("sleep length must be non-negative")
        if callers and callers.library:  # which ends no frame, and sets no frame rate
            clock.advance_to(clock.now + math.ceil(seconds * SECOND))
        else:
            wait(seconds * 1000)

    is_legacy, real = patches.is_legacy, pygame.time.Clock
    virtual = _clock_class(clock, on_tick, None if is_legacy else real())
    patches.disguise(virtual, real)
    timers = Timers(clock, post, is_legacy)
    patches.after(pygame, "quit", timers.clear)
    for module in pygame, pygame.time:
        patches.set(module, Clock=virtual)
    started = [0]
    patches.set_checked(pygame.time, get_ticks=lambda: (clock.read_for_game() - started[-1]) // MS)
    if not is_legacy:
        patches.after(pygame.display, "quit", timers.clear)
        patches.after(pygame, "quit", lambda: started.append(clock.now))
    patches.set_checked(pygame.time, without_waiting, wait=wait, delay=wait)
    patches.set_checked(pygame.time, _check_timer, set_timer=timers.set_timer)
    if callers:
        callers.set_for_game(time, clocks.CALLERS, without_waiting, sleep=sleep)
        clocks.install(callers, _CallersClock(clock, callers))
    else:
        patches.set_for_game(time, (), without_waiting, sleep=sleep)
        legacy_clocks.install(patches, clock)
    _install_asyncio(patches, clock, timers.loops)
    return timers


def set_zone_constants(patches: Patches, answers: Answers) -> None:
    """Sets the zone constants in `time`. They are recorded, so frame 1 must have begun."""
    names = "timezone", "altzone", "daylight", "tzname"
    values = answers.ask(
        "zone", lambda: tuple(getattr(time, name) for name in names), (0, 0, 0, ("UTC", "UTC"))
    )
    patches.set(time, **dict(zip(names, values, strict=False)))
    # `strptime` calls this, which would bring back the names of this machine's zone.
    if real := original(getattr(time, "tzset", None)):
        patches.set(time, tzset=lambda: real() if patches.is_own(sys._getframe(1)) else None)


def _install_asyncio(patches: Patches, clock: GameClock, loops: MutableMapping[Any, None]) -> None:
    """Runs asyncio's loop on game time, so that sleeping tasks wake in a repeatable order."""
    base: Any = asyncio.BaseEventLoop
    real_time, real_run_once = base.time, base._run_once

    def is_on_game_time() -> bool:
        return bool(clock.scheduler.current()) if clock.scheduler else patches.is_game_thread()

    def loop_time(loop: Any) -> float:
        return (UPTIME + clock.now) / SECOND if is_on_game_time() else float(real_time(loop))

    def run_once(loop: Any) -> None:
        if is_on_game_time():
            loops[loop] = None
            timers = [timer.when() for timer in loop._scheduled if not timer.cancelled()]
            # With a scheduler the loop's `select` waits in game time.
            if timers and not (loop._ready or clock.scheduler):
                clock.advance_to(int(min(timers) * SECOND) + 1 - UPTIME)
        real_run_once(loop)

    patches.set(base, time=loop_time, _run_once=run_once)
