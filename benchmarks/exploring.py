"""How much of a game the monkey and `sim explore` each reach, in the same time on one core.

    python benchmarks/exploring.py [--seconds 60] [--never A,B] [--live] GAME...
    python benchmarks/exploring.py --cores GAME

The monkey plays runs of 10,000 frames on seeds 1, 2 and so on, keeps off the keys that quit, and
compares nothing. Both count functions by the same marks. `--cores` gives the frames that a search
plays on two cores, over those on one. It needs Linux or Windows, to hold a process to its cores.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import count, takewhile
from pathlib import Path

import psutil

from simreplay.engine.loading.line_marks import LineMarks
from simreplay.engine.loading.spec import GameSpec
from simreplay.engine.monkey import Steering
from simreplay.playback.model.settings import Settings
from simreplay.playback.process.launch import launch
from simreplay.playback.process.supervisor import ChildProcess
from simreplay.playback.run.driver import OverlayDriver, no_capture
from simreplay.playback.run.quit_keys import avoiding_quit_keys
from simreplay.playtest.explore.reach import CodeReach

SIM = [sys.executable, "-P", "-c", "import sys, simreplay.cli; sys.exit(simreplay.cli.main())"]


class MarkedMonkey(OverlayDriver):
    def __init__(self, deadline: float) -> None:
        self._deadline = deadline

    def options(self, options, stack):
        def on_code(code):
            code.line_marks = LineMarks(stack)

        return replace(super().options(options, stack), on_code=on_code)

    def play(self, context):
        def answer():
            context.answer(context.host.code.line_marks.changed())

        source = takewhile(lambda _: time.monotonic() < self._deadline, context.source)
        listeners = [x for x in context.listeners if type(x).__name__ != "Inspector"]
        try:
            return context.play(context.new_run(source, listeners, no_capture), answer)
        finally:
            answer()


def monkey(game: str, given: argparse.Namespace) -> tuple[int, int]:
    import exploring  # by this name, so that the game's process finds the driver

    deadline, reach = time.monotonic() + given.seconds, CodeReach()
    steering = Steering(never=tuple(filter(None, given.never.split(","))))
    settings = Settings(
        game=GameSpec.parse(game), frames=10_000, monkey=True, steering=steering, live=given.live
    )

    def run(each: Settings):
        with tempfile.TemporaryDirectory() as folder:
            ran = launch(each, exploring.MarkedMonkey(deadline), ChildProcess(within=Path(folder)))
        reach.add(ran.answer or ())
        is_late = time.monotonic() > deadline
        return replace(ran.result, ending="frames") if is_late else ran.result

    for seed in takewhile(lambda _: time.monotonic() < deadline, count(1)):
        avoiding_quit_keys(replace(settings, seed=seed, render="offscreen"), run)
    return reach.tallies()[0]


def explore(game: str, given: argparse.Namespace, jobs: int) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        flags = f"-game={game}", f"-budget={given.seconds}", f"-jobs={jobs}", "-seed=1", "-json"
        more = f"-never={given.never}", f"-live={given.live}", f"-out={given.out or folder}"
        command = [*SIM, "explore", *flags, *more]
        ran = subprocess.run(command, capture_output=True, text=True, check=False)
    assert ran.stdout, ran.stderr
    return json.loads(ran.stdout)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("games", nargs="+")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--never", default="")
    parser.add_argument("--out", default="", help="keep the search's folder there")
    parser.add_argument("--live", action="store_true")
    parser.add_argument("--cores", action="store_true")
    given, cores = parser.parse_args(), psutil.Process().cpu_affinity()
    paths = [str(Path(__file__).resolve().parent), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    for game in given.games:
        psutil.Process().cpu_affinity(cores[:1])
        found = explore(game, given, 1)
        if given.cores:
            psutil.Process().cpu_affinity(cores[:2])
            both = explore(game, given, 2)
            print(f"{game}: {both['frames'] / found['frames']:.2f} times the frames")
            continue
        reached, total = monkey(game, given)
        ours, total = found["coverage"]["reached"], max(total, found["coverage"]["total"])
        shares = (f"{number} ({number / max(1, total):.0%})" for number in (reached, ours))
        print(f"| {game} | {total} | {' | '.join(shares)} | {len(found['failures'])} |")
        for failure in found["failures"]:
            crash = failure.get("crash", {})
            print(f"    {failure['title']} at {crash.get('file')}:{crash.get('line')}")


if __name__ == "__main__":
    main()
