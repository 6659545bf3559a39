"""The `sim` command and the pytest plugin: they parse, call and print."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Sequence

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> int:
    # Ctrl-C is deferred until the imports are done, or it would show as an import's traceback.
    interrupts: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    if is_deferred := is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda number, _: interrupts.append(number))
    _open_closed_streams()
    # Not at the top: pytest imports this package in every project, for the plugin.
    from . import guess

    is_program = is_main and arguments is None and gc.isenabled()
    try:
        try:
            if is_program:
                guess.start(sys.argv[1:])
                gc.disable()  # imports make no garbage worth looking for
            from .entry import run
        finally:
            if is_program:
                gc.freeze()  # or Python would go through it all again as it exits
                gc.enable()
            if is_deferred:
                signal.signal(signal.SIGINT, signal.default_int_handler)
        return run(arguments, is_interrupted=bool(interrupts))
    finally:
        guess.current.drop()


def _open_closed_streams() -> None:
    """Otherwise the next file opened would get that descriptor, and the game would print to it."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:
            nowhere = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(nowhere, True)
            setattr(sys, name, os.fdopen(nowhere, mode, encoding="utf-8"))
