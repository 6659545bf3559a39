"""Game time. It moves only by what is recorded, or follows from that, so a replay sees the same."""

import time
from _thread import get_ident
from collections.abc import Callable

from ..display.pacing import LONGEST_LAG
from .answers import Answers
from .clocks import MS, SECOND, Zone

_WORK = MS  # what a headless frame's own work is said to take, so that no raw time is 0
_LEAST_WORK = 50
# One pass of a loop may present many times. For this many frames after a wait, they take no time.
_PACED_FOR = 64
# A loop that waits by reading a clock would never end.
# So past this many reads in a frame, each takes time.
_FREE_READS, _READ_COST = 5000, 100
# A loop that works until its time is up must see that work take time. Most frames take less.
_NOTICED_LAG, _LONGEST_JUMP = 10 * MS, 2**32
_ZONE_STEP = 900  # seconds: no zone changes its clocks in between


class GameClock:
    """With `sleep` it keeps to real time."""

    def __init__(self, sleep: Callable[[float], None] | None, answers: Answers) -> None:
        self.now, self._answers = 0, answers
        #: When the run began, as seconds since 1970; and how far local time is ahead of UTC.
        self.epoch, self.zone = 0.0, 0
        #: By how much the clock is put on at each of these reads of this frame.
        self.lags: dict[int, int] = {}
        #: If set, real time that passes within a frame is seen by the game, and told to this.
        self.on_lag: Callable[[int, int], None] | None = None
        self._thread = get_ident()
        #: Each is called when time has moved.
        self.watchers: list[Callable[[], None]] = []
        #: Gives the times at which a timer's event is due.
        self.alarms: Callable[[], list[int]] = list
        self._frame_start = self._reads = self._paced_frames = 0
        self._sleep = sleep
        self._real_start: float | None = None

    def read(self) -> int:
        if get_ident() != self._thread:
            return self.now
        self._reads += 1
        if self.on_lag and self._real_start is not None:
            behind = round((time.perf_counter() - self._real_start) * SECOND) - self.now
            if behind > _NOTICED_LAG:
                self.on_lag(self._reads, behind := min(behind, _LONGEST_JUMP))
                self.advance_to(self.now + behind)
        elif self._reads in self.lags:
            self.advance_to(self.now + self.lags[self._reads])
        if self._reads > _FREE_READS:
            self.advance_to(self.now + _READ_COST)
        return self.now

    def zone_at(self, seconds: float) -> Zone:
        """A person's machine is asked, once for each quarter of an hour that the game looks at."""
        start = int(seconds // _ZONE_STEP) * _ZONE_STEP

        def real() -> tuple[int, str, int]:
            local = time.localtime(max(0, start))  # Windows knows no earlier time
            return local.tm_gmtoff, local.tm_zone, local.tm_isdst

        return Zone(*self._answers.ask(f"zone at {start}", real, (self.zone, "UTC", 0)))

    def wait(self, duration: float) -> None:
        if duration >= 1:
            self.keep_rate(self.now + round(duration))

    def keep_rate(self, moment: int) -> None:
        """Waits as a game does that sets its own rate."""
        self._paced_frames = _PACED_FOR
        self.advance_to(moment)

    def forget_rate(self) -> None:
        self._paced_frames = 0

    def advance_to(self, moment: int) -> None:
        if moment <= self.now:
            return
        self.now = moment
        if self._sleep:
            self._sleep(max(0.0, -self._lag()))
        for watcher in self.watchers:
            watcher()

    def _lag(self) -> float:
        """How far real time is ahead. What is past the longest lag is forgiven."""
        real = time.perf_counter() - self.now / SECOND
        self._real_start = (
            real if self._real_start is None else max(self._real_start, real - LONGEST_LAG)
        )
        return real - self._real_start

    def start_frame(self, dt: float) -> None:
        """A frame's dt is the game time from the start of the last frame to its own."""
        self.advance_to(self._frame_start + round(dt * SECOND))
        self._frame_start, self._reads = self.now, 0
        self.lags.clear()

    def scheduled_dt(self, timestep: float, is_forced: bool = False) -> float:
        """The game's own waits set its rate. One that has none gets the timestep."""
        waited = self.now - self._frame_start
        self._paced_frames = max(0, self._paced_frames - 1)
        if waited or self._paced_frames:
            own = (waited + _WORK if waited else _LEAST_WORK) / SECOND
            return max(own, timestep) if is_forced else own
        return timestep

    def measured_dt(self) -> float:
        return (
            self.now - self._frame_start + max(_LEAST_WORK, round(self._lag() * SECOND))
        ) / SECOND
