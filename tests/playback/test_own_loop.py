import math
import subprocess
import sys
from pathlib import Path

import pytest

from simreplay.engine import UsageError
from simreplay.playback import DivergedError, LoopPlayback, LoopRecorder, record
from simreplay.playback.tools.info import read_info
from simreplay.statediff import diff

LOCKSTEP = Path(__file__).parents[2] / "examples/lockstep.py"
INPUTS = [
    *(None, True, 1, 1.0, -0.0, math.nan, -math.inf, 2**70, "é\ud800", b"\0", (), [], {}, None),
    {"b": [1, (2, {3})], "a": frozenset({"x", (1, 2)})},
    {1: "a", (2, 3): None, "$set": [1]},
    {"$tuple": [1]},
]

pytestmark = pytest.mark.usefixtures("sim")


def test_any_plain_data_comes_back_as_it_was_with_the_same_hashes():
    with LoopRecorder("run", {"n": 0}) as recorder:
        hashes = []
        for number, given in enumerate(INPUTS):
            recorder.begin_frame(given)
            hashes.append(recorder.end_frame({"n": number}))
    with LoopPlayback("run", {"n": 0}) as playback:
        replayed = [(given, playback.end_frame({"n": n})) for n, given in enumerate(playback)]
    assert not diff([*zip(INPUTS, hashes, strict=True)], replayed)
    assert len({*hashes}) == len(INPUTS)


def test_a_replay_that_differs_or_is_not_compared_cannot_pass():
    with LoopRecorder("run", [0]) as recorder:
        for number in range(3):
            recorder.begin_frame(number)
            recorder.end_frame([number])
    with pytest.raises(DivergedError, match="frame 0"):
        LoopPlayback("run", [1])
    with pytest.raises(UsageError, match="Frame 1 was not compared"), LoopPlayback("run", [0]) as p:
        list(p)
    with (
        pytest.raises(DivergedError, match="recorded 2, replayed 1"),
        LoopPlayback("run", [0]) as p,
    ):
        for given in p:
            p.end_frame([min(given, 1)])


def test_a_wrong_call_is_named_and_loses_nothing(sim):
    with LoopRecorder("run", {}) as recorder:
        with pytest.raises(UsageError, match=r"input\['p1'\]\[0\] is a range"):
            recorder.begin_frame({"p1": [range(3)]})
        with pytest.raises(UsageError, match="called twice"):
            recorder.end_frame({})
        with pytest.raises(UsageError, match="Another run is writing"):
            LoopRecorder("run", {})
        recorder.begin_frame(1)
        with pytest.raises(UsageError, match="not ended"):
            recorder.begin_frame(2)
        recorder.end_frame({"out": sys.stdout.__class__, "lock": __import__("threading").Lock()})
    found = read_info(sim.recording)
    assert (found.frames, found.ending, found.uncompared[0].field) == (1, "frames", "lock")
    assert "LoopPlayback" in sim.refusal("-playback=run")
    record(sim.game(), "game", frames=1)
    with pytest.raises(UsageError, match="sim -playback"):
        LoopPlayback("game", {})


@pytest.mark.parametrize("death", ["os.kill(os.getpid(), 9)", "1 / 0"])
def test_a_loop_that_dies_keeps_every_frame_and_the_input_that_did_it(sim, death):
    loop = f"""
        import os
        from simreplay.playback import LoopRecorder
        with LoopRecorder("run", 0) as recorder:
            for n in range(1, 9):
                recorder.begin_frame(n)
                n == 5 and {death}
                recorder.end_frame(n)
    """
    sim.write("server.py", loop)
    assert subprocess.run([sys.executable, "server.py"]).returncode in (1, 9, -9)
    with LoopPlayback("run", 0) as playback:
        assert [n for n in playback if playback.end_frame(n)] == [1, 2, 3, 4, 5]
    crash = read_info(sim.recording).crash
    assert (crash and (crash.frame, crash.line)) == ((5, 7) if "/" in death else None)


def test_lockstep_peers_notice_a_desync_by_hash_and_diff_names_it(sim):
    def run(*flags):
        return subprocess.run([sys.executable, LOCKSTEP, *flags], capture_output=True, text=True)

    assert run("--ticks=50").stdout.count("in step for 50 ticks") == 2
    assert run("--desync=120").stdout.count("desync on tick 120") == 2
    found = sim.json("diff", "peer-a", "peer-b", code=1)["divergence"]
    assert (found["frame"], found["kind"], found["count"]) == (120, "state", 1)
    assert found["differences"][0]["field"] == "ships['a'].gold"
    assert run("--replay=peer-a").returncode == 0
    assert "frame 120" in run("--replay=peer-b").stderr


def test_peers_that_roll_back_agree_with_lockstep_unless_a_load_forgets_something(sim):
    def run(*flags):
        command = [sys.executable, LOCKSTEP, "--ticks=30", *flags]
        return sorted(subprocess.run(command, capture_output=True, text=True).stdout.splitlines())

    assert "in step" in (in_step := run("--rollback=8"))[0] and in_step == run()
    assert "desync on tick 1:" in run("--rollback=8", "--forget")[0]
    found = sim.json("diff", "peer-a", "peer-b", code=1)["divergence"]
    assert "dice" in [each["field"] for each in found["differences"]]
