"""Hosts a script: loads its code, owns its clock, and connects its input."""

import contextlib
from collections.abc import Iterator
from itertools import chain, islice, repeat
from types import FrameType

import pygame

from ...abilities import SCRIPT
from ...display import headless, window
from ...garbage import Collector
from ...generators import GlobalGenerators
from ...host import DEFAULT_TIMESTEP, OnStuck, Options
from ...input.events import LAGGED, InputEvent, input_event
from ...input.inputs import Controls
from ...loading.bundle import bundled
from ...loading.importer import importable
from ...loading.spec import GameSpec
from ...monkey import Steering
from ...outside_state import OutsideState
from ...patches import Patches
from ...rules import LEGACY
from ...run import Run, Source
from ...shims.answers import Answers
from ...shims.devices.person import Person
from ...shims.game_clock import GameClock
from ...shims.outside.log import ExchangeLog
from ...shims.threads.scheduler import Scheduler
from . import monkey
from .bookmarks import Bookmarks
from .click_readers import ClickReaders
from .install import ShimSources
from .loop import ScriptLoop


class ScriptHost:
    level: str | None = None
    levels: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    bases: tuple[type, ...] = ()
    is_drawn = has_picture = True  # drawing cannot be skipped, since games read pixels

    def __init__(self, spec: GameSpec, options: Options, stack: contextlib.ExitStack) -> None:
        generators = GlobalGenerators(options.seed, stack)
        self.code = code = stack.enter_context(bundled(spec) if spec.bundle else importable(spec))
        self._spec, self._options, self.folder = spec, options, code.folder
        self._answers = Answers()
        self._clock = GameClock(options.sleep if options.render == "yes" else None, self._answers)
        if options.rules != LEGACY:
            self._clock.scheduler = Scheduler(self._clock, stack)
            self._clock.keep_pace, code.counts_steps = self._keep_pace, True
        self.exchanges = ExchangeLog(options.outside, options.warn, self._clock.scheduler)
        options.on_code(code)
        patches = Patches(stack, code.owns, options.rules)
        self.collector = Collector(patches, code, SCRIPT.set_up_frames)
        self.outside = OutsideState(code, generators, options.format)
        self._click_readers = ClickReaders(code.owns, stack)
        self._person: Person | None = None
        self._loop: ScriptLoop | None = None
        self.is_closed = False
        if options.render == "yes":
            stack.enter_context(headless.environment(**window.audio_fallback()))
            self._person = Person()

    def _keep_pace(self, seconds: float) -> None:
        scheduler = self._clock.scheduler
        if self.exchanges.live.is_awaited() or (scheduler and scheduler.has_free_work()):
            self._options.sleep(seconds)

    def monkey(self, steering: Steering) -> Source:
        def controls() -> Iterator[Controls]:
            if self._loop and not self._loop.run.frame:
                yield monkey.start(steering)
            sources, seed = self.code.sources.values(), self._options.seed
            yield from monkey.play(sources, steering, seed, self._click_readers)

        return self.replayed(self.steered(controls()))

    @property
    def size(self) -> tuple[int, int]:
        return monkey.screen_size()

    def controls(self) -> list[str]:
        sources = self.code.sources.values()
        return [*monkey.mentioned(sources), *monkey.joystick_controls(sources)]

    def as_played(self, controls: Iterator[Controls]) -> Source:
        def with_start() -> Iterator[Controls]:
            for first in islice(controls, 1):
                yield first._replace(events=monkey.start(Steering()).events + first.events)
            yield from monkey.with_text(controls)

        return self.steered(with_start())

    def deciding_fields(self, was_drawn: bool) -> tuple[str, ...]:
        return ()

    def person(self) -> Source:
        if self._person is None:
            yield from self.steered(chain([monkey.start(Steering())], repeat(Controls())))
            return
        self.exchanges.live.is_person = True
        controls, self._answers.record = self._person.controls(), self._on_late_input
        self._clock.on_lag = lambda read, by: self._on_late_input(
            input_event(LAGGED, read=read, by=by)
        )
        # The game handles the first close, since it may want to save. A second ends the run.
        while self._person.pump() < 2 or self._options.shipped:
            yield next(controls), self._clock.measured_dt()
        self.is_closed = True

    def replayed(self, source: Source) -> Source:
        for given in source:
            if self._person and self._person.pump():
                self.is_closed = True
                return
            yield given

    def _on_late_input(self, event: InputEvent) -> None:
        if self._loop:
            self._loop.on_late_input(event)

    def picture(self) -> pygame.Surface | None:
        return self._loop.picture() if self._loop else None

    def bookmarks(self) -> Bookmarks:
        """Call it once the script is running."""
        assert self._loop
        return self._loop.bookmarks()

    def to_screen(self, x: float, y: float) -> tuple[float, float]:
        return headless.to_screen(x, y)

    def steered(self, controls: Iterator[Controls]) -> Source:
        timestep = self._options.timestep or DEFAULT_TIMESTEP
        is_forced = self._options.forces_timestep
        return ((given, self._clock.scheduled_dt(timestep, is_forced)) for given in controls)

    def state_now(self, frame: FrameType) -> contextlib.AbstractContextManager[object]:
        return self._loop.state_now(frame) if self._loop else contextlib.nullcontext()

    def starting_with(
        self, seed: int, level: str | None
    ) -> contextlib.AbstractContextManager[None]:
        raise NotImplementedError("A script runs once in a process.")

    def play(self, run: Run, on_stuck: OnStuck) -> bool:
        sources = ShimSources(self._clock, self._answers, self._person, self.exchanges)
        self._loop = ScriptLoop(self._spec, self._options, sources, self, run, on_stuck)
        return self._loop.play()
