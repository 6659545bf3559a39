"""What `sim shrink` costs on the sample game, with a fault planted in it.

    python benchmarks/shrinking.py

Each figure is of a whole command, start-up included.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIM = [sys.executable, "-P", "-c", "import sys, simreplay.cli; sys.exit(simreplay.cli.main())"]
PLANTED = """
from simreplay.sample_game.game import Platformer

class DeadBat(Platformer):
    def kill(self, enemy, by):
        if by == "Player" and enemy.kind == "bat":
            raise KeyError(enemy.name)
        super().kill(enemy, by)
"""


def sim(folder: str, game: str, *flags: str) -> tuple[dict, float]:
    start = time.perf_counter()
    command = [*SIM, *flags, f"-game=planted.py:{game}", "-json"]
    ran = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    return json.loads(ran.stdout), time.perf_counter() - start


def main() -> None:
    record = "-frames=10000", "-monkey", "-record=run"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "planted.py").write_text(PLANTED)
        for seed in (2, 4):
            sim(folder, "DeadBat", *record, f"-seed={seed}", "-render=no")
            found, spent = sim(folder, "DeadBat", "shrink", "run", "-record=small")
            before, after = found["before"], found["after"]
            print(
                f"shrink seed {seed}: {before['frames']} frames to {after['frames']}, "
                f"{before['presses']} presses to {after['presses']}, in {spent:.0f} s"
            )


if __name__ == "__main__":
    main()
