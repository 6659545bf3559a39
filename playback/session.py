"""One run in this process: it puts together the game, a source of input and the listeners."""

import contextlib
import random
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path

from ..engine import Setup, UsageError, seeds
from ..engine.crash import Crash, GameCrashedError
from ..engine.debugger import Break
from ..engine.game import Contract
from ..engine.housekeeping import Collector, ForkGuard, collector_held
from ..engine.loading import OwnCode, imported
from ..engine.loop import ClassLoop
from ..engine.messages import Emitter
from ..engine.monkey import DEFAULT_CONTROLS, monkey
from ..engine.own_files import project_folders
from ..engine.paths import shown_path, working_folder
from ..engine.run import Listener, Run, Source
from ..engine.stage import Render, Stage, devices_for
from ..statediff import StateError
from ..statediff.capture import Capture
from ..statediff.ignore import Patterns
from ..statediff.origins import at_home
from ..statediff.readers import leave_out
from . import surroundings
from .documents import Ending, Header, Note
from .inspector import Inspector
from .outcome import conclude
from .pulse import Pulse
from .recorder import Recorder
from .recording import Recording
from .results import Result
from .settings import Settings
from .verifier import FrameComparer, Verifier

leave_out(Emitter)

#: Is told the result so far, and the game's folder, whenever there is news: the process may die.
Publish = Callable[[Result, Path], None]


def run_here(settings: Settings, pulse: Pulse, publish: Publish = lambda *_: None) -> Result:
    """Runs prepared settings, and leaves the process as it found it."""
    with contextlib.ExitStack() as stack:
        enter = stack.enter_context
        recording = None
        if settings.playback:
            recording = enter(contextlib.closing(Recording(settings.playback, settings.frames)))
        render = _render(settings, recording)
        result = _first_result(settings, recording, render, pulse)
        publish(result, settings.game.base)
        _import_ours()
        enter(collector_held())
        enter(devices_for(render))
        enter(working_folder(settings.cwd))
        enter(seeds.global_generators_restored())
        seeds.seed_global_generators(settings.seed or 0)  # a module may draw as it is imported
        pulse.beat(busy=True)
        game, code = enter(imported(settings.game))
        enter(at_home(game.__module__))
        contract = Contract(game, settings.game.name)
        session = _Session(settings, contract, code, recording, result, publish)
        stage = Stage(contract, render, _vsync(settings), stack)
        try:
            return session.play(stage, pulse)
        except StateError as error:
            raise UsageError(str(error)) from None


def _import_ours() -> None:
    """Before the game's folder is on the path, where a `random.py` would hide Python's."""
    from ..statediff import compare  # noqa: F401
    from ..statediff.readers import numpy_types, random_types  # noqa: F401

    surroundings.versions()


def _render(settings: Settings, recording: Recording | None) -> Render:
    if settings.render or recording is None:
        return settings.render or "yes"
    # The crash may have been in `draw`, or have come of it.
    return "offscreen" if recording.header.drawn and recording.may_end_in_crash else "no"


def _vsync(settings: Settings) -> bool:
    return settings.playback is None if settings.vsync is None else settings.vsync


def _first_result(
    settings: Settings, recording: Recording | None, render: Render, pulse: Pulse
) -> Result:
    result = Result(
        "ok",
        settings.game.name,
        seed=settings.seed,
        hash_seed=surroundings.hash_seed(),
        drawn=render != "no",
    )
    if recording is None:
        pulse.expect(settings.frames or 0)
        return result
    if settings.break_at and settings.break_at > recording.inputs:
        raise UsageError(
            f"-break={settings.break_at} is past the last frame, {recording.inputs}. Lower it."
        )
    pulse.expect(min(recording.inputs, settings.frames or recording.inputs))
    warnings = [recording.damage] if recording.damage else []
    if (settings.frames or 0) > recording.inputs:
        warnings.append(f"-frames={settings.frames} is more than the recording has.")
    return replace(
        result,
        recording=recording.file.name,
        truncated=recording.ending is None,
        recorded_frames=recording.frames,
        recorded_drawn=recording.header.drawn,
        recorded_crash=recording.crash,
        warnings=tuple(warnings),
    )


