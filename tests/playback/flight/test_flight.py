"""A game that records itself, started as a player starts it."""

import contextlib
import os
import subprocess
import sys
import zipfile
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import pytest
from PIL import Image

from simreplay.playback.tools.info import read_info

MAIN = """
import atexit, os, sys
from pathlib import Path
from time import time

import pygame
from pygame.locals import *
from simreplay.playback import record_play

from parts import hero

record_play(os.environ.get("REPORTS", "reports"), build="1.4.2", keep=2)
HERE = os.path.dirname(os.path.abspath(__file__))

def main():
    pygame.init()
    screen, clock = pygame.display.set_mode((320, 200)), pygame.time.Clock()
    best = int(Path("best.txt").read_text()) if os.path.exists("best.txt") else 0
    me, started = hero.Hero(), time()
    atexit.register(lambda: Path("best.txt").write_text(str(best + 1)))
    for frame in range(int(sys.argv[1])):
        me.update(pygame.key.get_pressed()[K_RIGHT], best)
        age, corner = time() - started, screen.get_at((1, 1))
        if frame == 5:
            exec(os.environ.get("DO", ""), {"os": os, "pygame": pygame, "me": me})
        clock.tick(200)
        pygame.display.flip()
    print("played", frame + 1)

main()
"""
HERO = """
import os, random
MOVES = [lambda x: x + 1, lambda x: x + 2]
LUCK = random.random()
if "THREAD" in os.environ:
    import threading
    tiles = []
    def load():
        for n in range(300_000): tiles[:] = [n]
    threading.Thread(target=load, daemon=True).start()
    while not tiles or tiles[0] < 1000: pass

class Hero:
    def __init__(self):
        self.x, self.move = 0, MOVES[1]
        with open(os.path.join(os.path.dirname(__file__), "level.txt")) as level:
            self.wall = int(level.read())

    def update(self, is_right, best):
        self.x = self.move(self.x) if is_right else self.x
        if self.x > self.wall + best:
            raise IndexError("walked off the map")
"""
# An event that the game itself posts is not input, so this goes to the real queue.
PRESS_F8 = """\
from simreplay.engine.tool_work import shims
with shims(on=False):
    pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_F8))"""
TAP_F8 = PRESS_F8 + "; pygame.event.post(pygame.event.Event(pygame.KEYUP, key=pygame.K_F8))"


@pytest.fixture(autouse=True)
def game(sim):
    sim.write("main.py", MAIN)
    sim.write("parts/hero.py", HERO)
    sim.write("parts/level.txt", "20")
    sim.environment.pop("PYTHONHASHSEED", None)


def play(sim, frames=9, code=0, script="main.py", **environment):
    given = sim.environment | {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"} | environment
    ran = subprocess.run(
        [sys.executable, script, str(frames)], env=given, capture_output=True, text=True
    )
    assert ran.returncode == code, ran.stderr
    assert code or ran.stdout.count(f"played {frames}") == 1
    return ran.stderr


def made(pattern, folder="reports"):
    return sorted(Path(folder).glob(pattern), key=os.path.getmtime)


@pytest.mark.slow
def test_plays_match_under_sim_and_only_the_last_few_are_kept(sim):
    sim.write("reports/mine.simrec", "")
    assert [play(sim, frames) for frames in (7, 8, 9)] == [""] * 3
    assert [read_info(path).frames for path in made("play-*")] == [9, 10]
    assert Path("best.txt").read_text() == "3" and made("mine*") and not made("*.zip")
    info = sim.json("info", str(made("play-*")[0]))
    assert (info["build"], info["slim"], "hash_seed" in info) == ("1.4.2", True, False)
    found = sim.json("-game=main.py", f"-playback={made('play-*')[0]}")
    assert (found["result"], found["saves"], len(made("play-*"))) == ("match", ["best.txt"], 2)


def test_a_recording_that_is_made_of_a_play_has_its_save_files_too(sim):
    play(sim), play(sim)
    flags = "-game=main.py", f"-playback={made('play-*')[1]}", "-monkey", "-frames=4"
    sim.run(*flags, "-record=run")
    assert sim.json("info", "run")["saves"] == {"best.txt": 1}


def test_an_abort_is_packed_at_the_next_start_and_only_then(sim):
    play(sim, code=3 if sys.platform == "win32" else -6, DO="os.abort()")
    assert not made("*.zip") and "did not end normally" in play(sim) and play(sim) == ""
    (report,) = made("*.zip")
    found = sim.json("-game=main.py", f"-playback={report}", code=3, DO="os.abort()")
    assert (found["crash_outcome"], found["recorded_crash"]["file"]) == ("same", "main.py")


@pytest.mark.parametrize("do", [PRESS_F8, TAP_F8], ids=["held", "tapped within a frame"])
def test_the_hotkey_packs_at_once_and_its_notice_does_not_change_the_game(sim, do):
    sim.write("main.py", MAIN)
    said = play(sim, 30, DO=do)
    (report,) = made("*.zip")
    assert (
        str(report) in said and "made this report" in zipfile.Path(report, "report.md").read_text()
    )
    for path, frames in ((report, 7), (made("play-*")[0], 31)):
        found = sim.json("-game=main.py", f"-playback={path}")
        assert (found["result"], found["frames"], found["truncated"]) == ("match", frames, False)


UNREADABLE = "from simreplay.statediff import *; register(range, lambda _: 1 / 0); me.r = range(2)"
FULL = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9))"


