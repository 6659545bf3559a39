"""Runs the game in a child process, and watches it.

That lets the hash seed be set, and makes an abort, a segmentation fault or a hang a result.
"""

import contextlib
import os
import select
import signal
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Generic

from ...engine import UsageError
from ...engine.crash import Crash, Owns
from ...engine.loading import coverage
from ..file.recording import Recording
from ..file.system import sync_file, try_lock
from ..file.temporary import no_room, temporary_folder
from ..model.results import Progress, Result
from ..model.settings import Settings
from ..run.driver import Answer, Driver
from ..run.heartbeat import SIZE, Heartbeat
from ..run.outcome import RunFacts, conclude
from . import death
from .interrupts import on_interrupt
from .mailbox import Mailbox, load, store
from .spawn import HIDDEN, Child, Output, Server, memory_of, new_child

#: Describes a hang or a lack of memory, given the frame, the stack and the game's files.
_Fault = Callable[[int, str, Owns], Crash]

SET_UP_ALLOWANCE = 10  # times the time-out: importing and loading take longer than a frame
_POLL = 0.05
_LONGEST_TICK = 0.25  # a longer one means that we were suspended, and most likely the game too
_LONGEST_TOOL_WORK = 1800.0
_STOP_GRACE = 3.0
_STACK_GRACE = 0.5
_EXIT_GRACE = 2.0


@dataclass(frozen=True, slots=True, kw_only=True)
class ChildProcess:
    """The game runs in a child process, so that an abort or a hang is a result."""

    output: Output = HIDDEN
    #: Called often while the child runs. An exception from it kills the child.
    progress: Progress = lambda *_: None
    #: The folder in which the child's temporary folder is made. An overlay leaves it alone.
    within: Path | None = None
    #: Supplies the child, if its hash seed is the one that the run needs.
    server: Server | None = None


@dataclass(frozen=True, slots=True)
class Launched(Generic[Answer]):
    result: Result
    #: The last that the driver sent, if it sent any.
    answer: Answer | None
    #: `Heartbeat.checkpoint`, as the run left it.
    checkpoint: int = 0


def run_child(
    settings: Settings, driver: Driver[Answer], isolation: ChildProcess
) -> Launched[Answer]:
    with contextlib.ExitStack() as stack:
        mailbox = Mailbox(stack.enter_context(temporary_folder(isolation.within)))
        try:
            store(mailbox.request, (settings, driver))
            mailbox.heartbeat.write_bytes(bytes(SIZE))
            mailbox.reserve()
            try_lock(stack.enter_context(mailbox.lock.open("wb")).fileno())
        except OSError as error:
            raise no_room(error) from None
        heartbeat = stack.enter_context(contextlib.closing(Heartbeat(mailbox.heartbeat)))
        stack.enter_context(on_interrupt(heartbeat.stop))
        child = _start(mailbox.folder, settings.hash_seed or 0, isolation)
        try:
            fault = _watch(child, heartbeat, mailbox, settings, isolation.progress)
        finally:
            was_running = child.poll() is None
            child.kill()
            child.wait()
        status = None if was_running else child.returncode
        result = _result(settings, mailbox, heartbeat, status, fault)
        return Launched(result, load(mailbox.answer), heartbeat.checkpoint)


def _start(mailbox: Path, hash_seed: int, isolation: ChildProcess) -> Child:
    server = isolation.server
    supplied = server.start(mailbox) if server and server.hash_seed == hash_seed else None
    return supplied or new_child(mailbox, hash_seed, isolation.output)


class _Usage:
    """Splits the child's time and memory between the game and the tool, by sampling."""

    def __init__(self, heartbeat: Heartbeat) -> None:
        self._heartbeat, self._last = heartbeat, time.monotonic()
        self._beats, self._work_id = heartbeat.beats, heartbeat.tool_work_id
        self._is_same_work, self._memory, self._tool_memory = False, 0, 0
        #: In seconds: the game's since its last beat, the tool's in one block, and since a stop.
        self.game = self.tool = self.stopping = 0.0

    def sample(self) -> None:
        heartbeat, now = self._heartbeat, time.monotonic()
        tick, self._last = min(now - self._last, _LONGEST_TICK), now
        beats, work_id = heartbeat.beats, heartbeat.tool_work_id
        self._is_same_work = work_id is not None and work_id == self._work_id
        is_game_time = work_id is None and self._work_id is None
        self.game = self.game + tick * is_game_time if beats == self._beats else 0.0
        self.tool = self.tool + tick if self._is_same_work and beats is not None else 0.0
        self.stopping = self.stopping + tick if heartbeat.is_stopped else 0.0
        self._beats, self._work_id = beats, work_id

    @property
    def is_in_game(self) -> bool:
        return self._beats is not None

    def game_memory(self, process: int) -> int:
        before, self._memory = self._memory, memory_of(process)
        if before and self._is_same_work:
            self._tool_memory = max(0, self._tool_memory + self._memory - before)
        return self._memory - self._tool_memory


