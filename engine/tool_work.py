"""Marks when the tool's own code, and not the game's, is running in the game's process."""

import contextlib
import threading
from collections.abc import Iterator


class _ThisThread(threading.local):
    #: Whether a replaced function acts as the real one.
    are_shims_off = False
    is_in_tool = False
    #: A single counter, incremented whenever this thread enters or leaves tool work.
    counter: memoryview | list[int] = [0]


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

    __slots__ = ("_before",)

    def __enter__(self) -> None:
        thread = this_thread
        self._before = thread.is_in_tool, thread.are_shims_off
        thread.counter[0] += not thread.is_in_tool
        thread.is_in_tool = thread.are_shims_off = True

    def __exit__(self, *_: object) -> None:
        thread = this_thread
        thread.is_in_tool, thread.are_shims_off = self._before
        thread.counter[0] += not thread.is_in_tool


@contextlib.contextmanager
def shims(*, on: bool) -> Iterator[None]:
    """Switches shims off for a shim's own calls, or on for game code run during tool work."""
    before, this_thread.are_shims_off = this_thread.are_shims_off, not on
    try:
        yield
    finally:
        this_thread.are_shims_off = before
