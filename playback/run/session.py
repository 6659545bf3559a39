"""One run in this process: it puts together the game, a source of input and the listeners."""

import contextlib
import importlib
import os
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any

from ...engine import UsageError
from ...engine.crash import Crash, Owns, crash_of
from ...engine.debugger import Break
from ...engine.garbage import collector_held
from ...engine.host import Options, Render
from ...engine.hosts.hosting import hosted
from ...engine.input.exchanges import Exchange
from ...engine.input.machine import Machine, this_machine
from ...engine.loading.coverage import Coverage
from ...engine.loading.importer import check_into
from ...engine.loading.own_code import OwnCode
from ...engine.loading.own_files import OwnFiles
from ...engine.maths import portable
from ...engine.messages import Emitter
from ...engine.patches import Patches
from ...engine.rules import LEGACY
from ...engine.run import Frame, Listener, Source
from ...engine.shims.outside.log import OutsideOptions
from ...engine.shims.variables import VariableWatch
from ...engine.tool_work import ToolWork, counted_in, shims
from ...engine.wording import working_folder
from ...statediff import StateError
from ...statediff.registry import registered
from ..file.recording import Recording
from ..model.documents import Ending, Header, Note
from ..model.results import Result
from ..model.settings import Settings
from . import environment
from .comparer import FrameComparer
from .driver import Driver, RunContext, new_capture
from .facts import FactCollector, LoadedRun
from .heartbeat import Heartbeat
from .inspector import Inspector
from .outcome import RunFacts, conclude
from .quit_keys import LastPresses
from .recorder import Recorder
from .setup_warnings import install_warnings, starting_warnings
from .verifier import Verifier
from .writes import WriteLog, disk_for

registered[Emitter] = None


class Caller:
    """Receives a run's facts and answer. A child's subclass forwards them to the parent."""

    #: Where to make temporary folders, so that they go even if this process is killed.
    scratch: Path | None = None
    answer: Any = None

    def take_facts(self, facts: RunFacts, is_own: Owns) -> None:
        """Called whenever the facts have changed. `is_own` can be pickled."""

    def take_answer(self, answer: Any) -> None:
        self.answer = answer

    def abandon(self, result: Result) -> None:
        """Takes the result and ends the process, since the game will not let itself be stopped."""


def run_here(
    settings: Settings, driver: Driver[Any], heartbeat: Heartbeat, caller: Caller
) -> Result:
    """Runs prepared settings, and leaves the process as it found it."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(counted_in(heartbeat.tool_work))
        try:
            session = Session(settings, driver, heartbeat, caller, stack)
            ending, crash = session.finish(lambda: driver.play(session.context()))
            facts = session.facts(is_over=True)
        except StateError as error:
            raise UsageError(str(error)) from None
        except UsageError as error:  # a game that cannot be imported may be missing its pygame
            error.args = ("\n".join([str(error), *install_warnings()]),)
            raise
    # The game may have saved as it was shut down.
    return conclude(session.writes.added_to(facts, is_final=True), heartbeat, ending, crash)


def import_ours(has_numpy: bool = False) -> None:
    """Does now what a game's `random.py`, or its changes to `sys.path`, would disturb later."""
    from ...statediff.capture.readers import random_types  # noqa: F401

    if has_numpy:
        import numpy.random  # noqa: F401

    with contextlib.suppress(ImportError):
        importlib.import_module("_sqlite3")  # which the file shims will, and which imports more
    environment.versions()


#: Grows in each forked process. To ask for the process's number on every frame is slower.
_forks: list[None] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=partial(_forks.append, None))


class ForkGuard(Listener):
    """Ends a fork of the game's that comes back into the loop, before it writes to our files."""

    def __init__(self) -> None:
        self._forks = len(_forks)

    def after(self, frame: Frame) -> None:
        if len(_forks) != self._forks:
            os._exit(0)


