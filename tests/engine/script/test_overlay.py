"""The overlay is held against plain Python on a real disk."""

import contextlib
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

SCRIPT = Path(__file__).with_name("file_cases.py")
CASES = re.findall(r"@case\ndef (\w+)", SCRIPT.read_text(encoding="utf-8"))
TREE = {"old.txt": "old", "data/a.txt": "a", "data/deep/c.txt": "c"}

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses links, forks and dir_fd")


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
    done = subprocess.run(command, env=os.environ | drivers, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr
    return dict(json.loads(line[2:]) for line in done.stdout.splitlines() if line[:2] == "= ")


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("overlay").resolve()
    plain = printed(sys.executable, plant(root / "real"))
    sim = Path(sys.executable).with_name("sim"), f"-game={plant(root / 'game')}"
    before, name = condition(root / "game"), root / "run.simrec"
    recorded = printed(*sim, f"-record={name}", "-render=no")
    replayed = printed(*sim, f"-playback={name}", "-in-process")
    return SimpleNamespace(**locals(), after=condition(root / "game"))


@pytest.mark.parametrize("case", CASES)
def test_a_script_finds_in_the_overlay_what_plain_python_finds_on_the_disk(runs, case):
    assert runs.recorded[case] == runs.plain[case]
    assert runs.replayed[case] == runs.plain[case]


def test_none_of_that_changes_a_real_file_or_its_mode_or_time(runs):
    assert runs.after == runs.before
