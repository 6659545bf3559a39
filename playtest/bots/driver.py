"""Runs a bot in the game's own process, a frame at a time."""

import contextlib
from dataclasses import dataclass, replace

from ...engine import UsageError
from ...engine.hosts.class_game import ClassHost
from ...playback.run.driver import OverlayDriver, RunContext
from .acting.behaviours import Behaviour, NothingToDoError, perform
from .acting.bot import Bot
from .acting.commands import BotCommands
from .acting.controller import Controller
from .findings import Findings
from .measures import measures
from .planning.aims import Aim
from .settings import Limits
from .stepper import Stepper


class NoBotError(UsageError):
    """No bot can play this game."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Assignment:
    """What a bot is to do, and which extra outputs are wanted."""

    behaviour: Behaviour
    limits: Limits
    wants_picture: bool = False
    pictures_failure: bool = False
    wants_measures: bool = False


@dataclass(frozen=True, kw_only=True)
class BotDriver(OverlayDriver[Findings]):
    has_temporary_recording = True

    assignment: Assignment
    #: The number of the trial that killed an earlier process. It is played on the real game.
    fatal_trial: int = 0

    def play(self, context: RunContext) -> bool:
        host, found = context.host, Findings()
        assert isinstance(host, ClassHost)
        stepper = Stepper(context, host, self.fatal_trial)
        with contextlib.closing(stepper.frames):
            next(stepper.frames, None)
            controller = Controller(host, stepper.advance, stepper.run.emit, context.ignored)
            controller.messages += stepper.sent
            try:
                bot = Bot(controller, self.assignment.limits, stepper)
            except UsageError as error:
                raise NoBotError(str(error)) from None
            if self.assignment.wants_measures:
                measured = bot.imagine(Aim(), lambda t: measures(t.world_at(t.root).game))
                context.answer(found := Findings(measures=measured))
            context.answer(self._perform(bot, stepper, found))
        return host.is_done

    def _perform(self, bot: Bot, stepper: Stepper, found: Findings) -> Findings:
        asked = self.assignment
        if stepper.overlay:
            stepper.overlay.bot = bot
        if asked.wants_picture or asked.pictures_failure:
            from .drawing.backdrop import backdrop
            from .drawing.chart import chart

            behind = backdrop(bot)
        try:
            report, graph = perform(asked.behaviour, BotCommands(bot), stepper.costs)
        except NothingToDoError as error:
            return replace(found, skipped=str(error))
        if asked.wants_picture or (asked.pictures_failure and report.status != "PASS"):
            picture = chart(bot.grid, bot.trail, behind, graph, report, bot.controller.host.level)
            found = replace(found, picture=picture)
        return replace(found, report=report)
