"""Runs in the game's process: plays as far as it is asked to, and sends a shot of each frame."""

import contextlib
import os
import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import zstandard

from ...engine.host import Options
from ...engine.run import Frame, Listener, Source, Step
from ...statediff import Comparison, StateError
from ...statediff.compare.fields import FieldReader
from ...statediff.labels import value_text
from ..file.frames import RecordedFrame
from ..process.checkpoints import Branch, CheckpointTarget, leave_checkpoint_with_files
from ..process.connection import ConnectionAddress
from ..run.comparer import FrameComparer, divergence
from ..run.driver import OverlayDriver, RunContext
from ..run.session import ForkGuard
from ..tools.show import in_order
from .seek_points import CheckpointOffer
from .shots import Camera, FrameRange, Screenshot

_FAR = 10_000
_MOST_FIELDS, _LONGEST_VALUE = 200, 80
_CHECKPOINT_EVERY = 0.15  # seconds of replaying


class ReplayJob(NamedTuple):
    draws_all: bool
    #: Patterns, for the fields that each shot lists.
    fields: tuple[str, ...] = ()
    #: The frame after which a person plays on.
    takeover: int | None = None


class FrameSender(OverlayDriver[None], Listener):
    """After frame `takeover` the viewer sends each frame's controls, and None to end the run."""

    def __init__(self, address: ConnectionAddress, job: ReplayJob) -> None:
        self._address, self.borrows_input = address, job.takeover is not None
        self._job, self._draws_all, self._takeover = job, job.draws_all, job.takeover
        self._dt = self._seconds = 0.0
        self._has_diverged = False
        self._unsent: tuple[Frame, RecordedFrame | None, Comparison | None] | None = None

    def options(self, options: Options, stack: contextlib.ExitStack) -> Options:
        self._line = stack.enter_context(self._address.connect())
        self._requested: FrameRange = self._line.recv()
        # Every seek runs the game again, and must find its files as they were.
        return replace(
            super().options(options, stack) if self._takeover is None else options,
            needs_picture=True,
            draws=lambda frame: self._draws_all or frame >= self._requested.first,
        )

    def play(self, context: RunContext) -> bool:
        assert context.recording
        self._context, deciding = context, context.host.deciding_fields
        self._comparer = FrameComparer(context.recording, context.ignored, deciding=deciding)
        self._read_fields = FieldReader(self._job.fields).read
        self._recorded = iter(context.recording if self._takeover is None else ())
        self._run = context.new_run(self._source(), [*context.listeners, self])
        try:
            return context.play(self._run)
        finally:
            self._send_shot()

    def _source(self) -> Source:
        replayed = islice(self._context.source, self._takeover)
        steered = self._context.host.steered(iter(self._line.recv, None))
        while True:
            self._send_shot()
            self._between_frames()
            is_live = self._takeover is not None and self._run.frame >= self._takeover
            while self._takeover is None and (
                self._line.poll() or self._run.frame >= self._requested.until
            ):
                self._requested = self._line.recv()
            if (given := next(steered if is_live else replayed, None)) is None:
                return
            yield given

    def _between_frames(self) -> None:
        """Called when a frame has been drawn and sent, and the next has not begun."""

    def before(self, step: Step) -> None:
        self._dt, self._seconds = step.dt, self._seconds + step.dt

    def after(self, frame: Frame) -> None:
        recorded, found = next(self._recorded, None), None
        if not recorded or recorded.hash is None or self._comparer.is_same(recorded, frame):
            recorded = None
        elif self._has_diverged:
            self._comparer.follow(recorded, frame)
        elif found := self._comparer.compare(recorded, frame):
            self._has_diverged = True
            self._line.send(divergence(frame.number, self._seconds, found, recorded))
        else:
            recorded = None
        self._unsent = (frame, recorded, found) if frame.number >= self._requested.first else None

    def _send_shot(self) -> None:
        """Called once the frame has been drawn, which is later than `after`."""
        if self._unsent is None:
            return
        (frame, recorded, found), self._unsent = self._unsent, None
        shot = Screenshot(frame.number, f"{frame.snapshot.hash:016x}", self._dt, *self._picture())
        if self._job.fields:
            shot = replace(shot, fields=self._fields(frame))
        if recorded or not self._context.host.has_picture:
            shot = replace(
                shot, state=_compress(frame.snapshot.data), ignored=self._context.ignored
            )
        if recorded:
            theirs = self._comparer.recorded(recorded, frame)
            shot = replace(
                shot,
                recorded=_compress(theirs.data) if theirs else b"",
                comparison=found or (None if theirs else Comparison(0, (), is_complete=False)),
                camera=self._camera() if shot.picture else "",
            )
        self._line.send(shot)

    def _fields(self, frame: Frame) -> tuple[tuple[str, str], ...]:
        try:
            values = self._read_fields(frame.snapshot.data)
        except StateError as error:
            return ((str(error), ""),)
        names = in_order(self._job.fields, values)[:_MOST_FIELDS]
        if not names:
            return ((f"no field matches {self._job.fields[0]}", ""),)
        return tuple((name, value_text(values[name])[:_LONGEST_VALUE]) for name in names)

    def _picture(self) -> tuple[bytes, tuple[int, int]]:
        if (surface := self._context.host.picture()) is None:
            return b"", (0, 0)
        return _compress(sys.modules["pygame"].image.tobytes(surface, "RGB")), surface.get_size()

    def _camera(self) -> Camera | str:
        """Samples distant points, since the game's `screen_position` may round its result."""
        try:
            points = [self._context.host.to_screen(*at) for at in ((0, 0), (_FAR, 0), (0, _FAR))]
            (left, top), *ends = ((float(x), float(y)) for x, y in points)
        except Exception as error:
            return f"the game's screen_position(x, y) failed: {error!r}"
        return Camera((left, top), *(((x - left) / _FAR, (y - top) / _FAR) for x, y in ends))


