"""Every command runs an OpenGL game where there is a display, and says so where there is none."""

import pytest
from PIL import Image

GL = """\
import ctypes, os, pygame
def clear_to_green():
    gl = ctypes.CDLL("libGL.so.1")
    gl.glClearColor(*map(ctypes.c_float, (0, 1, 0, 1)))
    gl.glClear(0x4000)
def open_window():
    pygame.display.gl_set_attribute(pygame.GL_DEPTH_SIZE, 24)
    pygame.display.set_mode((64, 48), pygame.OPENGL | pygame.DOUBLEBUF)
"""
GAMES = {
    "main.py": """
pygame.init()
open_window()
x = y = frame = 0
while True:
    frame += 1
    x += pygame.key.get_pressed()[pygame.K_RIGHT]
    y += frame == 9 and "FAULT" in os.environ
    assert x < 3 or "CRASH" not in os.environ
    clear_to_green()
    pygame.display.flip()
""",
    "main.py:Game": """
class Game:
    size, controls = (64, 48), ["right"]
    def __init__(self, setup):
        open_window()
        self.x = self.y = self.frame = 0
    def update(self, inputs, dt):
        self.frame += 1
        self.x += inputs.held("right")
        self.y += self.frame == 9 and "FAULT" in os.environ
        assert self.x < 3 or "CRASH" not in os.environ
    def draw(self, surface):
        clear_to_green()
""",
}


@pytest.fixture(params=GAMES)
def game(request, sim):
    sim.write("main.py", GL + GAMES[request.param])
    sim.write("pyproject.toml", f'[tool.sim]\ngame = "{request.param}"')


@pytest.mark.slow
def test_it_records_replays_is_explained_and_makes_a_video(game, sim, screen):
    sim.record(frames=20)
    assert sim.json("-playback=run")["result"] == "match"
    assert sim.json("explain", "run", code=1, FAULT="1")["divergence"]["frame"] == 9
    sim.run("video", "run", "-out=run.gif", "-overlay=no")
    with Image.open(sim.path / "run.gif") as frame_cache:
        frame_cache.seek(frame_cache.n_frames - 1)
        assert frame_cache.convert("RGB").getpixel((32, 24)) == (0, 255, 0)


@pytest.mark.slow
def test_it_is_checked_and_shrunk(game, sim, screen):
    assert sim.json("check", "-frames=20")["result"] == "passed"
    crashed = sim.record(frames=500, code=3, CRASH="1")
    sim.run("shrink", "run", "-record=small", CRASH="1")
    small = sim.json("-playback=small", code=3, CRASH="1")
    assert small["crash_outcome"] == "same" and small["frames"] < crashed["frames"]


@pytest.mark.posix("session without a display")
def test_with_no_display_the_way_out_is_named(game, sim):
    assert "xvfb-run" in sim.json("-monkey", "-render=no", "-frames=5", code=2)["message"]
