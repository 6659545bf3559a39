import contextlib
import json

import pytest
from PIL import Image

from simreplay.engine.loading.spec import GameSpec
from simreplay.playback import record, verify
from simreplay.playback.file.recording import Recording
from simreplay.playback.model.settings import Settings
from simreplay.playback.viewer.canvas import GHOST
from simreplay.playback.viewer.frame_cache import FrameCache

GAME = """
import os
import pygame, pymunk

class Game:
    controls, size = ["left", "right"], (480, 200)

    def __init__(self, setup):
        self.frame, self.pushes, self.emit, self.space = 0, 0, setup.emit, pymunk.Space()
        self.ball = pymunk.Body(1, 9)
        self.ball.position = 1100, 60
        self.space.add(self.ball, pymunk.Circle(self.ball, 15))

    def update(self, inputs, dt):
        self.frame += 1
        self.pushes += inputs.held("up")
        if os.environ.get("FAULT") == str(self.frame):
            self.ball.position += 100, 0
        if self.frame == 150:
            self.emit("RANG", entity="Bell")
        assert os.environ.get("CRASH") != str(self.frame)
        self.space.step(dt)

    def draw(self, surface):
        surface.fill((self.frame % 250, 0, 0))
        if os.environ.get("DRAW_COUNTS"):
            self.pushes += 1

    def screen_position(self, x, y):
        return x - 1000, y
"""


@pytest.fixture(autouse=True)
def game(sim):
    sim.write("game.py", GAME)
    sim.write("pyproject.toml", '[tool.sim]\ngame = "game.py:Game"\n')


@pytest.fixture
def screen_size():
    return "900x400"


def pictures(path):
    with Image.open(path) as video:
        for number in range(video.n_frames):
            video.seek(number)
            yield video.convert("RGB")


def hashes(path):
    with contextlib.closing(Recording(path)) as recording:
        return [f"{frame.hash:016x}" for frame in recording]


@pytest.mark.parametrize("draw_counts", ["", "1"])
def test_seeking_either_way_gives_the_recorded_frame(sim, monkeypatch, draw_counts):
    monkeypatch.setenv("DRAW_COUNTS", draw_counts)
    sim.record("-render=offscreen", frames=300, DRAW_COUNTS=draw_counts)
    settings = Settings(game=GameSpec.parse("game.py:Game"), playback=sim.recording)
    with contextlib.closing(FrameCache(settings, behind=3, most_bytes=60_000)) as frame_cache:
        sought = [250, 249, 300, 20, 21, 70]
        found = [frame_cache.wait_for(frame).hash for frame in sought]
        assert found == [hashes(sim.recording)[frame] for frame in sought]
        assert frame_cache.divergence is None and not frame_cache.has(150)


@pytest.mark.parametrize("slim", [False, True])
def test_a_gif_has_its_range_at_game_speed_and_the_ghost_where_the_camera_puts_it(sim, slim):
    record("game.py:Game", "run", frames=200, slim=slim)
    made = sim.json("video", "run", "-from=40", "-to=100", "-fps=20", FAULT="71")
    shown = [*pictures("run.gif")]
    assert (made["pictures"], made["divergence"]["frame"]) == (len(shown), 71)
    frames = [picture.getpixel((5, 5))[0] for picture in shown]
    assert frames == pytest.approx([*range(40, 71, 3), 71, *range(76, 101, 3)], abs=1)
    has_ghost = [abs(picture.getpixel((100, 45))[1] - GHOST[1]) < 20 for picture in shown]
    assert has_ghost == [False] * 11 + [True] * 10


@pytest.mark.slow
def test_an_mp4_is_written_up_to_a_crash(sim):
    ffmpeg = pytest.importorskip("imageio_ffmpeg")
    sim.record(code=3, CRASH="31")
    made = sim.json("video", "run", "-out=a/b.mp4", "-overlay=no", "-width=161", CRASH="31")
    assert (made["to"], made["crash"]["frame"]) == (30, 31)
    assert ffmpeg.count_frames_and_secs("a/b.mp4")[0] == made["pictures"] == 90
    assert "crashes on frame 9" in sim.refusal("video", "run", "-from=20", CRASH="9")


