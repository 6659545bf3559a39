"""Marks when the tool's own code, and not the game's, is running in the game's process."""

import contextlib
import threading
from collections.abc import Iterator


class _ThisThread(threading.local):
    def __init__(self) -> None:
        #: Whether a replaced function acts as the real one.
        self.are_shims_off = False
        self.is_in_tool = False
        #: A single counter, incremented whenever this thread enters or leaves tool work.
        self.counter: memoryview | list[int] = [0]


this_thread = _ThisThread()


@contextlib.contextmanager
def counted_in(counter: memoryview) -> Iterator[None]:
    """Keeps the counter in shared memory, so that another process can tell who is running."""
    before, this_thread.counter = this_thread.counter, counter
    try:
        yield
    finally:
        this_thread.counter = before


class ToolWork:
    """In this block the shims are off, and time and faults are not charged to the game."""

    __slots__ = ("_thread", "_was_in_tool", "_were_shims_off")

    def __enter__(self) -> None:
        # The thread's dict is fetched once, since each access to a thread-local looks it up.
        thread = self._thread = this_thread.__dict__
        self._was_in_tool, self._were_shims_off = thread["is_in_tool"], thread["are_shims_off"]
        if not self._was_in_tool:
            thread["counter"][0] += 1
        thread["is_in_tool"] = thread["are_shims_off"] = True

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        thread = self._thread
        thread["is_in_tool"], thread["are_shims_off"] = self._was_in_tool, self._were_shims_off
        if not self._was_in_tool:
            thread["counter"][0] += 1


@contextlib.contextmanager
def shims(*, on: bool) -> Iterator[None]:
    """Switches shims off for a shim's own calls, or on for game code run during tool work."""
    before, this_thread.are_shims_off = this_thread.are_shims_off, not on
    try:
        yield
    finally:
        this_thread.are_shims_off = before
