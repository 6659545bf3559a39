"""Plays a run a frame at a time, times the game's part of each, and minds the watchdog."""

import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, BinaryIO

from ...engine.class_host import ClassHost
from ...engine.inputs import Controls
from ...engine.messages import Message
from ...engine.run import Frame, Listener, Run, Step
from ...playback.rig import Stage
from ...statediff import Snapshot
from .bot import Onlooker
from .graph import Graph, Node

if TYPE_CHECKING:
    from .overlay import Overlay


class Crew(Listener, Onlooker):
    """`marker` always holds the number of the trial under way, or 0."""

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
