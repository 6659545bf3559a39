"""A recorded run of a class game in this process, which its owner plays a frame at a time."""

import contextlib
from pathlib import Path

from ..engine import seeds
from ..engine.class_host import ClassHost
from ..engine.crash import Crash, GameCrashedError
from ..engine.garbage import collector_held
from ..engine.host import Options, hosted
from ..engine.inputs import Controls
from ..engine.messages import Message
from ..engine.paths import shown_path, working_folder
from ..engine.run import Frame, Listener, Run
from ..engine.tool_work import shims
from ..playback import destination, surroundings
from ..playback.capturing import new_capture
from ..playback.command_lines import command_line
from ..playback.documents import Ending
from ..playback.recorder import Recorder
from ..playback.results import Result
from ..playback.scratch import temporary_folder
from ..playback.session import import_ours
from ..playback.settings import Settings
from ..playback.writes import disk_for


class SteppedRun(Listener):
    def __init__(self, settings: Settings, draw: bool, stack: contextlib.ExitStack) -> None:
        """All that it changes in the process is put back by `stack`. Frame 0 is still to come."""
        self._settings, self._path = (
            settings,
            stack.enter_context(temporary_folder()) / "run.simrec",
        )
        self.host = host = _hosted(settings, draw, stack)
        self.ignored = tuple(dict.fromkeys((*host.ignore, *settings.ignore)))
        self.messages: list[Message] = []
        #: Those of the last frame.
        self.controls, self._hash = Controls(), 0
        self.crash: Crash | None = None
        #: The first frame after which the owner itself changed the state.
        self._tampered: int | None = None
        facts = Result(
            "ok", "", level=host.level, hash_seed=surroundings.hash_seed(), drawn=host.is_drawn
        )
        header = surroundings.header(settings, facts, self.ignored, host.code)
        self._capture = new_capture(host, self.ignored)
        self._recorder = Recorder(self._path, lambda: header, lambda: None, 0, keeps_previous=False)
        source = host.steered(iter(lambda: self.controls, None))
        self.run = Run(source, self._capture, [self._recorder, self, host.collector])
        self._frames = stack.enter_context(contextlib.closing(host.frames(self.run)))
        stack.callback(self._end_recording)

    def after(self, frame: Frame) -> None:
        self.messages += frame.messages
        self._hash = frame.snapshot.hash

    @property
    def is_over(self) -> bool:
        return self.host.is_done or self.crash is not None

    def advance(self, controls: Controls) -> tuple[Message, ...]:
        """What the game raises is the owner's to see, as it was raised."""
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
        self._recorder.close(ending, self.crash)

    def keep(self, path: Path) -> str | None:
        """Writes what has been played, and says how to watch it. None if nothing has."""
        if not self._path.exists():
            return None
        self._end_recording()
        with shims(on=False), destination.claimed(path):
            destination.copy(self._path, path)
        command = command_line(
            ["sim", "view", shown_path(path), f"-game={self._settings.game.name}"]
        )
        changed = f"\nThe test set the state after frame {self._tampered}, so a replay parts there."
        return command + changed * (self._tampered is not None)


def _hosted(settings: Settings, draw: bool, stack: contextlib.ExitStack) -> ClassHost:
    import_ours()
    stack.enter_context(collector_held())
    stack.enter_context(working_folder(settings.cwd))
    stack.enter_context(seeds.global_generators_restored())
    seeds.seed_global_generators(settings.seed or 0)
    options = Options(
        seed=settings.seed or 0,
        level=settings.level,
        render="offscreen" if draw else "no",
        timestep=settings.fixed_timestep,
        disk=disk_for(settings, None, stack),
    )
    host = stack.enter_context(hosted(settings.game, options))
    assert isinstance(host, ClassHost)
    return host
