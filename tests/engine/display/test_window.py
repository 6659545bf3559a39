"""A real window on a virtual screen, with real key presses."""

import json
import subprocess

import pytest

WATCHED = """
    import pygame
    post = lambda kind, **more: pygame.event.post(pygame.event.Event(getattr(pygame, kind), more))
    self.taps = getattr(self, "taps", 0) + inputs.pressed("space")
    self.clicks = [*getattr(self, "clicks", []), *[inputs.mouse] * inputs.pressed("mouse1")]
    with open("now.tmp", "w") as file:
        file.write(repr(dict(frame=self.frame, x=self.x, taps=self.taps, clicks=self.clicks)))
    os.replace("now.tmp", "now")
"""
DRAWN = "size = (320, 200)\ndef draw(self, surface): surface.fill('red')"


def now(sim):
    path = sim.path / "now"
    return eval(path.read_text()) if path.exists() else {"frame": 0}


@pytest.mark.parametrize("timestep", ["1/10", "real"])
@pytest.mark.slow
def test_what_a_person_plays_in_a_window_matches_headless(sim, screen, timestep):
    closes = "if inputs.pressed('q'): post('QUIT')"
    sim.game(f"{WATCHED}    {closes}", DRAWN)
    playing = sim.start("-record=run", f"-timestep={timestep}", "-json")
    try:
        sim.wait_until(lambda: now(sim)["frame"] > 2)
        screen("mousemove", "100", "50")  # with no window manager, the keys go where the mouse is
        screen("keydown", "Right")
        sim.wait_until(lambda: now(sim)["x"] > 2)
        screen("keyup", "Right", "key", "--delay", "20", "space", "space", "space", "click", "1")
        sim.wait_until(lambda: now(sim)["taps"] == 3 and now(sim)["clicks"] == [(100, 50)])
        screen("key", "q")
        recorded = json.loads(playing.communicate(timeout=60)[0])
    finally:
        playing.kill()
    assert (playing.returncode, recorded["ending"], recorded["truncated"]) == (0, "closed", False)
    del sim.environment["DISPLAY"]
    replayed = sim.json("-playback=run")
    assert (replayed["result"], replayed["hash"]) == ("match", recorded["hash"])


@pytest.mark.slow
def test_the_time_out_is_suspended_while_the_window_is_paused(sim, screen):
    pauses = "if self.frame == 3: post('KEYDOWN', key=pygame.K_PAUSE)"
    sim.game(f"{WATCHED}    {pauses}", DRAWN)
    playing = sim.start("-timeout=1", "-json")
    sim.wait_until(lambda: now(sim)["frame"] == 3)
    with pytest.raises(subprocess.TimeoutExpired):
        playing.wait(2.5)
    playing.terminate()
    result = json.loads(playing.communicate(timeout=60)[0])
    assert (result["result"], result["frames"]) == ("ok", 3)


def test_with_no_display_the_way_out_is_named_and_no_recording_is_harmed(sim):
    sim.game()
    sim.record()
    before = sim.recording.read_bytes()
    assert "-render=no" in sim.refusal("-record=run", "-frames=1", XDG_RUNTIME_DIR=str(sim.path))
    assert sim.recording.read_bytes() == before


SCRIPT = """
    import os, pygame
    pygame.init()
    screen, clock = pygame.display.set_mode((320, 200)), pygame.time.Clock()
    frame, x, text, running = 0, 0, open("best.txt").read(), True
    while running:
        frame, x = frame + 1, x + clock.tick(30) * pygame.key.get_pressed()[pygame.K_RIGHT]
        for event in pygame.event.get():
            text += event.text if event.type == pygame.TEXTINPUT else ""
            running &= getattr(event, "key", None) != pygame.K_ESCAPE
        with open("now.tmp", "w") as file:
            file.write(repr(dict(frame=frame, x=x, text=text)))
        os.replace("now.tmp", "now")
        pygame.display.flip()
    open("best.txt", "w").write(text)
"""


def test_a_person_plays_a_script_for_real_and_it_matches_headless(sim, screen):
    sim.write("main.py", SCRIPT)
    sim.write("best.txt", ">")
    playing = sim.start("-game=main.py", "-record=run", "-json")
    try:
        sim.wait_until(lambda: now(sim)["frame"] > 2)
        screen("mousemove", "100", "50", "keydown", "Right")
        sim.wait_until(lambda: now(sim)["x"] > 100)
        screen("keyup", "Right", "type", "--delay", "80", "Hi!")
        sim.wait_until(lambda: now(sim)["text"] == ">Hi!")
        screen("key", "Escape")
        recorded = json.loads(playing.communicate(timeout=60)[0])
    finally:
        playing.kill()
    assert (recorded["ending"], (sim.path / "best.txt").read_text()) == ("done", ">Hi!")
    del sim.environment["DISPLAY"]
    replayed = sim.json("-game=main.py", "-playback=run")
    assert (replayed["result"], replayed["hash"]) == ("match", recorded["hash"])


def test_a_replay_has_the_desktop_and_the_window_size_of_its_recording(sim, screen):
    sim.write(
        "main.py",
        """
        import os, pathlib, pygame
        pygame.init()
        desktop = pygame.display.Info().current_w, pygame.display.set_mode((0, 0)).get_size()
        assert desktop == (320, (320, 200))
        screen, frame = pygame.display.set_mode((100, 100), pygame.RESIZABLE), 0
        while screen.get_size() != (150, 120):
            pygame.event.get()
            frame, width = frame + 1, screen.get_width()
            pygame.time.wait(10)
            if frame == 5 and (window := pygame.display.get_wm_info().get("window")):
                pathlib.Path("id").write_text(str(window)), os.replace("id", "up")
            window = None
            pygame.display.flip()
        """,
    )
    playing = sim.start("-game=main.py", "-record=run", "-json")
    try:
        sim.wait_until((sim.path / "up").exists)
        screen("windowsize", (sim.path / "up").read_text(), "150", "120")
        recorded = json.loads(playing.communicate(timeout=30)[0])
    finally:
        playing.kill()
    replayed = sim.json("-game=main.py", "-playback=run")
    assert (replayed["result"], replayed["hash"]) == ("match", recorded["hash"])
