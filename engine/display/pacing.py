"""Keeps a run in step with the wall clock."""

import time
from collections.abc import Callable

#: In seconds. After a longer stall the game resumes where it was, and does not catch up.
LONGEST_LAG = 0.25
_LONGEST_UNSHOWN = 0.1
_SHORTEST_DT = 1e-6


class Pacer:
    """A time accumulator: elapsed real time is added, and each frame subtracts its dt.

    Game time follows real time at any display refresh rate. While the game is behind, frames
    are drawn and not shown, since showing one can block until the display's next refresh.
    """

    def __init__(
        self,
        clock: Callable[[], float] = time.perf_counter,
        sleep: Callable[[float], None] = time.sleep,
        longest_lag: float = LONGEST_LAG,
    ) -> None:
        self._clock, self._sleep, self._longest_lag = clock, sleep, longest_lag
        self._last: float | None = None
        self._lag = self._unshown = 0.0

    def _accumulate(self) -> None:
        now = self._clock()
        passed, self._last = 0.0 if self._last is None else now - self._last, now
        self._lag += passed
        self._unshown += passed

    def wait(self, dt: float, show: Callable[[], None]) -> None:
        """Waits until a frame of `dt` is due. Shows the previous frame first if there is time."""
        self._accumulate()
        if self._lag < dt or not self._longest_lag or self._unshown >= _LONGEST_UNSHOWN:
            show()
            self._accumulate()
            self._unshown = 0.0
        if self._lag < dt:
            self._sleep(dt - self._lag)
            self._accumulate()
        self._lag = min(self._lag - dt, self._longest_lag)

    def measure(self) -> float:
        """Returns the real time since the last call, clamped to a usable dt."""
        self._accumulate()
        passed, self._lag = self._lag, 0.0
        return min(max(passed, _SHORTEST_DT), LONGEST_LAG)
