"""Looks at the state after each line, and less often once that has taken too long."""

from collections.abc import Callable
from time import perf_counter
from types import FrameType

from ...statediff import Snapshot
from .trace import Moment, Spot

# After this much time, or this many bytes kept, it looks half as often.
_SECONDS, _BYTES = 0.5, 8 << 20


class Timeline:
    def __init__(self, look: Callable[[FrameType], Snapshot], window: range | None) -> None:
        self._look, self._window = look, window
        self._stride, self._spent, self._since = 1, 0.0, 0
        self.moments: list[Moment] = []

    def go_on_from(self, step: int) -> None:
        self._stride, self._spent, self._since = 1, 0.0, step

    def is_due(self, step: int) -> bool:
        is_wanted = not step % self._stride if self._window is None else step in self._window
        return is_wanted or not self.moments

    def look(self, step: int, spot: Spot | None, frame: FrameType) -> None:
        start = perf_counter()
        try:
            snapshot = self._look(frame)
        except Exception:  # in mid-frame an object may be half made, or `state()` may fail
            return
        self.add(step, spot, snapshot)
        self._spent += (perf_counter() - start) / _SECONDS
        if self._spent > 1:
            self._stride, self._spent = 2 * self._stride, 0.0

    def add(self, step: int, spot: Spot | None, snapshot: Snapshot) -> None:
        if not self.moments or self.moments[-1].hash != snapshot.hash:
            # Most parts are the very ones that the last moment has, and cost nothing to keep.
            new = {*snapshot.parts}.difference(self.moments[-1].parts) if self.moments else set()
            self._spent += (sum(map(len, new)) + 8 * len(snapshot.parts)) / _BYTES
            self.moments.append(Moment(self._since, step, spot, snapshot.hash, snapshot.parts))
        self._since = step
