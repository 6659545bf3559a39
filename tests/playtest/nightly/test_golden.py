"""Golden recordings: in a night, under pytest, and when they are recorded again."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from simreplay.engine.loading.spec import GameSpec
from simreplay.playback import record, verify
from simreplay.playback.model.settings import Settings
from simreplay.playback.run import environment
from simreplay.playback.tools.golden import replay_golden
from simreplay.playback.tools.update import update

GAME = """
class Foe:
    def __init__(self):
        self.hp, self.x = 9, 0

class Game:
    def __init__(self, setup):
        self.frame, self.score, self.foes, self.emit = 0, 0, [Foe(), Foe()], setup.emit

    def update(self, inputs, dt):
        self.frame += 1
        self.score += 2
        self.foes[1].hp -= self.frame == 5
        if self.frame == 6:
            self.foes[0].stunned = True
        pass
"""


def edited(sim, *edits):
    source = GAME
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        source = source.replace(old, new)
    sim.write("game.py", source)


def golden(name, **options):
    record("game.py:Game", f"recordings/golden/{name}.simrec", frames=9, seed=1, **options)
    return Path(f"recordings/golden/{name}.simrec").resolve()


@pytest.fixture
def goldens(sim, night, monkeypatch):
    """One of each kind, for a game whose score has since changed on level `changed`."""
    night()
    level = "setup.emit\n", "setup.emit; self.level = setup.level\n"
    edited(sim, *level, "pass", "assert self.level != 'mended' or self.frame < 4")
    for name in ("same", "same", "mended", "changed"):
        golden(name, level=name)
    with monkeypatch.context() as patch:
        patch.setattr(environment, "this_platform", lambda: "Plan9 mips")
        golden("foreign", level="changed")
    edited(sim, *level, "pass", "self.score += self.level == 'changed'")


@pytest.mark.slow
def test_a_night_tells_a_match_a_survival_a_change_and_another_platform(sim, goldens):
    found = sim.json("nightly", "-seeds=0", code=1)
    statuses = {Path(row["name"]).stem: row["status"] for row in found["rows"][1:]}
    assert statuses == {
        "changed": "failed",
        "foreign": "not comparable",
        "mended": "passed",
        "same": "passed",
    }
    (bug,) = found["failures"]
    assert (bug["cause"], bug["table"][0]["field"]) == ("code-changed", "score")
    assert "sim update" in bug["advice"]
    suites = ElementTree.parse("report/junit.xml").getroot()
    assert "skipped" not in suites.attrib and sum(int(s.get("skipped")) for s in suites) == 1


TESTS = """
import sys

def test_it_plays(sim):
    game = sim.start(level="x")
    sim.hold("left")
    sim.until(lambda: game.score >= 6)
    sim.press("space", frames=2)
    assert (sim.frame, game.foes[1].hp, sim.done) == (6, 8, False)

def test_it_fails(sim):
    sim.start()
    sim.hold("up")
    sim.until("WON", frames=7)

def test_it_sets_state(sim):
    sim.start().foes.clear()
    sim.step()
