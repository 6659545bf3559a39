"""A person plays a script in a real window. The game gets their input, and so does the replay."""

import subprocess
import sys
import textwrap

import pytest

SCRIPT = """\
import ctypes, os, pathlib, sys, pygame
if os.environ.get("SHIPPED"):
    from simreplay.playback import record_play
    record_play("plays")
pygame.init()
screen, clock, frame = pygame.display.set_mode((320, 200)), pygame.time.Clock(), 0
is_live, seen = "DISPLAY" in os.environ, []
{before}
def tell(name):
    pathlib.Path(name).touch()
while not any(e.key == pygame.K_q for e in pygame.event.get(pygame.KEYDOWN)):
    frame += 1
{loop}
    if frame == 10:
        tell("ready")
    pygame.display.flip()
    clock.tick(100)
print("=", seen)
"""
# The library that pygame has loaded, to make what Xvfb has no device for.
SDL = """
    def sdl():
        maps = pathlib.Path("/proc/self/maps").read_text().split()
        return ctypes.CDLL(next(word for word in maps if "/libSDL2-2" in word))
"""


@pytest.fixture(params=["sim", "record_play"])
def played(request, sim, screen):
    """Returns what the game saw, once the replay has seen the same."""

    def play(before, loop, act=lambda: None, until=None):
        loop = textwrap.indent(textwrap.dedent(loop), "    ")
        sim.write("main.py", SCRIPT.format(before=textwrap.dedent(before), loop=loop))
        screen("mousemove", "160", "100")  # with no window manager, the keys go where the mouse is
        if request.param == "sim":
            game, recording = sim.start("-game=main.py", "-record=run"), "run"
        else:
            pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
            command, environment = [sys.executable, "main.py"], sim.environment | {"SHIPPED": "1"}
            game, recording = subprocess.Popen(command, env=environment, text=True, **pipes), None
        try:
            sim.wait_until(lambda: (sim.path / "ready").exists() or game.poll() is not None)
            act()
            if until:
                sim.wait_until(lambda: (sim.path / until).exists() or game.poll() is not None)
            screen("key", "q")
            live, errors = game.communicate(timeout=60)
        finally:
            game.kill()
        assert game.returncode == 0, live + errors
        del sim.environment["DISPLAY"]
        recording = recording or next(sim.path.glob("plays/*.simrec"))
        replayed, _ = sim.run("-game=main.py", f"-playback={recording}", "-ignore=*.is_live")
        (seen,) = {line for line in (live + replayed).splitlines() if line.startswith("= ")}
        assert "MATCH" in replayed and seen in live and seen in replayed
        return eval(seen[2:])

    return play


def move_1000(sim, screen):
    for step in range(1, 21):
        screen("mousemove_relative", "50", "0")
        sim.wait_until((sim.path / f"moved{step * 50}").exists)


@pytest.mark.slow
def test_a_hidden_and_grabbed_mouse_moves_past_the_edge(played, sim, screen):
    seen = played(
        "pygame.mouse.set_visible(False), pygame.event.set_grab(True)\nseen = [0, 0]",
        """
        moved = pygame.mouse.get_rel()[0], sum(e.rel[0] for e in pygame.event.get(pygame.MOUSEMOTION))
        seen = [x + y for x, y in zip(seen, moved)] if frame >= 10 else seen
        tell(f"moved{seen[0]}")
        """,
        lambda: move_1000(sim, screen),
    )
    assert seen == [1000, 1000]


@pytest.mark.parametrize("motion", ["pygame.mouse.get_rel()[0]", "pygame.mouse.get_pos()[0] - 160"])
@pytest.mark.slow
def test_a_mouse_that_is_put_back_each_frame_loses_no_motion(played, sim, screen, motion):
    seen = played(
        "seen = 0",
        f"""
        seen += ({motion}) * (frame >= 10)
        pygame.mouse.set_pos(160, 100)
        tell(f"moved{{seen}}")
        """,
        lambda: move_1000(sim, screen),
    )
    assert seen == 1000


@pytest.mark.slow
def test_keys_and_clicks_within_one_frame_keep_their_order_and_their_places(played, sim, screen):
    def act():
        screen("key", "Up", "Left", "Up", "b", "mousemove", "9", "9", "click", "1")
        screen("mousemove", "99", "99", "key", "a")
        (sim.path / "acted").touch()

    seen = played(
        "import threading\nnames = pygame.KEYDOWN, pygame.MOUSEBUTTONUP, pygame.TEXTINPUT",
        """
        if frame == 10:
            tell("ready")
            while is_live and not os.path.exists("acted"):
                threading.Event().wait(0.01)
        if frame == 10:
            pygame.display.flip()
            events = [e.dict for e in pygame.event.get() if e.type in names]
            seen = [e.get("text") or e.get("pos") or pygame.key.name(e["key"]) for e in events]
            tell("seen")
        """,
        act,
        until="seen",
    )
    assert seen == ["up", "left", "up", "b", "b", (9, 9), "a", "a"]


@pytest.mark.slow
def test_a_grab_replays_as_it_was(played):
    assert played("pygame.event.set_grab(True)", "seen = pygame.event.get_grab()") is True


def test_touches_and_drops_reach_the_game(played):
    seen = played(
        SDL
        + """
    import struct
    def push(form, *fields):
        sdl().SDL_PushEvent(ctypes.create_string_buffer(struct.pack(form, *fields), 56))
    def text(value):
        copy = sdl().SDL_strdup
        copy.restype = ctypes.c_void_p
        return copy(value)
    """,
        """
        if frame == 12 and is_live:
            push("IIqqfffff", pygame.FINGERDOWN, 0, 1, 7, 0.25, 0.5, 0, 0, 1)
            push("IIP", pygame.DROPFILE, 0, text(b"level.txt"))
        seen += [(e.finger_id, e.x, e.y) for e in pygame.event.get(pygame.FINGERDOWN)]
        seen += [e.file for e in pygame.event.get(pygame.DROPFILE)]
        tell("seen" if len(seen) == 2 else "ready")
        """,
        until="seen",
    )
    assert seen == [(7, 0.25, 0.5), "level.txt"]


def test_a_controller_that_is_plugged_in_late_gives_its_events_and_its_state(played):
    seen = played(
        SDL
        + """
    from pygame._sdl2 import controller
    controller.init()
    pads = []
    def press():
        get = sdl().SDL_JoystickOpen
        get.restype = ctypes.c_void_p
        sdl().SDL_JoystickSetVirtualButton(ctypes.c_void_p(get(0)), 1, 1)
    """,
        """
        if frame == 12 and is_live:
            sdl().SDL_JoystickAttachVirtual(1, 6, 15, 0)
        for event in pygame.event.get(pygame.CONTROLLERDEVICEADDED):
            pads.append(controller.Controller(event.device_index))
            is_live and press()
        for event in pygame.event.get(pygame.CONTROLLERBUTTONDOWN):
            stick = pygame.joystick.Joystick(0)
            seen += [event.button, pads[0].get_button(1), stick.get_button(1), stick.get_numaxes()]
            tell("seen")
        """,
        until="seen",
    )
    assert seen == [1, True, True, 6]


@pytest.mark.slow
def test_the_screens_modes_and_full_screen_replay_as_recorded(played):
    seen = played(
        """
        screen = pygame.display.set_mode((320, 200), pygame.FULLSCREEN)
        seen = [pygame.display.list_modes(), bool(screen.get_flags() & pygame.FULLSCREEN)]
        """,
        "pass",
    )
    assert seen == [[(320, 200)], True]
