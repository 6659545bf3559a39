"""A few words of memory through which a run shows that it is alive, and is asked to stop."""

import contextlib
import mmap
from collections.abc import Iterator
from pathlib import Path
from time import sleep

from ...engine.run import Frame, Listener, Source, Step

# Indexes of the words. A frame's number is stored plus one, so that zero means none yet.
_BEATS, _BUSY, _BEGUN, _FINISHED, _HASH, _TOTAL, _STOP, _DUMP, _SECONDS, _SET_UP = range(10)
# A counter that is odd within a `ToolWork` block; and its value in a block where the game is stuck.
_TOOL_WORK, _STUCK_IN_GAME = 10, 11
_CHECKPOINT = 12
SIZE = 8 * 13


class Heartbeat(Listener):
    """With a path it is a mapped file, which the parent and the child share."""

    def __init__(self, path: Path | None = None) -> None:
        self._memory: mmap.mmap | bytearray = bytearray(SIZE)
        if path:
            with path.open("r+b") as file:
                self._memory = mmap.mmap(file.fileno(), SIZE)
        self._words = memoryview(self._memory).cast("Q")
        self._floats = memoryview(self._memory).cast("d")
        self.tool_work = self._words[_TOOL_WORK : _TOOL_WORK + 1]
        self._dt = 0.0

    def close(self) -> None:
        self.tool_work.release()
        self._words.release()
        self._floats.release()
        if isinstance(self._memory, mmap.mmap):
            self._memory.close()

    def guard(self, source: Source) -> Source:
        """Ends the source when asked to stop. Time spent waiting for it is not the game's."""
        words = self._words
        while not words[_STOP]:
            words[_BUSY] = 0
            given = next(source, None)
            if given is None:
                return
            yield given

    def before(self, step: Step) -> None:
        words = self._words
        words[_BEATS] += 1
        words[_BEGUN], words[_BUSY], self._dt = step.frame, 1, step.dt

    def after(self, frame: Frame) -> None:
        self._words[_BEATS] += 1  # first, or set-up's time would count toward a frame's limit
        self._words[_HASH], self._words[_FINISHED] = frame.snapshot.hash, frame.number + 1
        self._floats[_SECONDS] += self._dt

    def beat(self, busy: bool) -> None:
        self._words[_BEATS] += 1
        self._words[_BUSY] = busy

    def charge_to_game(self, work_id: int) -> None:
        self._words[_STUCK_IN_GAME] = work_id

    @property
    def tool_work_id(self) -> int | None:
        """Identifies the current `ToolWork` block. None while the game's code is running."""
        count = self._words[_TOOL_WORK]
        return count if count % 2 and count != self._words[_STUCK_IN_GAME] else None

    def set_up_until(self, frame: int) -> None:
        self._words[_SET_UP] = frame
        self.beat(busy=True)

    def set_up_again(self) -> None:
        self._words[_BEGUN] = self._words[_FINISHED] = 0
        self.beat(busy=True)

    @property
    def is_setting_up(self) -> bool:
        return self._words[_FINISHED] <= self._words[_SET_UP]

    @contextlib.contextmanager
    def waiting(self) -> Iterator[None]:
        """The time in this block does not count toward a hang."""
        was_busy = bool(self._words[_BUSY])
        self.beat(busy=False)
        try:
            yield
        finally:
            self.beat(was_busy)

    def sleep(self, seconds: float) -> None:
        with self.waiting():
            sleep(seconds)

    def stop(self) -> None:
        self._words[_STOP] = 1

    def ask_for_stack(self) -> None:
        self._words[_DUMP] = 1

    @property
    def checkpoint(self) -> int:
        """A number by which a driver notes how far it has come. It outlives an abort."""
        return self._words[_CHECKPOINT]

    @checkpoint.setter
    def checkpoint(self, number: int) -> None:
        self._words[_CHECKPOINT] = number

    def expect(self, frames: int) -> None:
        self._words[_TOTAL] = frames

    @property
    def beats(self) -> int | None:
        """A number that changes while all is well. None while the game's code is not running."""
        return self._words[_BEATS] if self._words[_BUSY] else None

    @property
    def begun(self) -> int:
        return self._words[_BEGUN]

    @property
    def finished(self) -> int | None:
        return self._words[_FINISHED] - 1 if self._words[_FINISHED] else None

    @property
    def hash(self) -> str | None:
        return f"{self._words[_HASH]:016x}" if self._words[_FINISHED] else None

    @property
    def seconds(self) -> float:
        return round(self._floats[_SECONDS], 6)

    @property
    def total(self) -> int | None:
        return self._words[_TOTAL] or None

    @property
    def is_stopped(self) -> bool:
        return bool(self._words[_STOP])

    @property
    def is_stack_wanted(self) -> bool:
        return bool(self._words[_DUMP])
