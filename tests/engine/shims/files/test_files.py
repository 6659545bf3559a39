import os
import re
import shutil
import subprocess
import sys
import wave
from dataclasses import replace
from pathlib import Path

import pytest

from simreplay.engine.input.machine import this_machine
from simreplay.playback import record, verify
from simreplay.playback.run import session
from simreplay.playback.run.recorder import Recorder


def files(sim):
    paths = (path for path in sim.path.rglob("*") if "recordings" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in paths}


def move_home(monkeypatch, folder):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(folder))


def test_what_a_run_writes_it_reads_back_and_the_disk_is_unchanged(
    sim, script, matches, monkeypatch
):
    move_home(monkeypatch, sim.path / "home")
    for name in ("game/old.txt", "game/log.txt", "game/junk/a/b.txt", "home/kept"):
        sim.write(name, "old")
    writes = """
        import glob, pathlib, shelve, shutil, sqlite3, tempfile
        from pathlib import Path
        with open("log.txt", "a") as file:
            file.write("er")
        os.makedirs("slots/one")
        Path("slots/one/a.txt").write_text("a")
        os.replace("old.txt", "slots/one/b.txt")
        shutil.copy("log.txt", Path.home() / "copy")
        shutil.rmtree("junk")
        pygame.image.save(screen, "shot.png")
        with tempfile.NamedTemporaryFile("w", dir=".", delete=False) as draft:
            draft.write("new")
        os.replace(draft.name, "atomic.txt")
        with shelve.open("shelf") as shelf:
            shelf["n"] = shelf.get("n", 0) + 1
            assert shelf["n"] == 1
        sqlite3.connect("scores.db").execute("create table t (n)")
        del draft, shelf
        assert Path("~/copy").expanduser().read_text() == "older" and open("atomic.txt").read() == "new"
        assert sorted(Path(x).as_posix() for x in glob.glob("**/*.txt", recursive=True)) == [
            "atomic.txt", "log.txt", "slots/one/a.txt", "slots/one/b.txt"
        ]
        assert not os.path.exists("old.txt") and pygame.image.load("shot.png").get_width() == 64
    """
    script(writes)
    before = files(sim)
    matches(writes)
    assert files(sim) == before


@pytest.mark.parametrize("name", ["best.dat", "saves/one.json", "~/.game/data"])
@pytest.mark.parametrize("was", ["5", None])
def test_a_playback_reads_save_files_as_its_recording_found_them(
    sim, script, monkeypatch, name, was
):
    move_home(monkeypatch, sim.path / "home")
    path = name.replace("~", "home") if "~" in name else f"game/{name}"
    game = script(
        f"""
        try:
            best = open(os.path.expanduser({name!r})).read()
        except FileNotFoundError:
            best = None
        assert best == {was!r}
        """,
        "if frame == 9: open('best.dat', 'w').close()",
    )
    if was:
        sim.write(path, was)
    assert record(game, "run", frames=20).crash is None
    assert sim.json("info", "run")["saves"][name] == (was and 1)
    sim.write(path, "99")
    assert verify(game, "run").result == "match"
    (sim.path / path).unlink()
    assert verify(game, "run").result == "match"


def test_an_edited_level_is_not_served_from_the_recording(sim, script):
    game = script("tiles = open('level.txt').read()")
    sim.write("game/level.txt", "..")
    record(game, "run", frames=5)
    sim.write("game/level.txt", ".#")
    result = verify(game, "run")
    assert (result.divergence.differences[0].field, result.changes[0]) == (
        "main.tiles",
        "the game's files: level.txt",
    )


def test_folders_list_in_one_order(sim, matches):
    for name in "qwertyuiop":
        sim.write(f"game/art/{name}", "")
    matches("""
        import glob, pathlib
        found = os.listdir("art"), next(os.walk("art"))[2], [p.name for p in pathlib.Path("art").iterdir()]
        assert [*found, [name[4:] for name in glob.glob("art/*")]] == [sorted("qwertyuiop")] * 4
    """)


@pytest.mark.parametrize("where", ["-in-process=no", "-in-process"])
def test_what_a_script_saves_as_it_ends_does_not_reach_the_disk(sim, script, where):
    script("""
        import atexit, sqlite3, threading
        def save(name="best.txt"):
            with open(name, "w") as file:
                file.write("lost")
        class Saver:
            def __del__(self):
                save()
        saver = Saver()
        atexit.register(save)
        threading.Timer(0.3, save).start()
        sqlite3.connect("file:x.db?mode=rwc", uri=True).execute("create table t (n)")
    """)
    sim.write("game/best.txt", "precious")
    before = files(sim)
    sim.record(where, frames=5)
    assert files(sim) == before


