"""Runs steps on the workers of a Dask scheduler. No disk is shared: all data is sent."""

import contextlib
import logging
import threading
import time
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ...engine import UsageError
from ...playback.process.worker import StoppedError
from .local import run_task
from .probe import differing_files, fingerprints
from .values import Reply, Target, Task, failed

_POLL = 0.5  # seconds
_CONNECTING, _WAITING = 10, 60  # seconds: for the scheduler, and for a worker when there is none
_MAX_LOSSES = 3  # workers lost during one step, which is then probably what kills them


class Cluster:
    """`ours` are this machine's fingerprints of the game and its `data` files."""

    def __init__(
        self,
        address: str,
        target: Target,
        data: tuple[str, ...],
        ours: dict[str, str],
        warn: Callable[[str], None],
    ) -> None:
        self._target, self._data, self._ours, self._warn = target, data, ours, warn
        self._address, self._client = address, _connect(address)
        self._lock, self._stop = threading.RLock(), threading.Event()
        self._load = Counter[str]()
        #: By address: the scheduler's record of each usable worker, and why the rest were refused.
        self._workers: dict[str, dict[str, Any]] = {}
        self._refused: dict[str, str] = {}
        self._seen = 0.0
        try:
            self._await_workers(at_start=True)
        except BaseException:
            self.close()
            raise

    def slots(self) -> int:
        return max(1, sum(worker["nthreads"] for worker in self._refresh().values()))

    def close(self) -> None:
        self._stop.set()
        with contextlib.suppress(Exception):
            self._client.close(timeout=_CONNECTING)

    def _refresh(self) -> dict[str, dict[str, Any]]:
        with self._lock:
            if time.monotonic() > self._seen + _POLL:
                try:
                    known = self._client.sync(self._client.scheduler.identity, n_workers=-1)
                except Exception as error:
                    if self._stop.is_set():
                        raise StoppedError from None
                    raise UsageError(
                        f"The scheduler at {self._address} was lost ({error!r}).\n"
                        "Start it again, and pass -resume."
                    ) from None
                present = known["workers"].items()
                self._workers = {
                    at: worker for at, worker in present if self._is_usable(at, worker)
                }
                self._seen = time.monotonic()
            return self._workers

    def _is_usable(self, address: str, worker: dict[str, Any]) -> bool:
        if address not in self._workers and address not in self._refused:
            try:
                asked = self._client.run(fingerprints, self._target, self._data, workers=[address])
                files = differing_files(self._ours, asked[address])
                why = files and f"it differs in {files}"
            except Exception as error:
                why = f"it cannot find the game or simreplay: {error}"
            if why:
                self._refused[address] = f"Worker {worker['name']} was refused: {why}"
                self._warn(self._refused[address])
        return address not in self._refused

    def _await_workers(self, at_start: bool = False) -> dict[str, dict[str, Any]]:
        deadline = time.monotonic() + _WAITING
        while not (workers := self._refresh()):
            if self._stop.wait(_POLL):
                raise StoppedError
            if time.monotonic() > deadline or (at_start and self._refused and not self._refresh()):
                problem = f"The scheduler at {self._address} has no worker that can be used."
                advice = "Start `dask worker` in a copy of this folder, with simreplay there."
                raise UsageError("\n".join([problem, *self._refused.values(), advice]))
        return workers

    def run(self, task: Task, avoid: tuple[str, ...] = ()) -> Reply:
        for _ in range(_MAX_LOSSES):
            workers = self._await_workers()
            with self._lock:
                address = min(workers, key=lambda at: self._rank(at, workers, avoid))
                self._load[address] += 1
            name = str(workers[address]["name"])
            try:
                reply = self._run_on(address, task)
            finally:
                with self._lock:
                    self._load[address] -= 1
            if reply:
                return replace(reply, outcome=replace(reply.outcome, workers=(name,)))
            if address not in self._refresh():  # otherwise Dask only dropped this task
                self._warn(f"Worker {name} was lost, and its jobs were run again.")
        return failed("error", f"{_MAX_LOSSES} workers were lost under one job")

    def _rank(
        self, address: str, workers: dict[str, dict[str, Any]], avoid: tuple[str, ...]
    ) -> tuple[bool, float, bool]:
        """Prefers a worker not in `avoid`, then the least busy, then one on another machine."""
        worker = workers[address]
        hosts = {each["host"] for each in workers.values() if str(each["name"]) in avoid}
        busy = self._load[address] // worker["nthreads"]
        return str(worker["name"]) in avoid, busy, worker["host"] in hosts

    def _run_on(self, address: str, task: Task) -> Reply | None:
        """Returns None if the worker is lost. By itself, Dask would wait for it to come back."""
        future = None
        try:
            future = self._client.submit(run_task, task, workers=[address], pure=False)
            while address in self._refresh() and not self._stop.is_set():
                with contextlib.suppress(TimeoutError):
                    reply: Reply = future.result(_POLL if not future.done() else _WAITING)
                    return reply
        except (UsageError, StoppedError):
            raise
        except Exception:  # Dask reports a lost worker in several ways
            time.sleep(_POLL)
        finally:
            with contextlib.suppress(Exception):
                if future and not future.done():
                    future.cancel()
        if self._stop.is_set():
            raise StoppedError
        return None


def _connect(address: str) -> Any:
    try:
        import distributed
    except ImportError:
        raise UsageError(
            "-scheduler needs Dask, which is not installed.\n"
            "Run pip install distributed, here and on each worker."
        ) from None
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", "Sending large graph")
    try:
        connect: Any = distributed.Client
        return connect(address, timeout=_CONNECTING, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise UsageError(
            f"There is no Dask scheduler at {address}: {error}\n"
            "Start one with `dask scheduler`, and give its address, such as tcp://127.0.0.1:8786."
        ) from None
