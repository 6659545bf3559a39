"""Where there is no fork, keeps processes that have done their imports and wait for a run."""

import contextlib
import json
import subprocess
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from .head_start import game_variables
from .spawn import HIDDEN, Child, cores, new_python

_MOST_SPARE = 4
_MOST_RUNS = 100  # in one process, since a game may leak

_Process = subprocess.Popen[bytes]


class WarmProcesses:
    """Each plays one run, and is as clean as a new process, unless they are being reused."""

    def __init__(self, hash_seed: int, preloaded: tuple[str, ...]) -> None:
        self.hash_seed = hash_seed
        #: The modules that a process is to have imported before its run.
        self.preloaded = preloaded
        self._lock, self._is_reusing = threading.Lock(), False
        # With one core, a spare would only take its time from the run.
        self._spare = [self._new() for _ in range(min(cores() - 1, _MOST_SPARE))]
        #: Each with the number of runs that it has played.
        self._used: list[tuple[_Process, int]] = []

    def _new(self) -> _Process:
        output = HIDDEN._replace(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        modules, variables = json.dumps(self.preloaded), game_variables(self.hash_seed)
        return new_python("warm_child", modules, variables, output, bufsize=0)

    def start(self, mailbox: Path) -> Child | None:
        """None if the process has died while it waited."""
        with self._lock:
            if self._used:
                process, runs = self._used.pop()
            else:
                self._spare.append(self._new())
                process, runs = self._spare.pop(0), 0
        may_stay = self._is_reusing and runs + 1 < _MOST_RUNS
        assert process.stdin
        try:
            process.stdin.write(
                json.dumps([str(mailbox), self.preloaded, may_stay]).encode() + b"\n"
            )
        except OSError:
            _end(process)
            return None
        return _Run(process, lambda: self._used.append((process, runs + 1)))

    @contextlib.contextmanager
    def reusing(self) -> Iterator[None]:
        """No run may be under way at either end of this block."""
        self._is_reusing = True
        try:
            yield
        finally:
            self._is_reusing = False
            while self._used:
                _end(self._used.pop()[0])

    def close(self) -> None:
        while self._spare:
            _end(self._spare.pop())


class _Run:
    """To the supervisor, a process that is ready for another run has exited with 0."""

    def __init__(self, process: _Process, on_ready: Callable[[], None]) -> None:
        self.pid, self._process = process.pid, process
        self.returncode: int | None = None
        self._lock, self._is_killed = threading.Lock(), False
        self._waiter = threading.Thread(target=self._wait_for_end, args=(on_ready,), daemon=True)
        self._waiter.start()

    def _wait_for_end(self, on_ready: Callable[[], None]) -> None:
        assert self._process.stdout
        is_ready = bool(self._process.stdout.read(1))
        with self._lock:
            if is_ready and not self._is_killed:
                self.returncode = 0
                return on_ready()
        with self._process:  # closes the pipes, and waits
            pass
        self.returncode = self._process.returncode

    def poll(self) -> int | None:
        return self.returncode

    def wait(self, timeout: float | None = None) -> int:
        self._waiter.join(timeout)
        if self._waiter.is_alive():
            raise subprocess.TimeoutExpired("the game", timeout or 0)
        assert self.returncode is not None
        return self.returncode

    def send_signal(self, number: int, /) -> None:
        if self.returncode is None:
            self._process.send_signal(number)

    def kill(self) -> None:
        with self._lock:
            if self.returncode is None:
                self._is_killed = True
                self._process.kill()


def _end(process: _Process) -> None:
    with process:
        process.kill()
