"""Keeps a run in step with the wall clock."""

import time
from collections.abc import Callable

#: Seconds. After a longer stall the game goes on from where it was, and does not race to catch up.
LONGEST_LAG = 0.25
_LONGEST_UNSHOWN = 0.1
_SHORTEST_DT = 1e-6


class Pacer:
    """An accumulator: real time is paid in, and each frame draws its dt out.

    So game time keeps to real time whatever the display's rate. While the game is behind, frames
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
        self._owed = self._unshown = 0.0

    def _pay_in(self) -> None:
        now = self._clock()
        passed, self._last = 0.0 if self._last is None else now - self._last, now
        self._owed += passed
        self._unshown += passed

    def wait(self, dt: float, show: Callable[[], None]) -> None:
        """Returns when a frame of this length is due, having shown the last if there was time."""
        self._pay_in()
        if self._owed < dt or not self._longest_lag or self._unshown >= _LONGEST_UNSHOWN:
            show()
            self._pay_in()
            self._unshown = 0.0
        if self._owed < dt:
            self._sleep(dt - self._owed)
            self._pay_in()
        self._owed = min(self._owed - dt, self._longest_lag)

    def measure(self) -> float:
        """The time since this was last called, as a dt."""
        self._pay_in()
        passed, self._owed = self._owed, 0.0
        return min(max(passed, _SHORTEST_DT), LONGEST_LAG)
