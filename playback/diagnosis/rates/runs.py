"""Plays the controls of a grid's cells with frames of given lengths."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, cast

from ....engine.host import Options
from ....engine.input.inputs import Controls
from ....engine.run import Frame, Listener, Source
from ....engine.shims.clocks import SECOND
from ....engine.shims.forced_rate import ForcedRate
from ...run.driver import Answer, OverlayDriver, RunContext
from ..run_conditions import start_overlay_from
from . import fields
from .fields import Samples

if TYPE_CHECKING:
    from ....engine.shims.game_clock import GameClock

_MOST_FLIPS = 4  # that a script may make for each of its waits
_BYTES_TO_HALVE = 1 << 20  # of snapshots: each time that this is read, half as many are sampled


class Stepper(Listener):
    """Gives each cell a step for each of `dts`. A script that flips twice has two frames a step."""

    def __init__(self, context: RunContext, cells: Sequence[Controls], dts: Sequence[float]):
        self._cells, self._dts = cells, dts
        scheduler = context.host.exchanges.scheduler
        self._clock = cast("GameClock", scheduler.clock) if scheduler else None
        self._forced, self._since_wait = ForcedRate(), _MOST_FLIPS
        self._is_step_over, self._began, self._dt = True, 0, 0.0
        if self._clock:
            self._clock.forced = self._forced
        #: The steps that have been played; those in which a script read a clock; and those that
        #: it made longer than they were to be.
        self.steps = self.timed_steps = self.long_steps = 0

    def source(self) -> Source:
        for controls in self._cells:
            held = controls._replace(events=())
            for number, dt in enumerate(self._dts):
                self.steps, self._dt = self.steps + 1, dt
                yield held if number else controls, dt
                while not self._is_step_over:
                    yield held, 0.0

    def after(self, frame: Frame) -> None:
        self._since_wait = 0 if self._forced.has_waited else self._since_wait + 1
        self._forced.has_waited, self._is_step_over = False, not 0 < self._since_wait < _MOST_FLIPS
        if not self._is_step_over:
            return
        if self._clock:
            self.timed_steps += self._forced.has_read
            self.long_steps += self._clock.now - self._began > 1.2 * self._dt * SECOND
            self._began, self._forced.has_read = self._clock.now, False
        self.end_step(frame)

    def end_step(self, frame: Frame) -> None:
        """Called when `steps` steps have been played."""


class GridDriver(OverlayDriver[Answer]):
    borrows_input = True

    def __init__(self, cells: Sequence[Controls], dts: Sequence[float], files: Path | None) -> None:
        """`files` is the overlay to start from."""
        self.cells, self.dts, self._files = cells, dts, files

    def options(self, options: Options, stack: contextlib.ExitStack) -> Options:
        options = super().options(options, stack)
        assert options.disk.folder
        start_overlay_from(self._files, options.disk.folder)
        return options

    def play_steps(self, context: RunContext, stepper: Stepper) -> bool:
        return context.play(context.new_run(stepper.source(), [*context.listeners, stepper]))


@dataclass(slots=True)
class RateReadings:
    samples: Samples = field(default_factory=dict)
    integers: Samples = field(default_factory=dict)
    has_drawn_random: bool = False
    #: As in `Stepper`.
    steps: int = 0
    timed_steps: int = 0
    long_steps: int = 0


class RateRun(GridDriver[RateReadings]):
    def play(self, context: RunContext) -> bool:
        sampler = _Sampler(context, self.cells, self.dts)
        try:
            return self.play_steps(context, sampler)
        finally:
            context.answer(sampler.readings())


class _Sampler(Stepper):
    def __init__(self, context: RunContext, cells: Sequence[Controls], dts: Sequence[float]):
        super().__init__(context, cells, dts)
        self._ignored, self._stride, self._spent = context.ignored, 1, 0
        self._samples: Samples = {}
        self._integers: Samples = {}
        self._generators: set[tuple[str, ...]] = set()

    def readings(self) -> RateReadings:
        has_drawn = len(self._generators) > 1
        steps = self.steps, self.timed_steps, self.long_steps
        return RateReadings(self._samples, self._integers, has_drawn, *steps)

    def end_step(self, frame: Frame) -> None:
        cell, rest = divmod(self.steps, len(self._dts))
        if rest or (cell % self._stride and cell < len(self._cells)):
            return
        reading = fields.read(frame.snapshot, self._ignored)
        for name, value in reading.numbers.items():
            self._samples.setdefault(name, {})[cell] = value
        for name, value in reading.integers.items():
            self._integers.setdefault(name, {})[cell] = value
        if cell:  # a script has yet to be set up at cell 0
            self._generators.add(reading.generators)
        self._spent += frame.snapshot.size
        if self._spent > _BYTES_TO_HALVE:
            self._stride, self._spent = 2 * self._stride, 0
