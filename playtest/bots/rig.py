"""Seats a bot in a run, in the game's own process."""

import contextlib
import pickle
from dataclasses import dataclass, replace
from pathlib import Path

from ...engine import LevelError, UsageError
from ...engine.class_host import ClassHost
from ...engine.host import Options
from ...playback.rig import Sheltered, Stage
from .aims import Aim
from .behaviours import Behaviour, NothingToDoError, perform
from .bot import Bot
from .brief import Limits
from .crew import Crew
from .errands import Errands
from .measures import Measures, measures
from .report import Report
from .seat import Seat
from .trials import Trials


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
            crew = Crew(stage, host, marker, self.fatal_trial)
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

    def _perform(self, bot: Bot, crew: Crew, found: Findings) -> Findings:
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
