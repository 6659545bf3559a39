"""The processor time of `sim check` and `sim explain` on the sample, beside another build's.

    python benchmarks/checking.py OTHER_SIM [SIM]

OTHER_SIM is the `sim` command of the build to compare with, such as the first release. It needs
Linux, where this process can adopt, and so count, the checkpoints that outlive their parents.
"""

import contextlib
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from simreplay.playback.process.interrupts import adopt_orphans

PLANTED = """
import random
from simreplay.sample_game.game import Platformer

class Nudge(Platformer):
    def update(self, inputs, dt):
        if round(self.time * 60) == 8999:
            self.player.body.velocity += random.Random().random(), 0
        super().update(inputs, dt)

class DrawRolls(Platformer):
    def draw(self, surface):
        super().draw(surface)
        if round(self.time * 60) == 8999:
            self.rng.random()
"""
RECORD = "-frames=10000", "-monkey", "-record=run", "-seed=1"
#: Each with the command that prepares it, the one that is timed, and the exit code of that.
CASES = {
    "check, 2,000 frames": ((), ("check", "-seed=7"), 0),
    **{
        f"explain {game}": (
            (*RECORD, f"-render={render}", f"-game=planted.py:{game}"),
            ("explain", "run", f"-game=planted.py:{game}"),
            1,
        )
        for game, render in (("Nudge", "no"), ("DrawRolls", "offscreen"))
    },
}


def processor_seconds(command: list[str], folder: str, code: int) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    ran = subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=False)
    assert ran.returncode == code, command
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    adopt_orphans()
    sims = [*sys.argv[1:], str(Path(sys.executable).with_name("sim"))][:2]
    for name, (preparing, timed, code) in CASES.items():
        spent = []
        for sim in sims:
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "planted.py").write_text(PLANTED)
                if preparing:
                    processor_seconds([sim, *preparing], folder, 0)
                spent.append(processor_seconds([sim, *timed], folder, code))
        print(f"{name}: {spent[1]:.1f} s against {spent[0]:.1f} s, {spent[1] / spent[0]:.2f} times")


if __name__ == "__main__":
    main()
