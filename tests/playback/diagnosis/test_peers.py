"""`explain`, `check` and `shrink` on what a program's own loop recorded."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

LOCKSTEP = Path(__file__).parents[3] / "examples/lockstep.py"
PEER = """
import random, sys, time
from simreplay.playback import LoopRecorder

def make():
    return {"x": 0, "order": []}

def step(world, move):
    world["x"] += move["dx"]
    if move["dx"] == 7:
        FAULT  # here

if __name__ == "__main__":
    world = make()
    with LoopRecorder(sys.argv[1], world) as recorder:
        for tick in range(12):
            recorder.begin_frame(move := {"dx": tick + int(sys.argv[2]) * (tick == 3)})
            step(world, move)
            recorder.end_frame(world)
"""
GAME = "-game=peer.py:make,step"


def play(sim, fault, name, hash_seed="1", extra="0"):
    sim.write("peer.py", PEER.replace("FAULT", fault))
    environment = sim.environment | {"PYTHONHASHSEED": hash_seed}
    subprocess.run([sys.executable, "peer.py", name, extra], env=environment, capture_output=True)


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        ('world["order"] = [*set("abcdefgh")]', "hash-order"),
        ('world["x"] += random.random()', "global-random"),
        ('world["x"] += time.time()', "wall-clock"),
    ],
)
@pytest.mark.slow
def test_two_peers_that_diverge_inside_the_step_get_its_line_and_cause(sim, fault, kind):
    play(sim, fault, "a")
    play(sim, fault, "b", hash_seed="2")
    found = sim.json("explain", "a", "b", GAME, code=1)
    cause = found["cause"]
    assert (found["divergence"]["frame"], cause["kind"], cause["line"]) == (8, kind, 11)
    assert cause["advice"].startswith("Sort the set" if kind == "hash-order" else "Keep a seeded")


@pytest.mark.parametrize(
    ("flags", "source"),
    [("--desync=20", 'self.world.ships["a"].gold += 1'), ("--forget", "self.world.dice = dice")],
)
@pytest.mark.slow
def test_the_lockstep_example_ends_with_the_line_outside_the_step(sim, flags, source):
    shutil.copy(LOCKSTEP, sim.path)
    subprocess.run([sys.executable, "lockstep.py", "--rollback=4", flags], capture_output=True)
    found = sim.json("explain", "peer-a", "peer-b", "-game=lockstep.py:World,World.update", code=1)
    assert (found["recording"], found["cause"]["kind"]) == (
        "recordings/peer-b.simrec",
        "outside-step",
    )
    assert LOCKSTEP.read_text().splitlines()[found["cause"]["line"] - 1].strip() == source


@pytest.mark.slow
def test_peers_that_agree_or_had_other_input_are_told_so(sim):
    for name, extra in ("a", "0"), ("b", "0"), ("c", "1"):
        play(sim, "pass", name, extra=extra)
    assert sim.json("-playback=a", GAME)["result"] == "match"
    assert "nothing to explain" in sim.refusal("explain", "a", "b", GAME)
    assert sim.json("explain", "a", "c", GAME, code=1)["cause"]["kind"] == "different-input"
    assert "-game=FILE.py:MAKE,STEP" in sim.refusal("explain", "a")
    assert "Did you mean 'step'?" in sim.refusal("-playback=a", "-game=peer.py:make,stpe")
    assert "cannot be called with no" in sim.refusal("-playback=a", "-game=peer.py:step,make")
    assert "only a recording can give" in sim.refusal("check", GAME)


@pytest.mark.slow
def test_a_check_passes_a_healthy_step_and_shrink_keeps_the_input_that_crashes(sim):
    play(sim, "pass", "a")
    assert sim.json("check", "a", GAME)["result"] == "passed"
    play(sim, "1 / 0", "a")
    found = sim.json("shrink", "a", GAME, "-record=small")
    assert [(step["kind"], step["value"]) for step in found["steps"]] == [("input", "{'dx': 7}")]
