"""Games that die, and runs that are killed."""

import contextlib
import json
import os
import random
import signal
import sys
import time

import psutil
import pytest

from simreplay.playback import verify
from simreplay.playback.process import death

DEATHS = {
    "KeyError": "raise KeyError('no such weapon')",
    "SystemExit": "exit(4)",
    "Exit": "os._exit(0)",
    "SIGABRT": "os.abort()",
    "SIGSEGV": "import faulthandler; faulthandler._sigsegv()",
    "SIGKILL": "os.kill(os.getpid(), 9)",
    "Hang": "sum(range(10**15))",  # in C, where no other thread gets to run
}
DYING = "if self.frame == 20 and 'FIXED' not in os.environ: "


def is_alive(process):
    try:
        return psutil.Process(process).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("kind", DEATHS)
@pytest.mark.slow
def test_a_death_is_recorded_and_replayed_and_its_cure_is_seen(sim, kind):
    if kind == "SIGKILL" and sys.platform == "win32":
        pytest.skip("Windows does not tell a kill from an exit")
    sim.game(DYING + DEATHS[kind])
    recorded = sim.record("-timeout=1.5", code=3)
    replayed = sim.json("-playback=run", "-timeout=1.5", code=3)
    for result in (recorded, replayed):
        crash = result["crash"]
        assert (result["frames"], crash["frame"], crash["type"]) == (19, 20, kind)
        assert result["result"] == ("hung" if kind == "Hang" else "crashed")
        if kind not in ("Exit", "SIGKILL"):
            assert (crash["file"], crash["line"]) == ("game.py", 17)
            assert DEATHS[kind] in crash["traceback"] and "loop.py" not in crash["traceback"]
    assert (replayed["crash_outcome"], replayed["hash"]) == ("same", recorded["hash"])
    cured = sim.json("-playback=run", FIXED="1")
    assert (cured["result"], cured["crash_outcome"], cured["compared"]) == ("match", "survived", 19)


@pytest.mark.parametrize("kind", ["KeyError", "SIGABRT"])
def test_a_crash_stays_reachable_past_a_divergence_and_both_are_reported(sim, kind):
    sim.game(f"self.x += fault\n{DYING}{DEATHS[kind]}")
    sim.record(code=3)
    result = sim.json("-playback=run", code=3, FAULT="5")
    assert (result["divergence"]["frame"], result["crash"]["frame"]) == (5, 20)
    assert sim.json("-playback=run", code=1, FAULT="5", FIXED="1")["crash_outcome"] == "survived"


def test_another_death_is_told_apart(sim):
    sim.game(f"if fault: 1 / 0\n{DYING}{DEATHS['KeyError']}")
    sim.record(code=3)
    assert "It died another way" in sim.run("-playback=run", code=3, FAULT="20")[0]


def test_a_crash_in_draw_is_replayed_off_screen(sim):
    sim.game(members="def draw(self, surface): 1 / (self.frame - 20)")
    sim.record("-render=offscreen", code=3)
    result = sim.json("-playback=run", code=3)
    assert (result["frames"], result["crash"]["function"], result["crash_outcome"]) == (
        20,
        "draw",
        "same",
    )
    assert "crash_outcome" not in sim.json("-playback=run", "-render=no")


def test_an_exception_that_pymunk_swallows_is_a_crash_and_one_in_a_finalizer_is_not(sim):
    sim.game("""
        import pymunk
        type("Noisy", (), {"__del__": lambda self: 1 / 0})()
        space, body = pymunk.Space(), pymunk.Body(1, 1)
        body.velocity_func = lambda *_: [0][self.frame // 3]
        space.add(body)
        space.step(dt)
    """)
    crash = sim.record(code=3)["crash"]
    assert (crash["frame"], crash["type"], crash["line"]) == (3, "IndexError", 21)


def test_a_crash_in_set_up_harms_no_recording(sim):
    sim.game()
    sim.record()
    before = sim.recording.read_bytes()
    for fault in ("1 / 0", "os.abort()"):
        sim.game(members=f"def __init__(self, setup): {fault}")
        assert sim.record(code=3)["crash"]["frame"] == 0
    assert [path.read_bytes() for path in sim.recording.parent.iterdir()] == [before]