class Session:
    """Making one imports the game. All that it changes in the process is put back by `stack`."""

    def __init__(
        self,
        settings: Settings,
        driver: Driver[Any],
        heartbeat: Heartbeat,
        caller: Caller,
        stack: contextlib.ExitStack,
    ) -> None:
        self._settings, self._driver = settings, driver
        self._heartbeat, self._caller, self.writes = heartbeat, caller, WriteLog()
        self._loaded: LoadedRun | None = None
        #: It outlasts `_loaded`, since the game may still save as it is shut down.
        self._recorder: Recorder | None = None
        self._early_exchanges: list[Exchange] = []
        self._notes: list[Note] = []
        self._variables = VariableWatch(settings.seed or 0, self._on_variable)
        warnings = starting_warnings(settings)
        if why_not := stack.enter_context(portable.chosen(settings.math or "native")):
            warnings.append(why_not)
            self._settings = settings = replace(settings, math="native")
        self._recording = self._open_recording(stack)
        self._facts = FactCollector(settings, driver, self._recording, warnings)
        heartbeat.expect(self._expected_frames())
        caller.take_facts(self.facts(), OwnFiles(settings.game.base))
        game = replace(settings.game, into=settings.into)
        if settings.converts or not settings.playback:  # else the game's import says what it lacks
            check_into(game)
        self._machine = self._machine_to_find()
        options = self._options(stack)
        self._host = stack.enter_context(hosted(game, options))
        stack.callback(self._drop_capture)
        with ToolWork():
            self._loaded = self._make_listeners(options, stack)
        self.writes.on_change = self._send_facts

    def _open_recording(self, stack: contextlib.ExitStack) -> Recording | None:
        settings = self._settings
        if not settings.playback:
            return None
        recording = Recording(settings.playback, None if settings.monkey else settings.frames)
        stack.callback(recording.close)
        if not settings.monkey and (settings.break_at or 0) > recording.inputs:
            raise UsageError(
                f"-break={settings.break_at} is past the last frame, {recording.inputs}. Lower it."
            )
        return recording

    def _expected_frames(self) -> int:
        settings, recording = self._settings, self._recording
        if recording and not settings.monkey:
            return min(recording.inputs, settings.frames or recording.inputs)
        return settings.frames or 0

    def _machine_to_find(self) -> Machine | None:
        if self._settings.rules == LEGACY:
            return None
        recorded = self._recording and self._recording.header.machine
        return recorded.without_paths() if recorded else this_machine()

    def _render(self) -> Render:
        if self._settings.render or (recording := self._recording) is None:
            return self._settings.render or "yes"
        # The crash may have been in `draw`, or have come of it.
        return "offscreen" if recording.header.drawn and recording.may_end_in_crash else "no"

    def _options(self, stack: contextlib.ExitStack) -> Options:
        settings, recording = self._settings, self._recording
        import_ours(has_numpy=settings.format == 1 or bool(recording and recording.header.slim))
        stack.enter_context(collector_held())
        stack.enter_context(working_folder(settings.cwd or settings.game.working_folder))
        options = Options(
            seed=settings.seed or 0,
            level=settings.level,
            render=self._render(),
            vsync=recording is None if settings.vsync is None else settings.vsync,
            timestep=settings.fixed_timestep,
            forces_timestep=bool(settings.forces_timestep),
            is_replay=recording is not None,
            rules=settings.rules,
            format=settings.format,
            arguments=settings.arguments or (),
            pixels=settings.pixels,
            scratch=self._caller.scratch,
            disk=disk_for(settings, self._caller.scratch, stack),
            machine=self._machine,
            is_other_machine=bool(recording) and self._machine != this_machine(),
            saves=self._facts.saves,
            unstored=settings.unstored,
            on_save=lambda name, data: self._recorder.save(name, data) if self._recorder else None,
            on_late_input=lambda x: self._recorder.late_input(x) if self._recorder else None,
            sleep=self._heartbeat.sleep,
            warn=self._warn,
            outside=OutsideOptions(
                is_live=settings.live or (recording is None and self._driver.has_fresh_input),
                recorded=recording.exchanges if recording else (),
                last_frame=self._driver.last_frame(recording) if recording else -1,
                on_exchange=self._on_exchange,
                waiting=self._heartbeat.waiting,
            ),
        )
        self._heartbeat.set_up_until(settings.game.abilities.set_up_frames)
        options = self._driver.options(options, stack)

        def on_code(code: OwnCode) -> None:
            options.on_code(code)
            self._variables.install(Patches(stack, code.owns))

        disk = self.writes.watching(options.disk, options.is_replay)
        return replace(options, disk=disk, on_code=on_code)

    def _on_variable(self, name: str, fingerprint: str) -> None:
        self._notes.append(Note(variables={name: fingerprint}))

    def _warn(self, warning: str) -> None:
        if self._loaded:
            self._loaded.inspector.warn(warning)
        else:
            self._facts.warnings.append(warning)

    def _on_exchange(self, exchange: Exchange) -> None:
        if self._recorder:
            self._recorder.exchange(exchange)
        elif self._settings.record:  # a class game is still being imported
            self._early_exchanges.append(exchange)

    def _make_listeners(self, options: Options, stack: contextlib.ExitStack) -> LoadedRun:
        settings, recording, host = self._settings, self._recording, self._host
        abilities = settings.game.abilities
        # A replay hashes what its recording did. Further patterns apply when values are compared.
        recorded = recording.header.ignore if recording else ()
        ignored = tuple(dict.fromkeys((*recorded, *host.ignore, *settings.ignore)))
        is_replay = recording and (settings.compare or not settings.record)
        self._unhashed = recorded if is_replay else ignored
        folders = options.shipped.folders if options.shipped else ()
        capture = new_capture(host, self._unhashed, folders=folders)
        inspector = Inspector(capture, host, ignored, settings, self._on_note)
        if settings.record:
            self._recorder = Recorder(
                settings.record,
                lambda: self._header,
                self._send_facts,
                0 if self._driver.records_from_frame_0 else abilities.set_up_frames,
                settings.keeps_previous,
                settings.sync,
                self._early_exchanges,
                self._notes,
            )
        verifier = self._new_verifier(recording, ignored) if recording else None
        coverage = Coverage(host.code) if settings.coverage else None
        if coverage:
            stack.enter_context(coverage.measured())
        return LoadedRun(
            host=host,
            header=lambda: self._header,
            ignored=ignored,
            variables=self._variables,
            inspector=inspector,
            recorder=self._recorder,
            verifier=verifier,
            last_presses=None if abilities.declares_controls else LastPresses(),
            coverage=coverage,
        )

    def _new_verifier(self, recording: Recording, ignored: tuple[str, ...]) -> Verifier:
        host, comparer = self._host, None
        if self._settings.compare:
            is_excused = self._driver.is_caused_by_driver
            comparer = FrameComparer(recording, ignored, is_excused, deciding=host.deciding_fields)
        return Verifier(
            recording,
            comparer,
            self._send_facts,
            self._settings.keep_going,
            host.exchanges.differences,
            host.code.owns,
        )

    def _drop_capture(self) -> None:
        """The capture holds the game's objects, whose finalizers must run before the shims go."""
        self.writes.on_change, self._loaded = lambda: None, None

    @cached_property
    def _header(self) -> Header:
        hash_seed = self._facts.hash_seed
        header = environment.header(self._settings, self._host, hash_seed, self._unhashed)
        return replace(header, machine=self._machine)

    def context(self) -> RunContext:
        settings, heartbeat, host, run = self._settings, self._heartbeat, self._host, self._loaded
        assert run
        debugger = settings.break_at and Break(settings.break_at, host.code.owns, settings.game)
        writers = ForkGuard(), self._recorder, heartbeat
        others = run.verifier, run.inspector, run.last_presses, host.collector, debugger
        with ToolWork():
            self._send_facts()
        return RunContext(
            host=host,
            source=islice(heartbeat.guard(self._source(run.verifier)), settings.frames),
            capture=run.inspector.capture,
            listeners=[each for each in writers + others if isinstance(each, Listener)],
            on_stuck=self._on_stuck,
            heartbeat=heartbeat,
            recording=self._recording,
            ignored=run.ignored,
            answer=self._caller.take_answer,
        )

    def _source(self, verifier: Verifier | None) -> Source:
        settings, host = self._settings, self._host
        if not verifier:
            return host.monkey(settings.steering) if settings.monkey else host.person()
        replayed = host.replayed(verifier.source())
        if settings.monkey:
            return self._hand_over(replayed, verifier, host.monkey(settings.steering))
        return replayed

    def _hand_over(self, replayed: Source, verifier: Verifier, monkey: Source) -> Source:
        yield from replayed
        if not (verifier.divergence or self._host.is_closed):
            verifier.retire()
            yield from monkey

    def _on_stuck(self, is_done: Callable[[], bool]) -> None:
        if self._caller.scratch:
            ending, crash = self.finish(is_done)
            facts = self.writes.added_to(self.facts(is_over=True))
            self._caller.abandon(conclude(facts, self._heartbeat, ending, crash))

    def finish(self, play: Callable[[], bool]) -> tuple[Ending, Crash | None]:
        """Calls `play`, which says whether the game ended itself, and closes the recording."""
        ending: Ending = "error"
        crash, is_own, run = None, self._host.code.owns, self._loaded
        assert run
        try:
            is_done = play()
            ending = "done" if is_done else self._why_stopped()
            with ToolWork():
                run.inspector.finish(self._heartbeat.seconds)
                if run.verifier and ending in ("frames", "done"):
                    run.verifier.finish(is_done)
        except KeyboardInterrupt:
            ending = "interrupted"
        except Exception as error:
            if not (crash := crash_of(error, self._heartbeat.begun, is_own)):
                raise
            ending = "crashed"
        finally:
            self._heartbeat.beat(busy=False)
            run.inspector.note_files()
            self.close_recording(ending, crash)
        return ending, crash

    def close_recording(self, ending: Ending, crash: Crash | None) -> None:
        if self._recorder:
            self._recorder.close(*self._driver.ended(ending, crash))

    def _why_stopped(self) -> Ending:
        heartbeat = self._heartbeat
        if heartbeat.total is not None and heartbeat.finished == heartbeat.total:
            return "frames"
        if self._host.is_closed:
            return "closed"
        return "interrupted" if heartbeat.is_stopped else "frames"

    def _on_note(self, note: Note) -> None:
        if self._recorder:
            self._recorder.note(note)
        self._send_facts()

    def _send_facts(self) -> None:
        is_own = OwnFiles(self._host.code.folder, self._host.code.packages)
        with shims(on=False):
            self._caller.take_facts(self.writes.added_to(self.facts()), is_own)

    def facts(self, is_over: bool = False) -> RunFacts:
        return self._facts.collect(self._loaded, is_over)
