"""What `-sync` adds to a frame, on the disk that holds this folder.

python benchmarks/sync.py [FOLDER]
"""

import sys
import tempfile
import time
from pathlib import Path

from simreplay.playback import record

GAME, FRAMES, ROUNDS = "simreplay.sample_game.game:Platformer", 1000, 3


def milliseconds_a_frame(path, sync):
    started = time.perf_counter()
    frames = record(GAME, path, frames=FRAMES, seed=1, sync=sync).frames
    return (time.perf_counter() - started) / frames * 1000


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=sys.argv[1] if sys.argv[1:] else ".") as folder:
        for sync in (False, True):
            path = Path(folder, "run.simrec")
            best = min(milliseconds_a_frame(path, sync) for _ in range(ROUNDS))
            print(f"sync={sync}: {best:.2f} ms a frame")
