"""Runs the game in a child process, and watches it.

So the hash seed can be set, and an abort, a segmentation fault or a hang is a result.
"""

import contextlib
import pickle
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ..engine import UsageError, coverage
from ..engine.crash import Crash
from ..engine.own_files import owns
from . import death, destination
from .interrupts import on_interrupt
from .locks import try_lock
from .outcome import conclude
from .preparation import prepare
from .processes import Child, memory_of, new_child
from .progress import Progress
from .pulse import SIZE, Pulse
from .recording import Recording
from .results import Result
from .scratch import Scratch, no_room, temporary_folder
from .settings import Settings
from .syncing import sync_file
from .trials import TrialOutput, with_trials

#: A limit that the game has passed. It is given the frame, the stack and the game's folder.
_Fault = Callable[[int, str, Path], Crash]

SET_UP_ALLOWANCE = 10  # times the time-out: importing and loading take longer than a frame
_POLL = 0.05
_LONGEST_TICK = 0.25  # a longer one means that we were suspended, and most likely the game too
_LONGEST_TOOL_WORK = 1800.0
_STOP_GRACE = 3.0
_STACK_GRACE = 0.5
_EXIT_GRACE = 2.0


def supervise(
    settings: Settings, *, progress: Progress = lambda *_: None, prints_to_stderr: bool = False
) -> Result:
    settings, hash_seed = prepare(settings)
    with destination.claimed(settings.record) if settings.record else contextlib.nullcontext():
        start = partial(new_child, hash_seed=hash_seed)
        with contextlib.closing(TrialOutput(2 if prints_to_stderr else 1)) as output:
            result = with_trials(
                settings, lambda each: run_child(each, partial(start, **output.next()), progress)
            )
            if result.avoided:
                output.show_last()
            return result


def run_child(
    settings: Settings,
    start: Callable[[Path], Child],
    progress: Progress,
    within: Path | None = None,
) -> Result:
    """Runs prepared settings. `start` is given the scratch folder, which is made `within`."""
    with contextlib.ExitStack() as stack:
        scratch = stack.enter_context(_scratch(settings, within))
        pulse = stack.enter_context(contextlib.closing(Pulse(scratch.pulse)))
        stack.enter_context(on_interrupt(pulse.stop))
        child = start(scratch.folder)
        try:
            fault = _watch(child, pulse, scratch, settings, progress)
        finally:
            was_running = child.poll() is None
            child.kill()
            child.wait()
        return _result(settings, scratch, pulse, None if was_running else child.returncode, fault)


@contextlib.contextmanager
def _scratch(settings: Settings, within: Path | None) -> Iterator[Scratch]:
    with contextlib.ExitStack() as stack:
        scratch = Scratch(stack.enter_context(temporary_folder(within)))
        try:
            scratch.settings.write_bytes(pickle.dumps(settings))
            scratch.pulse.write_bytes(bytes(SIZE))
            scratch.reserve()
            try_lock(stack.enter_context(scratch.lock.open("wb")).fileno())
        except OSError as error:
            raise no_room(error) from None
        yield scratch


def _watch(
    child: Child,
    pulse: Pulse,
    scratch: Scratch,
    settings: Settings,
    progress: Progress,
) -> _Fault | None:
    """Returns when the child has ended, or must be. The tool's own work counts toward no limit."""
    beats, stretch, last = pulse.beats, pulse.tool_stretch, time.monotonic()
    stuck = working = stopping = 0.0
    memory = tools_memory = 0
    timeout = settings.timeout * (coverage.SLOWDOWN if settings.coverage else 1)
    while not _ends_within(child, _POLL):
        now = time.monotonic()
        tick, last = min(now - last, _LONGEST_TICK), now
        limit = timeout * (SET_UP_ALLOWANCE if pulse.is_setting_up else 1)
        stretch_before, stretch = stretch, pulse.tool_stretch
        is_same_stretch = stretch is not None and stretch == stretch_before
        is_games_time = stretch is None and stretch_before is None
        stuck = stuck + tick * is_games_time if pulse.beats == beats else 0.0
        working = working + tick if is_same_stretch and beats is not None else 0.0
        stopping = stopping + tick if pulse.is_stopped else 0.0
        beats = pulse.beats
        progress(pulse.finished or 0, pulse.total)
        if beats is not None and stuck > limit:
            _ask_for_stack(child, pulse)
            return partial(death.hang, limit)
        if working > max(limit, _LONGEST_TOOL_WORK):
            raise UsageError(f"{death.TOOL_FAILED} It spent {working:.0f} s on one frame's state.")
        if most := settings.memory:
            before, memory = memory, memory_of(child.pid)
            tools_memory = max(
                0, tools_memory + (memory - before) * bool(before and is_same_stretch)
            )
            if memory - tools_memory > most * 1_000_000:
                _ask_for_stack(child, pulse, _POLL)
                return partial(death.out_of_memory, most)
        # A thread of the game's can keep the process from exiting when the run is over.
        if stopping > _STOP_GRACE or (
            beats is None and stuck > _EXIT_GRACE and scratch.report().is_over
        ):
            break
    return None


def _ends_within(child: Child, seconds: float) -> bool:
    with contextlib.suppress(subprocess.TimeoutExpired):
        child.wait(seconds)
    return child.returncode is not None


def _ask_for_stack(child: Child, pulse: Pulse, grace: float = _STACK_GRACE) -> None:
    """A signal is answered even by a hang in C. Without signals, the child's thread answers."""
    if hasattr(signal, "SIGUSR1"):
        child.send_signal(signal.SIGUSR1)
    else:
        pulse.ask_for_stack()
    _ends_within(child, grace)


def _result(
    settings: Settings, scratch: Scratch, pulse: Pulse, status: int | None, fault: _Fault | None
) -> Result:
    """`status` is None if it was we who ended the child."""
    report = scratch.report()
    if report.error is not None:
        raise UsageError(report.error)
    if report.result and report.is_final:
        return report.result
    so_far = report.result or Result("ok", settings.game.name, seed=settings.seed)
    if fault is None and pulse.is_stopped:
        return conclude(so_far, pulse, "interrupted", None)
    if report.folder is None and fault:
        raise UsageError("Python passed -memory or -timeout before the game was loaded. Raise it.")
    if report.folder is None:
        raise UsageError(
            f"Python ended with status {status} before the game was loaded.\n"
            "Unless something killed it, reinstall simreplay."
        )
    dump = scratch.stack.read_text("utf-8", "replace")
    if fault:
        crash = fault(pulse.begun, dump, report.folder)
    elif failure := death.tool_failure(dump, partial(owns, report.folder)):
        raise UsageError(failure)
    else:
        crash = death.death(pulse.begun, status or 0, dump, report.folder)
    if settings.record and so_far.recording and settings.record.is_file():
        _note_in_recording(settings.record, crash, settings.sync)
    return conclude(so_far, pulse, "crashed", crash)


def _note_in_recording(path: Path, crash: Crash, sync: bool) -> None:
    from .writer import append_crash

    # Without the note the recording is still whole, and still replays the crash.
    with contextlib.suppress(OSError, UsageError), contextlib.closing(Recording(path)) as recording:
        if recording.crash is None and recording.ending is None:
            append_crash(path, recording.whole_until, crash)
            if sync:
                with path.open("r+b") as file:
                    sync_file(file.fileno())
