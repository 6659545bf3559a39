"""Kills `sim -record` at random moments, and checks what is left.

    python benchmarks/kills.py [--kills 1000] [--seed 1]

The victim is `sim`, its child, or both. The game writes the number of each update that it begins to
a file of its own, so that the recording is compared with something other than itself. Needs POSIX.
"""

import argparse
import collections
import contextlib
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from simreplay.engine import UsageError
from simreplay.playback import record, verify
from simreplay.playback.file.recording import Recording

SIM = [sys.executable, "-P", "-c", "import sys, simreplay.cli; sys.exit(simreplay.cli.main())"]
FLAGS = ["-game=game.py:Game", "-record=run", "-monkey", "-render=no"]
VICTIMS = ("sim", "child", "both")
PATIENCE = 30  # seconds

GAME = """
import os

class Game:
    controls = ["left", "right"]

    def __init__(self, setup):
        self.rng, self.frame, self.trail = setup.rng, 0, []

    def update(self, inputs, dt):
        self.frame += 1
        if "BEGUN" in os.environ:
            with open(os.environ["BEGUN"], "r+b") as file:
                file.write(b"%12d" % self.frame)
        self.trail = [*self.trail[-3:], self.rng.random() + inputs.held("left")]
"""

RUN, PREVIOUS = Path("recordings/run.simrec"), Path("recordings/run.previous.simrec")
BEGUN = Path("begun")


class BrokenPromiseError(Exception):
    pass


def wait_until(condition, fault):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise BrokenPromiseError(fault)
        time.sleep(0.002)
    return found


def members(group):
    """The living processes of a group, whoever their parent now is."""
    found = []
    for process in psutil.pids():
        with contextlib.suppress(OSError, psutil.Error):
            if os.getpgid(process) == group and psutil.Process(process).status() != "zombie":
                found.append(process)
    return found


def begun():
    return int(BEGUN.read_bytes())


def kill(victim, rng, start_up):
    """Gives what `sim` printed, and how long it took to start if it got so far."""
    BEGUN.write_bytes(b"%12d" % 0)
    # A killed `sim` cannot remove its scratch folder.
    environment = os.environ | {"BEGUN": str(BEGUN), "TMPDIR": os.getcwd()}
    started = time.monotonic()
    with (
        tempfile.TemporaryFile() as said,
        subprocess.Popen(
            [*SIM, *FLAGS], env=environment, stdout=said, stderr=said, start_new_session=True
        ) as sim,
    ):
        try:
            if start_up and rng.random() < 0.3:
                time.sleep(rng.uniform(0, start_up))
            else:
                wait_until(begun, "the game never started")
                start_up = time.monotonic() - started
                time.sleep(rng.uniform(0, 0.03))
            target = sim.pid if victim == "sim" else -sim.pid
            if victim == "child":
                target = wait_until(psutil.Process(sim.pid).children, "there was no child")[0].pid
            os.kill(target, signal.SIGKILL)
            wait_until(lambda: not members(sim.pid), "a process was left behind")
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(sim.pid, signal.SIGKILL)
        said.seek(0)
        return said.read(), start_up


def check(earlier, said):
    """Gives the moment that the kill fell on."""
    if b"Traceback" in said:
        raise BrokenPromiseError(f"a traceback was printed: {said.decode()}")
    if earlier not in [path.read_bytes() for path in (RUN, PREVIOUS) if path.exists()]:
        raise BrokenPromiseError("the earlier recording was lost")
    if not PREVIOUS.exists() or not RUN.exists():
        if begun():
            raise BrokenPromiseError("frames were played, and there is no recording")
        return "in start-up"
    try:
        with contextlib.closing(Recording(RUN)) as recording:
            if not recording.frames and recording.inputs >= begun():
                return "in start-up"  # playback refuses it, since it has no frame to compare
        result = verify("game.py:Game", "run")
    except UsageError as error:
        raise BrokenPromiseError(str(error)) from None
    if result.result != "match":
        raise BrokenPromiseError(f"the playback gave {result.result}")
    # To have begun an update, the game had finished the frame before, and was given its input.
    if result.frames < begun() or result.compared < begun() - 1:
        raise BrokenPromiseError(f"update {begun()} was begun, and {result.compared} are kept")
    return "within a frame" if result.frames > result.compared else "between frames"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    rng, tally, faults = random.Random(asked.seed), collections.Counter(), 0
    started, start_up = time.monotonic(), None
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("game.py").write_text(GAME, encoding="utf-8")
        record("game.py:Game", "run", frames=5)
        earlier = RUN.read_bytes()
        for number in range(asked.kills):
            victim = VICTIMS[number % len(VICTIMS)]
            RUN.write_bytes(earlier)
            PREVIOUS.unlink(missing_ok=True)
            try:
                said, start_up = kill(victim, rng, start_up)
                tally[victim, check(earlier, said)] += 1
            except BrokenPromiseError as error:
                faults += 1
                print(f"kill {number}, of {victim}: {error}", flush=True)
    for (victim, moment), count in sorted(tally.items()):
        print(f"{victim:6} {moment:15} {count:5}")
    print(f"{asked.kills:,} kills, {faults} faults, in {time.monotonic() - started:.0f} s")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
