"""Plays the frames of a recording in any order, saves and loads between them, and compares."""

import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import PurePath
from typing import TYPE_CHECKING, NoReturn, cast

from ....engine.crash import Crash, GameCrashedError, crash_from
from ....engine.hosts.class_game import ClassHost
from ....engine.hosts.class_loop import ClassLoop, is_done
from ....engine.input.inputs import Inputs
from ....engine.run import Frame, Listener, Run, Source, Step
from ....engine.tool_work import shims
from ....statediff import Comparison, Difference, Snapshot
from ....statediff.capture import Capture
from ....statediff.compare.comparison import compare
from ...run.comparer import MOST_DIFFERENCES, FrameComparer, divergence
from ...run.driver import RunContext
from ..tracing.places import Place, place_of
from .findings import Fault, Finding, Observed
from .physics import PhysicsWatcher, is_lost_by_pymunk, without_turned_polygons
from .saving import COPY, Saver, UndefinedError
from .scratch import scratch_variables

if TYPE_CHECKING:
    from ....engine.hosts.script.bookmarks import Bookmark, Bookmarks
    from ....engine.hosts.script.host import ScriptHost

_ALL = 100_000  # differences
_PIXELS = "<pixels>"  # which no load redraws
_ENDED = Difference("done", False, True)


class StopError(Exception):
    """The run has nothing more to find."""


@dataclass(frozen=True, slots=True)
class Save:
    frame: int
    data: object
    #: The game's state, and the data itself, when it was saved.
    snapshot: Snapshot
    data_snapshot: Snapshot | None
    #: For a script: where in its code it was, and its clocks and input devices.
    stack: tuple[Place, ...]
    bookmark: "Bookmark | None"


