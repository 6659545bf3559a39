"""Game time. It advances only by recorded or derived amounts, so a replay sees the same."""

import time
from _thread import get_ident
from collections.abc import Callable

from ..display.pacing import LONGEST_LAG
from .answers import Answers
from .clocks import MS, SECOND, Zone
from .forced_rate import ForcedRate
from .threads.scheduler import Scheduler

_WORK = MS  # the time charged for a headless frame's work, so that `get_rawtime` is never 0
_LEAST_WORK = 50
# A loop may present many times per wait, so this many frames after a wait take almost no time.
_PACED_FOR = 64
# A busy-wait on the clock would never end, so past this many reads in a frame each takes time.
_FREE_READS, _READ_COST = 5000, 100
# A time-limited loop must see its work take time, so real lag above this moves the clock.
_NOTICED_LAG, _LONGEST_JUMP = 10 * MS, 2**32
_ZONE_STEP = 900  # seconds: no zone changes its clocks in between
_LONGEST_LIMITER = 50 * MS  # a longer wait is a pause, and not the wait for the next frame


class GameClock:
    """Counts microseconds. If `sleep` is given, it uses that to keep pace with real time."""

    def __init__(self, sleep: Callable[[float], None] | None, answers: Answers) -> None:
        self.now, self._answers = 0, answers
        #: When the run began, as seconds since 1970; and how far local time is ahead of UTC.
        self.epoch, self.zone = 0.0, 0
        #: This frame's recorded jumps: microseconds, by the index of the read.
        self.lags: dict[int, int] = {}
        #: If set, the clock jumps to follow real time, and calls this with the read and the jump.
        self.on_lag: Callable[[int, int], None] | None = None
        self._thread = get_ident()
        #: Called whenever the time advances.
        self.watchers: list[Callable[[], None]] = []
        #: Returns the times at which timer events are due.
        self.alarms: Callable[[], list[int]] = list
        #: With none, only the main thread's waits move the time.
        self.scheduler: Scheduler | None = None
        #: Sleeps if an answer may be on its way from outside, which game time must not outrun.
        self.keep_pace: Callable[[float], None] = lambda _: None
        self.forced: ForcedRate | None = None
        self._frame_start = self._reads = self._libraries_reads = self._paced_frames = 0
        self._sleep = sleep
        self._real_start: float | None = None

    def read(self) -> int:
        if self._is_free_thread():
            return self._free_time()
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

    def read_for_game(self) -> int:
        """Reads the time and notes that the game sees it, which is not so for the mixer's reads."""
        self.note_read()
        return self.read()

    def note_read(self) -> None:
        if self.forced:
            self.forced.has_read = True

    def skips_limiter(self) -> bool:
        """Called for a wait that limits the frame rate. True if it must take no time."""
        if not self.forced or get_ident() != self._thread:
            return False
        self.forced.has_waited = True
        return True

    def read_for_library(self) -> int:
        """Is counted apart from the game's reads, since a library's may depend on its caches."""
        if self._is_free_thread():
            return self._free_time()
        self._libraries_reads += 1
        if self._libraries_reads > _FREE_READS:
            self.advance_to(self.now + _READ_COST)
        return self.now

    def _is_free_thread(self) -> bool:
        thread = get_ident()
        return thread != self._thread and not (self.scheduler and thread in self.scheduler.tasks)

    def _free_time(self) -> int:
        return (self.scheduler and self.scheduler.free_time()) or self.now

    def zone_at(self, seconds: float) -> Zone:
        """Asks the player's machine once for each quarter of an hour that the game looks at."""
        start = int(seconds // _ZONE_STEP) * _ZONE_STEP

        def real() -> tuple[int, str, int]:
            local = time.localtime(max(0, start))  # Windows knows no earlier time
            return local.tm_gmtoff, local.tm_zone, local.tm_isdst

        return Zone(*self._answers.ask(f"zone at {start}", real, (self.zone, "UTC", 0)))

    def wait(self, duration: float) -> None:
        if self.scheduler and self._is_free_thread():
            time.sleep(max(0, duration) / SECOND)
            return
        is_skipped = duration <= _LONGEST_LIMITER and self.skips_limiter()
        if duration >= 1 and not is_skipped:
            self.keep_rate(self.now + round(duration))
        else:
            self.advance_to(self.now)

    def keep_rate(self, moment: int) -> None:
        """Waits until `moment`, and notes that the game sets its own frame rate."""
        if not self.scheduler or get_ident() == self._thread:
            self._paced_frames = _PACED_FOR
        self.advance_to(moment)

    def forget_rate(self) -> None:
        if not self.scheduler or get_ident() == self._thread:
            self._paced_frames = 0

    def advance_to(self, moment: int) -> None:
        """Waits until `moment`, while the game's other threads run."""
        if self.scheduler and self.scheduler.sleep_until(moment):
            return
        if self.scheduler and self._is_free_thread():
            time.sleep(max(0, moment - self.now) / SECOND)
        else:
            self.pass_to(moment)

    def pass_to(self, moment: int) -> None:
        """Moves the clock without letting another thread run. It sleeps to keep pace."""
        if moment <= self.now:
            return
        before, self.now = self.now, moment
        if self._sleep:
            self._sleep(max(0.0, -self._lag()))
        else:
            self.keep_pace((moment - before) / SECOND)
        for watcher in self.watchers:
            watcher()

    def jump_to(self, moment: int) -> None:
        """Moves the clock without sleeping, for time that has already passed in the real world."""
        self.now = max(self.now, moment)
        for watcher in self.watchers:
            watcher()

    def _lag(self) -> float:
        """Returns how far real time is ahead, in seconds. Lag beyond `LONGEST_LAG` is dropped."""
        real = time.perf_counter() - self.now / SECOND
        self._real_start = (
            real if self._real_start is None else max(self._real_start, real - LONGEST_LAG)
        )
        return real - self._real_start

    def start_frame(self, dt: float) -> None:
        """A frame's dt is the game time from the start of the last frame to its own."""
        self.pass_to(self._frame_start + round(dt * SECOND))
        self._frame_start, self._reads, self._libraries_reads = self.now, 0, 0
        self.lags.clear()

    def scheduled_dt(self, timestep: float, is_forced: bool = False) -> float:
        """Returns a headless frame's dt: the time that the game waited, or else the timestep."""
        waited = self.now - self._frame_start
        self._paced_frames = max(0, self._paced_frames - 1)
        if waited or self._paced_frames:
            own = (waited + _WORK if waited else _LEAST_WORK) / SECOND
            return max(own, timestep) if is_forced else own
        return timestep

    def measured_dt(self) -> float:
        waited = self.now - self._frame_start
        return (waited + max(_LEAST_WORK, round(self._lag() * SECOND))) / SECOND
