"""Runs in the game's process: plays as far as it is asked to, and sends a shot of each frame."""

import contextlib
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from multiprocessing.connection import Client

import zstandard

from ...engine.host import Options
from ...engine.inputs import Controls
from ...engine.run import Frame, Listener, Run, Source, Step
from ...statediff import Comparison
from ..comparer import FrameComparer, divergence
from ..recording import RecordedFrame
from ..rig import Rig, Stage
from . import ghosts
from .shots import Shot, Want

_FIELDS_SHOWN = 4
_LONGEST_VALUE = 22


class Projector(Rig, Listener):
    """After frame `takeover` each frame's controls come over the line, and None ends the run."""

    def __init__(self, address: str, key: bytes, draws_all: bool, takeover: int | None) -> None:
        self._address, self._key = address, key
        self._draws_all, self._takeover = draws_all, takeover
        self._dt = self._seconds = 0.0
        self._has_diverged = False
        self._unshot: tuple[Frame, RecordedFrame | None] | None = None

    def options(self, options: Options, stack: contextlib.ExitStack) -> Options:
        self._line = stack.enter_context(Client(self._address, authkey=self._key))
        self._want: Want = self._line.recv()
        return replace(options, draws=lambda frame: self._draws_all or frame >= self._want.first)

    def play(self, stage: Stage) -> bool:
        assert stage.recording
        self._stage, self._comparer = stage, FrameComparer(stage.recording, stage.ignored)
        self._recorded = iter(stage.recording if self._takeover is None else ())
        self._run = Run(stage.pulse.guard(self._source()), stage.capture, [*stage.listeners, self])
        try:
            return stage.host.play(self._run, stage.on_stuck)
        finally:
            self._shoot()

    def _source(self) -> Source:
        replayed = islice(self._stage.source, self._takeover)
        steered = self._stage.host.steered(self._controls())
        while True:
            self._shoot()
            is_live = self._takeover is not None and self._run.frame >= self._takeover
            while self._takeover is None and (
                self._line.poll() or self._run.frame >= self._want.until
            ):
                self._want = self._line.recv()
            if (given := next(steered if is_live else replayed, None)) is None:
                return
            yield given

    def _controls(self) -> Iterator[Controls]:
        return iter(self._line.recv, None)

    def before(self, step: Step) -> None:
        self._dt, self._seconds = step.dt, self._seconds + step.dt

    def after(self, frame: Frame) -> None:
        recorded = next(self._recorded, None)
        if not recorded or recorded.hash is None or self._comparer.is_same(recorded, frame):
            recorded = None
        elif self._has_diverged:
            self._comparer.follow(recorded, frame)
        elif found := self._comparer.compare(recorded, frame):
            self._has_diverged = True
            self._line.send(divergence(frame.number, self._seconds, found, recorded))
        self._unshot = (frame, recorded) if frame.number >= self._want.first else None

    def _shoot(self) -> None:
        """The frame has been drawn by now."""
        if self._unshot is None:
            return
        (frame, recorded), self._unshot = self._unshot, None
        shot = self._picture(Shot(frame.number, f"{frame.snapshot.hash:016x}", self._dt), frame)
        if recorded and (found := self._comparer.compare(recorded, frame, _FIELDS_SHOWN)):
            shot = self._haunted(replace(shot, differences=_in_words(found)), frame, recorded)
        self._line.send(shot)

    def _picture(self, shot: Shot, frame: Frame) -> Shot:
        if not self._stage.host.has_picture:
            found = ghosts.outlines(frame.snapshot, self._stage.ignored).items()
            bodies = tuple(line for _, lines in found for line in lines)
            fixed = tuple(
                line for node, lines in found if ghosts.is_scenery(node) for line in lines
            )
            return replace(shot, bodies=bodies, scenery=fixed)
        pygame = sys.modules["pygame"]
        surface = pygame.display.get_surface() if pygame.display.get_init() else None
        if surface is None:
            return shot
        picture = zstandard.compress(pygame.image.tobytes(surface, "RGB"), 1)
        return replace(shot, picture=picture, size=surface.get_size())

    def _haunted(self, shot: Shot, frame: Frame, recorded: RecordedFrame) -> Shot:
        if (theirs := self._comparer.recorded(recorded, frame)) is None:
            return shot
        sides = (ghosts.outlines(side, self._stage.ignored) for side in (theirs, frame.snapshot))
        found = ghosts.ghosts(*sides)
        try:
            shown = [
                ghosts.moved(each, self._stage.host.to_screen) for each in found if shot.picture
            ]
        except Exception as error:
            failure = f"the game's screen_position(x, y) failed: {error!r}"
            return replace(shot, ghosts=found, differences=(*shot.differences, failure))
        return replace(shot, ghosts=found, ghosts_on_screen=tuple(shown))


def _in_words(found: Comparison) -> tuple[str, ...]:
    lines = [
        f"{each.field}: {_short(each.recorded)} recorded, {_short(each.replayed)} now"
        for each in found.differences
    ]
    if not found.is_complete:
        lines += (
            f"{each.field} may differ" for each in found.suspects[: _FIELDS_SHOWN - len(lines)]
        )
        return *lines, "more differs than a slim recording can name"
    more = found.count - len(lines)
    return *lines, *[f"and {more} more"] * (more > 0)


def _short(value: object) -> str:
    is_huge = isinstance(value, int) and value.bit_length() > 256
    text = "<a large number>" if is_huge else repr(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 3]}..."