@pytest.mark.parametrize(
    ("environment", "words"),
    [
        ({"REPORTS": "main.py/reports"}, "not recorded. Cannot write main.py/reports"),
        ({"DO": UNREADABLE}, "the game goes on. StateError"),
        pytest.param({"DO": FULL}, "the disk is full", marks=pytest.mark.posix("`setrlimit`")),
    ],
)
def test_whatever_goes_wrong_in_the_recorder_the_game_plays_on(sim, environment, words):
    said = play(sim, 20, **environment)
    assert words in said and "Traceback" not in said and Path("best.txt").read_text() == "1"
    assert not made("*.zip") and not made("*.running")


def test_a_call_inside_a_bare_except_does_not_play_the_game_twice(sim):
    guarded = "try:\n    record_play('reports')\nexcept:\n    pass\n#"
    sim.write("main.py", MAIN.replace("record_play(os", guarded))
    assert play(sim) == "" and made("play-*")


def test_a_game_that_is_only_imported_is_not_recorded(sim):
    sim.write("tools/run.py", "import sys; sys.path.insert(0, '.'); import main")
    assert play(sim, script="tools/run.py") == "" and not os.path.exists("reports")


@pytest.mark.slow
def test_a_packaged_games_crash_replays_from_its_source_until_it_is_fixed(sim, screen):
    pytest.importorskip("PyInstaller")
    sim.environment["THREAD"] = "1"
    # PyInstaller does not see an editable install.
    os.mkdir("tool")
    os.symlink(Path(__file__).parents[3], "tool/simreplay")
    unneeded = (f"--exclude-module={name}" for name in ("setuptools", "pkg_resources", "PIL"))
    flags = "--log-level=ERROR", "--paths=tool", "--add-data=parts/level.txt:parts", *unneeded
    subprocess.run([sys.executable, "-m", "PyInstaller", *flags, "main.py"], check=True)
    os.rename("dist/main", "tester")
    tool = Path(__file__).parents[3]
    for extension in (
        *tool.glob("statediff/*/_*" + EXTENSION_SUFFIXES[0]),
        *tool.glob("playback/*/_*" + EXTENSION_SUFFIXES[0]),
    ):
        assert [*Path("tester").rglob(extension.name)]
    sim.write("tester/best.txt", "12")
    playing = subprocess.Popen(
        ["./main", "99999"], cwd="tester", env=sim.environment, stderr=subprocess.PIPE, text=True
    )
    with contextlib.ExitStack() as stack:
        stack.callback(playing.kill)
        sim.wait_until(
            lambda: any(p.stat().st_size > 9000 for p in made("*.simrec", "tester/reports"))
        )
        screen("mousemove", "100", "50", "keydown", "Right")
        sim.wait_until(
            lambda: screen("getwindowfocus", "-f", "getwindowname") == "The game has crashed"
        )
        sim.wait_until(lambda: screen("key", "space") or playing.poll() is not None)
    (report,) = made("*.zip", "tester/reports")
    assert playing.returncode == 1 and report.name in playing.communicate()[1]

    flags = "-game=main.py", f"-playback={report}"
    found = sim.json(*flags, code=3)
    assert (found["crash_outcome"], found["saves"]) == ("same", ["best.txt"])
    assert "divergence" not in found and found["compared"] == found["frames"] > 17
    assert found["crash"]["file"] == found["recorded_crash"]["file"] == "parts/hero.py"
    assert [change for change in found.get("changes", ()) if "hash seed" not in change] == []
    sim.write("parts/hero.py", HERO.replace('raise IndexError("walked off the map")', "pass"))
    assert "It now survives" in sim.run(*flags)[0]
    sim.write("parts/level.txt", "21")
    found = sim.json(*flags, code=1)["divergence"]["differences"]
    assert found == [{"field": "main().me.wall", "recorded": 20, "replayed": 21}]


