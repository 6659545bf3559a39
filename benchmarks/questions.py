"""What it costs to ask a long recording questions, and to seek in it, beside its playback.

python benchmarks/questions.py
"""

import contextlib
import os
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
from scaling import GAME, SIM

from simreplay.engine.loading.spec import SAMPLE, GameSpec
from simreplay.playback.model.settings import Settings
from simreplay.playback.viewer.frame_cache import FrameCache

TEN_MINUTES, SEEKS = 36_000, 30


def timed(*words: str) -> float:
    started = time.perf_counter()
    subprocess.run([*SIM, *words], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def ask(title: str, game: str, frames: int, level: str, field: str) -> None:
    timed(
        game,
        f"-frames={frames}",
        f"-level={level}",
        "-seed=1",
        "-monkey",
        "-render=no",
        "-record=run",
    )
    playback = timed(game, "-playback=run")
    print(f"| {title}, {frames:,} frames | playback | {playback:.1f} s | 1.00 |")
    for command, *more in (["show"], ["show", "-json"], ["show", "-out=a.csv"], ["why", game]):
        seconds = timed(command, "run", f"-field={field}", *more)
        name = " ".join([command, *more[: command == "show"]])
        print(f"| | `{name}` | {seconds:.1f} s | {seconds / playback:.2f} |", flush=True)


def seek() -> None:
    settings = Settings(
        game=GameSpec.parse(SAMPLE), playback=Path("recordings/run.simrec").resolve()
    )
    free, started, times = psutil.virtual_memory().available, time.perf_counter(), []
    with contextlib.closing(FrameCache(settings, behind=60)) as cache:
        cache.scan()
        while cache.scan_position is not None:
            time.sleep(0.05)
            cache.receive(0)
        scan, used = time.perf_counter() - started, free - psutil.virtual_memory().available
        for frame in random.Random(1).sample(range(cache.last), SEEKS):
            started = time.perf_counter()
            cache.wait_for(frame)
            times.append(time.perf_counter() - started)
    print(f"\nThe viewer plays {cache.last:,} frames in {scan:.1f} s, and keeps {used >> 20} MiB.")
    median, longest = statistics.median(times), max(times)
    print(f"Of {SEEKS} seeks the median takes {median:.2f} s, and the longest {longest:.2f} s.")


def main() -> None:
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    print("| recording | command | time | beside playback |\n" + "|---" * 4 + "|")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        ask("20 bodies", GAME, 100_000, "20", "space.bodies[7].position.x")
        ask("the sample", f"-game={SAMPLE}", TEN_MINUTES, "gym", "player.body.position.x")
        seek()


if __name__ == "__main__":
    main()
