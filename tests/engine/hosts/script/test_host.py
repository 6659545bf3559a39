"""How a script is started, what its state is, and how it ends."""

import os

import pygame
import pytest

from simreplay.engine import UsageError, emit
from simreplay.playback import record, verify

PLACES = """
    import rules, linked, parts.deep.empty
    import functools, importlib.util
    spec = importlib.util.spec_from_file_location("plugin", "rules.py")
    spec.loader.exec_module(plugin := importlib.util.module_from_spec(spec))
    del spec
    class Orc:
        count = 0
        class Stats:
            slain = 0
        @staticmethod
        def spawn(seen=[]):
            seen.append(1)
        @classmethod
        def rally(cls, seen=[]):
            seen.append(1)
    class Elf: ...
    def drift(at=pygame.Vector2()):
        at.x += 1
    @functools.cache
    def only():
        return [0]
    @functools.lru_cache(4)
    def recent():
        return [0]
    only(), recent()
    def counter():
        n = 0
        def add(by):
            nonlocal n
            n += by
        return add
    def patrol():
        steps = 0
        while True:
            steps += yield
    def remember(item, seen=[]):
        seen.append(item)
    def first(): ...
    def second(): ...
    add, walker, scene, title, score = counter(), patrol(), first, first, 0
    next(walker)
    def play():
        lives = [3]
        for frame in range(1, 999):
            if frame == 60:
                exec(os.environ.get("FAULT", ""), globals(), {"lives": lives})
            pygame.display.update()
    play()
"""


@pytest.mark.parametrize(
    ("fault", "field"),
    [
        ("global score; score = 1", "main.score"),
        ("global scene; scene = second", "main.scene"),
        ("global bonus; bonus = 1", "main.bonus"),
        ("global second; second = 1", "main.second"),
        ("second.calls = 1", "main.second"),
        ("rules.SPEED = 2", "rules.SPEED"),
        ("Orc.count += 1", "main.Orc.count"),
        ("Elf.count = 1", "main.Elf.count"),
        ("Orc.spawn()", "main.Orc.spawn.__func__.__defaults__[0][0]"),
        ("Orc.rally()", "main.Orc.rally.__func__.__defaults__[0][0]"),
        ("drift()", "main.drift.__defaults__[0].x"),
        ("parts.lives = 2", "parts.lives"),
        ("linked.SPEED = 2", "linked.SPEED"),
        ("Orc.Stats.slain = 1", "main.Orc.Stats.slain"),
        ("plugin.SPEED = 2", "plugin.SPEED"),
        ("only()[0] = 1", "main.only.<cache>[0][()][0]"),
        ("recent()[0] = 1", "main.recent.<cache>[1][0]"),
        ("Orc.boss = 1", "main.Orc.boss"),
        ("add(1)", "main.add.<closure>.n"),
        ("walker.send(1)", "main.walker.<locals>.steps"),
        ("remember(1)", "main.remember.__defaults__[0][0]"),
        ("lives[0] = 2", "play().lives[0]"),
        ("__import__('random').random()", "random"),
    ],
)
@pytest.mark.sampled(3)
def test_a_change_is_named_wherever_a_script_keeps_its_state(
    sim, script, monkeypatch, fault, field
):
    sim.write("game/rules.py", "from pygame.locals import *\nSPEED = 1")
    sim.write("game/parts/deep/empty.py", "")
    sim.write("outside.py", "SPEED = 1")
    link = os.link if os.name == "nt" else os.symlink  # which needs a privilege there
    link(sim.path / "outside.py", sim.path / "game/linked.py")
    game = script(PLACES)
    record(game, "run", frames=80)
    assert verify(game, "run").result == "match"
    monkeypatch.setenv("FAULT", fault)
    found = verify(game, "run").divergence
    assert (found.frame, [difference.field for difference in found.differences]) == (60, [field])


def test_definitions_imports_and_a_librarys_constants_are_not_state(sim, script):
    record(script("from pygame.locals import *"), "run", frames=5)
    assert (
        verify(script("import json\ndef helper(): ...\nclass Spare: ..."), "run").result == "match"
    )


def test_a_script_starts_as_python_would_start_it_and_keeps_its_arguments(sim, script):
    script("""
        assert __name__ == "__main__" and sys.modules[__name__].screen is screen
        assert sys.argv[1:] == ["-json", "a b"] and sys.path[0] == os.getcwd() == os.path.dirname(__file__)
        os.chdir("/")
    """)
    sim.run("-frames=9", "-record=run", "-render=no", "--", "-json", "a b")
    assert sim.json("-playback=run")["result"] == "match"
    assert "other arguments" in sim.refusal("-playback=run", "--", "c")


