import pytest

QUICK = """
[tool.sim]
game = "game.py:Game"
timeout = 1

[tool.sim.nightly]
frames = 30
seeds = 1
restarts = 0
shrink-budget = 0.5
skip = ["hash-order", "address-order", "draw-changes-state", "leftover-state", "file-order",
    "gc-timing", "threads", "wall-clock", "unseeded-random", "outside-file"]
"""


@pytest.fixture
def night(sim):
    """Writes a game that knows its `level` and has a `luck`, with settings for a short night."""

    def write(update="pass", members="", settings=""):
        sim.game(update, members)
        more = "self.trail, self.level, self.luck = [], setup.level, setup.rng.random()"
        sim.write("game.py", (sim.path / "game.py").read_text().replace("self.trail = []", more))
        sim.write("pyproject.toml", QUICK + settings)

    return write
