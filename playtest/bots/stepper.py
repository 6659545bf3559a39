"""Plays a run a frame at a time, times the game's part of each, and minds the watchdog."""

import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...engine.hosts.class_game import ClassHost
from ...engine.input.inputs import Controls
from ...engine.messages import Message
from ...engine.run import Frame, Listener, Step
from ...playback.run.driver import RunContext
from ...statediff import Snapshot
from .acting.bot import Onlooker
from .planning.graph import Graph, GraphNode

if TYPE_CHECKING:
    from .drawing.overlay import GraphOverlay


class Stepper(Listener, Onlooker):
    """The heartbeat's checkpoint always holds the number of the trial under way, or 0."""

    def __init__(self, context: RunContext, host: ClassHost, fatal_trial: int) -> None:
        self._context, self._host, self._fatal_trial = context, host, fatal_trial
        self._controls, self._trials = Controls(), 0
        self.sent: tuple[Message, ...] = ()
        self.costs: list[float] = []
        self._spent = 0.0
        self.overlay: GraphOverlay | None = None
        if host.has_window:
            from .drawing import overlay

            self.overlay = overlay.GraphOverlay(host)
        source = host.replayed(host.steered(self._wishes()))
        self.run = context.new_run(source, [*context.listeners, self], self._capture)
        self.frames = host.frames(self.run)

    def _wishes(self) -> Iterator[Controls]:
        while True:
            yield self._controls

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
        self._context.heartbeat.checkpoint = self._trials
        self._context.heartbeat.beat(busy=True)
        if self._context.heartbeat.is_stopped or (
            self.overlay and not self.overlay.on_trial(graph)
        ):
            raise KeyboardInterrupt
        return self._trials == self._fatal_trial

    def on_plan(self, graph: Graph, path: list[GraphNode]) -> None:
        if self.overlay:
            self.overlay.on_plan(graph, path)
