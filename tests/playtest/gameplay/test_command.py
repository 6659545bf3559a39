import re
import subprocess
import sys
from importlib import resources

import pytest
from level_edits import Gates

PLATFORMER = "-game=simreplay.sample_game.game:Platformer"
SAMPLE = resources.files("simreplay.sample_game")
TEST = 'game = "game.py:Game"\nrecording = "run.simrec"\n'


def test_the_trace_has_each_messages_time_types_and_position(sim, maze, record):
    record("P.aX", "right right right")
    touched, _ = sim.json("info", "run.simrec", "-messages")["trace"]
    assert touched == {
        "frame": 3,
        "time": 0.05,
        "type": "TOUCHED",
        "entity": {"name": "a", "type": "Switch"},
        "associated": {"name": "me", "type": "Player"},
        "position": [20, 0],
    }


def test_raw_mode_survives_a_refactoring_and_names_what_is_overdue(sim, maze, record):
    record("PaAX", "right right right")
    maze("def start(self): self.renamed = 1")
    text = f'{TEST}mode = "raw" # naïve\n'.replace("\n", "\r\n")
    (sim.path / "same.toml").write_bytes(text.encode("utf-8-sig"))
    sim.write("moved.toml", f'{TEST}mode = "raw"\nlevel = "Pa.AX"')
    found = sim.json("test", "same.toml", "moved.toml", code=1)
    assert [each["status"] for each in found["tests"]] == ["PASS", "FAILED_TIMEOUT"]
    assert (found["status"], found["objective"]["type"], found["progress"]) == (
        "FAILED_TIMEOUT",
        "EXIT",
        0.5,
    )
    assert found["tests"][1]["frames"] == 5 + 60
    assert (sim.path / found["tests"][1]["picture"]).read_bytes().startswith(b"\x89PNG")


def test_raw_mode_refuses_an_entity_that_neither_level_nor_recording_has(sim, maze, record):
    record("PaAX", "right right right")
    objectives = 'objectives = [{ type = "TOUCHED", entity = "aa" }]'
    sim.write("case.toml", f'{TEST}mode = "raw"\n{objectives}')
    said = sim.refusal("test", "case.toml")
    assert "objective 1: This level has no entity 'aa'. Did you mean" in said


def test_a_test_is_written_from_a_recording_and_repairs_it_after_an_edit(sim, maze, record):
    record("PaAX", "right right right")
    old = (sim.path / "run.simrec").read_bytes()
    assert sim.json("test", "-init", "run.simrec", "-out=tests/run.toml")["objectives"] == 2
    maze("def start(self): self.tiles |= {(1, 0): '.', (0, 1): 'a'}")
    assert sim.json("test", "-update")["tests"][0]["updated"] == "run.simrec"
    assert (sim.path / "run.previous.simrec").read_bytes() == old
    assert sim.json("-playback=run.simrec")["result"] == "match"


def test_an_update_that_would_achieve_less_is_refused(sim, maze, record):
    record("PaAX", "right right right")
    sim.write("case.toml", TEST + 'objectives = [{ type = "TOUCHED" }]')
    assert "lacks EXIT X by me" in sim.refusal("test", "case.toml", "-update")
    assert not (sim.path / "run.previous.simrec").exists()


def test_hybrid_leaves_a_game_with_no_moves_to_its_recording(sim, maze, record):
    maze("moves = None")
    record("PX", "right")
    sim.write("case.toml", TEST)
    [found] = sim.json("test", "case.toml")["tests"]
    assert found["mode"] == "raw" and "has no moves" in found["notes"][0]


@pytest.mark.slow
def test_pytest_and_the_nightly_collect_test_files(sim, maze, record):
    record("PaAX", "right right right")
    sim.write("good.toml", TEST)
    sim.write("bad.toml", f'{TEST}level = "PAaX"\nmode = "adaptive"')
    sim.write("other.toml", "colour = 'red'")
    ran = subprocess.run([sys.executable, "-m", "pytest"], capture_output=True, text=True)
    assert (
        "1 failed, 1 passed" in ran.stdout
        and "objective 1, TOUCHED a by me: unreachable" in ran.stdout
    )
    maze('levels = ["PX"]')
    sim.write("bad.toml", f"{TEST}atempts = 2")
    sim.write("good.toml", f'{TEST}level = "PX"\nobjectives = [{{ type = "EXIT" }}]')
    found = sim.json("nightly", "-seeds=0", "-restarts=0", "-bots=0", code=1)
    rows = {row["name"]: row["status"] for row in found["rows"] if row["kind"] == "test"}
    assert rows == {"bad.toml": "failed", "good.toml": "passed"}
    assert found["failures"][0]["command"] == "sim test bad.toml"


@pytest.mark.slow
def test_a_nights_command_for_a_test_that_names_no_game_names_the_nights(sim, maze):
    maze('levels = ["P#X"]')
    sim.write("pyproject.toml", "[tool.sim]")
    sim.write("case.toml", 'level = "P#X"\nobjectives = [{ type = "EXIT" }]')
    flags = "-game=game.py:Game", "-seeds=0", "-restarts=0", "-bots=0"
    [failure] = sim.json("nightly", *flags, code=1)["failures"]
    assert sim.json(*failure["command"].split()[1:], code=1)["status"] == "FAILED_UNREACHABLE"


