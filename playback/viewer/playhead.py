"""Which frame is to be shown: pause, speed, steps and seeks."""

import time
from bisect import bisect_left, bisect_right

from .frame_cache import FrameCache
from .shots import Screenshot

_SPEEDS = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8, 16)
_LONGEST_TICK = 0.1  # seconds


class ViewerPlayhead:
    def __init__(self, cache: FrameCache, first: int) -> None:
        self._cache, self._speed = cache, _SPEEDS.index(1)
        #: The frame to show, and the latest shot, which may be of another frame during a seek.
        self.frame, self.shot = first, Screenshot(-1)
        self.is_paused = bool(first)
        self.moved_at = 0.0
        self._seconds = cache.timeline.seconds[first]

    @property
    def is_seeking(self) -> bool:
        return self.shot.frame != self.frame and (self.is_paused or self.shot.frame < 0)

    @property
    def status(self) -> str:
        speed = _SPEEDS[self._speed]
        rate = "" if speed == 1 else f" x{speed}" if speed > 1 else f" x1/{round(1 / speed)}"
        return "seeking" if self.is_seeking else ("paused" if self.is_paused else "playing") + rate

    def advance(self, passed: float) -> None:
        """Waits for a frame that has not arrived. Pauses at the divergence and at the end."""
        cache = self._cache
        if not self.is_paused and self.shot.frame == self.frame:
            self._seconds += min(passed, _LONGEST_TICK) * _SPEEDS[self._speed]
            self.frame = max(self.frame, cache.timeline.frame_at(self._seconds))
        shot, found = cache.get(self.frame), cache.divergence
        self.frame = min(self.frame, cache.last)
        is_passed = shot and found and 0 <= self.shot.frame < found.frame <= shot.frame
        if found and is_passed and not self.is_paused:
            self.seek(found.frame)
        elif shot:
            self.shot, self.is_paused = shot, self.is_paused or shot.frame == cache.last

    def seek(self, frame: int) -> None:
        self.frame = min(max(frame, 0), self._cache.last)
        self._seconds = self._cache.timeline.seconds[self.frame]
        self.is_paused, self.moved_at = True, time.monotonic()

    def step(self, direction: int, is_long: bool) -> None:
        """Moves by a frame or, with `is_long`, by a second."""
        timeline = self._cache.timeline
        far = timeline.frame_at(timeline.seconds[self.frame] + direction)
        self.seek(far if is_long and far != self.frame else self.frame + direction)

    def jump(self, direction: int, marks: list[int]) -> None:
        at = (
            bisect_right(marks, self.frame) if direction > 0 else bisect_left(marks, self.frame) - 1
        )
        self.seek(marks[min(max(at, 0), len(marks) - 1)])

    def toggle(self) -> None:
        is_paused = self.is_paused
        if self.frame == self._cache.last:
            self.seek(0)
        self.is_paused = not is_paused

    def change_speed(self, steps: int) -> None:
        self._speed = min(max(self._speed + steps, 0), len(_SPEEDS) - 1)