def test_a_temporary_file_or_a_folder_that_is_there_copies_nothing_beside_it(sim):
    script = """
        import os, tempfile, pygame
        os.makedirs("data", exist_ok=True)
        with tempfile.NamedTemporaryFile(dir="data") as file:
            file.write(b"x")
        pygame.init()
        pygame.event.wait()
    """
    sim.write("main.py", script)
    sim.write("data/large.map", "never read")
    sim.record("-game=main.py", frames=2)
    assert "data/large.map" not in sim.json("info", "run")["saves"]
    assert [path.name for path in (sim.path / "data").iterdir()] == ["large.map"]


def test_a_path_that_is_given_by_keyword_does_not_reach_the_disk(sim, script):
    game = script("""
        os.rename(src="a.txt", dst="b.txt")
        os.replace("b.txt", dst="c.txt")
        assert open(file="c.txt").read() == "a" and not os.path.exists("a.txt")
    """)
    sim.write("game/a.txt", "a")
    before = files(sim)
    assert record(game, "run", frames=3).crash is None and files(sim) == before


@pytest.mark.parametrize("where", ["-in-process=no", "-in-process"])
@pytest.mark.parametrize(("end", "code"), [("pass", 0), ("sys.exit()", 0), ("1 / 0", 3)])
@pytest.mark.slow
def test_what_a_local_variable_saves_as_it_dies_does_not_reach_the_disk(
    sim, script, where, end, code
):
    script(f"""
        class Saver:
            def __del__(self):
                open("best.txt", "w").close()
        def steps():
            try:
                yield
            finally:
                open("best.txt", "w").close()
        def main():
            saver, cycle, walk = Saver(), Saver(), steps()
            cycle.me = cycle
            next(walk)
            for frame in range(9):
                pygame.display.flip()
                if frame == 2:
                    {end}
        main()
    """)
    sim.write("game/best.txt", "precious")
    before = files(sim)
    sim.record(where, frames=5, code=code)
    assert files(sim) == before


def test_the_games_code_has_the_overlay_even_when_a_capture_calls_it(sim, script):
    script("""
        import sqlite3
        from simreplay.statediff import register
        def read(span):
            open("log.txt", "w").close(), sqlite3.connect("log.db").execute("vacuum")
            return span.stop
        register(range, read)
        span = range(3)
    """)
    before = files(sim)
    sim.record(frames=3)
    assert files(sim) == before


@pytest.mark.skipif(os.name != "posix", reason="changes a file through its descriptor")
@pytest.mark.parametrize(
    "write",
    [
        "os.fchmod(os.open('best.txt', os.O_RDONLY), 0)",
        "os.utime(os.open('best.txt', os.O_RDONLY), (1, 1))",
        "in_c(b'best.txt')",
    ],
)
def test_a_write_that_would_bypass_the_overlay_is_stopped_and_named(sim, script, write):
    script(f"""
        import ctypes
        def in_c(name):
            ctypes.pythonapi._Py_open(name, os.O_WRONLY | os.O_TRUNC)
        try:
            {write}
        except PermissionError:
            pass
    """)
    sim.write("game/best.txt", "precious")
    before = os.stat("game/best.txt").st_ctime_ns
    (warning,) = (line for line in sim.record(frames=3)["warnings"] if "stopped" in line)
    assert re.match(r"A write to .*best.txt was stopped at .*main.py:\d", warning)
    assert os.stat("game/best.txt").st_ctime_ns == before


def test_bytecode_is_not_written_beside_a_module_that_the_script_loads_by_its_path(sim, script):
    script("""
        import importlib.util, py_compile
        sys.dont_write_bytecode = False
        spec = importlib.util.spec_from_file_location("mod", "mods/mod.py")
        spec.loader.exec_module(importlib.util.module_from_spec(spec))
        py_compile.compile("mods/mod.py", doraise=True)
    """)
    sim.write("game/mods/mod.py", "")
    before = files(sim)
    assert not [line for line in sim.record(frames=3).get("warnings", ()) if "stopped" in line]
    assert files(sim) == before


def test_a_module_is_never_imported_from_a_recording(sim, script):
    game = script("""
        import scores
        best = scores.best
        open("scores.py", "w").write("best = 2")
    """)
    sim.write("game/scores.py", "best = 1")
    record(game, "run", frames=3)
    assert verify(game, "run").result == "match"
    sim.write("game/scores.py", "best = 3")
    assert verify(game, "run").result == "diverged"


def test_a_recording_of_the_first_release_matches_and_now_changes_no_file(sim):
    shutil.copytree(Path(__file__).parents[3] / "released/files", "game")
    sim.write("game/best.txt", "5")
    sim.write("game/scores.txt", "5")
    before = files(sim)
    assert sim.json("-game=game/saver.py", "-playback=game/saver.simrec")["result"] == "match"
    assert files(sim) == before