def test_a_package_runs_as_a_module_and_cwd_is_heeded(sim, script):
    script("from . import rules\nopen('art.txt')")
    for name in ("game/rules.py", "data/art.txt"):
        sim.write(name, "")
    assert sim.record("-game=game.main", "-cwd=data")["result"] == "ok"


def test_a_script_that_ends_is_a_shorter_run_and_must_end_on_the_same_frame(script, monkeypatch):
    game = script(loop="if frame == int(os.environ.get('END', 9)): sys.exit()")
    results = record(game, "run", frames=99), verify(game, "run")
    assert [(r.result, r.frames, r.ending) for r in results] == [
        ("ok", 9, "done"),
        ("match", 9, "done"),
    ]
    for end in (5, 12):
        monkeypatch.setenv("END", str(end))
        assert verify(game, "run").divergence.frame == min(end, 9)


@pytest.mark.parametrize("death", ["1 / 0", "os.abort()", "while True: pass"])
@pytest.mark.slow
def test_a_script_that_dies_is_replayed_to_its_line(sim, script, death):
    script(loop=f"if frame == 9:\n    {death}")
    for result in (
        sim.record("-timeout=1.5", code=3),
        sim.json("-playback=run", "-timeout=1.5", code=3),
    ):
        assert (result["crash"]["frame"], result["crash"]["file"]) == (9, "game/main.py")
        assert result["crash"]["line"] == 9 and "engine" not in result["crash"]["traceback"]


QUIT_AT_ONCE = {
    "in the loop": "os._exit(0)",
    "past a bare except": "try: os._exit(0)\n    except: pass",
    "from a thread": "threading.Thread(target=lambda: os._exit(0)).start(); time.sleep(0.001)",
    "at exit": "atexit.register(lambda: os._exit(0)); sys.exit()",
}


@pytest.mark.parametrize("how", QUIT_AT_ONCE)
def test_a_script_that_quits_by_os_exit_has_not_crashed(sim, script, how):
    script(
        "import atexit, threading, time",
        f"if frame == int(os.environ.get('LAST', 9)):\n    {QUIT_AT_ONCE[how]}",
    )
    recorded, replayed = sim.record("-keys=f1"), sim.json("-playback=run")
    assert (recorded["result"], recorded["frames"], recorded["truncated"]) == ("ok", 9, False)
    assert (replayed["result"], replayed["hash"]) == ("match", recorded["hash"])
    assert not sim.run("-playback=run")[1]
    assert sim.json("-playback=run", code=1, LAST="7")["divergence"]["frame"] == 7


def test_os_exit_is_a_crash_with_another_status_unless_the_run_was_over(sim, script):
    script(loop="if frame == 9: os._exit(4)")
    assert sim.record(code=3)["crash"]["type"] == "Exit"
    script("import atexit; atexit.register(lambda: os._exit(4))")
    assert sim.record()["result"] == "ok"
    script(loop="try: pygame.display.flip()\nexcept BaseException: os._exit(4)")
    assert sim.record()["result"] == "ok"


@pytest.mark.posix("fork")
def test_os_exit_in_a_fork_of_the_games_ends_only_that(matches):
    matches(loop="status = os.waitpid(os.fork() or os._exit(0), 0)[1]; assert not status", frames=5)


def test_after_os_exit_a_persons_game_saves_nothing(sim, script):
    script(
        "import atexit; atexit.register(lambda: open('save.txt', 'w').close())",
        "try:\n    if frame == 9: os._exit(0)\nexcept BaseException: open('save.txt', 'w').close()",
    )
    recorded = sim.json("-record=run", "-render=yes", SDL_VIDEODRIVER="dummy")
    assert (recorded["result"], recorded["frames"]) == ("ok", 9)
    assert not [*sim.path.rglob("save.txt")]
    assert sim.json("-playback=run")["result"] == "match"


def test_a_loop_that_catches_everything_is_still_stopped(sim, script):
    script("n = 0\nwhile True:\n    n += 1\n    try: pygame.display.flip()\n    except: pass")
    assert (sim.record()["truncated"], sim.json("-playback=run")["result"]) == (False, "match")


