"""Finds a thread that keeps its turn by waiting in a way that no shim sees."""

import time

WATCH_EVERY = 0.25  # real seconds

# After this many looks in a row a turn is stuck: normally, and with `is_given_longer`.
_BLOCKED_LOOKS, _BUSY_LOOKS = (4, 20), (40, 80)
_BLOCKED_BELOW = 0.05 * WATCH_EVERY  # seconds of the processor's time from one look to the next


class TurnWatch:
    def __init__(self) -> None:
        self._seen, self._work = (0, 0), time.process_time()
        self._blocked = self._busy = 0

    def is_stuck(self, turn: int | None, steps: int, is_given_longer: bool) -> bool:
        """`turn` is None while the running thread is excused, or keeps no other from running."""
        before, work = self._seen, self._work
        self._seen, self._work = (turn or 0, steps), time.process_time()
        if turn != before[0]:
            self._blocked = self._busy = 0
            return False
        self._blocked = self._blocked + 1 if self._work - work < _BLOCKED_BELOW else 0
        self._busy = self._busy + 1 if steps == before[1] else 0
        is_blocked = self._blocked >= _BLOCKED_LOOKS[is_given_longer]
        return is_blocked or self._busy >= _BUSY_LOOKS[is_given_longer]
