"""The process that runs the game. It reads its request from a mailbox, and reports there."""

import gc

if __name__ == "__main__":
    gc.disable()  # it would take a fifth of the time of these imports, and find next to nothing

import contextlib
import faulthandler
import importlib
import os
import pickle
import signal
import sys
import traceback
from _thread import allocate_lock, get_ident, start_new_thread
from collections.abc import Iterable
from pathlib import Path
from types import FrameType
from typing import IO, Any

from ...engine import UsageError
from ...engine.crash import Owns
from ...engine.hosts import class_game  # noqa: F401  (most of which a script needs too)
from ...engine.loading.own_files import TOOL_PACKAGES
from ...engine.patches import after_the_run
from ...engine.tool_work import this_thread
from ..file.destination import is_full
from ..file.system import try_lock
from ..file.temporary import no_room
from ..model.results import Result
from ..run.driver import Driver
from ..run.heartbeat import Heartbeat
from ..run.outcome import RunFacts
from ..run.session import Caller, import_ours, run_here
from .death import TOOL_FAILED
from .head_start import mailbox_path
from .interrupts import STOP_SIGNALS, end_with_parent, hold_interrupts
from .mailbox import ChildReport, Mailbox, store

_POLL = 0.1
_LONGEST_STALL = 3600.0
_POLLS_BEFORE_STALL = 5
_WORKING_PACKAGES = tuple(f"simreplay.{name}" for name in ("statediff", "engine", "playback"))
_DEBUGGERS = ("bdb.py", "pydevd.py")


class _Parent(Caller):
    def __init__(self, mailbox: Mailbox) -> None:
        self.scratch, self._mailbox, self._process = mailbox.folder, mailbox, os.getpid()

    def take_facts(self, facts: RunFacts, is_own: Owns) -> None:
        if os.getpid() == self._process:  # a fork may outlive the mailbox
            self._mailbox.post(ChildReport(facts, is_own))

    def take_answer(self, answer: Any) -> None:
        store(self._mailbox.answer, answer)

    def abandon(self, result: Result) -> None:
        self._mailbox.post(ChildReport(result=result))
        os._exit(0)


def _picklable(error: UsageError) -> UsageError:
    """Converts it to our nearest base class, since the parent cannot unpickle a game's subclass."""
    kinds = (kind for kind in type(error).__mro__ if kind.__module__.startswith(TOOL_PACKAGES))
    return next(kind for kind in kinds if issubclass(kind, UsageError))(str(error))


def main(folder: str, may_stay: bool = False) -> None:
    """With `may_stay` it returns only if the process is fit for another run, and else exits."""
    mailbox = Mailbox(Path(folder))
    settings, driver = pickle.loads(mailbox.request.read_bytes())
    heartbeat = Heartbeat(mailbox.heartbeat)
    _stop_on_signals(heartbeat)
    hold_interrupts(False)
    if heartbeat.is_stopped:
        os._exit(0)
    end_with_parent()
    stack = mailbox.stack.open("w", encoding="utf-8")
    faulthandler.enable(stack, all_threads=False)
    if hasattr(signal, "SIGUSR1"):
        faulthandler.register(signal.SIGUSR1, stack, all_threads=False)
    watch = _Watch(mailbox, heartbeat, stack, settings.timeout)
    process = os.getpid()
    try:
        report = ChildReport(result=run_here(settings, driver, heartbeat, _Parent(mailbox)))
    except UsageError as error:
        report = ChildReport(error=_picklable(error))
    except Exception as error:
        failed = UsageError(f"{TOOL_FAILED}\n{traceback.format_exc()}")
        report = ChildReport(error=no_room(error) if is_full(error) else failed)
    if os.getpid() != process:  # a fork of the game's has fallen through to here
        may_stay = False
    else:
        mailbox.post(report)
    if may_stay and report.result and watch.is_only_other_thread():
        gc.collect()  # while a finalizer of the game's still meets the overlay
        after_the_run.close()
        watch.stop()
        faulthandler.disable()
        stack.close()  # Windows removes no file that is open
        heartbeat.close()
    elif may_stay or type(driver) is not Driver or settings.has_overlay:
        os._exit(0)  # the host has shut it down, and what is left of it must not reach the disk


