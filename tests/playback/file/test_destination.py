import os

import pytest

from simreplay.engine import UsageError
from simreplay.playback import record, verify


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("run", "recordings/run.simrec"),
        ("a/run", "a/run"),
        ("./run", "run"),
        ("é 1.rec", "é 1.rec"),
    ],
)
def test_a_bare_name_is_in_recordings_and_any_other_is_a_path(sim, name, path):
    assert record(sim.game(), name, frames=1).recording == path
    assert (sim.path / path).is_file()


def test_the_file_that_is_overwritten_is_kept_and_nothing_else_is_left(sim):
    game = sim.game()
    record(game, "run", frames=1)
    first = sim.recording.read_bytes()
    record(game, "run", frames=2)
    assert sorted(os.listdir("recordings")) == ["run.previous.simrec", "run.simrec"]
    assert (sim.path / "recordings/run.previous.simrec").read_bytes() == first


def test_a_second_run_of_the_same_name_is_refused_and_the_first_is_whole(sim):
    game = sim.game("import time; time.sleep(0.001)")
    first = sim.start_apart("-record=run", "-monkey", "-render=no")
    try:
        sim.wait_until(sim.recording.exists)
        assert "Another run is writing" in sim.refusal("-record=run", "-frames=1", "-render=no")
    finally:
        sim.press_ctrl_c(first)
        first.communicate(timeout=60)
    result = verify(game, "run")
    assert (result.result, result.truncated, os.listdir("recordings")) == (
        "match",
        False,
        ["run.simrec"],
    )


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("game.py", "is not a recording"),
        ("./", "not a file"),
        ("game.py/run", "Cannot write"),
        ("", "needs a name"),
    ],
)
def test_a_name_that_cannot_be_a_recording_is_refused(sim, name, message):
    with pytest.raises(UsageError, match=message):
        record(sim.game(), name, frames=1)


def limited(size):
    resource = pytest.importorskip("resource")
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def test_a_disk_that_fills_in_mid_run_is_named_and_keeps_the_frames_so_far(sim):
    game = sim.game()
    message = sim.refusal("-record=run", "-monkey", "-render=no", popen=limited(20_000))
    result = verify(game, "run")
    assert "disk is full" in message and f"first {result.compared} frames" in message
    assert result.result == "match" and result.compared > 50


def test_a_disk_that_is_full_at_the_start_harms_no_recording(sim):
    sim.game(members="def state(self): return os.urandom(30_000)")
    sim.record(frames=1)
    before = sim.recording.read_bytes()
    assert "disk is full" in sim.refusal("-record=run", "-render=no", popen=limited(20_000))
    assert [path.read_bytes() for path in sim.recording.parent.iterdir()] == [before]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.posix("/dev/full")
def test_a_device_is_written_to_and_never_replaced(sim):
    with pytest.raises(UsageError, match="disk is full"):
        record(sim.game(), "/dev/full", frames=1)
    assert not os.path.isfile("/dev/full")


def test_a_full_disk_says_where_the_earlier_recording_is(sim):
    record(sim.game(), "run", frames=3)
    message = sim.refusal("-record=run", "-monkey", "-render=no", popen=limited(20_000))
    assert "is now recordings/run.previous.simrec" in message


@pytest.mark.parametrize("closed", [1, 2])
@pytest.mark.posix("`preexec_fn`")
def test_a_run_needs_no_standard_stream(sim, closed):
    game = sim.game("print('noise')")
    close = {"preexec_fn": lambda: os.close(closed)}
    sim.run("-record=run", "-frames=5", "-monkey", "-render=no", popen=close)
    assert verify(game, "run").frames == 5


@pytest.mark.slow
def test_runs_that_die_keep_the_last_recording_that_ended_cleanly_until_another_does(sim):
    sim.game("assert not fault\nif self.frame == 9 and 'KILL' in os.environ: os._exit(9)")
    sim.record()
    clean, previous = sim.recording.read_bytes(), sim.path / "recordings/run.previous.simrec"
    for death in {"FAULT": "5"}, {"KILL": "1"}, {"FAULT": "6"}:
        assert sim.record(code=3, **death)["last_clean"] == "recordings/run.previous.simrec"
        assert previous.read_bytes() == clean
    assert sim.json("info", "recordings/run.crashed.previous.simrec")["frames"] == 8
    assert "last clean    recordings/run.previous.simrec" in sim.run("info", "run")[0]
    assert "last_clean" not in sim.record(frames=7)
    sim.record(frames=8)
    assert sim.json("info", str(previous))["frames"] == 7


@pytest.mark.posix("signals between processes")
def test_runs_that_are_terminated_do_not_push_out_a_finished_one(sim):
    sim.game("if fault: os.kill(os.getppid(), 15)")
    sim.record()
    finished = sim.recording.read_bytes()
    for _ in range(3):
        assert sim.record(frames=10**8, FAULT="5")["ending"] == "interrupted"
    assert (sim.path / "recordings/run.previous.simrec").read_bytes() == finished
