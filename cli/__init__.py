"""The `sim` command and the pytest plugin: they parse, call and print."""

import signal
import threading
from collections.abc import Sequence

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> int:
    # Ctrl-C is deferred until the imports are done, or it would show as an import's traceback.
    interrupts: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    if is_deferred := is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda number, _: interrupts.append(number))
    try:
        # Not at the top: pytest imports this package in every project, for the plugin.
        from .entry import run
    finally:
        if is_deferred:
            signal.signal(signal.SIGINT, signal.default_int_handler)
    return run(arguments, is_interrupted=bool(interrupts))
