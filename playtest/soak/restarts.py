"""Plays a recording's input again and again, each time to a newly built game."""

from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from ...engine.run import Frame, Listener, Run
from ...playback.capturing import new_capture
from ...playback.comparer import FrameComparer, divergence
from ...playback.results import Divergence
from ...playback.rig import Sheltered, Stage
from ...statediff import Snapshot
from ..handover import collect, leave
from .leaks import Leak, Scales


@dataclass(frozen=True, slots=True)
class Soaked:
    #: Those that were begun.
    runs: int = 0
    divergence: Divergence | None = None
    diverged_in: int = 0
    #: In bytes, after each run.
    memory: tuple[int, ...] = ()
    leak: Leak | None = None


class Restarts(Sheltered, Listener):
    """What it has found is in `path` before each run, so that it outlives an abort."""

    def __init__(self, count: int, path: Path) -> None:
        self._count, self._path, self._soaked = count, path, Soaked()
        self._scales = Scales(count)

    def read(self) -> Soaked:
        return collect(self._path, Soaked())

    def play(self, stage: Stage) -> bool:
        assert stage.recording
        self._stage = stage
        self._frames = [*islice(stage.recording, (stage.pulse.total or 0) + 1)]
        self._comparer = FrameComparer(stage.recording, stage.ignored)
        try:
            for _ in range(self._count):
                self._play_once(is_compared=not self._soaked.divergence)
                self._scales.weigh()
            leak = self._scales.leak(lambda: self._play_once(False), stage.host.code.owns)
            self._soaked = replace(self._soaked, leak=leak)
        finally:
            leave(self._path, replace(self._soaked, memory=self._scales.memory))
        return False

    def _play_once(self, is_compared: bool) -> None:
        stage, nothing = self._stage, Snapshot.of([])
        self._soaked = replace(self._soaked, runs=self._soaked.runs + 1)
        leave(self._path, self._soaked)
        stage.pulse.set_up_again()
        source = stage.pulse.guard(frame.input for frame in self._frames if frame.input)
        listeners = [stage.pulse, stage.host.collector, *[self] * is_compared]
        capture = new_capture(stage.host, stage.ignored)
        run = Run(source, capture if is_compared else lambda _: nothing, listeners)
        stage.host.play(run, stage.on_stuck)
        stage.pulse.beat(busy=False)

    def after(self, frame: Frame) -> None:
        recorded = self._frames[frame.number]
        if self._soaked.divergence or self._comparer.is_same(recorded, frame):
            return
        if found := self._comparer.compare(recorded, frame):
            seconds = sum(each.dt for each in self._frames[: frame.number + 1])
            parted = divergence(frame.number, seconds, found, recorded)
            self._soaked = replace(self._soaked, divergence=parted, diverged_in=self._soaked.runs)