def _watch(
    child: Child, heartbeat: Heartbeat, mailbox: Mailbox, settings: Settings, progress: Progress
) -> _Fault | None:
    """Returns when the child has ended, or must be. The tool's own work counts toward no limit."""
    usage = _Usage(heartbeat)
    timeout = settings.timeout * (coverage.SLOWDOWN if settings.coverage else 1)
    while not _ends_within(child, _POLL):
        limit = timeout * (SET_UP_ALLOWANCE if heartbeat.is_setting_up else 1)
        usage.sample()
        progress(heartbeat.finished or 0, heartbeat.total)
        if usage.is_in_game and usage.game > limit:
            _ask_for_stack(child, heartbeat)
            return partial(death.hang, limit)
        if usage.tool > max(limit, _LONGEST_TOOL_WORK):
            raise UsageError(
                f"{death.TOOL_FAILED} It spent {usage.tool:.0f} s on one frame's state."
            )
        if settings.memory and usage.game_memory(child.pid) > settings.memory * 1_000_000:
            _ask_for_stack(child, heartbeat, _POLL)
            return partial(death.out_of_memory, settings.memory)
        # A thread of the game's can keep the process from exiting when the run is over.
        is_lingering = not usage.is_in_game and usage.game > _EXIT_GRACE
        if usage.stopping > _STOP_GRACE or (is_lingering and mailbox.report().is_over):
            break
    return None


def _ends_within(child: Child, seconds: float) -> bool:
    if isinstance(child, subprocess.Popen) and child.returncode is None:
        seconds = 0 if _await_exit(child.pid, seconds) else seconds
    with contextlib.suppress(subprocess.TimeoutExpired):
        child.wait(seconds)
    return child.returncode is not None


def _await_exit(process: int, seconds: float) -> bool:
    """Returns False if this system has no pidfd. `Popen.wait` polls, and so returns late."""
    with contextlib.suppress(OSError, AttributeError, ValueError), contextlib.ExitStack() as stack:
        stack.callback(os.close, handle := os.pidfd_open(process))
        select.select([handle], [], [], seconds)
        return True
    return False


def _ask_for_stack(child: Child, heartbeat: Heartbeat, grace: float = _STACK_GRACE) -> None:
    """A signal is answered even by a hang in C. Without signals, the child's thread answers."""
    if hasattr(signal, "SIGUSR1"):
        child.send_signal(signal.SIGUSR1)
    else:
        heartbeat.ask_for_stack()
    _ends_within(child, grace)


def _result(
    settings: Settings,
    mailbox: Mailbox,
    heartbeat: Heartbeat,
    status: int | None,
    fault: _Fault | None,
) -> Result:
    """`status` is None if it was we who ended the child."""
    report = mailbox.report()
    if report.error is not None:
        raise report.error
    if report.result:
        return report.result
    facts = report.facts or RunFacts(game=settings.game.name, seed=settings.seed)
    if fault is None and heartbeat.is_stopped:
        return conclude(facts, heartbeat, "interrupted", None)
    if report.is_own is None and fault:
        raise UsageError("Python passed -memory or -timeout before the game was loaded. Raise it.")
    if report.is_own is None:
        raise UsageError(
            f"Python ended with status {status} before the game was loaded.\n"
            "Unless something killed it, reinstall simreplay."
        )
    dump = mailbox.stack.read_text("utf-8", "replace")
    if fault:
        crash = fault(heartbeat.begun, dump, report.is_own)
    elif failure := death.tool_failure(dump, report.is_own):
        raise UsageError(failure)
    else:
        crash = death.death(heartbeat.begun, status or 0, dump, report.is_own)
    if settings.record and facts.has_recorded and settings.record.is_file():
        _note_in_recording(settings.record, crash, settings.sync)
    return conclude(facts, heartbeat, "crashed", crash)


def _note_in_recording(path: Path, crash: Crash, sync: bool) -> None:
    from ..file.writer import append_crash

    # Without the note the recording is still whole, and still replays the crash.
    with contextlib.suppress(OSError, UsageError), contextlib.closing(Recording(path)) as recording:
        if recording.crash is None and recording.ending is None:
            append_crash(path, recording.whole_until, crash)
            if sync:
                with path.open("r+b") as file:
                    sync_file(file.fileno())
