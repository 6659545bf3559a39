"""What a recording tells of each frame with no game: its time, its keys and its messages."""

import contextlib
from array import array
from bisect import bisect_right
from pathlib import Path

from ...engine import UsageError
from ...engine.input.inputs import Controls
from ..file.recording import Recording


class Timeline:
    def __init__(self, path: Path) -> None:
        #: Of game time, at the end of each frame.
        self.seconds = array("d")
        self.messages: dict[int, tuple[str, ...]] = {}
        self._changes, self._controls = [0], [Controls()]
        with contextlib.closing(Recording(path)) as recording:
            self.name, self.header = recording.file.name, recording.header
            self.last, self.crash = recording.inputs, recording.crash
            for number, frame in enumerate(recording):
                controls, dt = frame.input or (Controls(), 0.0)
                self.seconds.append(dt + (self.seconds[-1] if number else 0.0))
                if controls[:3] != self._controls[-1][:3]:
                    self._changes.append(number)
                    self._controls.append(controls)
                if frame.messages:
                    self.messages[number] = tuple(map(str, frame.messages))

    def controls(self, frame: int) -> Controls:
        return self._controls[bisect_right(self._changes, frame) - 1]

    def frame_at(self, seconds: float) -> int:
        return max(0, bisect_right(self.seconds, seconds + 1e-9) - 1)

    def check(self, flag: str, frame: int) -> None:
        if not 0 <= frame <= self.last:
            raise UsageError(
                f"-{flag}={frame} is outside {self.name}, which has frames 0 to {self.last}. "
                "Choose one of those."
            )
