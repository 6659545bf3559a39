"""One rollout: it goes back to a spot, plays on from there, and writes down what it saw.

It runs in a new process, or in a fork of a checkpoint that an earlier rollout left.
"""

import contextlib
import faulthandler
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, repeat
from pathlib import Path
from time import perf_counter
from typing import IO, Any, NamedTuple

from ....engine import UsageError
from ....engine.crash import Crash, crash_from, crash_of
from ....engine.host import Options
from ....engine.input.inputs import Controls
from ....engine.loading.line_marks import LineMarks
from ....engine.loading.own_code import OwnCode
from ....engine.loading.own_files import OwnFiles
from ....engine.run import Listener, Step
from ....engine.shims.outside.channels import STANDARD_INPUT
from ....engine.tool_work import ToolWork
from ....playback.process.checkpoints import Branch, CheckpointTarget, leave_checkpoint_with_files
from ....playback.process.death import TOOL_FAILED
from ....playback.run.driver import Driver, RunContext, new_capture, no_capture
from ....statediff import Snapshot
from ....statediff.compare.survey import SnapshotSurvey
from ....statediff.labels import any_index
from ..paths import Move, Moves, frames_of, length
from .expressions import Evaluations, Expression, Missing
from .player import Plan, Player
from .reading import Reader, Route
from .watching import LOOK_EVERY, WALK_BUDGET, Observations, Watcher


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    #: The moves to the spot, from the checkpoint or from the start of the game.
    moves_to_spot: Moves = ()
    #: Asks for a checkpoint at the spot.
    checkpoint: CheckpointTarget | None = None
    #: From the spot on it plays these moves, and then the plan's, for at most so many seconds.
    moves: Moves = ()
    plan: Plan | None = None
    seconds: float = float("inf")
    #: The fields to report. With None it reports no observations at all.
    watched: tuple[Route, ...] | None = None
    expressions: tuple[Expression, ...] = ()
    #: For a class game: whether the frames from the spot on are drawn.
    is_drawn: bool = False
    wants_picture: bool = False
    #: The report has the game's controls only if more modules than this are loaded.
    known_modules: int = sys.maxsize
    #: In seconds, the longest that a frame may take.
    timeout: float


class Breach(NamedTuple):
    """A frame that breaks an assertion, reaches the goal, makes a NaN or ends a thread badly."""

    kind: str
    #: The expression, the field, or the error and its line.
    subject: str
    details: str


@dataclass(slots=True)
class Report:
    #: The last frame that was begun.
    frame: int = 0
    #: The moves from the spot on.
    moves: Moves = ()
    observations: Observations = field(default_factory=Observations)
    crash: Crash | None = None
    breach: Breach | None = None
    has_quit: bool = False
    #: Whether the game was kept from the network or a program.
    was_refused: bool = False
    error: UsageError | None = None
    evaluations: dict[Expression, Evaluations] = field(default_factory=dict)
    #: How many modules are loaded, and the controls that they mention.
    controls: tuple[int, tuple[str, ...]] | None = None
    #: Of the last frame, if the rollout was recorded.
    hash: str | None = None
    warnings: list[str] = field(default_factory=list)
    is_own: OwnFiles | None = None
    #: The time that the frames from the spot on took.
    seconds: float = 0.0
    #: In a fork, the most that the process has held, in MB.
    memory: float = 0.0


class JobFiles(NamedTuple):
    """The files of the one rollout that a job runs at a time."""

    folder: Path

    @property
    def overlay(self) -> Path:
        return self.folder / "overlay"

    @property
    def log(self) -> Path:
        """Each move before it is played, and at last the report. It outlives an abort."""
        return self.folder / "log"

    @property
    def stack(self) -> Path:
        return self.folder / "stack"