def _tested(sim, play, edited, code=0):
    """One recording of the unedited level, on the edited one. Raw mode must fail."""
    sim.json("bot", PLATFORMER, *play, "-seed=1", "-record=run")
    sim.json("test", "-init=run", PLATFORMER)
    sim.write("edited.txt", edited)
    assert sim.json("test", "run.toml", "-level=map:edited", "-mode=raw", code=1)["progress"] < 1
    return sim.json("test", "run.toml", "-level=map:edited", "-mode=adaptive", code=code)


EDITS = {
    "a switch on a ledge at another height": lambda level: level.move("1", 7, 4),
    "switches moved": lambda level: level.move("1", 1).move("2", 17),
    "exit moved": lambda level: level.move("E", 23, 3),
}


@pytest.mark.slow
@pytest.mark.parametrize("edit", EDITS)
def test_the_sample_survives_an_edit(sim, edit):
    assert _tested(sim, ["-level=gates"], str(EDITS[edit](Gates())))["status"] == "PASS"


def _swapped(sim):
    text = SAMPLE.joinpath("clone_levels/three.txt").read_text()
    swapped = re.sub(r"(?m)^[.#].*", lambda row: row[0].translate(str.maketrans("pq", "qp")), text)
    found = _tested(sim, [f"-script={SAMPLE / 'gym/clone-three.txt'}"], swapped)
    assert found["status"] == "PASS"
    assert sum(each["type"] == "CLONED" for each in found["tests"][0]["objectives"]) == 3


def _locked_in(sim):
    found = _tested(sim, ["-level=gates"], str(Gates().move("1", 17)), code=1)
    assert (found["status"], found["objective"]["entity"]) == ("FAILED_UNREACHABLE", "Switch1")


@pytest.mark.slow
@pytest.mark.parametrize("case", [_locked_in, _swapped], ids=["behind its door", "three clones"])
@pytest.mark.sampled(2)
def test_the_sample_with_a_switch_behind_its_door_fails_and_with_swapped_plates_passes(sim, case):
    case(sim)


SPIKES = """
    def start(self): self.spiked = {}
    def tick(self, inputs):
        if self.at == (1, 0) and self.spiked:
            self.emit("DIED", "me", self.spiked)
            self.at, self.spiked = (2, 0), None
"""


@pytest.mark.sampled(2)
@pytest.mark.parametrize("mode", ["hybrid", "raw", "adaptive"])
def test_a_death_that_the_recording_did_not_have_fails_unless_it_is_allowed(
    sim, maze, record, mode
):
    maze(SPIKES.format(None))
    record("P..X", "right right right")
    maze(SPIKES.format("'spikes'"))
    sim.write("new.toml", f'{TEST}mode = "{mode}"')
    sim.write("allowed.toml", f'{TEST}mode = "{mode}"\nnew_deaths = 1')
    new, allowed = sim.json("test", "new.toml", "allowed.toml", code=1)["tests"]
    assert (new["result"], allowed["result"]) == ("failed", "passed")
    assert "spikes" in new["reason"] + "".join(new.get("notes", ()))


def test_the_recordings_own_death_is_allowed_and_one_of_another_cause_is_not(sim, maze, record):
    maze(SPIKES.format("'spikes'"))
    record("P..X", "right right")
    sim.write("case.toml", f'{TEST}mode = "raw"\nobjectives = [{{ type = "EXIT" }}]')
    assert sim.json("test", "case.toml")["status"] == "PASS"
    maze(SPIKES.format("'lava'"))
    assert sim.json("test", "case.toml", code=1)["tests"][0]["why"] == "died"


WALKER = """
import pygame
from simreplay.engine import emit
pygame.init()
pygame.display.set_mode((8, 8))
row, best, x = open("progression/1.txt", "r+").read(), int(open("high_score.txt").read()), 0
while row[x] != "E":
    x += row[x + 1] != "#"
    pygame.display.flip()
emit("EXIT", "Exit", "Hero")
pygame.display.flip()
if x > best:
    open("high_score.txt", "w").write(str(x))
"""


def test_a_test_reads_a_level_as_it_is_now_and_a_save_as_it_was(sim):
    sim.write("walker.py", WALKER)
    sim.write(
        "pyproject.toml",
        '[tool.sim]\ngame = "walker.py"\n[tool.pytest.ini_options]\nsim_recordings = ["recordings/golden"]',
    )
    sim.write("progression/1.txt", "P...E")
    sim.write("high_score.txt", "50")
    sim.write("case.toml", 'recording = "recordings/golden/run.simrec"\nmode = "raw"')
    sim.json("-record=recordings/golden/run.simrec", "-render=no", "-frames=20")
    sim.write("high_score.txt", "60")
    assert sim.json("update")["recordings"][0]["status"] == "unchanged"
    sim.write("progression/1.txt", "P..#E")
    played = sim.json("-playback=recordings/golden/run.simrec")
    assert (played["result"], played["stale_saves"]) == (
        "match",
        ["progression/1.txt", "high_score.txt"],
    )
    assert "progression/1.txt has changed" in sim.json("test", code=1)["tests"][0]["warnings"][0]
    ran = subprocess.run([sys.executable, "-m", "pytest"], capture_output=True, text=True)
    assert "2 failed" in ran.stdout and "high_score.txt has changed" not in ran.stdout