"""


def run_pytest(*flags):
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-rs", *flags]
    return subprocess.run(command, capture_output=True, text=True).stdout


@pytest.mark.slow
def test_pytest_collects_golden_recordings_and_keeps_that_of_a_test_that_fails(sim, goldens):
    sim.write("pytest.ini", "[pytest]\ntestpaths = checks\nsim_recordings = recordings/golden")
    sim.write("checks/test_game.py", TESTS)
    out = run_pytest()
    assert "3 failed, 3 passed, 1 skipped" in out and "not comparable: it diverges" in out
    for words in ("DESYNC at frame 1 of 9", "no WON was sent", "IndexError", "after frame 0"):
        assert words in out
    assert len([*Path("recordings/failed").iterdir()]) == 2
    found = verify("game.py:Game", next(Path().glob("recordings/failed/*test_it_fails-*.simrec")))
    assert (found.result, found.frames) == ("match", 7)


def test_the_plugin_loads_nothing_in_a_project_that_does_not_use_it(sim):
    loaded = "sorted(n for n in sys.modules if n.split('.')[0] in ('simreplay', 'click', 'numpy'))"
    expected = ["simreplay", "simreplay.cli", "simreplay.cli.pytest_plugin"]
    sim.write("test_other.py", f"import sys\ndef test(): assert {loaded} == {expected}")
    sim.write("stray.simrec", "")
    assert "1 passed in" in run_pytest()


def updated(path, force=False):
    return update(
        Settings(game=GameSpec.parse("game.py:Game"), playback=path), force, lambda *_: None
    )


def test_fields_that_come_go_or_are_renamed_need_no_force(sim):
    edited(sim)
    path = golden("run")
    old = path.read_bytes()
    edits = "self.hp, self.x = 9, 0", "self.hp, self.bag = 9, [{'a': 1}]", "foes", "enemies"
    edited(sim, *edits, "Foe", "Enemy", "hp", "health", "pass", "self.emit('TICK')")
    (found,) = sim.json("update", "-game=game.py:Game")["recordings"]
    assert (found["status"], found["removed"]) == ("updated", ["foes[*].x"])
    assert found["added"] == ["enemies[*].bag", "emit('TICK')"]
    assert {each["to"] for each in found["renamed"]} == {
        "enemies",
        "class Enemy",
        "enemies[*].health",
    }
    assert verify("game.py:Game", path).result == "match"
    assert path.with_stem("run.previous").read_bytes() == old


@pytest.mark.parametrize(
    ("edits", "frame", "field"),
    [
        (
            (
                "pass",
                "self.score += self.frame == 9",
                "self.hp, ",
                "self.new, self.hp, ",
                "= 9, 0",
                "= 1, 9, 0",
            ),
            9,
            "score",
        ),
        (("self.score += 2", "self.score += 3", "score", "points"), 1, "points"),
        (("foes", "enemies", "== 5", "== 7"), 5, "enemies[1].hp"),
        (("== 6", "== 3"), 3, "foes[0].stunned"),
        (("== 6", "== 600"), 6, "foes[0].stunned"),
        (("= 0, 0, [", "= 0, 50, [", "score", "points"), 0, "points"),
    ],
)
@pytest.mark.sampled(3)
def test_a_changed_value_cannot_hide_behind_a_new_or_renamed_field(sim, edits, frame, field):
    edited(sim)
    path = golden("run")
    old = path.read_bytes()
    edited(sim, *edits)
    found = updated(path)
    assert (found.status, found.divergence.frame, found.divergence.differences[0].field) == (
        "changed",
        frame,
        field,
    )
    assert path.read_bytes() == old


def test_a_crash_that_the_game_no_longer_gets_to_is_no_survival(sim):
    edited(sim, "pass", "assert self.frame < 8")
    path = golden("crash")
    edited(sim, "pass", "assert self.frame < 8; type(self).done = self.frame == 7")
    assert (
        replay_golden(Settings(game=GameSpec.parse("game.py:Game"), playback=path)).status
        == "failed"
    )
    sim.write("recordings/golden/broken.simrec", "?")
    found = sim.json("update", "-game=game.py:Game", code=2)["recordings"]
    assert [each["status"] for each in found] == ["error", "changed"]


@pytest.mark.slow
def test_force_records_again_but_never_a_crash_or_a_run_that_does_not_repeat(sim):
    edited(sim, "pass", "assert self.frame < 8")
    mended = golden("mended")
    edited(sim)
    path = golden("run", slim=True)
    before = mended.read_bytes(), path.read_bytes()
    for fault, status in (
        ("{}[1]", "crashed"),
        ("self.score = id(self) + __import__('time').time()", "unsteady"),
    ):
        edited(sim, "pass", fault)
        assert updated(path, force=True).status == status
    edited(sim, "+= 2", "+= 3")
    out = sim.run("update", "-game=game.py:Game", code=1)[0]
    assert "was 2   now 3" in out and "as a test that the game survives" in out
    assert (mended.read_bytes(), path.read_bytes()) == before
    sim.run("update", "run", "-game=game.py:Game", "-force")
    assert verify("game.py:Game", path).result == "match" and sim.json("info", str(path))["slim"]