class Scanner(FrameSender):
    """Leaves checkpoints. A fork of one sends its process id, then shots, to a new address."""

    def __init__(
        self, address: ConnectionAddress, job: ReplayJob, folder: Path, spacing: int, timeout: float
    ) -> None:
        super().__init__(address, job)
        self._overlay, self._spacing, self._timeout = folder / "overlay", spacing, timeout
        self._due_frame, self._due_time = 0, 0.0
        self._branch: Branch | None = None

    def options(self, options: Options, stack: contextlib.ExitStack) -> Options:
        options = super().options(options, stack)
        return replace(options, disk=replace(options.disk, folder=self._overlay))

    def play(self, context: RunContext) -> bool:
        try:
            return super().play(context)
        finally:
            if self._branch:
                self._branch.end(None)

    def before(self, step: Step) -> None:
        super().before(step)
        if self._branch:
            self._branch.kill_after(self._timeout)

    def _between_frames(self) -> None:
        frame = self._run.frame
        if not self._branch and frame >= self._due_frame and perf_counter() >= self._due_time:
            self._leave_checkpoint(frame)
            # A script's first frame holds all of its loading, so it gets one on each side.
            self._due_frame = frame + (self._spacing if frame else 1)
            self._due_time = perf_counter() + _CHECKPOINT_EVERY * bool(frame)
        if self._branch:  # it may now wait for as long as the viewer is paused
            self._branch.kill_after(0)

    def _leave_checkpoint(self, frame: int) -> None:
        self._line.send(CheckpointOffer(frame))
        target: CheckpointTarget | None = self._line.recv()
        if target is None:
            return
        if branch := leave_checkpoint_with_files(
            target, self._overlay, self._timeout, [self._line]
        ):
            self._branch, self._line = branch, branch.request.connect()
            self._requested = self._line.recv()
            self._line.send(os.getpid())
            listeners = [x for x in self._context.listeners if not isinstance(x, ForkGuard)]
            self._run.connect(self._context.capture, [*listeners, self])


def _compress(data: bytes) -> bytes:
    return zstandard.compress(data, 1)
