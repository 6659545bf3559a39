"""The process that runs the game. It reads its settings from, and reports to, a scratch folder."""

import faulthandler
import os
import pickle
import signal
import sys
import time
import traceback
from _thread import get_ident, start_new_thread
from pathlib import Path
from types import FrameType
from typing import IO

from ..engine import UsageError
from ..engine.own_files import owns
from ..engine.tool_work import this_thread
from .death import TOOL_FAILED
from .destination import is_full
from .interrupts import hold_interrupts
from .locks import try_lock
from .pulse import Pulse
from .results import Result
from .scratch import Report, Scratch, no_room
from .session import Parent, run_here

_POLL = 0.1
_LONGEST_STALL = 3600.0
_PR_SET_PDEATHSIG = 1
_LOOKS_BEFORE_STALL = 5
_WORKING_PACKAGES = tuple(f"simreplay.{name}" for name in ("statediff", "engine", "playback"))
_DEBUGGERS = ("bdb.py", "pydevd.py")


class _Parent(Parent):
    def __init__(self, scratch: Scratch) -> None:
        self.scratch, self._post = scratch.folder, scratch.post

    def tell(self, so_far: Result, folder: Path) -> None:
        self._post(Report(so_far, folder))

    def abandon(self, result: Result) -> None:
        self._post(Report(result, is_final=True))
        os._exit(0)


def main(folder: str) -> None:
    scratch = Scratch(Path(folder))
    settings, pulse = pickle.loads(scratch.settings.read_bytes()), Pulse(scratch.pulse)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: pulse.stop())
    hold_interrupts(False)
    if pulse.is_stopped:
        return
    _end_with_parent()
    stack = scratch.stack.open("w", encoding="utf-8")
    faulthandler.enable(stack, all_threads=False)
    if hasattr(signal, "SIGUSR1"):
        faulthandler.register(signal.SIGUSR1, stack, all_threads=False)
    # Not a `threading.Thread`, which the game could see, and wait for.
    start_new_thread(_keep_watch, (scratch, pulse, stack, get_ident(), settings.timeout))
    process = os.getpid()
    try:
        report = Report(run_here(settings, pulse, _Parent(scratch)), is_final=True)
    except UsageError as error:
        report = Report(error=str(error))
    except Exception as error:
        failed = f"{TOOL_FAILED}\n{traceback.format_exc()}"
        report = Report(error=str(no_room(error)) if is_full(error) else failed)
    if os.getpid() == process:  # and not a fork of the game's that has fallen through to here
        scratch.post(report)
    if settings.rig or settings.has_overlay:
        os._exit(0)  # the host has shut it down, and what is left of it must not reach the disk


def _end_with_parent() -> None:
    """Where the system can, it kills this process even when it hangs in C."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL), 0, 0, 0)


def _keep_watch(
    scratch: Scratch, pulse: Pulse, stack: IO[str], game_thread: int, timeout: float
) -> None:
    this_thread.are_shims_off = True
    parents_lock, sleep = os.open(scratch.lock, os.O_RDWR), time.sleep
    stall_watch = _StallWatch(pulse, game_thread, scratch)
    while not try_lock(parents_lock):
        if not hasattr(signal, "SIGUSR1"):
            # A hang in C stops this thread too. Then this timer is not set anew, and goes off.
            stall = min(timeout / 2 + 2 * _POLL, _LONGEST_STALL)
            faulthandler.dump_traceback_later(stall, file=stack)
        sleep(_POLL)
        if pulse.is_stack_wanted:
            faulthandler.dump_traceback(stack, all_threads=True)
            os._exit(1)
        if _is_in_debugger(game_thread):
            pulse.beat(busy=True)
        stall_watch.look()
    os._exit(1)


class _StallWatch:
    """Finds the game's code stuck within the tool's work: a finalizer, a reader or a handler."""

    def __init__(self, pulse: Pulse, thread: int, scratch: Scratch) -> None:
        self._pulse, self._thread, self._scratch = pulse, thread, scratch
        self._stretch: int | None = None
        self._looks = 0
        self._call: FrameType | None = None

    def look(self) -> None:
        stretch, before = self._pulse.tool_stretch, self._call
        self._looks = self._looks + 1 if stretch and stretch == self._stretch else 0
        self._stretch = stretch
        # Only in a long stretch, since a look keeps a frame's variables alive.
        self._call = self._games_call() if self._looks > _LOOKS_BEFORE_STALL else None
        if stretch and self._call and self._call is before:
            self._pulse.charge_to_game(stretch)

    def _games_call(self) -> FrameType | None:
        """The outermost call of the game's own that the tool's code has led to."""
        found, folder = None, self._scratch.report().folder
        frame = sys._current_frames().get(self._thread)
        while frame and folder:
            if owns(folder, frame.f_code.co_filename):
                found = frame
            elif str(frame.f_globals.get("__name__")).startswith(_WORKING_PACKAGES):
                break
            frame = frame.f_back
        return found


def _is_in_debugger(thread: int) -> bool:
    # Only then is the stack looked at, since a look keeps a frame's variables alive for a moment.
    if "bdb" not in sys.modules and "pydevd" not in sys.modules:
        return False
    frame = sys._current_frames().get(thread)
    while frame and not frame.f_code.co_filename.endswith(_DEBUGGERS):
        frame = frame.f_back
    return frame is not None


if __name__ == "__main__":
    main(sys.argv.pop())
