"""What recording and playback cost, beside the bare loop.

    python benchmarks/overhead.py [WORLD...]

Every figure is the time of a whole run less that of a one-frame run, so start-up is left out. The
ways take turns, and the best of the rounds is kept. All play the same seed with the same monkey.
"""

import argparse
import gc
import platform
import random
import tempfile
import time
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from worlds import Bag, ChurningFlock, Crowd, Diary, Flock, Pile, Rope, Threaded

from simreplay.engine import Inputs, Setup
from simreplay.engine.messages import Emitter
from simreplay.engine.monkey import monkey
from simreplay.playback import record, verify
from simreplay.sample_game.game import Platformer

SEED, DT = 1, 1 / 60


class World(NamedTuple):
    game: Any
    level: str
    frames: int


WORLDS = {
    "pile-200": World(Pile, "200", 1000),
    "pile-2000": World(Pile, "2000", 600),
    "objects-1000": World(Flock, "1000", 600),
    "churn-1000": World(ChurningFlock, "1000", 600),
    "threaded": World(Threaded, "1000", 600),
    "diary": World(Diary, "1000", 2000),
    "crowd": World(Crowd, "1000", 600),
    "rope": World(Rope, "1000", 600),
    "bag": World(Bag, "1000", 600),
    "sample": World(Platformer, "meadow", 10_000),
}


def loop(world: World, frames: int) -> None:
    game = world.game(Setup(world.level, random.Random(SEED), Emitter()))
    held: frozenset[str] = frozenset()
    for controls in islice(monkey(world.game.controls, (960, 540), SEED), frames):
        game.update(Inputs(controls, held), DT)
        held = controls.held


def bare(world: World, frames: int, path: Path) -> None:
    loop(world, frames)


def sim_record(world: World, frames: int, path: Path) -> None:
    record(world.game, path, frames=frames, level=world.level, seed=SEED)


def sim_playback(world: World, frames: int, path: Path) -> None:
    result = verify(world.game, path)
    if (result.result, result.frames) != ("match", frames):
        raise SystemExit(f"Playback did not match: {result}")


def sim_slim(world: World, frames: int, path: Path) -> None:
    record(
        world.game,
        path.with_stem("run.slim"),
        frames=frames,
        level=world.level,
        seed=SEED,
        slim=True,
    )


WAYS = (bare, sim_record, sim_playback, sim_slim)


def measure(world: World, rounds: int, folder: Path, ways: tuple[Any, ...] = WAYS) -> list[float]:
    """The seconds that a frame takes, each way."""
    best: dict[tuple[Any, int], float] = {}
    for _ in range(rounds):
        for frames in (1, 1 + world.frames):
            for earlier in folder.glob("run.*"):  # or a run would pay for deleting the last one's
                earlier.unlink()
            for way in ways:
                gc.collect()  # or it would pay for freeing the last one's world
                start = time.perf_counter()
                way(world, frames, folder / "run.simrec")
                took = time.perf_counter() - start
                best[way, frames] = min(took, best.get((way, frames), took))
    return [(best[way, 1 + world.frames] - best[way, 1]) / world.frames for way in ways]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worlds", nargs="*", metavar="WORLD", help=", ".join(WORLDS))
    parser.add_argument("--rounds", type=int, default=8)
    arguments = parser.parse_args()
    if unknown := set(arguments.worlds) - set(WORLDS):
        parser.error(f"no world {', '.join(unknown)}")
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}")
    columns = "frames", "bare, us", "record", "playback", "slim/record"
    print(f"{'world':13}", *(f"{name:>12}" for name in (*columns, "x real time", "file, MB")))
    for name in arguments.worlds or WORLDS:
        world = WORLDS[name]
        with tempfile.TemporaryDirectory() as folder:
            base, *others = measure(world, arguments.rounds, Path(folder))
            size = Path(folder, "run.simrec").stat().st_size
        ratios = (f"{x:.2f}x" for x in (others[0] / base, others[1] / base, others[2] / others[0]))
        cells = (
            world.frames,
            f"{base * 1e6:.0f}",
            *ratios,
            f"{DT / others[0]:.0f}",
            f"{size / 1e6:.1f}",
        )
        print(f"{name:13}", *(f"{cell:>12}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