class _Session:
    def __init__(
        self,
        settings: Settings,
        contract: Contract,
        code: OwnCode,
        recording: Recording | None,
        result: Result,
        publish: Publish,
    ) -> None:
        self._settings, self._contract, self._code = settings, contract, code
        self._recording, self._publish = recording, publish
        self._level = (
            None if recording and settings.level is None else contract.level(settings.level)
        )
        self._controls = contract.controls() if settings.monkey else None
        asked = (*contract.ignore, *settings.ignore)
        # A replay hashes what its recording did. Further patterns apply when values are compared.
        self._unhashed = tuple(dict.fromkeys(recording.header.ignore if recording else asked))
        ignored = tuple(dict.fromkeys(self._unhashed + asked))
        self._start = replace(result, level=self._level, ignored=ignored)
        source = getattr(sys.modules.get(contract.game.__module__), "__file__", None)
        folders = project_folders(Path(source).resolve().parent if source else code.folder)
        self._capture = Capture(
            ignore=self._unhashed, extras=seeds.global_generators(), folders=folders
        )
        if Patterns(ignored).root.step(".\0").ignored:
            self._start = replace(
                self._start, warnings=(*result.warnings, "Every field is ignored.")
            )
        self._inspector = Inspector(self._capture, code.files, self._on_note)
        self._recorder = settings.record and Recorder(
            settings.record, lambda: self._header, self._tell
        )
        self._verifier = recording and Verifier(
            recording, FrameComparer(recording, ignored) if settings.compare else None, self._tell
        )

    @cached_property
    def _header(self) -> Header:
        return surroundings.header(self._settings, self._start, self._unhashed, self._code)

    def play(self, stage: Stage, pulse: Pulse) -> Result:
        settings, seed = self._settings, self._settings.seed or 0
        debugger = settings.break_at and Break(settings.break_at, self._code.owns)
        wanted = (
            ForkGuard(),
            self._recorder,
            pulse,
            self._verifier,
            self._inspector,
            Collector(),
            debugger,
        )
        listeners = [listener for listener in wanted if isinstance(listener, Listener)]
        run = Run(
            islice(pulse.guard(self._source(stage)), settings.frames), self._capture, listeners
        )
        self._tell()
        seeds.seed_global_generators(seed)
        setup = Setup(self._level, random.Random(seed), run.emit)
        ending: Ending = "error"
        crash: Crash | None = None
        try:
            is_done = ClassLoop(self._contract, run, self._code.owns).play(setup, stage.surface)
            ending = _ending(is_done, stage, pulse)
            self._inspector.finish()
            if self._verifier and ending in ("frames", "done"):
                self._verifier.finish(is_done)
        except GameCrashedError as error:
            ending, crash = "crashed", error.crash
        except KeyboardInterrupt:
            ending = "interrupted"
        finally:
            pulse.beat(busy=False)
            if self._recorder:
                self._recorder.close(ending, crash)
        result = self._so_far()
        if self._recorder and self._recorder.has_started:
            result = replace(result, truncated=False)
        return conclude(result, pulse, ending, crash)

    def _source(self, stage: Stage) -> Source:
        settings = self._settings
        if self._verifier:
            return stage.replayed(self._verifier.source())
        controls = DEFAULT_CONTROLS if self._controls is None else self._controls
        player = monkey(controls, stage.size, settings.seed or 0) if settings.monkey else None
        return stage.live(player, settings.fixed_timestep)

    def _on_note(self, note: Note) -> None:
        if self._recorder:
            self._recorder.note(note)
        self._tell()

    def _tell(self) -> None:
        self._publish(self._so_far(), self._code.folder)

    def _so_far(self) -> Result:
        result = replace(
            self._start,
            uncompared=tuple(self._inspector.uncompared.values()),
            warnings=(*self._start.warnings, *self._inspector.warnings),
        )
        if self._settings.record and self._recorder and self._recorder.has_started:
            return replace(result, recording=shown_path(self._settings.record), truncated=True)
        if self._recording and self._verifier:
            changes = surroundings.changes(self._recording, self._header, self._code.files)
            found = self._verifier
            return replace(
                result, divergence=found.divergence, compared=found.compared, changes=changes
            )
        return result


def _ending(is_done: bool, stage: Stage, pulse: Pulse) -> Ending:
    if is_done:
        return "done"
    if pulse.total is not None and pulse.finished == pulse.total:
        return "frames"
    return "closed" if stage.is_closed else "interrupted" if pulse.is_stopped else "frames"
