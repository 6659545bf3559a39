"""Garbage is collected while a game loads, and at the same moments in a replay."""

import pytest

from simreplay.playback import record, verify

LOADING = """
import dataclasses, gc
@dataclasses.dataclass
class Level:
    parts: list
    {member}
def load():
    for _ in range(20_000):
        (level := Level([[] for _ in range(20)])).parts.append(level)
    return sum(type(each) is Level for each in gc.get_objects())
def check_loading():
    assert load() < 5000
"""
GAMES = {
    "main.py": """
import pygame
pygame.display.set_mode((8, 8))
check_loading()
for frame in range(99):
    frame == 5 and check_loading()
    pygame.display.flip()
""",
    "main.py:Game": """
class Game:
    def __init__(self, setup):
        self.frame, self.died = 0, died
        check_loading()
    def update(self, inputs, dt):
        self.frame += 1
        self.frame == 5 and check_loading()
""",
}


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("member", ["", "def __del__(self): died[0] += 1"])
@pytest.mark.slow
def test_garbage_of_loading_is_collected_and_the_replay_matches(sim, game, member):
    sim.write("main.py", "died = [0]" + LOADING.format(member=member) + GAMES[game])
    assert sim.record(f"-game={game}", frames=20)["result"] == "ok"
    for flags in [], ["-coverage"], ["-in-process"]:
        assert sim.json(f"-game={game}", "-playback=run", *flags)["result"] == "match"
    assert record(game, "here", frames=20).result == "ok"
    assert verify(game, "here").result == "match"
