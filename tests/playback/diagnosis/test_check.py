import psutil
import pytest

from simreplay.playback.diagnosis.conditions import CONDITIONS

ALL_BUT_DRAWING = "-skip=" + ",".join(c.kind for c in CONDITIONS if c.kind != "draw-changes-state")


@pytest.mark.slow
def test_a_failing_run_is_kept_and_has_a_row_for_each_condition(sim):
    sim.game(members="def draw(self, surface): self.x += self.frame == 4")
    lines = sim.run("check", "-frames=20", "-seed=1", ALL_BUT_DRAWING, code=1)[0].splitlines()
    assert lines[:6] == [
        "FAILED the check of 20 frames",
        "  game game.py:Game, seed 1",
        "  unchanged            passed   1 replay",
        "  hash seed            skipped  as asked",
        "  object addresses     skipped  as asked",
        "  drawing              FAILED   frame 5: x",
    ]
    assert lines[-1] == "next: sim shrink check -record=small"
    assert sim.json("-playback=check", "-render=offscreen", code=1)["divergence"]["frame"] == 5


def test_a_drawn_recording_is_checked_undrawn_and_is_not_changed(sim):
    sim.game(members="def draw(self, surface): self.x += self.frame == 4")
    sim.record("-render=offscreen")
    before = sim.recording.read_bytes()
    found = sim.json("check", "run", ALL_BUT_DRAWING, code=1)
    assert (found["condition"], found["cause"]["kind"]) == ("drawing", "draw-changes-state")
    assert [path.read_bytes() for path in sim.recording.parent.iterdir()] == [before]


@pytest.mark.parametrize(
    ("update", "members", "result"),
    [
        ("assert self.frame < 9", "", "crashed"),
        ("while self.frame == 9: pass", "", "hung"),
        ("pass", "def draw(self, surface): assert self.frame < 9", "crashed"),
    ],
)
@pytest.mark.slow
def test_a_game_that_dies_does_not_pass(sim, update, members, result):
    sim.game(update, members)
    found = sim.json("check", "-frames=20", "-timeout=1", ALL_BUT_DRAWING, code=3)
    assert (found["result"], found["crash"]["frame"], "cause" in found) == (result, 9, False)


def test_a_crash_that_only_a_second_run_has_is_explained(sim):
    sim.game("assert self.frame not in self.seen; self.seen.add(self.frame)", "seen = set()")
    found = sim.json("check", "-frames=5", "-skip=hash-order", code=1)
    assert (found["cause"]["kind"], found["cause"]["line"]) == ("leftover-state", 17)
    assert found["loose_state"] == ["game.Game.seen"]


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.slow
def test_a_crash_that_depends_on_the_hash_seed_fails_whichever_way_the_run_went(sim, seed):
    sim.game("first = [*{'orc', 'elf'}][0]\nassert first == 'orc'")
    others = ",".join(c.kind for c in CONDITIONS if c.kind != "hash-order")
    cause = sim.json("check", "-frames=3", f"-seed={seed}", f"-skip={others}", code=1)["cause"]
    assert (cause["kind"], cause["line"], cause["origins"][0]["line"]) == ("hash-order", 18, 17)


@pytest.mark.slow
def test_its_settings_come_from_its_own_table(sim):
    sim.game()
    kinds = [condition.kind for condition in CONDITIONS]
    with (sim.path / "pyproject.toml").open("a") as file:
        file.write(f"[tool.sim.check]\nframes = 7\nskip = {kinds}\n")
    found = sim.json("check", "-record=run")
    assert (found["frames"], sum(row["replays"] for row in found["conditions"])) == (7, 1)
    assert sim.json("-playback=run")["result"] == "match"
    assert "Did you mean" in sim.refusal("check", "-skip=hash-ordr")
    assert "Leave -record out" in sim.refusal("check", "run", "-record=other")
    sim.write("pyproject.toml", "[tool.sim.check]\nframe = 7")
    assert "[tool.sim.check] in pyproject.toml has no key 'frame'" in sim.refusal("check")


def test_ctrl_c_gives_no_verdict_and_leaves_nothing_behind(sim):
    sim.game("os.system(f'echo {os.getpid()} > pid && echo > began'); import time; time.sleep(20)")
    (sim.path / "tmp").mkdir()
    process = sim.start_apart("check", TMPDIR=str(sim.path / "tmp"))
    sim.wait_until((sim.path / "began").exists)
    sim.press_ctrl_c(process)
    assert "Interrupted" in process.communicate(timeout=15)[1] and process.returncode == 130
    assert [*(sim.path / "tmp").iterdir()] == []
    assert not psutil.pid_exists(int((sim.path / "pid").read_text()))