class Player(Listener):
    """Call its methods from the run's source. The first difference raises StopError."""

    run: Run

    def __init__(
        self, context: RunContext, restore: str, physics: PhysicsWatcher, frames: int | None
    ) -> None:
        recording, host = context.recording, context.host
        assert recording
        self._context, self._restore, self._physics = context, restore, physics
        self._recording, self._host = recording, host
        self._recorded = [x for x in islice(recording, frames and frames + 1) if x.hash is not None]
        #: The last frame to play. A crash may have come as the frame before it was drawn.
        self.last = min(len(self._recorded) - 1, recording.frames - recording.may_end_in_crash)
        self.observed, self.played = Observed(), 0
        #: Called before each frame, with its number.
        self.on_frame: Callable[[int], None] = lambda _: None
        self._saved = self._loaded_at = 0
        #: Whether pymunk has led the game off the recording, so that only loads can be compared.
        self._has_left_recording = False
        self._capture_data = Capture(owns=host.code.owns)
        self._sources_read = 0

    @cached_property
    def saver(self) -> Saver:
        saver = Saver(self._restore, self._host, self.run.emit)
        self.observed.save_at, self.observed.load_at = saver.places()
        return saver

    @property
    def _loop(self) -> ClassLoop | None:
        return self._host.loop if isinstance(self._host, ClassHost) else None

    @cached_property
    def _bookmarks(self) -> "Bookmarks | None":
        return None if self._loop else cast("ScriptHost", self._host).bookmarks()

    def before(self, step: Step) -> None:
        earlier = self._recorded[step.frame - 1].input
        step.inputs = Inputs(step.inputs.controls, earlier[0].held if earlier else frozenset())
        self._physics.watch(step.frame)

    def after(self, frame: Frame) -> None:
        self._frame = frame
        self._physics.watch(None)

    def play_to(self, last: int) -> Source:
        if self._loop:
            self._loop.stops_when_done = False
        for number in range(self.run.frame + 1, min(last, self.last) + 1):
            given = self._recorded[number].input
            assert given
            self.played += 1
            self.on_frame(number)
            yield given
            self._check_frame()

    def play_until_it_can_save(self) -> Source:
        """A script may define its functions, or its variables, only after its menu."""
        while not self._loop:
            self._context.heartbeat.beat(busy=True)
            try:
                self.saver.save(self.run.frame)
                self.run.messages.clear()
                return
            except UndefinedError:
                if self.run.frame >= self.last:
                    raise
            yield from self.play_to(self.run.frame + 1)

    def stack(self) -> tuple[Place, ...]:
        frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
        return tuple(place_of(x) for x in frames if self._host.code.owns(x.f_code.co_filename))

    def save(self) -> Save:
        frame = self.run.frame
        self._saved = self._saved if self.observed.loads else frame
        snapshot, data = self.snapshot(), self.saver.save(frame)
        self.run.messages.clear()  # what a save or a load emits belongs to no frame
        if found := self._between(snapshot, self.snapshot()):
            self._saved = frame
            self._stop(Fault.SAVE_CHANGES_GAME, found)
        bookmark = self._bookmarks.take() if self._bookmarks else None
        return Save(frame, data, snapshot, self._capture_data(data), self.stack(), bookmark)

    def load(self, save: Save) -> None:
        before, self._loaded_at = self.snapshot(), self.run.frame
        shared = self._changes_in(save)
        self.run.frame = self._saved = save.frame
        self.saver.load(save.data, save.frame)
        if self._bookmarks and save.bookmark:
            self._bookmarks.go_to(save.bookmark)
        self.run.messages.clear()
        self.observed.loads += 1
        after = self.snapshot()
        if not (found := self._between(save.snapshot, after)):
            return
        own = [each for each in found if not is_lost_by_pymunk(each)]
        if not own:
            self._stop(Fault.PHYSICS, found)
        if shared:
            self._stop(Fault.SHARED, own, shared)
        was = {(x.field, repr(x.replayed)) for x in self._between(save.snapshot, before)}
        is_left_out = (own[0].field, repr(own[0].replayed)) in was
        self._stop(Fault.LEFT_OUT if is_left_out else Fault.ALTERED, own)

    def note_kept(self, save: Save) -> None:
        """Call it when the game has played on from a load."""
        if not self.observed.kept and self._restore != COPY:
            self.observed.kept = self._changes_in(save)

    def _changes_in(self, save: Save) -> tuple[str, ...]:
        """The parts of the saved data that have changed since it was saved."""
        if save.data_snapshot is None:
            return ()
        found = self._between(save.data_snapshot, self._capture_data(save.data))
        fields = (each.field.removeprefix("state()") for each in found)
        return tuple(f"data{'.' * field[:1].isidentifier()}{field}" for field in fields)

    def snapshot(self) -> Snapshot:
        self._context.heartbeat.beat(busy=True)  # a save or a load comes next, and may hang
        try:
            with shims(on=True), self._host.state_now(sys._getframe()) as state, shims(on=False):
                return self._context.capture(state)
        except Exception as error:  # `state()` may need what the load left out
            crash = crash_from(error, self.run.frame, self._host.code.owns)
            raise GameCrashedError(crash) from error

    def ignored(self) -> tuple[str, ...]:
        sources = self._host.code.sources
        if not self._loop and len(sources) != self._sources_read:
            self._sources_read = len(sources)
            self.observed.scratch = tuple(
                field
                for name, source in sources.items()
                for field in scratch_variables(source, _module_name(name))
            )
        return (*self._context.ignored, *self.observed.scratch)

    def _between(self, first: Snapshot, second: Snapshot) -> list[Difference]:
        if first.hash == second.hash:
            return []
        return self._that_count(compare(first.data, second.data, (*self.ignored(), _PIXELS), _ALL))

    def _that_count(self, found: Comparison) -> list[Difference]:
        listed = without_turned_polygons(found.differences)
        return [each for each in listed if not self._physics.excuses(each)]

    def _check_frame(self) -> None:
        frame, recorded = self._frame, self._recorded[self._frame.number]
        is_same = (recorded.hash, recorded.messages) == (frame.snapshot.hash, frame.messages)
        if not (is_same or self._has_left_recording):
            comparer = FrameComparer(self._recording, self.ignored())
            if found := self._that_count(comparer.compare(recorded, frame, _ALL)):
                self._note_later(found)
        if self._loop and is_done(self._loop.game) and frame.number < self.last:
            self.note_end()
            raise StopError

    def _note_later(self, found: Sequence[Difference]) -> None:
        if fault := self._later_fault():
            self._stop(fault, found)
        self._has_left_recording = True

    def _later_fault(self) -> Fault | None:
        """Why the game has left the recording. None if that is known already to be pymunk."""
        physics = self._physics
        if not self.observed.loads:
            return Fault.SAVE_CHANGES_GAME
        if physics.corrects:
            return None if physics.has_game_seen_it else Fault.LATER
        return Fault.PHYSICS if physics.has_diverged else Fault.LATER

    def note_end(self) -> None:
        """The game has ended itself."""
        if self.run.frame < self.last and (fault := self._later_fault()):
            self._note(fault, [_ENDED])

    def note_crash(self, crash: Crash) -> None:
        if fault := self._later_fault():
            self.observed.finding = replace(self._finding(fault), crash=crash)

    def _finding(self, fault: Fault) -> Finding:
        return Finding(fault, self._saved, self._loaded_at, self.played)

    def _note(
        self, fault: Fault, found: Sequence[Difference], shared: tuple[str, ...] = ()
    ) -> None:
        frame = self.run.frame
        seconds = sum(each.dt for each in self._recorded[: frame + 1])
        listed = Comparison(len(found), tuple(found[:MOST_DIFFERENCES]))
        where = divergence(frame, seconds, listed, self._recorded[frame])
        self.observed.finding = replace(self._finding(fault), divergence=where, shared=shared)

    def _stop(
        self, fault: Fault, found: Sequence[Difference], shared: tuple[str, ...] = ()
    ) -> NoReturn:
        self._note(fault, found, shared)
        raise StopError


def _module_name(file: str) -> str:
    return ".".join(PurePath(file).with_suffix("").parts).removesuffix(".__init__")
