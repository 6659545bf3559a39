"""Plays a recording's input again and again, each time to a newly built game.

Other levels and another seed go first: state left over from the same run may hide a fault.
"""

from dataclasses import dataclass, replace
from itertools import islice

from ....engine.run import Frame, Listener
from ....playback.diagnosis.conditions.leftover_state import other_games
from ....playback.diagnosis.experiments.earlier_games import other_levels, play_earlier
from ....playback.model.results import Divergence
from ....playback.run.comparer import FrameComparer, divergence
from ....playback.run.driver import OverlayDriver, RunContext, new_capture, no_capture
from .leaks import Leak, MemoryMeter


@dataclass(frozen=True, slots=True)
class SoakResult:
    #: The number of runs that were started.
    runs: int = 0
    divergence: Divergence | None = None
    diverged_in: int = 0
    #: In bytes, after each run.
    memory: tuple[int, ...] = ()
    leak: Leak | None = None


class Restarts(OverlayDriver[SoakResult], Listener):
    """Sends its result before each run, so that the result survives an abort."""

    def __init__(self, count: int, plays_others: bool = True) -> None:
        self._plays_others = plays_others
        self._count, self._result, self._meter = count, SoakResult(), MemoryMeter(count)

    def play(self, context: RunContext) -> bool:
        assert context.recording
        self._context = context
        self._frames = [*islice(context.recording, (context.heartbeat.total or 0) + 1)]
        self._comparer = FrameComparer(
            context.recording, context.ignored, deciding=context.host.deciding_fields
        )
        try:
            if self._plays_others:
                self._play_others(context.recording.header.seed)
            for _ in range(self._count):
                self._play_once(is_compared=not self._result.divergence)
                self._meter.sample()
            leak = self._meter.leak(lambda: self._play_once(False), context.host.code.owns)
            self._result = replace(self._result, leak=leak)
        finally:
            context.answer(replace(self._result, memory=self._meter.memory))
        return False

    def _play_others(self, seed: int) -> None:
        frames, levels = len(self._frames), other_levels(self._context)
        games = other_games(seed, frames, levels) + other_games(seed + 1, frames, ())
        play_earlier(self._context, games)
        self._result = replace(self._result, runs=len(games))

    def _play_once(self, is_compared: bool) -> None:
        context = self._context
        self._result = replace(self._result, runs=self._result.runs + 1)
        context.answer(self._result)
        context.heartbeat.set_up_again()
        source = (frame.input for frame in self._frames if frame.input)
        listeners = [context.heartbeat, context.host.collector, *[self] * is_compared]
        capture = new_capture(context.host, context.ignored)
        context.play(context.new_run(source, listeners, capture if is_compared else no_capture))
        context.heartbeat.beat(busy=False)

    def after(self, frame: Frame) -> None:
        recorded = self._frames[frame.number]
        if self._result.divergence or self._comparer.is_same(recorded, frame):
            return
        if found := self._comparer.compare(recorded, frame):
            seconds = sum(each.dt for each in self._frames[: frame.number + 1])
            diverged = divergence(frame.number, seconds, found, recorded)
            self._result = replace(self._result, divergence=diverged, diverged_in=self._result.runs)
