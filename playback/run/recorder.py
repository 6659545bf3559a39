"""Writes a run to a recording as it goes."""

from collections.abc import Callable
from pathlib import Path

from ...engine.crash import Crash
from ...engine.input.events import InputEvent
from ...engine.input.exchanges import Exchange
from ...engine.run import Frame, Listener, Step
from ..file.writer import Writer
from ..model.documents import End, Ending, Header, Note


class Recorder(Listener):
    """The header is asked for at frame 0. The file appears when the game has finished starting."""

    def __init__(
        self,
        path: Path,
        header: Callable[[], Header],
        on_start: Callable[[], None],
        set_up_frames: int,
        keeps_previous: bool,
        sync: bool = False,
        early: list[Exchange] | None = None,
        notes: list[Note] | None = None,
    ) -> None:
        self._path, self._header, self._on_start = path, header, on_start
        self._set_up_frames, self._keeps_previous = set_up_frames, keeps_previous
        self._sync = sync
        self._writer: Writer | None = None
        self.has_started = False
        #: The exchanges of a class game's set-up, which comes before the header is known.
        self._early = early or []
        #: Notes that any thread may add at any time. They are written when the frame ends.
        self._notes = [] if notes is None else notes

    def before(self, step: Step) -> None:
        # Written before the update: if the update kills the process, this is the input that did it.
        if self._writer:
            self._writer.input(step.inputs.controls, step.dt)

    def after(self, frame: Frame) -> None:
        if (writer := self._writer) is None:
            self._writer = writer = Writer(self._path, self._header(), self._sync)
            while self._early:
                writer.exchange(self._early.pop(0))
        self._write_notes(writer)
        writer.state(frame.snapshot, frame.messages)
        if frame.number == self._set_up_frames:
            writer.create(self._keeps_previous)
            self.has_started = True
            self._on_start()

    def note(self, note: Note) -> None:
        if self._writer:
            self._writer.note(note)

    def late_input(self, event: InputEvent) -> None:
        if self._writer:
            self._writer.late_input(event)

    def exchange(self, exchange: Exchange) -> None:
        if self._writer:
            self._writer.exchange(exchange)
        elif not self.has_started:
            self._early.append(exchange)

    def save(self, name: str, contents: bytes | None) -> None:
        if self._writer:
            self._writer.save(name, contents)

    def close(self, ending: Ending, crash: Crash | None) -> None:
        writer, self._writer = self._writer, None
        if writer:
            self._write_notes(writer)
            writer.close(crash, End(ending))

    def _write_notes(self, writer: Writer) -> None:
        while self._notes:
            writer.note(self._notes.pop(0))
