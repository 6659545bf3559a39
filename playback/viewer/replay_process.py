"""Starts a replay in a child process or a fork, says how far to play, and receives its frames."""

import contextlib
import os
import queue
import signal
import threading
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...engine import UsageError
from ...engine.input.inputs import Controls
from ..file.temporary import temporary_folder
from ..model.results import Divergence, Result
from ..model.settings import Settings
from ..process.checkpoints import CheckpointTarget
from ..process.connection import ChildConnection
from ..process.launch import launch
from ..process.supervisor import ChildProcess
from ..process.worker import StoppedError
from .frame_sender import FrameSender, ReplayJob, Scanner
from .seek_points import CheckpointOffer, SeekPoint, SeekPoints
from .shots import FrameRange, Screenshot


class ForkEnded:
    """A checkpoint's fork has played to the end, or has died."""


#: The last reply is a Result or a UsageError or, from a checkpoint's fork, `ForkEnded`.
Reply = Screenshot | Divergence | Result | UsageError | ForkEnded


class Replay:
    """The viewer's end of a replay, which a thread watches."""

    def __init__(self, requested: FrameRange) -> None:
        self.requested = requested
        #: The number of frames that it has finished, as far as is known.
        self.reached = 0
        self._replies, self._is_stopped = queue.SimpleQueue[Reply](), False
        self._connection = ChildConnection(lambda: self.requested, self._receive)
        self._watcher = threading.Thread(target=self._watch, daemon=True)

    def _receive(self, message: Any) -> None:
        self._replies.put(message)

    def _play(self) -> Reply:
        raise NotImplementedError

    def _watch(self) -> None:
        last: Reply = UsageError("The replay was stopped.")
        try:
            last = self._play()
        except UsageError as error:
            last = error
        except StoppedError:
            pass
        finally:
            self._connection.close()
            self._replies.put(last)

    def ask(self, requested: FrameRange) -> None:
        if requested != self.requested:
            self.requested = requested
            self.send(requested)

    def send(self, message: FrameRange | Controls | CheckpointTarget | None) -> None:
        self._connection.send(message)

    def next_reply(self, seconds: float = 0) -> Reply | None:
        try:
            return self._replies.get(timeout=seconds) if seconds else self._replies.get_nowait()
        except queue.Empty:
            return None

    def close(self) -> None:
        self._is_stopped = True
        self._watcher.join()


class ReplayProcess(Replay):
    """`settings` come from `prepare`. With `points` it leaves checkpoints there."""

    def __init__(
        self,
        settings: Settings,
        requested: FrameRange,
        job: ReplayJob,
        record: Path | None = None,
        points: SeekPoints | None = None,
    ) -> None:
        self._points = points
        super().__init__(requested)
        self._settings = replace(settings, render="offscreen", compare=False, record=record)
        address = self._connection.address
        self._driver = (
            Scanner(address, job, points.folder, points.spacing, settings.timeout)
            if points
            else FrameSender(address, job)
        )
        self._watcher.start()

    def _receive(self, message: Any) -> None:
        if self._points and isinstance(message, CheckpointOffer):
            self.send(self._points.take(message))
        else:
            super()._receive(message)

    def _progress(self, frames: int, _: int | None) -> None:
        self.reached = frames
        if self._is_stopped:
            raise StoppedError

    def _play(self) -> Reply:
        with (
            contextlib.nullcontext(self._points.folder)
            if self._points
            else temporary_folder() as folder
        ):
            child = ChildProcess(progress=self._progress, within=folder)
            return launch(self._settings, self._driver, child).result


class ReplayFork(Replay):
    """Plays on from a checkpoint."""

    def __init__(self, point: SeekPoint, requested: FrameRange) -> None:
        self._process = 0
        super().__init__(requested)
        self._checkpoint, self.reached = point.checkpoint, point.frame
        self._watcher.start()

    def _receive(self, message: Any) -> None:
        if isinstance(message, int):
            self._process = message
        else:
            super()._receive(message)

    def close(self) -> None:
        self._is_stopped = True
        self._kill_if_stopped()
        super().close()

    def _kill_if_stopped(self) -> None:
        if self._is_stopped and self._process and self._connection.is_open:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self._process, signal.SIGKILL)

    def _play(self) -> Reply:
        self._checkpoint.ask(self._connection.address, self._kill_if_stopped)
        return ForkEnded()
