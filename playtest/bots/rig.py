"""Seats a bot in a run, in the game's own process."""

import contextlib
from dataclasses import dataclass, replace

from ...engine import LevelError, UsageError
from ...engine.class_host import ClassHost
from ...playback.rig import Stage
from .aims import Aim
from .behaviours import Behaviour, NothingToDoError, perform
from .bot import Bot
from .brief import Limits
from .crew import Crew
from .errands import Errands
from .findings import Findings, ReportingRig
from .measures import Measures, measures
from .seat import Seat
from .trials import Trials


class NoBotError(UsageError):
    """No bot can play this game."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Assignment:
    """What a bot is to do, and what it is to bring back."""

    behaviour: Behaviour
    limits: Limits
    wants_picture: bool = False
    pictures_failure: bool = False
    wants_measures: bool = False


@dataclass(frozen=True, kw_only=True)
class BotRig(ReportingRig):
    assignment: Assignment
    #: The trial that killed an earlier process. It is played on the real game.
    fatal_trial: int = 0

    def last_trial(self) -> int:
        """0 if it was the real game that was played last."""
        with contextlib.suppress(OSError):
            return int.from_bytes((self.folder / "trial").read_bytes())
        return 0

    def play(self, stage: Stage) -> bool:
        host = stage.host
        assert isinstance(host, ClassHost)
        self.post(found := Findings())
        with (self.folder / "trial").open("wb", buffering=0) as marker:
            crew = Crew(stage, host, marker, self.fatal_trial)
            with contextlib.closing(crew.frames):
                try:
                    next(crew.frames, None)
                except LevelError:
                    self.post(Findings(refusal=LevelError))
                    raise
                seat = Seat(host, crew.advance, crew.run.emit, stage.ignored)
                seat.messages += crew.sent
                try:
                    bot = Bot(seat, self.assignment.limits, crew)
                except UsageError:
                    self.post(Findings(refusal=NoBotError))
                    raise
                if self.assignment.wants_measures:
                    found = Findings(measures=bot.imagine(Aim(), _measured))
                    self.post(found)
                self.post(self._perform(bot, crew, found))
        return host.is_done

    def _perform(self, bot: Bot, crew: Crew, found: Findings) -> Findings:
        asked = self.assignment
        if crew.overlay:
            crew.overlay.bot = bot
        if asked.wants_picture or asked.pictures_failure:
            from .backdrop import backdrop
            from .chart import chart

            behind = backdrop(bot)
        try:
            report, graph = perform(asked.behaviour, Errands(bot), crew.costs)
        except NothingToDoError as error:
            return replace(found, skipped=str(error))
        if asked.wants_picture or (asked.pictures_failure and report.status != "PASS"):
            picture = chart(bot.grid, bot.trail, behind, graph, report, bot.seat.host.level)
            found = replace(found, picture=picture)
        return replace(found, report=report)


def _measured(trials: Trials) -> Measures:
    return measures(trials.world_at(trials.root).game)
