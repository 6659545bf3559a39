"""With portable maths, a recording crosses between Windows and Linux in both directions."""

import shutil
from pathlib import Path

import pytest

from simreplay.sample_game.game import Platformer

GOLDEN = Path(__file__).parents[2] / "recordings" / "golden"
PORTABLE = "-math=portable"
SHIPPED = """
import json, math, os, random
import pygame, pymunk
from simreplay.playback import record_play

record_play("reports", math="portable", notify=print)

best = json.load(open("save.json"))["best"]
pygame.init()
screen, space = pygame.display.set_mode((64, 48)), pymunk.Space()
space.gravity, space.damping = (0, 900), 0.99
space.add(pymunk.Segment(space.static_body, (-900, 300), (900, 330), 5))
for number in range(20):
    body = pymunk.Body()
    body.position, body.angle = (random.gauss(0, 9), -30 * number), random.random() ** 0.7
    box = pymunk.Poly.create_box(body, (20, 20))
    box.mass, box.friction = 1, 0.8
    space.add(body, box)
aim, font = pygame.Vector2(1, 0), pygame.font.match_font("arial")
masks = [pygame.Mask((width, 3), fill=True) for width in (5, 33, 64, 70, 129)]
masks[3].set_at((40, 1), 0)
for frame in range(300):
    space.step(1 / 60)
    aim = aim.rotate(math.atan2(*body.velocity) + abs(complex(*body.position)))
    pygame.display.flip()
with open("save.json", "w") as file:
    json.dump({"best": 0}, file)
raise IndexError(f"no medal for {best + body.angle!r} at {aim.x!r}")
"""


@pytest.mark.parametrize(
    ("level", "is_from_linux"), [(x, n % 2) for n, x in enumerate(Platformer.levels)]
)
@pytest.mark.sampled(5)
def test_a_level_of_the_sample_crosses(sim, windows, level, is_from_linux):
    first, second = (sim, windows) if is_from_linux else (windows, sim)
    recorded = first.record(PORTABLE, f"-level={level}", frames=600)
    replayed = second.json("-playback=run")
    assert (replayed["result"], replayed["hash"]) == ("match", recorded["hash"])
    assert recorded["math"] == replayed["math"] == "portable"


@pytest.mark.slow
def test_with_native_maths_it_does_not_and_explain_says_why(sim, windows):
    windows.record(frames=100)
    cause = sim.json("explain", "run", code=1)["cause"]
    assert cause["kind"] == "platform-math" and "cos" in cause["functions"]


def test_a_testers_crash_replays_from_its_pack_with_the_testers_save(sim, windows):
    sim.write("main.py", SHIPPED)
    sim.write("save.json", '{"best": 70}')
    _, printed = windows.python("main.py", code=1, SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")
    [pack] = (sim.path / "reports").glob("*.zip")
    found = sim.json("-game=main.py", f"-playback={pack}", code=3)
    assert (found["crash_outcome"], found["compared"]) == (
        "same",
        300,
    ) and "divergence" not in found
    assert f"IndexError: {found['crash']['message']}" in printed


@pytest.mark.parametrize("golden", sorted(GOLDEN.glob("*.simrec")), ids=lambda path: path.stem)
@pytest.mark.sampled(6)
def test_the_projects_goldens_match_on_windows(sim, windows, golden):
    shutil.copy(golden, sim.path)
    found = windows.json(f"-playback={golden.name}")
    assert (found["result"], found["math"]) == ("match", "portable")