def test_a_run_in_this_process_leaves_its_file_functions_as_it_found_them(sim, matches):
    matches("open('new.txt', 'w').close()", frames=2)
    Path("real.txt").write_text("real")
    assert subprocess.call([sys.executable, "-c", "open('real.txt')"]) == 0
    assert os.stat in os.supports_follow_symlinks


def test_music_from_the_home_folder_is_not_stored_in_the_recording(sim, script):
    with wave.open(str(sim.path / "song.wave"), "wb") as song:
        song.setparams((1, 2, 22050, 0, "NONE", ""))
        song.writeframes(bytes(2000))
    script("pygame.mixer.music.load(os.path.expanduser('~/song.wave'))")
    sim.record("-cwd=game", frames=2, HOME=str(sim.path), USERPROFILE=str(sim.path))
    assert not sim.json("info", "run").get("saves")


@pytest.mark.slow
def test_a_timer_and_a_buffered_log_do_not_reach_the_disk_after_a_run_in_this_process(sim, script):
    script("""
        import logging.handlers, threading
        target = logging.FileHandler("game.log", delay=True)
        logging.root.addHandler(logging.handlers.MemoryHandler(99, target=target))
        logging.warning("buffered")
        threading.Timer(2, lambda: open("save.txt", "w").close()).start()
    """)
    sim.record("-in-process", frames=2)
    assert not [*sim.path.rglob("game.log"), *sim.path.rglob("save.txt")]


def test_a_save_too_large_to_store_and_another_process_are_warned_of(sim, script):
    script("import multiprocessing\nopen('big.sav').close()\nmultiprocessing.Process().start()")
    (sim.path / "game/big.sav").write_bytes(bytes(5 << 20))
    warnings = " ".join(sim.record(frames=2)["warnings"])
    assert "big.sav is over 4 MiB" in warnings and "uses another process" in warnings


def test_a_save_follows_a_data_folder_that_was_moved_and_one_not_asked_for_is_named(sim, script):
    script("""
        folder = os.path.join(os.environ["XDG_DATA_HOME"], "hero")
        best = [open(os.path.join(folder, name)).read() for name in os.environ["NAMES"].split()][0]
    """)
    sim.write("one/hero/a", "5")
    sim.write("one/hero/b", "6")
    sim.record(frames=2, XDG_DATA_HOME=str(sim.path / "one"), NAMES="a b")
    out, _ = sim.run("-playback=run", XDG_DATA_HOME=str(sim.path / "two"), NAMES="a")
    assert "found them: ~/.local/share/hero/a\n" in out
    assert "never asked for: ~/.local/share/hero/b\n" in out


def test_what_a_tester_lacked_is_hidden_on_another_system_but_a_checkout_is_not(sim, monkeypatch):
    source = """
        import os, pygame
        folder = os.path.expanduser(os.environ["FOLDER"])
        has_options, level = os.path.exists(os.path.expanduser("~/.options")), open("level").read()
        os.makedirs(folder, exist_ok=True)
        files = os.listdir(folder), open("level").read()
        del folder
        pygame.init()
        pygame.event.wait()
    """
    for game in "tester/game", "developer/hero/game":
        sim.write(f"{game}/main.py", source)
        sim.write(f"{game}/level", "#")
    for name in "developer/.options", "developer/.config/hero/mine":
        sim.write(name, "")
    with monkeypatch.context() as patch:
        move_home(patch, sim.path / "tester")
        patch.setenv("FOLDER", "~/Library/Preferences/Hero")
        patch.setattr(session, "this_machine", lambda: replace(this_machine(), system="darwin"))
        record("tester/game/main.py", "run", frames=2)
    move_home(monkeypatch, sim.path / "developer")
    monkeypatch.setenv("FOLDER", "~/.config/hero")
    assert verify("developer/hero/game/main.py", "run").result == "match"


def test_a_name_in_a_listed_folder_of_a_recording_cannot_lead_out_of_it(sim, script, monkeypatch):
    game, real = script("os.listdir('saves')"), Recorder.save
    sim.write("game/saves/one", "1")
    up = "..\\" * 40 + os.path.splitdrive(sim.path / "planted")[1].replace("/", "\\")[1:]

    def save(recorder, name, contents):
        for trap in up, up.replace("\\", "/"), str(sim.path / "planted"), ".. ", "nul":
            real(recorder, f"saves/{trap}", b"evil")
        real(recorder, name, contents)

    with monkeypatch.context() as patch:
        patch.setattr(Recorder, "save", save)
        record(game, "run", frames=2)
    found = verify(game, "run")
    assert found.result == "match" and not (sim.path / "planted").exists()
    assert os.name == "posix" or found.saves == ("saves/", "saves/one")