@pytest.mark.slow
def test_a_script_and_a_game_that_draws_nothing_can_be_made_into_a_video(sim):
    loop = "while True: screen.fill('blue'); pygame.display.flip()"
    sim.write("main.py", f"import pygame\nscreen = pygame.display.set_mode((200, 100))\n{loop}")
    sim.write("game.py", GAME.replace("def draw", "def paint"))
    for game, colours in (("main.py", 1), ("game.py:Game", 2)):
        record(game, "run", frames=3)
        sim.run("video", "run", f"-game={game}", "-overlay=no")
        first = next(pictures("run.gif"))
        assert len(first.getcolors()) == colours and (first.getpixel((0, 0))[2] > 250) == (
            colours == 1
        )


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("video -to=10", "outside recordings/run.simrec, which has frames 0 to 9"),
        ("view -from=-1", "outside"),
        ("video -from=5 -to=4", "after -to"),
        ("video -out=a.avi", ".gif or .mp4"),
        ("video -out=game.py/a.gif", "not a folder"),
        ("view -record=run", "would replace"),
        pytest.param("view", "no display", marks=pytest.mark.posix("session without a display")),
    ],
)
def test_a_wrong_call_names_its_cause(sim, flags, words):
    record("game.py:Game", "run", frames=9)
    assert words in sim.refusal(*flags.split(), "run", XDG_RUNTIME_DIR=str(sim.path))


@pytest.mark.slow
def test_the_viewer_steps_seeks_and_takes_over_by_real_keys(sim, screen):
    sim.record(frames=300)
    source = sim.recording.read_bytes()
    viewer = sim.start("view", "run", "-from=100", "-json", FAULT="200")

    def press(keys, title):
        screen("mousemove", "450", "150", *keys.split())
        sim.wait_until(lambda: screen("getwindowfocus", "-f", "getwindowname").endswith(title))

    try:
        press("", "paused, frame 100")
        press("key Right Right Left", "paused, frame 101")
        press("key bracketright", "frame 150")
        press("key Up Up space", "paused x4, frame 200")
        press("key End", "frame 300")
        press("key d", "frame 200")
        press("key shift+Left", "frame 140")
        press("mousemove 450 275 click 1", "frame 150")
        press("key Home Right Right Right t", "recording")
        screen("keydown", "Up")
        takeover = sim.path / "recordings/run-takeover.simrec"
        sim.wait_until(lambda: takeover.stat().st_size > 6000)
        press("keyup Up key Escape", "frame 3")
        screen("key", "Escape")
        found = json.loads(viewer.communicate(timeout=60)[0])
    finally:
        viewer.kill()
    assert (found["hash"], found["divergence"]["frame"]) == (hashes(sim.recording)[3], 200)
    assert (
        sim.recording.read_bytes() == source and hashes(takeover)[:4] == hashes(sim.recording)[:4]
    )
    assert hashes(takeover)[5] != hashes(sim.recording)[5]
    assert verify("game.py:Game", takeover).result == "match"


SAVER = """
import pathlib, pygame
screen, frame, log = pygame.display.set_mode((20, 20)), 0, pathlib.Path("log.txt")
while True:
    frame += 1
    log.write_text((log.read_text() if log.exists() else "") + "x")
    size = len(log.read_text())
    screen.fill((frame % 250, 0, 0))
    pygame.display.flip()
"""


@pytest.mark.parametrize(("name", "field"), [("game.py:Game", "frame"), ("main.py", "main.frame")])
@pytest.mark.posix("fork")
@pytest.mark.slow
def test_after_the_scan_a_seek_starts_from_a_checkpoint_and_gives_the_recorded_frame(
    sim, name, field
):
    sim.write("main.py", SAVER)
    sim.record(f"-game={name}", frames=600)
    settings = Settings(game=GameSpec.parse(name), playback=sim.recording)
    with contextlib.closing(FrameCache(settings, behind=3, fields=(field,))) as cache:
        cache.scan()
        sim.wait_until(lambda: cache.receive(0) or cache.scan_position is None)
        (sim.path / name.partition(":")[0]).write_text("a new process could not start")
        for frame in (500, 20, 600, 300, 299, 100):
            shot = cache.wait_for(frame)
            assert (shot.hash, shot.fields) == (
                hashes(sim.recording)[frame],
                ((field, str(frame)),),
            )
        assert cache.divergence is None
    assert not (sim.path / "log.txt").exists()
