"""One run in this process: it puts together the game, a source of input and the listeners."""

import contextlib
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path

from ..engine import UsageError, seeds
from ..engine.coverage import Coverage
from ..engine.crash import Crash, GameCrashedError, crash_from, raised_by_game
from ..engine.debugger import Break
from ..engine.fork_guard import ForkGuard
from ..engine.garbage import collector_held
from ..engine.host import Host, Options, Render, hosted
from ..engine.messages import Emitter
from ..engine.paths import shown_path, working_folder
from ..engine.run import Listener, Source
from ..engine.tool_work import ToolWork, counted_in, shims
from ..statediff import StateError
from ..statediff.readers import leave_out
from . import surroundings
from .capturing import new_capture
from .comparer import FrameComparer
from .destination import last_clean
from .documents import Ending, Header, Note
from .inspector import Inspector
from .outcome import conclude, first_result
from .pulse import Pulse
from .recorder import Recorder
from .recording import Recording
from .results import Result
from .rig import Rig, Stage
from .settings import Settings
from .trials import LastPresses
from .verifier import Verifier
from .writes import WriteLog, disk_for

leave_out(Emitter)


class Parent:
    """Whoever watches this process from outside. By default there is nobody."""

    #: Where to make temporary folders, so that they go even if this process is killed.
    scratch: Path | None = None

    def tell(self, so_far: Result, folder: Path) -> None:
        """Takes the result so far, and the game's folder, whenever there is news."""

    def abandon(self, result: Result) -> None:
        """Takes the result, and ends the process: the game will not let itself be stopped."""


def run_here(settings: Settings, pulse: Pulse, parent: Parent) -> Result:
    """Runs prepared settings, and leaves the process as it found it."""
    writes = WriteLog()
    with contextlib.ExitStack() as stack:
        stack.enter_context(counted_in(pulse.tool_work))
        recording = None
        if settings.playback:
            recording = Recording(settings.playback, None if settings.monkey else settings.frames)
            stack.callback(recording.close)
        try:
            result = _Session(settings, recording, pulse, parent, stack, writes).play()
        except StateError as error:
            raise UsageError(str(error)) from None
        except UsageError as error:  # a game that cannot be imported may be missing its pygame
            error.args = ("\n".join([str(error), *surroundings.install_warnings()]),)
            raise
    return writes.added_to(result, is_final=True)  # the game may have saved as it was shut down


def import_ours() -> None:
    """Before the game's folder is on the path, where a `random.py` would hide Python's."""
    from ..statediff import compare  # noqa: F401
    from ..statediff.readers import numpy_types, random_types  # noqa: F401

    surroundings.versions()


def _render(settings: Settings, recording: Recording | None) -> Render:
    if settings.render or recording is None:
        return settings.render or "yes"
    # The crash may have been in `draw`, or have come of it.
    return "offscreen" if recording.header.drawn and recording.may_end_in_crash else "no"


