"""A class game writes to the real disk in a plain run. A replay says so, or has the overlay."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

from simreplay.engine.loading.spec import GameSpec
from simreplay.playback import record, verify
from simreplay.playback.model.settings import Settings
from simreplay.playback.viewer.frame_cache import FrameCache
from simreplay.playback.viewer.takeover import Takeover

SAVES = """
if self.frame == 3:
    import atexit, numpy
    numpy.savetxt("best.txt", [1], "%d")
    assert open("best.txt").read().strip() == "1"
    os.makedirs("slots", exist_ok=True)
    open(os.devnull, "w").close()
    open("level.txt", "r+").close()
    atexit.register(lambda: open("at_exit.txt", "w").close())
if self.frame == 4 and os.environ.get("DIE"):
    os.abort()
self.x += fault
"""
MEMBERS = """
size = (32, 32)

def __del__(self):
    open("last.txt", "w").close()
"""
CHANGED = ["at_exit.txt", "best.txt", "last.txt", "slots"]
WHERE = ["-in-process=no", "-in-process"]


@pytest.fixture(autouse=True)
def game(sim):
    name = sim.game(SAVES, MEMBERS)
    sim.write("best.txt", "precious")
    sim.write("level.txt", "..")
    sim.record("-writes=scratch", frames=9)
    return name


def changed():
    """The files of the game's that are no longer as the test made them."""
    made = [name for name in CHANGED if Path(name).exists()]
    return [name for name in made if name != "best.txt" or Path(name).read_text() != "precious"]


@pytest.mark.parametrize("where", WHERE)
def test_a_playback_names_the_real_files_that_it_changed(sim, where):
    assert sim.json("-playback=run", where)["changed_files"] == changed() == CHANGED
    said = sim.run("-playback=run", where)[0]
    assert "changed real files: at_exit.txt, best.txt" in said and "-writes=scratch" in said


def test_a_playback_that_dies_still_names_them(sim):
    assert {*sim.json("-playback=run", code=3, DIE="1")["changed_files"]} >= {*changed()} > set()


def test_a_playback_that_plays_on_and_records_names_them(sim):
    flags = "-playback=run", "-monkey", "-frames=20", "-record=more"
    assert "changed_files" not in sim.json(*flags, "-writes=scratch") and not changed()
    assert sim.json("info", "more")["frames"] == 20
    assert sim.json(*flags)["changed_files"] == CHANGED


@pytest.mark.parametrize("where", WHERE)
def test_with_writes_scratch_no_run_changes_a_file(sim, where):
    assert sim.record("-writes=scratch", where, frames=9)["frames"] == 9
    found = sim.json("-playback=run", "-writes=scratch", where)
    assert found["result"] == "match" and "changed_files" not in found and not changed()


def test_the_setting_does_what_the_flag_does_and_the_flag_overrides_it(sim):
    sim.write("pyproject.toml", '[tool.sim]\ngame = "game.py:Game"\nwrites = "scratch"\n')
    assert sim.json("-playback=run")["result"] == "match" and not changed()
    assert sim.json("-playback=run", "-writes=real")["changed_files"] == CHANGED


def test_a_plain_run_writes_to_the_disk_and_does_not_remark_on_it(sim):
    assert "changed_files" not in sim.record(frames=9) and changed() == CHANGED


def test_a_packs_playback_has_the_overlay_unless_it_is_told_otherwise(sim):
    sim.run("pack", "run", "-out=report.zip")
    sim.write("pyproject.toml", '[tool.sim]\ngame = "game.py:Game"\nwrites = "real"\n')
    assert sim.json("-playback=report.zip")["result"] == "match" and not changed()
    assert sim.json("-playback=report.zip", "-writes=real")["changed_files"] == CHANGED


def test_the_api_takes_writes_and_gives_the_changed_files(game):
    record(game, "api", frames=9, writes="scratch")
    assert verify(game, "api", writes="scratch").changed_files == () and not changed()
    assert [*verify(game, "api").changed_files] == changed() == CHANGED


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("check -frames=9", 0),
        ("explain run", 1),
        ("shrink run -record=small", 0),
        ("video run", 0),
        ("update run", 1),
        ("nightly -frames=9 -seeds=1 -jobs=1 -restarts=0", 0),
    ],
)
@pytest.mark.slow
def test_no_other_command_that_replays_changes_a_file(sim, command, code):
    if command.startswith("shrink"):
        sim.record("-writes=scratch", code=3, DIE="1")
    sim.run(*command.split(), code=code, **{"DIE": "1"} if "shrink" in command else {"FAULT": "5"})
    assert not changed()


def test_a_recording_that_pytest_collects_changes_no_file(sim):
    command = [sys.executable, "-m", "pytest", "-o", "sim_recordings=recordings"]
    assert "1 passed" in subprocess.check_output(command, text=True) and not changed()


def test_the_pytest_fixture_follows_the_setting_and_still_keeps_a_failed_run(sim):
    sim.write("pyproject.toml", '[tool.sim]\ngame = "game.py:Game"\nwrites = "scratch"\n')
    sim.write("test_it.py", "def test_it(sim):\n    sim.start(), sim.step(5), 1 / 0")
    done = subprocess.run([sys.executable, "-m", "pytest"], capture_output=True, text=True)
    assert "ZeroDivisionError" in done.stdout and not changed()
    assert len([*Path("recordings/failed").glob("*.simrec")]) == 1


def test_a_run_that_ends_in_a_folder_that_it_made_leaves_this_process_where_it_was(sim):
    game = sim.game("os.mkdir('in'), os.chdir('in')")
    assert record(game, "api", frames=3, writes="scratch").recording == "recordings/api.simrec"
    assert Path.cwd() == sim.path and not Path("in").exists()


@pytest.mark.parametrize(("writes", "names"), [(None, CHANGED), ("scratch", [])])
def test_the_viewer_changes_no_file_until_a_takeover_which_names_them(sim, game, writes, names):
    settings = Settings(game=GameSpec.parse(game), playback=sim.recording, writes=writes)
    with contextlib.closing(FrameCache(settings, behind=3)) as frame_cache:
        frame_cache.wait_for(9)
        assert not changed()
        takeover = Takeover(frame_cache, 5, sim.path / "takeover.simrec")
        sim.wait_until(lambda: takeover.advance(0.1) or takeover.shot)
        assert [*takeover.close().changed_files] == changed() == names
    assert verify(game, "takeover.simrec", writes="scratch").frames == 5


def test_a_playback_lets_a_thread_finish_its_real_save(sim):
    saves = """
        if self.frame == 9:
            import threading, time
            def save():
                with open("best.txt", "w") as file:
                    time.sleep(0.4)
                    file.write(os.sep)
            threading.Thread(target=save).start()
    """
    sim.game(saves)
    assert sim.json("-playback=run")["changed_files"] == ["best.txt"]
    assert Path("best.txt").read_text() == os.sep


def test_a_wrong_choice_of_writes_is_refused(sim):
    assert "scratch or real" in sim.refusal("-playback=run", "-writes=none")
    sim.write("main.py", "")
    assert "only a person's play" in sim.refusal("-game=main.py", "-render=no", "-writes=real")
    sim.write("pyproject.toml", '[tool.sim]\nwrites = "none"\n')
    assert '"scratch" or "real"' in sim.refusal("-render=no")
