"""Times whole runs of one frame, as ratios to `python -c pass`.

    python benchmarks/startup.py [--runs=15] [SIM ...]

Each SIM is the `sim` command of a build to measure: by default, the one beside this Python. Install
it with `pip install .`, since an editable install adds to every start of Python.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CLASS_GAME = """
class Game:
    controls = ["left", "right"]
    def __init__(self, setup):
        self.x = 0
    def update(self, inputs, dt):
        self.x += inputs.held("right") - inputs.held("left")
"""
SCRIPT = """
import pygame
pygame.init()
screen = pygame.display.set_mode((320, 200))
x = 0
while True:
    pygame.event.get()
    x += pygame.key.get_pressed()[pygame.K_RIGHT]
    pygame.display.flip()
"""
GAMES = {"the sample": [], "a class game": ["-game=game.py:Game"], "a script": ["-game=main.py"]}
RUNS = {"record": ["-frames=1", "-record=a", "-monkey", "-render=no"], "playback": ["-playback=a"]}


def seconds(command: list[str], folder: str) -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("sims", nargs="*", default=[str(Path(sys.executable).with_name("sim"))])
    given = parser.parse_args()
    bare: list[float] = []
    times: dict[tuple[str, str, str], list[float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "game.py").write_text(CLASS_GAME)
        Path(folder, "main.py").write_text(SCRIPT)
        for _ in range(given.runs):  # in turns, so that a busy moment falls on all alike
            for game, named in GAMES.items():
                for sim in given.sims:
                    bare.append(seconds([sys.executable, "-c", "pass"], folder))
                    for run, flags in RUNS.items():
                        taken = seconds([sim, *named, *flags], folder)
                        times.setdefault((game, run, sim), []).append(taken)
    unit = statistics.median(bare)
    print(f"python -c pass: median {unit * 1e3:.1f} ms, least {min(bare) * 1e3:.1f} ms")
    for (game, run, sim), each in sorted(times.items()):
        median = statistics.median(each)
        print(
            f"{game:13}{run:9}{median / unit:6.1f} times  median {median * 1e3:4.0f} ms  "
            f"least {min(each) * 1e3:4.0f} ms  {sim}"
        )


if __name__ == "__main__":
    main()