class _Session:
    def __init__(
        self,
        settings: Settings,
        recording: Recording | None,
        pulse: Pulse,
        parent: Parent,
        stack: contextlib.ExitStack,
        writes: WriteLog,
    ) -> None:
        self._settings, self._recording, self._writes = settings, recording, writes
        self._pulse, self._parent, self._rig = pulse, parent, settings.rig or Rig()
        self._start = first_result(settings, recording, pulse)
        parent.tell(self._start, settings.game.base)
        options = self._options(stack)
        self._host = stack.enter_context(hosted(settings.game, options))
        stack.callback(self._let_go)
        with ToolWork():
            self._make_listeners(options, stack)

    def _make_listeners(self, options: Options, stack: contextlib.ExitStack) -> None:
        settings, recording, host = self._settings, self._recording, self._host
        asked = (*host.ignore, *settings.ignore)
        # A replay hashes what its recording did. Further patterns apply when values are compared.
        recorded = recording.header.ignore if recording else ()
        ignored = tuple(dict.fromkeys(recorded + asked))
        is_replay = recording and (settings.compare or not settings.record)
        self._unhashed = recorded if is_replay else ignored
        self._start = replace(self._start, level=host.level, ignored=ignored, drawn=host.is_drawn)
        folders = options.shipped.folders if options.shipped else ()
        capture = new_capture(host, self._unhashed, folders=folders)
        self._inspector = Inspector(capture, host, ignored, settings, self._on_note)
        self._recorder = settings.record and Recorder(
            settings.record,
            lambda: self._header,
            self._tell,
            0 if self._rig.records_set_up else host.set_up_frames,
            settings.keeps_previous,
            settings.sync,
        )
        self._verifier = recording and Verifier(
            recording,
            FrameComparer(recording, ignored, self._rig.is_own_doing) if settings.compare else None,
            self._tell,
            settings.keep_going,
        )
        self._last_presses = LastPresses() if settings.game.is_script else None
        self._coverage = Coverage(host.code) if settings.coverage else None
        if self._coverage:
            stack.enter_context(self._coverage.measured())
        self._writes.on_news = self._tell

    def _let_go(self) -> None:
        """The capture holds the game's objects, whose finalizers must run before the shims go."""
        self._writes.on_news = lambda: None
        vars(self).pop("_inspector", None)

    def _options(self, stack: contextlib.ExitStack) -> Options:
        settings, recording = self._settings, self._recording
        import_ours()
        stack.enter_context(collector_held())
        stack.enter_context(working_folder(settings.cwd or settings.game.working_folder))
        stack.enter_context(seeds.global_generators_restored())
        seeds.seed_global_generators(settings.seed or 0)  # a module may draw as it is imported
        render = _render(settings, recording)
        options = Options(
            seed=settings.seed or 0,
            level=settings.level,
            render=render,
            vsync=recording is None if settings.vsync is None else settings.vsync,
            timestep=settings.fixed_timestep,
            forces_timestep=bool(settings.forces_timestep),
            is_replay=recording is not None,
            rules=settings.rules,
            arguments=settings.arguments or (),
            pixels=settings.pixels,
            scratch=self._parent.scratch,
            disk=disk_for(settings, self._parent.scratch, stack),
            saves=recording.saves if recording else {},
            on_save=lambda name, data: self._recorder.save(name, data) if self._recorder else None,
            on_late_input=lambda x: self._recorder.late_input(x) if self._recorder else None,
            sleep=self._pulse.rest,
            warn=lambda warning: self._inspector.warn(warning),
        )
        self._pulse.set_up_until(int(settings.game.is_script))
        options = self._rig.options(options, stack)
        return replace(options, disk=self._writes.watching(options.disk, options.is_replay))

    @cached_property
    def _header(self) -> Header:
        return surroundings.header(self._settings, self._start, self._unhashed, self._host.code)

    def play(self) -> Result:
        settings, pulse = self._settings, self._pulse
        debugger = settings.break_at and Break(
            settings.break_at, self._host.code.owns, settings.game.is_script
        )
        writers = ForkGuard(), self._recorder, pulse
        others = self._verifier, self._inspector, self._last_presses, self._host.collector, debugger
        listeners = [found for found in writers + others if isinstance(found, Listener)]
        source = islice(pulse.guard(self._source()), settings.frames)
        stage = Stage(
            self._host,
            source,
            self._inspector.capture,
            listeners,
            self._on_stuck,
            pulse,
            self._recording,
            self._start.ignored,
        )
        with ToolWork():
            self._tell()
        return self._finish(lambda: self._rig.play(stage))

    def _on_stuck(self, is_done: Callable[[], bool]) -> None:
        if self._parent.scratch:
            self._parent.abandon(self._finish(is_done))

    def _finish(self, play: Callable[[], bool]) -> Result:
        ending: Ending = "error"
        crash: Crash | None = None
        try:
            is_done = play()
            ending = _ending(is_done, self._host, self._pulse)
            with ToolWork():
                self._inspector.finish()
                if self._verifier and ending in ("frames", "done"):
                    self._verifier.finish(is_done)
        except GameCrashedError as error:
            ending, crash = "crashed", error.crash
        except KeyboardInterrupt:
            ending = "interrupted"
        except Exception as error:
            if not raised_by_game(error, self._host.code.owns):
                raise
            ending, crash = "crashed", crash_from(error, self._pulse.begun, self._host.code.owns)
        finally:
            self._pulse.beat(busy=False)
            self._inspector.note_files()
            if self._recorder:
                self._recorder.close(*self._rig.ended(ending, crash))
        result = replace(
            self._so_far(),
            suspects=self._last_presses.suspects() if self._last_presses else (),
            unreached=self._coverage.unreached() if self._coverage else None,
        )
        if self._recorder and self._recorder.has_started:
            result = replace(result, truncated=False)
        return conclude(result, self._pulse, ending, crash)

    def _source(self) -> Source:
        settings, host, verifier = self._settings, self._host, self._verifier
        if not verifier:
            return host.monkey(settings.steering) if settings.monkey else host.person()
        replayed = host.replayed(verifier.source())
        return (
            self._hand_over(replayed, verifier, host.monkey(settings.steering))
            if settings.monkey
            else replayed
        )

    def _hand_over(self, replayed: Source, verifier: Verifier, monkey: Source) -> Source:
        yield from replayed
        if not (verifier.divergence or self._host.is_closed):
            verifier.retire()
            yield from monkey

    def _on_note(self, note: Note) -> None:
        if self._recorder:
            self._recorder.note(note)
        self._tell()

    def _tell(self) -> None:
        with shims(on=False):
            self._parent.tell(self._so_far(), self._host.code.folder)

    def _so_far(self) -> Result:
        result = replace(
            self._start,
            uncompared=tuple(self._inspector.uncompared.values()),
            warnings=tuple(dict.fromkeys((*self._start.warnings, *self._inspector.warnings))),
        )
        result, verifier = self._writes.added_to(result), self._verifier
        if self._recording and verifier and (verifier.divergence or not self._settings.monkey):
            changes = surroundings.changes(self._recording, self._host.code, self._header.build)
            return replace(
                result,
                divergence=verifier.divergence,
                compared=verifier.compared,
                changes=changes.sentences(),
                is_edited=bool(changes.code or changes.data),
                foreign=changes.foreign,
                spread=verifier.spread(),
            )
        # After a recorded way through the menus, this is a run of its own.
        result = replace(result, recording=None, truncated=None, last_clean=None)
        result = replace(result, recorded_frames=None, recorded_crash=None)
        if self._settings.record and self._recorder and self._recorder.has_started:
            path = self._settings.record
            return replace(
                result, recording=shown_path(path), truncated=True, last_clean=last_clean(path)
            )
        return result


def _ending(is_done: bool, host: Host, pulse: Pulse) -> Ending:
    if is_done:
        return "done"
    if pulse.total is not None and pulse.finished == pulse.total:
        return "frames"
    return "closed" if host.is_closed else "interrupted" if pulse.is_stopped else "frames"
