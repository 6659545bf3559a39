"""Lets Ctrl-C end a run between two frames, and not in the middle of one."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def on_interrupt(handler: Callable[[], None], on_hangup: bool = False) -> Iterator[None]:
    numbers = [signal.SIGINT, signal.SIGTERM]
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