AWKWARD = """
import datetime, os, sys, time
import pygame
from simreplay.playback import record_play

def main():
    record_play("../reports")
    slots = os.listdir("saves")
    os.makedirs("data/profile", exist_ok=True)
    name, settings = open("data/profile/name").read(), os.path.expanduser("~/.gamerc")
    try:
        open("saves/none")
    except OSError as error:
        said = str(error)
    pygame.display.set_mode((9, 9))
    started, steps = time.time(), 0
    while time.time() - started < 0.1:
        steps += os.system(sys.executable + " -S nap.py") + 1
    hours = datetime.datetime.now().hour, time.gmtime().tm_hour, time.localtime().tm_hour
    pygame.display.flip()
    print("played 9", steps, hours[0] == hours[2] == (hours[1] + 9) % 24)
    pygame.image.load("boss.png")

main()
"""


def test_an_awkward_game_plays_normally_and_replays_in_a_fresh_clone(sim):
    for folder in ("tester/game", "developer/src"):
        sim.write(f"{folder}/main.py", AWKWARD)
        sim.write(f"{folder}/nap.py", "import time; time.sleep(0.02)")
    for name in ("tester/game/saves/a", "tester/game/data/profile/name", "developer/src/saves/b"):
        sim.write(name, "x")
    Image.new("RGB", (1, 1)).save("developer/src/boss.png")
    tester = dict.fromkeys(("HOME", "USERPROFILE"), str(sim.path / "tester"))
    tester |= {"TZ": "JST-9", "SDL_VIDEODRIVER": "dummy"}
    ran = subprocess.run(
        [sys.executable, "main.py"],
        cwd="tester/game",
        env=sim.environment | tester,
        capture_output=True,
        text=True,
    )
    *_, steps, is_in_zone = ran.stdout.split()
    assert int(steps) <= 6 and is_in_zone == "True"
    flags = "-game=developer/src/main.py", f"-playback={made('*.zip', 'tester/reports')[0]}"
    found = sim.json(*flags, HOME=str(sim.path / "developer"))
    assert (found["result"], found["crash_outcome"]) == ("match", "survived")
    assert found["changes"][0] == "the game's files: boss.png"


@pytest.mark.parametrize(
    ("do", "code", "words"),
    [
        (f"{UNREADABLE}; pygame.display.flip(); 1 / 0", 1, "after its recording had stopped"),
        ("try: 1 / 0\nfinally: raise SystemExit(print('played 9'))", 0, "as it was handling"),
    ],
)
def test_a_report_has_an_error_that_its_recording_lacks(sim, do, code, words):
    play(sim, code=code, DO=do)
    report = zipfile.Path(made("*.zip")[0], "report.md").read_text()
    assert words in report and "ZeroDivisionError" in report


PRIVATE = """
import socket, sys, pygame, keys
from simreplay.playback import record_play
record_play("reports", network=sys.argv[1] == "2")
pygame.init(); pygame.display.set_mode((9, 9))
link = socket.socket(type=socket.SOCK_DGRAM); link.bind(("127.0.0.1", 0))
link.sendto(b"swordfish", link.getsockname())
key, heard = keys.new(), link.recv(99)
print(key, file=sys.stderr)
for _ in range(5): pygame.display.flip()
print("played", sys.argv[1])
"""


@pytest.mark.parametrize("is_stored", [False, True])
def test_traffic_and_a_librarys_secrets_are_stored_only_when_asked_for(sim, is_stored):
    sim.write("main.py", PRIVATE)
    sim.write("site-packages/keys.py", "import os\ndef new(): return os.urandom(16).hex()")
    sim.environment["PYTHONPATH"] = str(sim.path / "site-packages")
    key, [recording] = play(sim, 1 + is_stored).split()[-1], made("*.simrec")
    stored = recording.read_bytes()
    assert {secret in stored for secret in (b"swordfish", key.encode(), b"127.0.0.1")} == {
        is_stored
    }
    out, err = sim.run("-game=main.py", f"-playback={recording}", code=0 if is_stored else 3)
    assert (key in err) is is_stored and ("leaves out what is private" in out) is not is_stored


def test_a_librarys_secret_does_not_follow_from_the_seed(sim):
    sim.write("main.py", PRIVATE.replace("link.", "0 and link."))
    sim.write("site-packages/keys.py", "import os\ndef new(): return os.urandom(16).hex()")
    sim.environment["PYTHONPATH"] = str(sim.path / "site-packages")
    key, [recording] = play(sim, 1).split()[-1], made("*.simrec")
    replayed = sim.run("-game=main.py", f"-playback={recording}", "-compare=no")[1].split()[-1]
    assert len(replayed) == len(key) and replayed != key