def preload(modules: Iterable[str]) -> None:
    """For a process that is started before its run is known."""
    import_ours()
    for name in modules:
        with contextlib.suppress(Exception):  # the run will meet it too, and say so
            importlib.import_module(name)


def _stop_on_signals(heartbeat: Heartbeat) -> None:
    def stop(*_: object) -> None:
        heartbeat.stop()

    def forget() -> None:
        """Or `terminate` on a worker that the game forks would stop the run, and not the worker."""
        if signal.getsignal(signal.SIGTERM) is stop:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)

    for number in STOP_SIGNALS:
        signal.signal(number, stop)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=forget)


class _Watch:
    """A thread that answers the parent, and ends the process if the parent has died."""

    def __init__(self, mailbox: Mailbox, heartbeat: Heartbeat, stack: IO[str], timeout: float):
        self._heartbeat, self._stack, self._game_thread = heartbeat, stack, get_ident()
        self._stall_watch = _StallWatch(heartbeat, self._game_thread, mailbox)
        self._stall = min(timeout / 2 + 2 * _POLL, _LONGEST_STALL)
        self._wanted, self._running = allocate_lock(), allocate_lock()
        self._wanted.acquire()
        self._running.acquire()
        # Not a `threading.Thread`, which the game could see, and wait for.
        self._ident = start_new_thread(self._run, (mailbox.lock,))

    def is_only_other_thread(self) -> bool:
        return sys._current_frames().keys() <= {self._game_thread, self._ident}

    def stop(self) -> None:
        self._wanted.release()
        self._running.acquire()

    def _run(self, lock: Path) -> None:
        this_thread.are_shims_off = True
        parents_lock = os.open(lock, os.O_RDWR)
        while not try_lock(parents_lock):
            if not hasattr(signal, "SIGUSR1"):
                # A hang in C stops this thread too. Then this timer is not set anew, and goes off.
                faulthandler.dump_traceback_later(self._stall, file=self._stack)
            if self._wanted.acquire(timeout=_POLL):
                faulthandler.cancel_dump_traceback_later()
                os.close(parents_lock)
                return self._running.release()
            self._poll()
        os._exit(1)

    def _poll(self) -> None:
        if self._heartbeat.is_stack_wanted:
            faulthandler.dump_traceback(self._stack, all_threads=True)
            os._exit(1)
        if _is_in_debugger(self._game_thread):
            self._heartbeat.beat(busy=True)
        self._stall_watch.poll()


class _StallWatch:
    """Finds the game's code stuck within the tool's work: a finalizer, a reader or a handler."""

    def __init__(self, heartbeat: Heartbeat, thread: int, mailbox: Mailbox) -> None:
        self._heartbeat, self._thread, self._mailbox = heartbeat, thread, mailbox
        self._work_id: int | None = None
        self._polls = 0
        self._call: FrameType | None = None

    def poll(self) -> None:
        work_id, before = self._heartbeat.tool_work_id, self._call
        self._polls = self._polls + 1 if work_id and work_id == self._work_id else 0
        self._work_id = work_id
        # Only in a long block, since reading the stack keeps a frame's variables alive.
        self._call = self._outermost_game_call() if self._polls > _POLLS_BEFORE_STALL else None
        if work_id and self._call and self._call is before:
            self._heartbeat.charge_to_game(work_id)

    def _outermost_game_call(self) -> FrameType | None:
        """Of the game's calls since the tool's code last ran. None if the tool's is running."""
        found, is_own = None, self._mailbox.report().is_own
        frame = sys._current_frames().get(self._thread)
        while frame and is_own:
            if is_own(frame.f_code.co_filename):
                found = frame
            elif str(frame.f_globals.get("__name__")).startswith(_WORKING_PACKAGES):
                break
            frame = frame.f_back
        return found


def _is_in_debugger(thread: int) -> bool:
    # Reading the stack keeps a frame's variables alive for a moment, so avoid it if possible.
    if "bdb" not in sys.modules and "pydevd" not in sys.modules:
        return False
    frame = sys._current_frames().get(thread)
    while frame and not frame.f_code.co_filename.endswith(_DEBUGGERS):
        frame = frame.f_back
    return frame is not None


if __name__ == "__main__":
    gc.freeze()
    gc.enable()
    if path := mailbox_path(sys.argv.pop()):
        main(path)
