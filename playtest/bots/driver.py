"""Runs a bot in the game's own process, a frame at a time."""

import contextlib
import time
from dataclasses import dataclass, replace

from ...engine import UsageError
from ...engine.hosts.class_game import ClassHost
from ...engine.input.inputs import Controls
from ...engine.messages import Message
from ...engine.run import Frame, Listener, Step
from ...playback.run.driver import OverlayDriver, RunContext
from ...statediff import Snapshot
from .acting.behaviours import Behaviour, NothingToDoError, perform
from .acting.bot import Bot, PlanListener
from .acting.commands import BotCommands
from .acting.controller import BotController
from .measures import measures
from .planning.aims import Aim
from .planning.graph import Graph, GraphNode
from .report import Findings
from .settings import Limits


class NoBotError(UsageError):
    """No bot can play this game."""


@dataclass(frozen=True, slots=True, kw_only=True)
class BotTask:
    """What a bot is to do, and which extra outputs are wanted."""

    behaviour: Behaviour
    limits: Limits
    wants_picture: bool = False
    pictures_failure: bool = False
    wants_measures: bool = False


class Stepper(Listener, PlanListener):
    """Plays the run a frame at a time, and times the game's share of each frame.

    It keeps the number of the current trial, or 0, in the heartbeat's checkpoint.
    """

    def __init__(self, context: RunContext, host: ClassHost, fatal_trial: int) -> None:
        self._context, self._fatal_trial = context, fatal_trial
        self._controls, self._trials = Controls(), 0
        self.sent: tuple[Message, ...] = ()
        #: The wall-clock seconds of each frame, without those of the capture and the listeners.
        self.costs: list[float] = []
        self._spent = 0.0
        self.overlay = None
        if host.has_window:
            from .drawing.overlay import GraphOverlay

            self.overlay = GraphOverlay(host)
        source = host.replayed(host.steered(iter(lambda: self._controls, None)))
        self.run = context.new_run(source, [*context.listeners, self], self._capture)
        self.frames = host.frames(self.run)

    def advance(self, controls: Controls) -> tuple[Message, ...]:
        self._controls, frame = controls, self.run.frame
        self._context.heartbeat.checkpoint = 0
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
        return self._context.capture(state)

    def after(self, frame: Frame) -> None:
        self.sent = frame.messages
        self._spent -= time.perf_counter()

    def on_trial(self, graph: Graph) -> bool:
        self._trials += 1
        heartbeat = self._context.heartbeat
        heartbeat.checkpoint = self._trials
        heartbeat.beat(busy=True)
        if heartbeat.is_stopped or (self.overlay and not self.overlay.on_trial(graph)):
            raise KeyboardInterrupt
        return self._trials == self._fatal_trial

    def on_plan(self, graph: Graph, path: list[GraphNode]) -> None:
        if self.overlay:
            self.overlay.on_plan(graph, path)


@dataclass(frozen=True, kw_only=True)
class BotDriver(OverlayDriver[Findings]):
    has_temporary_recording = True

    task: BotTask
    #: The number of the trial that killed an earlier process. It is played on the real game.
    fatal_trial: int = 0

    def play(self, context: RunContext) -> bool:
        host, found = context.host, Findings()
        assert isinstance(host, ClassHost)
        stepper = Stepper(context, host, self.fatal_trial)
        with contextlib.closing(stepper.frames):
            next(stepper.frames, None)
            controller = BotController(host, stepper.advance, stepper.run.emit, context.ignored)
            controller.messages += stepper.sent
            try:
                bot = Bot(controller, self.task.limits, stepper)
            except UsageError as error:
                raise NoBotError(str(error)) from None
            if self.task.wants_measures:
                measured = bot.simulate(Aim(), lambda t: measures(t.world_at(t.root).game))
                context.answer(found := Findings(measures=measured))
            context.answer(self._perform(bot, stepper, found))
        return host.is_done

    def _perform(self, bot: Bot, stepper: Stepper, found: Findings) -> Findings:
        task = self.task
        if stepper.overlay:
            stepper.overlay.bot = bot
        if task.wants_picture or task.pictures_failure:
            from .drawing.chart import backdrop, chart

            behind = backdrop(bot)
        try:
            report, graph = perform(task.behaviour, BotCommands(bot), stepper.costs)
        except NothingToDoError as error:
            return replace(found, skipped=str(error))
        if task.wants_picture or (task.pictures_failure and report.status != "PASS"):
            picture = chart(bot.grid, bot.trail, behind, graph, report, bot.controller.host.level)
            found = replace(found, picture=picture)
        return replace(found, report=report)
