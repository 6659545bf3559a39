"""A late failure is explained from a checkpoint, with the answer that whole replays would give."""

import sys

import pytest

from simreplay.engine.loading.spec import GameSpec
from simreplay.playback.diagnosis.experiments import lab
from simreplay.playback.diagnosis.explain import explain
from simreplay.playback.model.settings import Settings

FAULT = """
    import random
    self.trail.append(random.random())
    self.unused = random.Random() and None
    if self.frame == 1100:
        self.x = random.Random().random()
"""


def explained(sim, monkeypatch):
    """The cause, and how many processes played the game from its start."""
    launches, real = [], lab.launch
    monkeypatch.setattr(lab, "launch", lambda *given: launches.append(1) or real(*given))
    settings = Settings(game=GameSpec.parse("game.py:Game"), playback=sim.recording)
    return explain(settings, lambda *_: None).cause, len(launches)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
@pytest.mark.parametrize("form", ["plain", "reads a file", "writes a file", "has a thread"])
@pytest.mark.sampled(3)
def test_only_a_game_that_a_fork_would_disturb_is_played_again(sim, monkeypatch, form):
    more = {
        "reads a file": "self.trail.append(SOURCE.read(1))",
        "writes a file": "if self.frame == 1050: open('log.txt', 'a').close()",
        "has a thread": "if self.frame == 1: import _thread; "
        "_thread.start_new_thread(HELD.acquire, ())",
    }.get(form, "")
    sim.write("bytes.txt", "abcdefg" * 200)
    sim.game(f"{FAULT}    {more}")
    with (sim.path / "game.py").open("a") as file:
        file.write("\nSOURCE = open('bytes.txt', 'rb', buffering=0)\n")
        file.write("import _thread; HELD = _thread.allocate_lock(); HELD.acquire()\n")
    sim.record(frames=1100)
    cause, launches = explained(sim, monkeypatch)
    assert (cause.kind, cause.write.frame) == ("unseeded-random", 1100)
    assert cause.origins[0].at.source == "self.x = random.Random().random()"
    assert (launches == 2) == (form in ("plain", "reads a file"))


@pytest.mark.slow
def test_a_cause_long_before_its_effect_is_still_found(sim, monkeypatch):
    sim.game(
        """
        import random
        if self.frame == 1: Game.luck = random.Random().random()
        if self.frame == 1100: self.x = self.luck
        """
    )
    sim.record(frames=1100)
    assert explained(sim, monkeypatch)[0].kind == "unseeded-random"
