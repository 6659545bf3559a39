"""One replay in a child process, which is told how far to play and sends back what it sees."""

import queue
import threading
from dataclasses import replace
from pathlib import Path

from ...engine import UsageError
from ...engine.input.inputs import Controls
from ..file.temporary import temporary_folder
from ..model.results import Divergence, Result
from ..model.settings import Settings
from ..process.launch import launch
from ..process.line import Line
from ..process.supervisor import ChildProcess
from .frame_sender import FrameSender
from .shots import Shot, Want

#: A Result or a UsageError is the last.
News = Shot | Divergence | Result | UsageError


class _StoppedError(Exception):
    pass


class ReplayProcess:
    """`settings` are prepared. `takeover` is the frame to play on from, and where to record."""

    def __init__(
        self,
        settings: Settings,
        want: Want,
        draws_all: bool,
        takeover: tuple[int, Path] | None = None,
    ) -> None:
        self.want = want
        #: The frames that it has finished.
        self.reached = 0
        self._news, self._is_stopped = queue.SimpleQueue[News](), False
        self._line = Line(lambda: self.want, self._news.put)
        frame, record = takeover or (None, None)
        driver = FrameSender(self._line.address, draws_all, frame)
        settings = replace(settings, render="offscreen", compare=False, record=record)
        self._watcher = threading.Thread(target=self._watch, args=(settings, driver), daemon=True)
        self._watcher.start()

    def ask(self, want: Want) -> None:
        if want != self.want:
            self.want = want
            self.send(want)

    def send(self, message: Want | Controls | None) -> None:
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

    def _watch(self, settings: Settings, driver: FrameSender) -> None:
        last: News = UsageError("The replay was stopped.")
        try:
            with temporary_folder() as folder:
                child = ChildProcess(progress=self._progress, within=folder)
                last = launch(settings, driver, child).result
        except UsageError as error:
            last = error
        except _StoppedError:
            pass
        finally:
            self._line.close()
            self._news.put(last)
