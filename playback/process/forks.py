"""Asks the fork server for children."""

import contextlib
import json
import os
import select
import signal
import socket
import struct
import subprocess
import sys
import threading
from pathlib import Path

from .head_start import game_variables
from .spawn import HIDDEN, Child, new_python
from .warm import WarmProcesses

#: A child's process id, and later its exit status, are each sent as one of these.
NUMBER = struct.Struct("q")


def can_fork() -> bool:
    """On macOS a fork of a process that has loaded SDL may crash."""
    return sys.platform == "linux" and not os.environ.get("SIMREPLAY_PLAIN")


class ForkServer:
    def __init__(self, hash_seed: int, preloaded: tuple[str, ...]) -> None:
        self.hash_seed = hash_seed
        #: The modules that the server is to have imported before it forks the next child.
        self.preloaded = preloaded
        self._starting = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def _start_server(self) -> None:
        self._channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            passed, variables = theirs.fileno(), game_variables(self.hash_seed)
            self._process = new_python(
                "fork_server", str(passed), variables, HIDDEN, pass_fds=[passed]
            )

    def start(self, mailbox: Path) -> Child | None:
        """None if the server has died. The first call starts it."""
        with self._starting:
            if not self._process:
                self._start_server()
        ours, theirs = os.pipe()
        with contextlib.suppress(OSError):
            request = json.dumps([str(mailbox), self.preloaded]).encode()
            socket.send_fds(self._channel, [request], [theirs])
        os.close(theirs)
        if reply := os.read(ours, NUMBER.size):
            return _Forked(NUMBER.unpack(reply)[0], ours)
        os.close(ours)
        return None

    def close(self) -> None:
        if self._process:
            self._channel.close()
            self._process.kill()
            self._process.wait()


class _Forked:
    def __init__(self, process: int, replies: int) -> None:
        self.pid, self._replies = process, replies
        self.returncode: int | None = None

    def poll(self) -> int | None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.wait(0)
        return self.returncode

    def wait(self, timeout: float | None = None) -> int:
        if self.returncode is None:
            if not select.select([self._replies], [], [], timeout)[0]:
                raise subprocess.TimeoutExpired("the game", timeout or 0)
            reply = os.read(self._replies, NUMBER.size)
            os.close(self._replies)
            # With no reply the server has died, and its children are killed with it.
            self.returncode = int(NUMBER.unpack(reply)[0]) if reply else -signal.SIGKILL
        return self.returncode

    def send_signal(self, number: int, /) -> None:
        if self.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)


def quickest_server(hash_seed: int, preloaded: tuple[str, ...]) -> ForkServer | WarmProcesses:
    return (ForkServer if can_fork() else WarmProcesses)(hash_seed, preloaded)
