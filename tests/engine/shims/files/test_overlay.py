"""The overlay is compared with plain Python on a real disk."""

import contextlib
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

SCRIPT = Path(__file__).with_name("file_cases.py")
CASES = re.findall(r"@\w*case\ndef (\w+)", SCRIPT.read_text(encoding="utf-8"))
TREE = {"old.txt": "old", "data/a.txt": "a", "data/deep/c.txt": "c"}
CLASS_GAME = """
import file_cases

class Game:
    def __init__(self, setup):
        self.x = 0

    def update(self, inputs, dt):
        file_cases.main()
"""
SIM = sys.executable, "-P", "-c", "import sys, simreplay.cli; sys.exit(simreplay.cli.main())"


def plant(folder):
    for case in (folder / name for name in CASES):
        (case / "empty").mkdir(parents=True)
        for name, text in TREE.items():
            (case / name).parent.mkdir(parents=True, exist_ok=True)
            (case / name).write_text(text)
    with contextlib.closing(sqlite3.connect(folder / "databases/real.db")) as database:
        database.executescript("create table t (n); insert into t values (1)")
    return shutil.copy(SCRIPT, folder)


def condition(folder):
    return {
        path: (path.stat().st_mode, path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
    }


def printed(*command):
    drivers = dict.fromkeys(("SDL_VIDEODRIVER", "SDL_AUDIODRIVER"), "dummy")
    with tempfile.TemporaryFile() as file:  # Wine's desktop would hold a pipe open
        code = subprocess.call(command, env=os.environ | drivers, stdout=file)
        file.seek(0)
        out = file.read().decode(errors="replace")
    assert code == 0, out[-3000:]
    return dict(json.loads(line[2:]) for line in out.splitlines() if line[:2] == "= ")


def printed_by_sim(script, *flags):
    return printed(*SIM, f"-game={script}", *flags)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return printed(sys.executable, plant(tmp_path_factory.mktemp("plain")))


@pytest.mark.slow
def test_a_headless_run_finds_what_plain_python_does_and_changes_no_file(sim, plain):
    script = plant(sim.path / "game")
    before = condition(sim.path / "game")
    assert printed_by_sim(script, "-record=run", "-render=no") == plain
    assert printed_by_sim(script, "-playback=run", "-in-process") == plain
    assert condition(sim.path / "game") == before


@pytest.mark.slow
def test_the_playback_of_a_persons_play_finds_the_same_on_the_disk_that_the_play_left(sim, plain):
    script = plant(sim.path / "game")
    assert printed_by_sim(script, "-record=run", "-render=yes") == plain
    before = condition(sim.path / "game")
    assert (sim.path / "game/copies/new.txt") in before
    assert printed_by_sim(script, "-playback=run") == plain
    assert condition(sim.path / "game") == before


def test_a_class_game_with_writes_scratch_finds_what_plain_python_does(sim, plain):
    plant(sim.path / "game")
    sim.write("game/game.py", CLASS_GAME)
    before = condition(sim.path / "game")
    assert (
        printed_by_sim("game/game.py:Game", "-writes=scratch", "-render=no", "-frames=1") == plain
    )
    assert condition(sim.path / "game") == before
