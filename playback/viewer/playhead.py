"""Which frame of a film is to be shown: pause, speed, steps and seeks."""

import time
from bisect import bisect_left, bisect_right

from .frame_cache import FrameCache
from .shots import Shot

_SPEEDS = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8, 16)
_LONGEST_TICK = 0.1  # seconds


class Playhead:
    def __init__(self, frame_cache: FrameCache, first: int) -> None:
        self._frame_cache, self._speed = frame_cache, _SPEEDS.index(1)
        #: The frame that is wanted, and the last shot that came, which may be of another.
        self.frame, self.shot = first, Shot(-1)
        self.is_paused = bool(first)
        self.moved_at = 0.0
        self._seconds = frame_cache.timeline.seconds[first]

    @property
    def is_seeking(self) -> bool:
        return self.shot.frame != self.frame and (self.is_paused or self.shot.frame < 0)

    @property
    def status(self) -> str:
        speed = _SPEEDS[self._speed]
        rate = "" if speed == 1 else f" x{speed}" if speed > 1 else f" x1/{round(1 / speed)}"
        return "seeking" if self.is_seeking else ("paused" if self.is_paused else "playing") + rate

    def advance(self, passed: float) -> None:
        """Time waits for a frame that has yet to come. Play stops at the divergence and the end."""
        frame_cache = self._frame_cache
        if not self.is_paused and self.shot.frame == self.frame:
            self._seconds += min(passed, _LONGEST_TICK) * _SPEEDS[self._speed]
            self.frame = max(self.frame, frame_cache.timeline.frame_at(self._seconds))
        shot, found = frame_cache.get(self.frame), frame_cache.divergence
        self.frame = min(self.frame, frame_cache.last)
        if (
            shot
            and found
            and not self.is_paused
            and 0 <= self.shot.frame < found.frame <= shot.frame
        ):
            self.seek(found.frame)
        elif shot:
            self.shot, self.is_paused = shot, self.is_paused or shot.frame == frame_cache.last

    def seek(self, frame: int) -> None:
        self.frame = min(max(frame, 0), self._frame_cache.last)
        self._seconds = self._frame_cache.timeline.seconds[self.frame]
        self.is_paused, self.moved_at = True, time.monotonic()

    def step(self, way: int, is_long: bool) -> None:
        """By a frame, or by a second."""
        timeline = self._frame_cache.timeline
        far = timeline.frame_at(timeline.seconds[self.frame] + way)
        self.seek(far if is_long and far != self.frame else self.frame + way)

    def jump(self, way: int, marks: list[int]) -> None:
        at = bisect_right(marks, self.frame) if way > 0 else bisect_left(marks, self.frame) - 1
        self.seek(marks[min(max(at, 0), len(marks) - 1)])

    def toggle(self) -> None:
        is_paused = self.is_paused
        if self.frame == self._frame_cache.last:
            self.seek(0)
        self.is_paused = not is_paused

    def change_speed(self, steps: int) -> None:
        self._speed = min(max(self._speed + steps, 0), len(_SPEEDS) - 1)
