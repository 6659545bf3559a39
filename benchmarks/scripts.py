"""What recording costs a script, beside the same frames with nothing captured or written.

    python benchmarks/scripts.py path/to/main.py [--never h] [--ignore PATTERN]

Each run is in a fresh process, and is timed from the end of frame 1, so loading is left out.
"""

import argparse
import multiprocessing
import tempfile
import time
from pathlib import Path

from simreplay.engine.loading.spec import GameSpec
from simreplay.engine.monkey import Steering
from simreplay.engine.run import Frame
from simreplay.playback.model.settings import Settings
from simreplay.playback.run.driver import Driver
from simreplay.playback.run.heartbeat import Heartbeat
from simreplay.playback.run.session import Caller, run_here
from simreplay.playback.tools.info import read_info


class Stopwatch(Heartbeat):
    def after(self, frame: Frame) -> None:
        super().after(frame)
        self.end = time.perf_counter()
        if frame.number == 1:
            self.start = self.end


def seconds_a_frame(settings: Settings) -> float:
    if settings.record is None:
        from simreplay.engine.hosts.script.loop import ScriptLoop
        from simreplay.engine.loading.library_state import LibraryState
        from simreplay.statediff.capture import Capture

        nothing = Capture()(None)
        ScriptLoop._gather = lambda *_: None
        LibraryState.look = lambda *_: None
        Capture.__call__ = lambda *_: nothing
    watch = Stopwatch()
    result = run_here(settings, Driver(), watch, Caller())
    return (watch.end - watch.start) / (result.frames - 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game")
    parser.add_argument("--frames", type=int, default=2000)
    parser.add_argument("--never", action="append", default=[])
    parser.add_argument("--ignore", action="append", default=[])
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path, costs = Path(folder, "run.simrec"), []
        for record in (None, path):
            settings = Settings(
                game=GameSpec.parse(asked.game),
                seed=1,
                frames=asked.frames,
                timestep=1 / 60,
                monkey=True,
                render="no",
                record=record,
                ignore=tuple(asked.ignore),
                steering=Steering(never=tuple(asked.never)),
            )
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                costs.append(pool.apply(seconds_a_frame, (settings,)))
                pool.close()
                pool.join()
        info = read_info(path)
    print(
        f"{asked.game}: {info.frames} frames, {info.fields} fields, "
        f"{costs[0] * 1000:.2f} ms a bare frame, recorded at {costs[1] / costs[0]:.2f}x"
    )


if __name__ == "__main__":
    main()
