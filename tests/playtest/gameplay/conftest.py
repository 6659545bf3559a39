import pytest

from simreplay.engine.loading.spec import GameSpec
from simreplay.playback.model.settings import Settings
from simreplay.playtest.bots.settings import Limits
from simreplay.playtest.gameplay.adaptive import AdaptiveTest
from simreplay.playtest.gameplay.running import prepare_test
from simreplay.playtest.gameplay.test_file import parse_test


@pytest.fixture
def record(sim, driver):
    """Plays a level, a key or a number of frames at a time, and keeps it as run.simrec."""

    def make(level, presses):
        driver.start(level=level)
        for press in presses.split():
            driver.step(int(press)) if press.isdigit() else driver.press(press)
        driver.keep(sim.path / "run.simrec")
        driver.close()

    return make


@pytest.fixture
def prepared(sim):
    def prepare(keys=""):
        test = parse_test(f'recording = "run.simrec"\n{keys}', sim.path / "case.toml")
        return prepare_test(test, Settings(game=GameSpec.parse("game.py:Game")), Limits())

    return prepare


@pytest.fixture
def adapt(prepared, play):
    """Runs a test of run.simrec on a level, in this process."""

    def run(level, keys="", is_hybrid=False):
        found = prepared(keys)
        behaviour = AdaptiveTest("case.toml", found.net, found.recorded, is_hybrid)
        return play(level, behaviour, max_seconds=found.limits.max_seconds)

    return run
