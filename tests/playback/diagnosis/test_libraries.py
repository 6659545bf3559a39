"""Faults inside an installed package, with and without -into."""

import pytest

from simreplay.playback.diagnosis.conditions import CONDITIONS

PACKAGE = """
    import random, time
    _dice = random.Random()  # unseeded-random
    _made = []
    def _now():
        return time.time()  # wall-clock
    def stamp():
        return _now()
    def roll():
        return _dice.random()
    def noise():
        import numpy
        return numpy.random.default_rng().random()  # unseeded-random
    def first(words):
        unique = set(words)
        return list(unique)  # hash-order
    def serial():
        _made.append(1)
        return len(_made)  # leftover-state
"""
GAME = """
    import tools
    class Game:
        def __init__(self, setup):
            self.value = 0
        def update(self, inputs, dt):
            self.value = tools.{}
"""
CASES = [
    ("hash-order", "first('abcdefgh')"),
    ("wall-clock", "stamp()"),
    ("leftover-state", "serial()"),
    ("unseeded-random", "roll()"),
    ("unseeded-random", "noise()"),
]


def install(sim, call):
    sim.write("env/site-packages/tools/__init__.py", PACKAGE)
    sim.write("game.py", GAME.format(call))
    sim.environment["PYTHONPATH"] = str(sim.path / "env/site-packages")


@pytest.mark.parametrize(("kind", "call"), CASES)
@pytest.mark.slow
@pytest.mark.sampled(1)
def test_the_librarys_lines_that_lead_to_the_source_are_shown(sim, kind, call):
    install(sim, call)
    skip = "-skip=" + ",".join({condition.kind for condition in CONDITIONS} - {kind})
    cause = sim.json("check", "-game=game.py:Game", "-frames=3", skip, code=1)["cause"]
    origin = cause["origins"][0]
    assert (cause["kind"], cause["file"], origin["file"]) == (kind, "game.py", "game.py")
    assert origin["package"] == "tools" and origin["library"][0]["source"].endswith(kind)
    assert "-into=tools" in cause["advice"]


@pytest.mark.parametrize(("kind", "call"), CASES)
@pytest.mark.slow
@pytest.mark.sampled(1)
def test_explain_traces_into_a_package_that_the_recording_was_made_without(sim, kind, call):
    install(sim, call)
    sim.record("-game=game.py:Game", frames=3)
    cause = sim.json("explain", "run", "-game=game.py:Game", "-into=tools", code=1)["cause"]
    origin = cause["origins"][0]
    assert cause["kind"] == kind and origin["source"].endswith(kind) and "library" not in origin
    assert cause["file"].endswith("tools/__init__.py") and "-into" not in cause["advice"]
