"""Paths, saves and the language cross between Windows and Linux. Each run is dear, so does much."""

import json
import shutil
from pathlib import Path

import pygame
import pytest

PATHS = r"""
import glob, os, pathlib, pygame
from os.path import join
pygame.init()
pygame.display.set_mode((8, 8))
HERE = os.path.dirname(os.path.abspath(__file__))
later = [join("levels", f"{number}.txt") for number in range(3)]
paths = pathlib.Path("art", "a.png"), pathlib.PurePath("a", "b"), pathlib.Path(HERE, "art")
texts = str(paths[0]), join(HERE, "art", "a.png"), paths[2].as_posix(), os.path.normpath("x/../y/z")
found = {path: os.path.splitext(path)[0] for path in glob.glob("**/*.png", recursive=True)}
folders = {top for top, _, _ in os.walk("art")} | {entry.path for entry in os.scandir("levels")}
listed = os.listdir("art"), ["levels" + os.sep + name for name in os.listdir("levels")]
picture = os.sep.join(["more", "c.png"])
size = pygame.image.load(picture).get_size()
try:
    open(join(HERE, "levels", "none"))
except OSError as error:
    message = str(error)
rows = ["..\\..", "art\\x", "/#\\#"]
for frame in range(6):
    if frame == 3:
        level = open(later[0]).read()
        rows[2] = rows[2].replace("\\", os.environ.get("TILE", "\\"))
    pygame.display.flip()
"""

SAVES = r"""
import datetime, gettext, locale, os, pathlib, sys, time, pygame
pygame.init()
pygame.display.set_mode((8, 8))
if sys.platform == "win32":
    data, settings = os.environ["APPDATA"], pathlib.Path(os.environ["LOCALAPPDATA"], "Hero")
else:
    data, settings = os.environ["XDG_DATA_HOME"], pathlib.Path.home() / ".hero"
folder = os.path.join(data, "Hero", "saves")
os.makedirs(folder, exist_ok=True)
slots = {name: open(os.path.join(folder, name)).read() for name in os.listdir(folder)}
volume = (settings / "volume.ini").read_text()
if not os.environ.get("FORGETS"):
    open(os.path.join(data, "Hero", "unused")).close()
with open(os.path.join(folder, "new"), "w") as file:
    file.write("é\n")
written = open(file.name, "rb").read()
language = locale.getlocale(), locale.getdefaultlocale(), locale.getpreferredencoding()
chosen = locale.setlocale(locale.LC_ALL, ""), locale.getlocale(), locale.format_string("%.1f", 1.5)
words = gettext.find("hero", "words") is not None
now = datetime.datetime.now().astimezone()
zone = time.tzname, time.localtime(0)[:], now.isoformat(), time.strftime("%H %Z %z")
if sys.argv[1:]:
    size = pygame.image.load(sys.argv[1]).get_size()
print("=", ascii([slots, volume, written, words, now.utcoffset().seconds]))
for frame in range(3):
    pygame.display.flip()
"""
GAME, HEADLESS = "-game=game/main.py", ("-render=no", "-math=portable", "-record=run")
PERSON = "-render=yes", "-math=portable", "-record=run"
DRIVERS = dict.fromkeys(("SDL_VIDEODRIVER", "SDL_AUDIODRIVER"), "dummy")
# Wine takes these two from its registry, whatever its caller sets.
WITH_FOLDERS = """
import os, sys, simreplay.cli
os.environ.update(APPDATA=os.path.abspath("roaming"), LOCALAPPDATA=os.path.abspath("local"))
sys.exit(simreplay.cli.main())
"""


def picture(name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    pygame.image.save(pygame.Surface((2, 3)), name)


def test_paths_cross_both_ways_in_a_slim_file_and_a_backslash_in_a_map_is_kept(sim, windows):
    sim.write("game/main.py", PATHS)
    sim.write("game/levels/0.txt", "#\\\n")
    for name in "art/a.png", "art/B.png", "art/_.png", "art/deep/b.png", "more/c.png":
        picture(f"game/{name}")
    recorded = windows.json(GAME, *HEADLESS, "-slim")
    shutil.move("game", "moved")
    moved = "-game=moved/main.py"
    found = sim.json(moved, "-playback=run")
    assert (found["result"], found["hash"]) == ("match", recorded["hash"]), found
    sim.json(moved, *HEADLESS)
    found = windows.json(moved, "-playback=run", code=1, TILE="/")["divergence"]
    assert (found["frame"], [x["field"] for x in found["differences"]]) == (4, ["main.rows[2]"])


@pytest.fixture
def saves(sim):
    sim.write("game/main.py", SAVES)
    sim.write("game/words/de/LC_MESSAGES/hero.mo", "")
    picture("game/art/hero.png")
    return {"HOME": str(sim.path / "home"), "XDG_DATA_HOME": str(sim.path / "share")}


def write(files):
    for name, data in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)


def test_a_testers_saves_language_and_zone_are_served_on_linux(sim, windows, saves):
    tester = {"roaming/Hero/saves/one": b"Zo\xeb\r\n", "local/Hero/volume.ini": b"7"}
    write(tester | {"roaming/Hero/unused": b""})
    write(own := {"share/Hero/saves/one": b"mine", "share/Hero/saves/two": b"mine"})
    german = {"LANGUAGE": "de", "LC_ALL": "de_DE.UTF-8", "TZ": "JST-9", **DRIVERS}
    out, _ = windows.python("-c", WITH_FOLDERS, GAME, *PERSON, "--", "Art\\Hero.PNG", **german)
    assert r"= [{'one': 'Zo\xeb\n'}, '7', b'\xe9\r\n', True, 32400]" in out
    found = sim.json(GAME, "-playback=run", FORGETS="1", LANG="C", **saves)
    assert found["result"] == "match", found
    assert {"~/AppData/Roaming/Hero/saves/one", "~/AppData/Local/Hero/volume.ini"} < {
        *found["saves"]
    }
    assert found["unread_saves"] == ["~/AppData/Roaming/Hero/unused"]
    assert "~/AppData/Roaming/Hero/unused" not in found["saves"]
    assert any("art/hero.png on Windows only" in warning for warning in found["warnings"])
    assert {name: Path(name).read_bytes() for name in own} == own and not Path("home").exists()


def test_the_saves_language_and_zone_of_linux_are_served_on_windows(sim, windows, saves):
    write({"share/Hero/saves/one": "Zoë\n".encode(), "share/Hero/unused": b""})
    write({"home/.hero/volume.ini": b"7"})
    german = {"LANGUAGE": "de", "LC_ALL": "C.UTF-8", "TZ": "JST-9", **DRIVERS}
    out, _ = sim.run(GAME, *PERSON, **german, **saves)
    assert r"= [{'one': 'Zo\xeb\n'}, '7', b'\xc3\xa9\n', True, 32400]" in out
    out, _ = windows.python("-c", WITH_FOLDERS, GAME, "-playback=run", "-json")
    found = json.loads(out)
    assert found["result"] == "match" and "unread_saves" not in found, found
    assert "~/.hero/volume.ini" in found["saves"] and not Path("roaming").exists()
