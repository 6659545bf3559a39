"""Records monkey runs on the sample's levels and replays each in a new process. All must match.

python benchmarks/false_alarms.py [FRAMES]
"""

import itertools
import json
import subprocess
import sys
import tempfile
from collections import Counter

from simreplay.sample_game.game import Platformer

SIM = [sys.executable, "-P", "-c", "import sys, simreplay.cli; sys.exit(simreplay.cli.main())"]
GAME = "-game=simreplay.sample_game.game:Platformer"
LEVELS = (*Platformer.levels, "puzzle:1", "runner:1", "clones:three", "clones:shield")
RUN = 20_000  # frames


def main() -> None:
    frames = Counter[str]()
    runs = int(sys.argv[1] if sys.argv[1:] else 1_000_000) // RUN
    with tempfile.TemporaryDirectory() as folder:
        for seed, level in zip(range(1, runs + 1), itertools.cycle(LEVELS)):
            keys = ",".join([*Platformer.controls, "v"])
            play = f"-level={level}", f"-seed={seed}", f"-frames={RUN}", f"-keys={keys}"
            for words in ((*play, "-monkey", "-render=no", "-record=run"), ("-playback=run",)):
                ran = subprocess.run([*SIM, GAME, *words, "-json"], cwd=folder, capture_output=True)
                found = json.loads(ran.stdout)
                if ran.returncode:
                    print(f"{level}, seed {seed}: {found.get('divergence') or found.get('crash')}")
            frames[found["result"]] += found["frames"]
    print(f"{runs} runs on {len(LEVELS)} levels. Frames by result: {dict(frames)}")


if __name__ == "__main__":
    main()
