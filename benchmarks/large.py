"""What large worlds cost: fields that never change, a log that grows, and naming a difference.

python benchmarks/large.py
"""

import random
import tempfile
import time
from pathlib import Path

from overhead import World, bare, measure, sim_playback, sim_record
from worlds import SCENERY, Diary, Flock, Scenery

from simreplay.engine import Setup
from simreplay.engine.messages import Emitter
from simreplay.statediff import snapshot
from simreplay.statediff.compare.comparison import compare


def scenery(folder: Path) -> None:
    print("| a million fields in | record, ms a frame | playback |\n|---|---|---|")
    for name in SCENERY:
        ways = bare, sim_record, sim_playback
        base, *others = measure(World(Scenery, name, 1000), 1, folder, ways)
        print(f"| {name} | " + " | ".join(f"{(x - base) * 1e3:.1f}" for x in others) + " |")


def diary(folder: Path) -> None:
    short, long = (
        measure(World(Diary, "1000", n), 1, folder, (sim_record,))[0] * n for n in (6000, 60_000)
    )
    print(f"\nA log over 60,000 frames takes {long / short:.1f}x as long as over 6,000.")


def naming() -> None:
    world = Flock(Setup("100000", random.Random(1), Emitter()))
    before = snapshot(world).data
    for moth in world.moths:
        moth.x += 1
    recorded = snapshot(world).data
    for changed in ("x", "y"):
        setattr(world.moths[77_777], changed, 0.0)
        replayed, start = snapshot(world).data, time.perf_counter()
        found = compare(recorded, replayed, before=before)
        print(f"Naming {found.count} among 100,000 objects: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        scenery(Path(scratch))
        diary(Path(scratch))
    naming()
