"""Lets Ctrl-C end a run between two frames, and not in the middle of one."""

import contextlib
import signal
import sys
import threading
from collections.abc import Callable, Iterator

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
#: Windows sends SIGBREAK for Ctrl-Break, and when the console is closed.
STOP_SIGNALS = [signal.SIGINT, signal.SIGTERM, *filter(None, [getattr(signal, "SIGBREAK", None)])]


def hold_interrupts(is_held: bool) -> None:
    """While held, Ctrl-C waits, in this thread and in any process that it starts."""
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_BLOCK if is_held else signal.SIG_UNBLOCK, [signal.SIGINT])


@contextlib.contextmanager
def on_interrupt(handler: Callable[[], None], on_hangup: bool = False) -> Iterator[None]:
    numbers = [*STOP_SIGNALS]
    if (
        on_hangup
        and hasattr(signal, "SIGHUP")
        and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN
    ):
        numbers.append(signal.SIGHUP)
    if threading.current_thread() is not threading.main_thread():
        numbers.clear()
    before = {number: signal.signal(number, lambda *_: handler()) for number in numbers}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)


def end_with_parent() -> None:
    """On Linux, asks the kernel to kill this process when its parent dies."""
    if sys.platform == "linux":
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def adopt_orphans() -> None:
    """On Linux, makes this process the parent of checkpoints, which a container may never reap."""
    if sys.platform == "linux":
        _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def _prctl(option: int, value: int) -> None:
    import ctypes

    ctypes.CDLL(None).prctl(option, int(value), 0, 0, 0)