def start_recording(sim):
    """Gives the run, and a function for its child's pid and the last update that it began."""
    game = sim.game("os.lseek(LOG, 0, 0); os.write(LOG, b'%9d %9d' % (os.getpid(), self.frame))")
    sim.write("game.py", (sim.path / "game.py").read_text() + "\nLOG = os.open('log', os.O_WRONLY)")
    sim.write("log", "0 0")
    running = sim.start_apart("-record=run", "-monkey", "-render=no", "-json")

    def log():
        return [*map(int, (sim.path / "log").read_text().split())]

    sim.wait_until(lambda: log()[1] or running.poll() is not None)
    assert running.poll() is None, running.communicate()
    return game, running, log


@pytest.mark.parametrize("seed", range(18))
@pytest.mark.sampled(2)
def test_a_run_killed_at_a_random_moment_loses_no_finished_frame_and_leaves_no_process(sim, seed):
    game, running, log = start_recording(sim)
    time.sleep(random.Random(seed).uniform(0, 0.15))
    child = log()[0]
    both = [psutil.Process(running.pid), psutil.Process(child)]
    for process in (both[1:], both[:1], both)[seed % 3]:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    running.communicate(timeout=60)
    sim.wait_until(lambda: not is_alive(child))
    begun = log()[1]
    result = verify(game, "run")
    assert (result.result, result.truncated) == ("match", True)
    assert result.frames >= begun and result.compared >= begun - 1


def test_ctrl_c_ends_a_recording_cleanly(sim):
    game, running, _ = start_recording(sim)
    sim.press_ctrl_c(running)
    assert_ends_cleanly(game, running)


@pytest.mark.parametrize(
    ("number", "whole_group"),
    [(signal.SIGINT, False), (signal.SIGTERM, False), (signal.SIGTERM, True)],
)
@pytest.mark.posix("signals between processes")
def test_a_signal_ends_a_recording_cleanly(sim, number, whole_group):
    game, running, _ = start_recording(sim)
    os.kill(-running.pid if whole_group else running.pid, number)
    assert_ends_cleanly(game, running)


def assert_ends_cleanly(game, running):
    out, err = running.communicate(timeout=60)
    recorded, replayed = json.loads(out), verify(game, "run")
    assert (running.returncode, err, recorded["ending"]) == (0, "", "interrupted")
    assert (replayed.result, replayed.truncated, replayed.hash) == (
        "match",
        False,
        recorded["hash"],
    )


def test_an_interrupted_playback_is_no_match(sim):
    sim.game("if fault: import signal; signal.raise_signal(2)")
    sim.record()
    result = sim.json("-playback=run", code=130, FAULT="10")
    assert (result["result"], result["frames"]) == ("ok", 10)


@pytest.mark.slow
def test_ctrl_c_ends_a_game_that_hangs(sim):
    sim.game("if self.frame == 5: open('hung', 'w').close(); sum(range(10**15))")
    running = sim.start_apart("-record=run", "-monkey", "-render=no", "-json")
    sim.wait_until((sim.path / "hung").exists)
    sim.press_ctrl_c(running)
    ending = json.loads(running.communicate(timeout=60)[0])["ending"]
    assert (ending, sim.json("info", "run")["frames"]) == ("interrupted", 4)


def test_a_game_that_hangs_in_c_does_not_outlive_sim(sim):
    sim.game("if self.frame == 5: os.mkdir(f'hung {os.getpid()}'); sum(range(10**15))")
    running = sim.start("-monkey", "-render=no")
    sim.wait_until(lambda: [*sim.path.glob("hung *")])
    child = psutil.Process(int(next(sim.path.glob("hung *")).name.split()[1]))
    running.kill()
    try:
        running.communicate(timeout=20)  # which waits for all that hold its pipes
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            child.kill()


@pytest.mark.parametrize(
    ("status", "words", "kind"),
    [
        (3, "Fatal Python error: Aborted", "SIGABRT"),
        (0xC0000005, "Windows fatal exception: access violation", "SIGSEGV"),
        (3, "", "Exit"),
    ],
)
def test_a_death_that_is_only_a_status_is_named_by_its_dump(status, words, kind):
    assert death.death(7, status, words, lambda _: False).type == kind


def test_a_thread_that_outlives_the_run_does_not_hold_it_up(sim):
    sim.game("if self.frame == 1: import threading as t; t.Thread(target=t.Event().wait).start()")
    assert sim.record()["result"] == "ok"
