"""Writes a run to a recording as it goes."""

from collections.abc import Callable
from pathlib import Path

from ..engine.crash import Crash
from ..engine.run import Frame, Listener, Step
from .documents import End, Ending, Header, Note
from .writer import Writer


class Recorder(Listener):
    """The header is asked for at frame 0, when set-up has imported all that it needs."""

    def __init__(
        self, path: Path, header: Callable[[], Header], on_start: Callable[[], None]
    ) -> None:
        self._path, self._header, self._on_start = path, header, on_start
        self._writer: Writer | None = None

    def before(self, step: Step) -> None:
        # Written before the update: if the update kills the process, this is the input that did it.
        if self._writer:
            self._writer.input(step.inputs.controls, step.dt)

    def after(self, frame: Frame) -> None:
        if self._writer:
            self._writer.state(frame.snapshot, frame.messages)
            return
        writer = Writer(self._path, self._header())
        writer.state(frame.snapshot, frame.messages)
        self._writer = writer
        self._on_start()

    @property
    def has_started(self) -> bool:
        return self._writer is not None

    def note(self, note: Note) -> None:
        if self._writer:
            self._writer.note(note)

    def close(self, ending: Ending, crash: Crash | None) -> None:
        if self._writer:
            self._writer.close(crash, End(ending))
