"""Seats a bot in a run, in the game's own process."""

import contextlib
import pickle
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from ...engine import LevelError, UsageError
from ...engine.class_host import ClassHost
from ...engine.host import Options
from ...engine.inputs import Controls
from ...engine.messages import Message
from ...engine.run import Frame, Listener, Run, Step
from ...playback.rig import Sheltered, Stage
from ...statediff import Snapshot
from .aims import Aim
from .behaviours import Behaviour, NothingToDoError, perform
from .bot import Bot, Onlooker
from .brief import Limits
from .errands import Errands
from .graph import Graph, Node
from .measures import Measures, measures
from .report import Report
from .seat import Seat
from .trials import Trials

if TYPE_CHECKING:
    from .overlay import Overlay


class NoBotError(UsageError):
    """No bot can play this game."""


@dataclass(frozen=True, slots=True)
class Findings:
    report: Report | None = None
    picture: bytes | None = None
    measures: Measures | None = None
    #: The kind of error that ended the run, which would be lost on the way between processes.
    refusal: type[UsageError] | None = None
    #: Why the bot did not play.
    skipped: str | None = None


@dataclass(frozen=True, kw_only=True)
class BotRig(Sheltered):
    behaviour: Behaviour
    limits: Limits
    #: Where it leaves its findings, and the number of the trial under way.
    folder: Path
    wants_picture: bool = False
    pictures_failure: bool = False
    wants_measures: bool = False
    #: The trial that killed an earlier process. It is played on the real game.
    fatal_trial: int = 0

    def findings(self) -> Findings:
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            found: Findings = pickle.loads((self.folder / "findings").read_bytes())
            return found
        return Findings()

    def last_trial(self) -> int:
        """0 if it was the real game that was played last."""
        with contextlib.suppress(OSError):
            return int.from_bytes((self.folder / "trial").read_bytes())
        return 0

    def _leave(self, found: Findings) -> None:
        (self.folder / "findings").write_bytes(pickle.dumps(found))

    def options(self, options: Options, stack: contextlib.ExitStack) -> Options:
        return replace(super().options(options, stack), is_persons=False)

    def play(self, stage: Stage) -> bool:
        host = stage.host
        assert isinstance(host, ClassHost)
        self._leave(found := Findings())
        with (self.folder / "trial").open("wb", buffering=0) as marker:
            crew = _Crew(stage, host, marker, self.fatal_trial)
            with contextlib.closing(crew.frames):
                try:
                    next(crew.frames, None)
                except LevelError:
                    self._leave(Findings(refusal=LevelError))
                    raise
                seat = Seat(host, crew.advance, crew.run.emit, host.timestep, stage.ignored)
                seat.messages += crew.sent
                try:
                    bot = Bot(seat, self.limits, crew)
                except UsageError:
                    self._leave(Findings(refusal=NoBotError))
                    raise
                if self.wants_measures:
                    found = Findings(measures=bot.imagine(Aim(), _measured))
                    self._leave(found)
                self._leave(self._perform(bot, crew, found))
        return host.is_done

    def _perform(self, bot: Bot, crew: "_Crew", found: Findings) -> Findings:
        if crew.overlay:
            crew.overlay.bot = bot
        if self.wants_picture or self.pictures_failure:
            from .backdrop import backdrop
            from .chart import chart

            behind = backdrop(bot)
        try:
            report, graph = perform(self.behaviour, Errands(bot), crew.costs)
        except NothingToDoError as error:
            return replace(found, skipped=str(error))
        if self.wants_picture or (self.pictures_failure and report.status != "PASS"):
            title = ": ".join(filter(None, (bot.seat.host.level, report.task)))
            found = replace(found, picture=chart(bot.grid, bot.trail, behind, graph, report, title))
        return replace(found, report=report)


def _measured(trials: Trials) -> Measures:
    return measures(trials.world_at(trials.root).game)


class _Crew(Listener, Onlooker):
    """Plays the run a frame at a time, times the game's part of each, and minds the watchdog."""

    def __init__(self, stage: Stage, host: ClassHost, marker: BinaryIO, fatal_trial: int) -> None:
        self._stage, self._host, self._marker, self._fatal_trial = stage, host, marker, fatal_trial
        self._controls, self._trials, self._marked = Controls(), 0, 0
        self.sent: tuple[Message, ...] = ()
        self.costs: list[float] = []
        self._spent = 0.0
        self.overlay: Overlay | None = None
        if host.has_window:
            from . import overlay

            self.overlay = overlay.Overlay(host)
        source = stage.pulse.guard(host.replayed(host.steered(self._wishes())))
        self.run = Run(source, self._capture, [*stage.listeners, self])
        self.frames = host.frames(self.run)

    def _wishes(self) -> Iterator[Controls]:
        while True:
            yield self._controls

    def advance(self, controls: Controls) -> tuple[Message, ...]:
        self._controls, frame = controls, self.run.frame
        self._mark(0)
        next(self.frames, None)
        if self.run.frame == frame:  # the window was closed, or Ctrl-C was pressed
            raise KeyboardInterrupt
        self.costs.append(self._spent + time.perf_counter())
        if self.overlay:
            self.overlay.draw()
        return self.sent

    def before(self, step: Step) -> None:
        if self.overlay:
            self.overlay.erase()
        self._spent = -time.perf_counter()

    def _capture(self, state: object) -> Snapshot:
        self._spent += time.perf_counter()
        return self._stage.capture(state)

    def after(self, frame: Frame) -> None:
        self.sent = frame.messages
        self._spent -= time.perf_counter()

    def _mark(self, trial: int) -> None:
        if trial != self._marked:
            self._marked = trial
            self._marker.seek(0)
            self._marker.write(trial.to_bytes(8))

    def on_trial(self, graph: Graph) -> bool:
        self._trials += 1
        self._mark(self._trials)
        self._stage.pulse.beat(busy=True)
        if self._stage.pulse.is_stopped or (self.overlay and not self.overlay.on_trial(graph)):
            raise KeyboardInterrupt
        return self._trials == self._fatal_trial

    def on_plan(self, graph: Graph, path: list[Node]) -> None:
        if self.overlay:
            self.overlay.on_plan(graph, path)
