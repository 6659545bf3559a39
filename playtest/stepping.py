"""A recorded run of a class game in this process, which its owner plays a frame at a time."""

import contextlib
from dataclasses import replace
from pathlib import Path

from ..engine.crash import Crash, GameCrashedError
from ..engine.hosts.class_game import ClassHost
from ..engine.input.inputs import Controls
from ..engine.messages import Message
from ..engine.run import Frame, Listener
from ..engine.tool_work import shims
from ..engine.wording import shown_path
from ..playback.file import destination
from ..playback.file.temporary import temporary_folder
from ..playback.model.command_lines import command_line
from ..playback.model.documents import Ending
from ..playback.model.settings import Settings
from ..playback.run.driver import Driver
from ..playback.run.heartbeat import Heartbeat
from ..playback.run.session import Caller, Session


class SteppedRun(Listener):
    def __init__(self, settings: Settings, draw: bool, stack: contextlib.ExitStack) -> None:
        """`stack` undoes all changes to the process. The first `advance` plays frame 0."""
        self._path = stack.enter_context(temporary_folder()) / "run.simrec"
        self._settings = settings = replace(
            settings, record=self._path, keeps_previous=False, render="offscreen" if draw else "no"
        )
        self._session = Session(settings, Driver(), Heartbeat(), Caller(), stack)
        context = self._session.context()
        assert isinstance(context.host, ClassHost)
        self.host, self.ignored, self._capture = context.host, context.ignored, context.capture
        self.messages: list[Message] = []
        #: The controls and the state's hash on the last frame.
        self.controls, self._hash = Controls(), 0
        self.crash: Crash | None = None
        #: The first frame after which the test itself changed the state.
        self._tampered: int | None = None
        source = self.host.steered(iter(lambda: self.controls, None))
        self.run = context.new_run(source, [*context.listeners, self])
        self._frames = stack.enter_context(contextlib.closing(self.host.frames(self.run)))
        stack.callback(self._end_recording)

    def after(self, frame: Frame) -> None:
        self.messages += frame.messages
        self._hash = frame.snapshot.hash

    @property
    def is_over(self) -> bool:
        return self.host.is_done or self.crash is not None

    def advance(self, controls: Controls) -> tuple[Message, ...]:
        """Plays one frame. An exception from the game reaches the caller unwrapped."""
        __tracebackhide__ = True
        self.controls, count = controls, len(self.messages)
        try:
            next(self._frames, None)
            return tuple(self.messages[count:])
        except GameCrashedError as crashed:
            self.crash, error = crashed.crash, crashed.__cause__ or crashed
        raise error

    def note_tampering(self) -> None:
        if self._tampered is None and not self.is_over:
            is_same = self._capture(self.host.state()).hash == self._hash
            self._tampered = None if is_same else self.run.frame

    def _end_recording(self) -> None:
        ending: Ending = "crashed" if self.crash else "done" if self.host.is_done else "frames"
        self._session.close_recording(ending, self.crash)

    def keep(self, path: Path) -> str | None:
        """Saves the recording so far, if there is one, and returns the command to view it."""
        if not self._path.exists():
            return None
        self._end_recording()
        with shims(on=False), destination.claimed(path):
            destination.copy(self._path, path)
        flag = f"-game={self._settings.game.name}"
        command = command_line(["sim", "view", shown_path(path), flag])
        if self._tampered is None:
            return command
        note = f"The test set the state after frame {self._tampered}, so a replay diverges there."
        return f"{command}\n{note}"
