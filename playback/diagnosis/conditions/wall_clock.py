"""Gives a class game clocks that follow its frames, from a set date and at a set rate."""

import sys

from ....engine.patches import when_imported
from ....engine.run import Step
from ....engine.shims import clocks
from ....engine.shims.clocks import MS, SECOND, Zone
from ..call_sites import CallSiteRecorder
from .kind import CauseKind, ConditionShim

_HOUR = 3600 * SECOND
_EPOCH = 1_700_006_400.0  # a midnight
# These cover every day of the week, every part of the day and of the year, and a later decade.
_SHIFTS = [(52 * n + 4046 * (n == 0)) * 24 * _HOUR + (n + 1) * 11_837_371_113 for n in range(7)]
#: By setting: how far ahead the clocks are, and how fast they go against game time.
_SKEWS = ((0, 1.0), (0, 0.13), (0, 23.7), *((shift, 1.0) for shift in _SHIFTS))
_READ_COST = 20  # microseconds, or a loop that waits by reading a clock would never end


class _SkewedClock(ConditionShim):
    epoch = _EPOCH

    def __init__(self, call_sites: CallSiteRecorder, setting: int) -> None:
        self._call_sites, (self._shift, self._rate) = call_sites, _SKEWS[setting]
        self._frame_start = self._now = 0
        call_sites.through = ("datetime", "uuid", "timeit", "sched", "calendar")
        clocks.install(call_sites, self)
        call_sites.stack.enter_context(when_imported("pygame", self._install_in_pygame))

    def before(self, step: Step) -> None:
        self._frame_start = self._now = max(self._now, self._frame_start + round(step.dt * SECOND))

    def read(self) -> int:
        return self._since_start(self._shift)

    def zone_at(self, seconds: float) -> Zone:
        return Zone()

    def _since_start(self, shift: int) -> int:
        self._now += _READ_COST
        return round(self._now * self._rate) + shift if self._call_sites.is_chosen else self._now

    def _install_in_pygame(self) -> None:
        import pygame

        def ticks() -> int:
            self._call_sites.note(sys._getframe(1))
            return self._since_start(self._shift % _HOUR) // MS

        class Clock:
            _last = _time = _raw = 0

            def tick(self, framerate: float = 0) -> int:
                now = ticks()
                self._raw, self._last = now - self._last, now
                self._time = max(self._raw, int(1000 / framerate) if framerate > 0 else 0)
                return self._time

            tick_busy_loop = tick

            def get_time(self) -> int:
                return self._time

            def get_rawtime(self) -> int:
                return self._raw

            def get_fps(self) -> float:
                return 1000 / self._time if self._time else 0.0

        # `Experiment.is_caused_by_driver` knows our shims by this prefix.
        Clock.__qualname__ = "stand-in clock"
        self._call_sites.set(pygame, Clock=Clock)
        self._call_sites.set(pygame.time, Clock=Clock, get_ticks=ticks)


KIND = CauseKind(
    name="wall-clock",
    meaning="the state depends on a real clock",
    advice="Count game time by adding up dt, and keep real clocks out of the state.",
    conditions={"shifted clock": range(3, len(_SKEWS)), "slowed clock": range(1, 3)},
    precedence=30,
    skip_reason=lambda game: "a script's clocks are on game time" if game.has_game_time else None,
    needs_use=True,
    install=_SkewedClock,
    held_as="clocks",
    source="a clock",
    varies_by_line=True,
)