class Rollout(Driver[None], Listener):
    """If its settings ask for a recording, it makes that with the game's code as it is."""

    has_fresh_input = False
    has_temporary_recording = True

    def __init__(self, request: Request, files: JobFiles, is_recorded: bool) -> None:
        self._request, self._files, self._is_recorded = request, files, is_recorded
        self._branch: Branch | None = None
        self._log: IO[bytes] | None = None
        self._stack: IO[bytes] | None = None
        self._watcher: Watcher | None = None
        self._thread_crashes: list[Crash] = []
        self._report, self._is_past_spot, self._last_frame, self._began = Report(), False, 0, 0.0

    def options(self, options: Options, stack: contextlib.ExitStack) -> Options:
        def on_code(code: OwnCode) -> None:
            code.line_marks = None if self._is_recorded else LineMarks(stack)

        def warn(warning: str) -> None:
            self._report.warnings.append(warning)
            options.warn(warning)

        def on_thread_error(failed: Any) -> None:
            """Python would print it and go on, and nobody sees what a rollout prints."""
            if failed.exc_value and not isinstance(failed.exc_value, SystemExit):
                with ToolWork():
                    owns = self._context.host.code.owns
                    self._thread_crashes.append(crash_from(failed.exc_value, 0, owns))

        stack.callback(setattr, threading, "excepthook", threading.excepthook)
        threading.excepthook = on_thread_error
        files, self._is_live = self._files, options.outside.is_live
        return replace(
            options,
            disk=replace(options.disk, folder=files.overlay, spared=files.folder.parent),
            draws=options.draws if self._is_recorded else self._draws,
            needs_picture=not self._is_recorded,
            on_code=on_code,
            warn=warn,
        )

    def _draws(self, frame: int) -> int:
        return self._is_past_spot and self._request.is_drawn

    def play(self, context: RunContext) -> bool:
        host, self._context = context.host, context
        with ToolWork():
            self._reader, self._capture = Reader(host.code.owns), new_capture(host, context.ignored)
            self._log = self._files.log.open("wb", buffering=0)
        self._is_past_spot = not (self._request.moves_to_spot or self._request.checkpoint)
        listeners = context.listeners if self._is_recorded else [context.heartbeat, host.collector]
        self._run = context.new_run(
            host.as_played(self._frames()), [*listeners, self], self._capture_and_check
        )
        try:
            has_quit = self._report.has_quit = context.play(self._run, self._finish)
        except UsageError as error:
            self._report.error = UsageError(str(error))
            raise
        except Exception as error:  # a branch has no session to do this for it
            self._report.crash = crash_of(error, self._run.frame, host.code.owns)
            if not self._report.crash:
                self._report.error = UsageError(f"{TOOL_FAILED}\n{traceback.format_exc()}")
            raise
        finally:
            self._finish()
        return has_quit

    def _frames(self) -> Iterator[Controls]:
        while True:
            yield from frames_of(self._request.moves_to_spot)
            if not (branch := self._leave_checkpoint()):
                break
            self._become_branch(branch)
        request, self._is_past_spot, self._began = self._request, True, perf_counter()
        moves: Iterator[Move] = iter(request.moves)
        self._last_frame = self._run.frame + length(request.moves)
        if request.watched is not None:
            self._watcher = Watcher(self._context.host, self._reader, request.watched)
            if request.plan:
                self._last_frame += request.plan.frames
                moves = chain(moves, Player(request.plan, self._watcher).moves())
        for controls in chain.from_iterable(map(self._begin_move, moves)):
            if self._report.breach or self._run.frame >= self._last_frame:
                break
            if perf_counter() - self._began > request.seconds:
                self._last_frame = self._run.frame + 1
            yield controls
        if self._branch:
            self._finish()

    def _begin_move(self, move: Move) -> Iterator[Controls]:
        self._write(move)
        if self._watcher:
            self._watcher.note_move(move[0], self._run.frame, move[1])
        return repeat(*move)

    def _leave_checkpoint(self) -> Branch | None:
        """Returns None in this process, and a branch in each fork of the checkpoint."""
        wanted, overlay = self._request.checkpoint, self._files.overlay
        # Forks would share a real connection.
        channels = self._context.host.exchanges.channels.open() if self._is_live else ()
        is_connected = any(channel.shim is not STANDARD_INPUT for channel in channels)
        if not wanted or is_connected:
            return None
        return leave_checkpoint_with_files(wanted, overlay, self._request.timeout)

    def _become_branch(self, branch: Branch) -> None:
        self._branch, self._request, self._report = branch, branch.request, Report()
        self._log = self._files.log.open("wb", buffering=0)
        self._stack = self._files.stack.open("wb", buffering=0)
        faulthandler.enable(self._stack, all_threads=False)
        faulthandler.unregister(signal.SIGALRM)
        faulthandler.register(signal.SIGALRM, self._stack, all_threads=False, chain=True)

    def before(self, step: Step) -> None:
        if self._branch:
            self._branch.kill_after(self._request.timeout)

    def _capture_and_check(self, state: object) -> Snapshot:
        """The run calls it after each frame."""
        snapshot = (self._context.capture if self._is_recorded else no_capture)(state)
        frame = self._run.frame
        if (state is None and not frame) or self._report.breach:
            return snapshot
        if not self._is_past_spot:
            will_fork = self._request.checkpoint and not self._branch
            if will_fork and frame == length(self._request.moves_to_spot):
                self._warm_up(state)
            return snapshot
        self._report.breach = self._breach(state, frame)
        if watcher := self._watcher:
            watcher.after(state, frame, frame == self._last_frame or bool(self._report.breach))
            if self._request.wants_picture and len(watcher.observations.looks) == 2:
                self._request = replace(self._request, wants_picture=False)
                watcher.take_picture(frame)
        return snapshot

    def _warm_up(self, state: object) -> None:
        """Does once what each fork would have to."""
        for _, things in self._reader.walk(state, WALK_BUDGET):
            self._reader.value(things)
        self._not_finite(state, 0)

    def _breach(self, state: object, frame: int) -> Breach | None:
        for expression in self._request.expressions:
            tried = self._report.evaluations.setdefault(expression, Evaluations())
            tried.frames += 1
            if isinstance(found := expression.is_met(state, frame), Missing):
                tried.skipped, tried.missing = tried.skipped + 1, found
            elif found:
                return Breach(expression.kind, expression.text, expression.values(state))
        if self._thread_crashes:
            crash = self._thread_crashes[0]
            where = f"{crash.type} at {crash.file}:{crash.line}"
            return Breach("thread", where, crash.traceback.rstrip())
        is_due = not self._watcher or frame % LOOK_EVERY == 0
        return self._not_finite(state, frame) if is_due else None

    def _not_finite(self, state: object, frame: int) -> Breach | None:
        if "pymunk" not in sys.modules:
            return None
        snapshot = self._capture(state)
        found = self._capture.found_not_finite and SnapshotSurvey(snapshot.data).first_not_finite()
        return Breach("nan", any_index(found[0]), "{} is {}".format(*found)) if found else None

    def _finish(self) -> None:
        if self._log:
            with ToolWork():
                self._write(self._completed_report())
                self._log.close()
                self._log = None
        if self._branch:
            self._branch.end(True)

    def _completed_report(self) -> Report:
        report, host = self._report, self._context.host
        if self._branch:
            import resource

            self._branch.kill_after(0)
            report.memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
        report.frame, report.seconds = self._run.frame, self._began and perf_counter() - self._began
        report.is_own = OwnFiles(host.code.folder, host.code.packages)
        report.was_refused = host.exchanges.has_refused
        if self._watcher:
            report.observations = self._watcher.finish(report.frame)
        if len(host.code.sources) > self._request.known_modules:
            report.controls = len(host.code.sources), tuple(host.controls())
        return report

    def _write(self, entry: Move | Report) -> None:
        assert self._log
        self._log.write(pickle.dumps(entry))


def read_log(files: JobFiles) -> tuple[Moves, Report | None]:
    """The report is None if the process died."""
    entries: list[Any] = []
    with (
        contextlib.suppress(OSError, EOFError, pickle.UnpicklingError),
        files.log.open("rb") as log,
    ):
        while True:
            entries.append(pickle.load(log))
    report = entries.pop() if entries and isinstance(entries[-1], Report) else None
    return tuple(entries), report
