"""The size of slim recordings, and how often one still names the fields that differ.

python benchmarks/slim.py
"""

import random
import tempfile
from pathlib import Path

from worlds import Flock

from simreplay.playback import record
from simreplay.playback.file.slim import matching, repair
from simreplay.playback.file.slim.sketch import Sketch, Sketcher
from simreplay.playback.tools.pack import pack
from simreplay.statediff import snapshot

WORLDS = Path(__file__).with_name("worlds.py")
GAMES = [
    ("the sample game", "simreplay.sample_game.game:Platformer", None, 10_000),
    ("pile of 200 bodies", f"{WORLDS}:Pile", "200", 3000),
    ("pile of 2,000 bodies", f"{WORLDS}:Pile", "2000", 1500),
    ("1,000 objects of six fields", f"{WORLDS}:Flock", "1000", 1500),
]
FAULTS = {
    "floats": lambda moth, rng: setattr(moth, "x", rng.random()),
    "ints": lambda moth, rng: setattr(moth, "age", -1),
    "strings of another length": lambda moth, rng: setattr(moth, "mood", "x" * rng.randint(5, 12)),
}
TRIALS = 40


class Setup:
    def __init__(self) -> None:
        self.level, self.rng = "1000", random.Random(1)


def sizes(folder: Path) -> None:
    print("| world | frames | pack | a frame |")
    print("|---" * 4 + "|")
    for title, game, level, frames in GAMES:
        record(game, folder / "run.simrec", frames=frames, level=level, seed=1, slim=True)
        size = pack(folder / "run.simrec", folder / "bug.zip").size
        cells = title, f"{frames:,}", f"{size / 1e6:.2f} MB", f"{size // frames} B"
        print(f"| {' | '.join(cells)} |")


def is_named(fault: str, count: int, rng: random.Random) -> bool:
    """Among 1,000 objects that all move. The fault is in the recording or the replay, by turns."""
    sketcher, worlds = Sketcher(), [Flock(Setup()), Flock(Setup())]
    before = snapshot(worlds[0])
    sketcher.encode(before)
    for moth in worlds[0].moths + worlds[1].moths:
        moth.y += 0.1
    for moth in rng.sample(rng.choice(worlds).moths, count):
        FAULTS[fault](moth, rng)
    sketch, replayed = Sketch.read(sketcher.encode(snapshot(worlds[0]))), snapshot(worlds[1]).data
    return bool(repair.repair(sketch, matching.match(sketch, replayed, before.data), replayed))


def reach() -> None:
    counts, rng = (1, 2, 3, 4, 7, 10, 15), random.Random(1)
    print(f"\n| fields that differ | {' | '.join(map(str, counts))} |\n|---|{'---|' * len(counts)}")
    for fault in FAULTS:
        named = (sum(is_named(fault, n, rng) for _ in range(TRIALS)) for n in counts)
        print(f"| {fault} | {' | '.join(f'{n / TRIALS:.0%}' for n in named)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sizes(Path(scratch))
    reach()