@pytest.mark.parametrize(
    ("before", "message"),
    [
        ("import no_such_library", "Install no_such_library"),
        ("def broken(:", "SyntaxError"),
        ("sys.exit()", "without showing a frame"),
        pytest.param(
            "pygame.display.set_mode((9, 9), pygame.OPENGL)",
            "OpenGL",
            marks=pytest.mark.posix("session without a display"),
        ),
    ],
)
def test_a_script_that_cannot_start_is_told_why_and_harms_no_recording(
    sim, script, before, message
):
    record(script(), "run", frames=3)
    kept = sim.recording.read_bytes()
    with pytest.raises(UsageError, match=message):
        record(script(before), "run", frames=3)
    assert [path.read_bytes() for path in sim.recording.parent.iterdir()] == [kept]


def test_pixels_are_compared_only_when_asked(sim, script):
    script(loop="screen.set_at((3, 3), (frame == int(os.environ.get('FAULT', 0)), 0, 0))")
    sim.record()
    assert sim.json("-playback=run", FAULT="7")["result"] == "match"
    sim.record("-pixels")
    found = sim.json("-playback=run", code=1, FAULT="7")["divergence"]
    assert (found["frame"], found["differences"][0]["field"]) == (7, "<pixels>")


def test_a_script_can_send_messages_and_outside_a_run_nothing_happens(sim, matches):
    matches("from simreplay.engine import emit", "emit('TICK', entity='clock')")
    assert sim.json("info", "run")["messages"] == {"TICK": 30}
    assert emit("NOBODY_HEARS") is None


def test_a_state_of_next_to_nothing_is_warned_of(matches):
    assert "next to no fields" in matches("while True: pygame.display.flip()").warnings[0]


def test_a_field_that_dominates_the_state_is_found():
    from types import SimpleNamespace as Thing

    from simreplay.statediff import snapshot
    from simreplay.statediff.compare.survey import SnapshotSurvey

    birds = [Thing(x=1, mask=[[0] * 50 for _ in range(50)]) for _ in range(9)]
    assert (
        SnapshotSurvey(snapshot(Thing(game=Thing(birds=birds))).data).dominant_field()
        == "game.birds[*].mask"
    )


def test_break_stops_in_the_scripts_own_loop(sim, script):
    script()
    sim.record()
    assert "('at', 19)" in sim.run("-playback=run", "-break=20", typed="p 'at', frame\nc\n")[0]


@pytest.mark.slow
def test_a_persons_waits_are_real_and_are_neither_a_hang_nor_a_flood_of_frames(sim, script):
    script(loop="if frame == 3: pygame.time.delay(2000); pygame.event.wait(500); sys.exit()")
    result = sim.json("-record=run", "-timeout=1", SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")
    assert result["ending"] == "done" and result["frames"] < 40
    assert sim.json("-playback=run")["result"] == "match"


def test_a_timestep_that_is_given_sets_the_frame_time_of_a_script_that_asks_for_less(sim, script):
    script(loop="pass")
    main = sim.path / "game/main.py"
    main.write_text(main.read_text().replace("tick(50)", "tick(1000)"))
    (warning,) = (each for each in sim.record(frames=600)["warnings"] if "-timestep" in each)
    assert "600 frames made only" in warning
    assert "-timestep" not in str(sim.record("-timestep=1/60", frames=600).get("warnings"))
    assert sim.json("info", "run")["seconds"] == pytest.approx(10, abs=0.1)
    assert sim.json("-playback=run")["result"] == "match"


def test_a_renderer_ends_a_frame_when_it_presents(sim):
    sim.write(
        "main.py",
        """
        import os, pygame
        from pygame._sdl2.video import Renderer, Window
        renderer, a, b, frame = Renderer(Window(size=(32, 32))), 0, 0, 0
        while True:
            frame += 1
            a += frame == 9 and "FAULT" in os.environ
            renderer.present()
        """,
    )
    assert sim.record("-game=main.py", frames=20)["frames"] == 20
    assert sim.json("-game=main.py", "-playback=run", code=1, FAULT="1")["divergence"]["frame"] == 9


@pytest.mark.skipif(not hasattr(pygame, "Window"), reason="only pygame-ce has Window")
def test_a_window_ends_a_frame_when_it_flips(sim):
    lines = "import pygame", "window = pygame.Window()", "window.get_surface()"
    sim.write("main.py", "\n".join([*lines, "for n in range(9): window.flip()"]))
    assert sim.record("-game=main.py")["frames"] == 10
