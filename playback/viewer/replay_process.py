"""Starts a replay in a child process, tells it how far to play, and receives its frames."""

import queue
import threading
from dataclasses import replace
from pathlib import Path

from ...engine import UsageError
from ...engine.input.inputs import Controls
from ..file.temporary import temporary_folder
from ..model.results import Divergence, Result
from ..model.settings import Settings
from ..process.connection import ChildConnection
from ..process.launch import launch
from ..process.supervisor import ChildProcess
from ..process.worker import StoppedError
from .frame_sender import FrameSender
from .shots import FrameRange, Screenshot

#: A Result or a UsageError is always the last reply.
Reply = Screenshot | Divergence | Result | UsageError


class ReplayProcess:
    """`settings` come from `prepare`. `takeover` is a takeover's frame and recording path."""

    def __init__(
        self,
        settings: Settings,
        requested: FrameRange,
        draws_all: bool,
        takeover: tuple[int, Path] | None = None,
    ) -> None:
        self.requested = requested
        #: The number of frames that it has finished.
        self.reached = 0
        self._replies, self._is_stopped = queue.SimpleQueue[Reply](), False
        self._line = ChildConnection(lambda: self.requested, self._replies.put)
        frame, record = takeover or (None, None)
        driver = FrameSender(self._line.address, draws_all, frame)
        settings = replace(settings, render="offscreen", compare=False, record=record)
        self._watcher = threading.Thread(target=self._watch, args=(settings, driver), daemon=True)
        self._watcher.start()

    def ask(self, requested: FrameRange) -> None:
        if requested != self.requested:
            self.requested = requested
            self.send(requested)

    def send(self, message: FrameRange | Controls | None) -> None:
        self._line.send(message)

    def next_reply(self, seconds: float = 0) -> Reply | None:
        try:
            return self._replies.get(timeout=seconds) if seconds else self._replies.get_nowait()
        except queue.Empty:
            return None

    def close(self) -> None:
        self._is_stopped = True
        self._watcher.join()

    def _progress(self, frames: int, _: int | None) -> None:
        self.reached = frames
        if self._is_stopped:
            raise StoppedError

    def _watch(self, settings: Settings, driver: FrameSender) -> None:
        last: Reply = UsageError("The replay was stopped.")
        try:
            with temporary_folder() as folder:
                child = ChildProcess(progress=self._progress, within=folder)
                last = launch(settings, driver, child).result
        except UsageError as error:
            last = error
        except StoppedError:
            pass
        finally:
            self._line.close()
            self._replies.put(last)
