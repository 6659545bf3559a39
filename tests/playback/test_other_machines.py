"""A recording with portable maths crosses to another machine, and one without says why not."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

from simreplay.engine import portable_math
from simreplay.engine.input.machine import this_machine
from simreplay.engine.loading.spec import GameSpec
from simreplay.engine.maths import fingerprints, portable
from simreplay.playback import LoopPlayback, LoopRecorder, record, verify
from simreplay.playback.model.settings import Settings
from simreplay.playback.run import environment, session
from simreplay.playback.tools.golden import replay_golden

#: With these, glibc is another library in the last bit.
NO_FMA = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2,-AVX"}
WAVES = """
import math, os
class Game:
    def __init__(self, setup):
        self.n, self.waves, self.glow, self.speed = 0, [], 0.0, 1
    def update(self, inputs, dt):
        self.n += 1
        self.glow = math.log(self.n + 0.5)
        self.waves = [math.sin(self.n + x / 997) for x in range(500)]  # here
"""
GAME = "-game=waves.py:Game"


@pytest.fixture
def other(sim):
    """The variables that make a process another machine."""
    source = "from simreplay.engine.maths.fingerprints import *; print(fingerprint('sin'))"
    ran = subprocess.run(
        [sys.executable, "-c", source], env=sim.environment | NO_FMA, capture_output=True
    )
    if ran.stdout.decode().strip() == fingerprints.fingerprint("sin"):
        pytest.skip("needs glibc on a processor with FMA")
    sim.write("waves.py", WAVES)
    return NO_FMA


def test_portable_maths_crosses_and_playback_follows_the_file(sim, other):
    assert sim.record(GAME, "-math=portable", **other)["math"] == "portable"
    found = sim.json(GAME, "-playback=run")
    assert (found["result"], found["math"]) == ("match", "portable") and "warnings" not in found
    found = sim.json(GAME, "-playback=run", "-math=native")
    assert found["result"] == "match" and "follows it" in found["warnings"][0]


def test_native_maths_is_blamed_by_function_and_line(sim, other):
    assert sim.record(GAME, **other)["math"] == "native"
    found = sim.json("explain", "run", GAME, code=1)
    cause = found["cause"]
    assert (cause["kind"], cause["functions"]) == ("platform-math", ["sin"])
    assert "-math=portable" in cause["advice"] and cause["write"]["source"].endswith("# here")
    assert "the last bit of sin" in found["changes"][0]


def test_unlike_maths_is_not_blamed_for_a_field_that_it_does_not_move(sim, other):
    update = "self.speed = int(os.environ.copy().get('SPEED', 1))\n        self.glow"
    sim.write("waves.py", WAVES.replace("self.glow =", f"{update} =").replace("500", "1"))
    sim.record(GAME, frames=3, SPEED="2", **other)
    assert sim.json("explain", "run", GAME, code=1)["cause"]["kind"] == "unknown"


@pytest.mark.slow
def test_a_function_that_portable_maths_does_not_reach_gets_another_cure(sim, other):
    sim.write(
        "waves.py", WAVES.replace("math.sin(self.n + x / 997)", "math.erfc(self.n / 9 + x / 997)")
    )
    sim.record(GAME, "-math=portable", **other)
    cause = sim.json("explain", "run", GAME, code=1)["cause"]
    assert cause["functions"] == ["erfc"] and "does not reach erfc" in cause["advice"]


def test_update_converts_a_recording_to_the_maths_that_is_set(sim):
    sim.write("waves.py", WAVES.replace("500", "1"))
    sim.record(GAME, frames=3)
    sim.write("pyproject.toml", '[tool.sim]\nmath = "portable"\n')
    sim.run("update", "run", GAME)
    assert sim.json("info", "run")["math"] == "portable"


@pytest.mark.parametrize(("math", "status"), [("portable", "failed"), ("native", "not comparable")])
def test_a_portable_golden_is_a_real_test_on_another_system(sim, monkeypatch, math, status):
    sim.write("waves.py", WAVES)
    with monkeypatch.context() as patch:
        patch.setattr(environment, "this_platform", lambda: "Haiku x86_64")
        record("waves.py:Game", "run", frames=5, math=math)
    sim.write("waves.py", WAVES.replace("997", "998"))
    settings = Settings(game=GameSpec.parse("waves.py:Game"), playback=sim.recording)
    assert replay_golden(settings).status == status and portable.current() == "native"


def test_only_a_library_that_the_game_loaded_is_said_to_have_changed(sim, monkeypatch):
    sim.write("waves.py", WAVES)
    old = environment.versions() | {"pymunk": "0.1", "numpy": "0.1"}
    with monkeypatch.context() as patch:
        patch.setattr(environment, "versions", lambda: old)
        record("waves.py:Game", "run", frames=5)
    sim.write("waves.py", WAVES.replace("997", "998"))
    assert "0.1 then" not in str(sim.json(GAME, "-playback=run", code=1)["changes"])
    sim.write("waves.py", "import pymunk" + WAVES.replace("997", "998"))
    assert "pymunk: 0.1 then" in str(sim.json(GAME, "-playback=run", code=1)["changes"])


def test_a_run_that_cannot_have_it_says_so_and_records_native(sim, monkeypatch):
    sim.write("waves.py", WAVES)
    monkeypatch.setattr(portable, "PORTABLE_FINGERPRINT", "other")
    found = record("waves.py:Game", "run", frames=5, math="portable")
    assert found.math == "native" and "not in use" in found.warnings[0]
    assert verify("waves.py:Game", "run").math == "native"


def test_a_game_that_ships_with_it_is_told_of_the_flag_only_when_recording(sim):
    sim.write(
        "main.py",
        """
        from simreplay.playback import record_play
        record_play("reports", math="portable")
        import pygame
        pygame.display.set_mode((9, 9))
        while True:
            pygame.display.flip()""",
    )
    flags = "-game=main.py", "-render=no"
    assert "-math=portable" in sim.run(*flags, "-record=run", "-frames=3")[1]
    assert "-math=portable" not in sim.run(*flags, "-playback=run")[1]


def test_an_own_loop_notes_it(sim):
    with portable_math(), LoopRecorder("run", [0]) as recorder:
        recorder.begin_frame()
        recorder.end_frame([1])
    assert sim.json("info", "run")["math"] == "portable"
    with pytest.warns(RuntimeWarning, match="portable_math"):
        LoopPlayback("run", [0]).close()


def test_a_wrong_word_is_refused(sim):
    assert "portable or native" in sim.refusal("-math=fast", "-frames=1", "-render=no")


@pytest.mark.slow
def test_numpys_own_kernel_is_blamed_and_not_cured_by_portable_maths(sim, other):
    update = "numpy.sin(self.n + numpy.arange(500) / 997)  # here"
    sim.write("waves.py", "import numpy" + WAVES.partition("[math.sin")[0] + update)
    sim.record(GAME, "-math=portable", **other)
    sim.run("pack", "run", "-out=run.zip")
    cause = sim.json("explain", "run.zip", GAME, code=1)["cause"]
    assert cause["functions"] == ["numpy.sin"] and "does not reach" in cause["advice"]


def test_a_shipped_game_that_asks_for_it_before_its_imports_exits_cleanly(sim):
    """pymunk dies if a space is freed after Python has shut down, so no hook may keep the game."""
    sim.write(
        "main.py",
        """
        from simreplay.engine import portable_math
        from simreplay.playback import record_play
        record_play("reports")
        assert portable_math()
        import pygame, pygame.freetype, pymunk
        space, body = pymunk.Space(), pymunk.Body(1, 1)
        space.add(body, pymunk.Circle(body, 1))
        pygame.display.set_mode((9, 9))
        for _ in range(3): pygame.display.flip()
        """,
    )
    given = sim.environment | {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    ran = subprocess.run([sys.executable, "main.py"], env=given, capture_output=True)
    assert (ran.returncode, ran.stderr) == (0, b"")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_recordings_language_cannot_name_a_path(sim, monkeypatch):
    path, here = "../victim", this_machine()
    locales = dict.fromkeys(here.first_locales, path)
    changes = {"variables": {"LANG": path}, "first_locales": locales, "user_locales": locales}
    hostile = replace(
        here,
        default_locale=(path, "UTF-8"),
        conventions=json.dumps({"decimal_point": path}),
        **changes,
    )
    names = "os.environ.get('LANG'), locale.getdefaultlocale(), "
    names += "locale.setlocale(locale.LC_ALL), locale.localeconv()"
    sim.game(f"import locale\nlocale.setlocale(locale.LC_ALL, '')\nprint('=', {names})")
    with monkeypatch.context() as patch:
        patch.setattr(session, "this_machine", lambda: hostile)
        record("game.py:Game", "run", frames=1)
    out, _ = sim.run("-playback=run")
    assert "= " in out and "victim" not in out


def test_a_developers_own_slots_stay_out_of_a_testers_replay(sim):
    source = """
        import os, pygame
        slots = os.listdir(os.path.expanduser("~/.local/share/hero"))
        keys = os.listdir(os.path.expanduser("~/." + "hss"[::-1]))
        pygame.display.set_mode((9, 9))
        while True: pygame.display.flip()"""
    sim.write("game/main.py", source)
    for home, slot in ("tester", "a.json"), ("developer", "b.json"):
        sim.write(f"{home}/.local/share/hero/{slot}", "{}")
        sim.write(f"{home}/.ssh/key", "secret")
    homes = [
        dict.fromkeys(("HOME", "USERPROFILE"), str(sim.path / x)) for x in ("tester", "developer")
    ]
    game = "-game=game/main.py"
    sim.record(game, frames=3, **homes[0])
    assert sim.json(game, "-playback=run", **homes[1])["result"] == "match"
    assert not [name for name in sim.json("info", "run")["saves"] if "ssh" in name]


@pytest.mark.slow
def test_a_crash_that_other_maths_misses_is_neither_a_pass_nor_called_flaky(sim, other):
    total = "sum(math.sin(n / 997) * 1e16 % 7 for n in range(9000))"
    command = [sys.executable, "-c", f"import math; print({total})"]
    there = subprocess.check_output(command, env=sim.environment | other, text=True)
    sim.write("waves.py", f"{WAVES}        assert self.n < 9 or {total} != {there}")
    sim.record(GAME, code=3, **other)
    settings = Settings(game=GameSpec.parse("waves.py:Game"), playback=sim.recording)
    assert replay_golden(settings).status == "not comparable"
    assert "-math=portable" in sim.refusal("shrink", "run", GAME, "-record=small")
