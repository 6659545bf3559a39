"""The tool's own time and faults are not charged to the game, and the game's still are."""

import pytest

# Imported by every Python process of the run.
IN_CAPTURE = """
    import os, time
    from simreplay.statediff.capture import Capture
    real = Capture.__call__
    def capture(self, state):
        if getattr(state, "frame", 0) == 3:
            {fault}
        return real(self, state)
    Capture.__call__ = capture
"""


@pytest.fixture
def in_capture(sim):
    def plant(fault):
        sim.write("planted/site-packages/sitecustomize.py", IN_CAPTURE.format(fault=fault))
        sim.environment["PYTHONPATH"] = str(sim.path / "planted/site-packages")
        sim.game()

    return plant


@pytest.mark.slow
def test_a_slow_capture_is_no_hang(sim, in_capture):
    in_capture("time.sleep(2.5)")
    assert sim.record("-timeout=1", frames=5)["result"] == "ok"
    assert sim.json("-playback=run", "-timeout=1")["result"] == "match"


@pytest.mark.slow
def test_the_time_of_set_up_is_not_held_against_a_frames_limit(sim):
    """What follows the end of frame 0 is slow enough for the supervisor to look meanwhile."""
    sim.write(
        "game.py",
        """
        import time
        class Game:
            size = 8, 8
            def __init__(self, setup): time.sleep(2)
            def update(self, inputs, dt): pass
            def draw(self, surface): time.sleep(0.3)
        """,
    )
    flags = "-game=game.py:Game", "-render=offscreen", "-frames=1", "-timeout=1"
    assert sim.json(*flags)["result"] == "ok"


@pytest.mark.parametrize("fault", ["1 / 0", "__import__('faulthandler')._sigsegv()"])
def test_an_exception_or_a_signal_in_a_capture_is_reported_as_the_tools(sim, in_capture, fault):
    in_capture(fault)
    assert "simreplay itself failed, and not the game" in sim.record(code=2)["message"]


def test_the_games_code_that_hangs_within_a_capture_is_still_a_hang(sim):
    sim.game(members="def state(self):\n    while self.frame == 3: pass\n    return self.x")
    crash = sim.record("-timeout=1", code=3)["crash"]
    assert (crash["type"], crash["function"]) == ("Hang", "state")


@pytest.mark.slow
def test_a_finalizer_that_hangs_in_a_collection_is_still_a_hang(sim):
    sim.game(
        "self.Cycle()",
        """
        class Cycle:
            def __init__(self): self.me = self
            def __del__(self):
                while True: pass
        """,
    )
    crash = sim.record("-timeout=1", code=3)["crash"]
    assert (crash["type"], crash["function"]) == ("Hang", "__del__")


@pytest.mark.parametrize("flags", [[], ["-in-process"]])
def test_threads_and_finalizers_never_meet_cleared_globals(sim, flags):
    sim.write(
        "main.py",
        """
        import threading, pygame
        counts = [0]
        class Cycle:
            def __init__(self): self.me = self
            def __del__(self): counts[0] += 1
        def count():
            while True:
                len(counts)
        kept, frame = Cycle(), 0
        threading.Thread(target=count, daemon=True).start()
        pygame.display.set_mode((8, 8))
        while True:
            Cycle()
            pygame.display.flip()
        """,
    )
    out, err = sim.run("-game=main.py", "-frames=5", "-monkey", "-render=no", *flags)
    assert "Traceback" not in out + err
