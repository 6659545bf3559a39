"""A checkpoint is a game's process, forked between two frames. Each fork of it plays on from there.

A fork goes on exactly as the game would have, which no copy of its state does.
"""

import contextlib
import os
import queue
import random
import signal
import stat
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from ...engine.shims.files.overlay import copy_changes
from ...engine.shims.threads.scheduler import kept_in_fork
from .connection import ChildConnection, ConnectionAddress
from .forks import can_fork
from .interrupts import end_with_parent

_POLL = 0.1
_ANSWERED = 97  # a branch's exit code. Not 0, with which the game itself may end the process.
#: In a branch, its connection to the caller.
_own_connection: list[Connection] = []


def _can_fork_game() -> bool:
    """Call it in the game's process. A fork would lose any thread that the game has started."""
    our_threads = 1 if _own_connection else 2  # a branch lacks the one that watches the game
    return can_fork() and len(sys._current_frames()) <= our_threads


def _fork_game() -> int:
    """As `os.fork`, but the fork keeps the global generator, and shares no open file."""
    state, offsets = random.getstate(), _file_offsets()
    with kept_in_fork():
        process = os.fork()
    if not process:
        random.setstate(state)
        for descriptor, offset in offsets.items():
            _reopen(descriptor, offset)
    return process


def _file_offsets() -> dict[int, int]:
    found = {}
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        with contextlib.suppress(OSError):  # the listing's own descriptor is closed by now
            if stat.S_ISREG(os.fstat(descriptor).st_mode):
                found[descriptor] = os.lseek(descriptor, 0, os.SEEK_CUR)
    return found


def _access_mode(descriptor: int) -> int:
    import fcntl

    return fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE


def _is_updating_file_in(folder: Path) -> bool:
    """Whether the game has a file open to read and write, as a database. A fork cannot keep it."""
    updated = (each for each in _file_offsets() if _access_mode(each) == os.O_RDWR)
    return any(Path(f"/proc/self/fd/{x}").readlink().is_relative_to(folder) for x in updated)


def _reopen(descriptor: int, offset: int) -> None:
    """Gives the fork its own file offset, since forks share one. Its writes are discarded."""
    if _access_mode(descriptor) == os.O_RDONLY:
        own = os.open(f"/proc/self/fd/{descriptor}", os.O_RDONLY)
        os.lseek(own, offset, os.SEEK_SET)
    else:
        own = os.open(os.devnull, os.O_RDWR)
    os.dup2(own, descriptor, os.get_inheritable(descriptor))
    os.close(own)


@dataclass(frozen=True, slots=True)
class Branch:
    """A fork of a checkpoint, and what it was asked to do."""

    request: Any

    def kill_after(self, seconds: float) -> None:
        """It has no supervisor to stop a hang. Each call replaces the last, and 0 is never."""
        signal.setitimer(signal.ITIMER_REAL, seconds)

    def end(self, answer: object) -> NoReturn:
        try:
            _own_connection[0].send(answer)
        finally:
            os._exit(_ANSWERED)


def leave_checkpoint(
    address: ConnectionAddress, seconds: float, closing: Iterable[Connection] = ()
) -> Branch | None:
    """Returns None in this process, and a `Branch` in each fork. A fork is killed after `seconds`.

    A branch may leave checkpoints of its own. The checkpoint closes its copies of `closing`.
    """
    if not _can_fork_game():
        return None
    with address.connect() as connection:
        connection.recv()
        if _fork_game():
            return None
        try:
            # Sent from here: the game may be killed just after the fork, and the caller waits.
            connection.send(os.getpid())
            for inherited in (*closing, *_own_connection):
                inherited.close()
            _own_connection.clear()
            while True:
                branch = Branch(connection.recv())
                if not (process := _fork_game()):
                    end_with_parent()
                    signal.signal(signal.SIGALRM, signal.SIG_DFL)
                    _own_connection.append(Connection(os.dup(connection.fileno())))
                    branch.kill_after(seconds)
                    return branch
                if os.waitstatus_to_exitcode(os.waitpid(process, 0)[1]) != _ANSWERED:
                    connection.send(None)
        except BaseException:  # above all, the caller's end has closed
            os._exit(0)


class CheckpointTarget(NamedTuple):
    """Where a checkpoint is to connect, and to keep the files that the game has written."""

    address: ConnectionAddress
    folder: Path


def leave_checkpoint_with_files(
    target: CheckpointTarget, overlay: Path, seconds: float, closing: Iterable[Connection] = ()
) -> Branch | None:
    """As `leave_checkpoint`, and each fork finds the overlay as it is now."""
    if _is_updating_file_in(overlay):
        return None
    copy_changes(overlay, target.folder)
    if branch := leave_checkpoint(target.address, seconds, closing):
        copy_changes(target.folder, overlay)
    return branch


class Checkpoint:
    """The caller's end. Use it once the run that was given its `address` has ended."""

    def __init__(self) -> None:
        self._answers = queue.SimpleQueue[Any]()
        self._connection = ChildConnection(lambda: None, self._answers.put)
        self.address, self.process = self._connection.address, 0

    def is_there(self) -> bool:
        """Whether the run left one. It waits for the news, if that is on its way."""
        while self._connection.has_connected and self._connection.is_open and not self.process:
            with contextlib.suppress(queue.Empty):
                self.process = self._answers.get(timeout=_POLL)
        if not self.process and not self._answers.empty():
            self.process = self._answers.get()
        return bool(self.process) and self._connection.is_open

    def ask(self, request: object, while_waiting: Callable[[], None]) -> Any:
        """Returns the branch's answer. None if it failed, or if the run left no checkpoint."""
        if self.is_there():
            self._connection.send(request)
        while self.is_there():
            with contextlib.suppress(queue.Empty):
                return self._answers.get(timeout=_POLL)
            while_waiting()
        return None

    def close(self) -> None:
        if self.is_there():
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.process, signal.SIGKILL)
        self._connection.close()
        if self.process:
            with contextlib.suppress(ChildProcessError):  # it is ours only after `adopt_orphans`
                os.waitpid(self.process, 0)
