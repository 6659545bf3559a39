"""Plays a run a frame at a time, times the game's part of each, and minds the watchdog."""

import time

from ...engine.hosts.class_game import ClassHost
from ...engine.input.inputs import Controls
from ...engine.messages import Message
from ...engine.run import Frame, Listener, Step
from ...playback.run.driver import RunContext
from ...statediff import Snapshot
from .acting.bot import Onlooker
from .planning.graph import Graph, GraphNode


class Stepper(Listener, Onlooker):
    """Plays the run a frame at a time, and times the game's share of each frame.

    It keeps the number of the current trial, or 0, in the heartbeat's checkpoint.
    """

    def __init__(self, context: RunContext, host: ClassHost, fatal_trial: int) -> None:
        self._context, self._host, self._fatal_trial = context, host, fatal_trial
        self._controls, self._trials = Controls(), 0
        self.sent: tuple[Message, ...] = ()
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
