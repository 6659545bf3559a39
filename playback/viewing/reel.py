"""One replay in a child process, which is told how far to play and sends back what it sees."""

import contextlib
import os
import queue
import threading
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Client, Connection, Listener
from pathlib import Path

from ...engine import UsageError
from ...engine.inputs import Controls
from ..processes import QUIET, new_child
from ..results import Divergence, Result
from ..scratch import no_room, temporary_folder
from ..settings import Settings
from ..supervisor import run_child
from .projector import Projector
from .shots import Shot, Want

#: A Result or a UsageError is the last.
News = Shot | Divergence | Result | UsageError


class _StoppedError(Exception):
    pass


class Reel:
    """`settings` are prepared. `takeover` is the frame to play on from, and where to record."""

    def __init__(
        self,
        settings: Settings,
        hash_seed: int,
        want: Want,
        draws_all: bool,
        takeover: tuple[int, Path] | None = None,
    ) -> None:
        self.want, self._key = want, os.urandom(32)
        #: The frames that it has finished.
        self.reached = 0
        self._news = queue.SimpleQueue[News]()
        self._line: Connection | None = None
        self._sending, self._is_stopped = threading.Lock(), False
        try:
            self._listener = Listener(authkey=self._key)
        except OSError as error:
            raise no_room(error) from None
        frame, record = takeover or (None, None)
        rig = Projector(str(self._listener.address), self._key, draws_all, frame)
        settings = replace(settings, render="offscreen", compare=False, record=record, rig=rig)
        self._receiver = threading.Thread(target=self._receive, daemon=True)
        self._watcher = threading.Thread(
            target=self._watch, args=(settings, hash_seed), daemon=True
        )
        self._receiver.start()
        self._watcher.start()

    def ask(self, want: Want) -> None:
        with self._sending:
            is_new, self.want = want != self.want, want
        if is_new:
            self.send(want)

    def send(self, message: Want | Controls | None) -> None:
        with self._sending, contextlib.suppress(OSError):  # its end is told by its result
            if self._line:
                self._line.send(message)

    def news(self, seconds: float = 0) -> News | None:
        try:
            return self._news.get(timeout=seconds) if seconds else self._news.get_nowait()
        except queue.Empty:
            return None

    def close(self) -> None:
        self._is_stopped = True
        self._watcher.join()

    def _progress(self, frames: int, _: int | None) -> None:
        self.reached = frames
        if self._is_stopped:
            raise _StoppedError

    def _watch(self, settings: Settings, hash_seed: int) -> None:
        last: News = UsageError("The replay was stopped.")
        try:
            with temporary_folder() as folder:
                start = partial(new_child, hash_seed=hash_seed, **QUIET)
                last = run_child(settings, start, self._progress, folder)
        except UsageError as error:
            last = error
        except _StoppedError:
            pass
        finally:
            if self._line is None:  # it never called, and the receiver is still waiting for that
                with contextlib.suppress(OSError):
                    Client(self._listener.address).close()
            self._receiver.join()
            self._listener.close()
            self._news.put(last)

    def _receive(self) -> None:
        with contextlib.suppress(EOFError, OSError), self._listener.accept() as line:
            with self._sending:
                self._line = line
                line.send(self.want)
            while True:
                self._news.put(line.recv())
