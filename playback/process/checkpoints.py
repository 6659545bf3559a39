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
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, NoReturn

from .connection import ChildConnection, ConnectionAddress
from .forks import can_fork
from .interrupts import end_with_parent

_OUR_THREADS = 2  # the game's, and the one that watches it
_POLL = 0.1


def _can_fork_game() -> bool:
    """Call it in the game's process. A fork would lose any thread that the game has started."""
    return can_fork() and len(sys._current_frames()) <= _OUR_THREADS


def _fork_game() -> int:
    """As `os.fork`, but the fork keeps the global generator, and shares no open file."""
    state, offsets = random.getstate(), _file_offsets()
    if not (process := os.fork()):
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


def _reopen(descriptor: int, offset: int) -> None:
    """Gives the fork its own file offset, since forks share one. Its writes are discarded."""
    import fcntl

    is_read_only = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY
    if is_read_only:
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
    _connection: Connection

    def end(self, answer: object) -> NoReturn:
        try:
            self._connection.send(answer)
        finally:
            os._exit(0)


def leave_checkpoint(address: ConnectionAddress, seconds: float) -> Branch | None:
    """Returns None in this process, and a `Branch` in each fork. A fork dies after `seconds`."""
    if not _can_fork_game():
        return None
    with address.connect() as connection:
        connection.recv()
        if checkpoint := _fork_game():
            connection.send(checkpoint)
            return None
        try:
            while True:
                request = connection.recv()
                if not (branch := _fork_game()):
                    end_with_parent()
                    signal.signal(signal.SIGALRM, signal.SIG_DFL)
                    signal.setitimer(signal.ITIMER_REAL, seconds)
                    return Branch(request, Connection(os.dup(connection.fileno())))
                if os.waitpid(branch, 0)[1]:
                    connection.send(None)
        except BaseException:  # above all, the caller's end has closed
            os._exit(0)


class Checkpoint:
    """The caller's end. Use it once the run that was given its `address` has ended."""

    def __init__(self) -> None:
        self._answers = queue.SimpleQueue[Any]()
        self._connection = ChildConnection(lambda: None, self._answers.put)
        self.address, self._process = self._connection.address, 0

    def _is_alive(self) -> bool:
        if not self._process and not self._answers.empty():
            self._process = self._answers.get()
        return bool(self._process) and self._connection.is_open

    def ask(self, request: object, while_waiting: Callable[[], None]) -> Any:
        """Returns the branch's answer. None if it failed, or if the run left no checkpoint."""
        if self._is_alive():
            self._connection.send(request)
        while self._is_alive():
            with contextlib.suppress(queue.Empty):
                return self._answers.get(timeout=_POLL)
            while_waiting()
        return None

    def close(self) -> None:
        if self._is_alive():
            with contextlib.suppress(ProcessLookupError):
                os.kill(self._process, signal.SIGKILL)
        self._connection.close()
