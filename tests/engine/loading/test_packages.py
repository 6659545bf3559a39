"""-into: an installed package as the game's own code."""

import importlib
import sys
from dataclasses import replace

import pytest

from simreplay.engine import UsageError
from simreplay.playback import record, verify
from simreplay.playback.run import environment

SITE = "env/site-packages"
RULES = """
    import os, random, time
    count = 0
    def advance():
        global count
        count += 1
        {}
    def unused(): ...
"""
SCRIPT = """
    import pygame, {0}
    pygame.display.set_mode((9, 9))
    while True:
        {0}.advance()
        pygame.display.flip()
"""
FAULT = "count += count == 3 and 'FAULT' in os.environ"


@pytest.fixture
def install(sim, monkeypatch):
    def write(line="pass", file="rules/__init__.py"):
        sim.write(f"{SITE}/{file}", RULES.format(line))
        importlib.invalidate_caches()

    sim.write("main.py", SCRIPT.format("rules"))
    sim.write("pyproject.toml", '[tool.sim]\ngame = "main.py"\n')
    sim.environment["PYTHONPATH"] = str(sim.path / SITE)
    monkeypatch.syspath_prepend(sim.path / SITE)
    yield write
    for name in ("rules", "wrapper"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("file", ["rules/__init__.py", "rules.py"])
def test_a_packages_globals_are_state_and_an_edit_to_it_is_reported(sim, install, file):
    install(file=file)
    sim.record("-into=rules", frames=5)
    assert sim.json("info", "run")["into"] == ["rules"]
    install("count += count == 3", file)
    played = sim.json("-playback=run", code=1)
    assert played["divergence"]["differences"][0]["field"] == "rules.count"
    assert played["changes"] == [f"the game's files: {file}"]


def test_a_recording_matches_where_the_package_is_installed_elsewhere(sim, install):
    install("globals()['art'] = __file__ + '.png'")
    sim.record("-into=rules", frames=5)
    (sim.path / "env").rename("other")
    assert sim.json("-playback=run", PYTHONPATH="other/site-packages")["result"] == "match"


def test_a_package_that_only_its_own_finder_knows_is_followed(sim, install):
    sim.write("env/.src/site-packages/code/__init__.py", RULES.format(FAULT))
    finder = f"""
        import importlib.util, sys
        class Finder:
            def find_spec(name, *_):
                file = {str(sim.path / "env/.src/site-packages/code/__init__.py")!r}
                if name == "rules":
                    return importlib.util.spec_from_file_location(name, file)
        sys.meta_path.append(Finder)
    """
    sim.write(f"{SITE}/sitecustomize.py", finder)
    sim.record("-into=rules", frames=5)
    assert "rules.count" in sim.run("-playback=run", code=1, FAULT="1")[0]


@pytest.mark.parametrize("line", ["1 / (3 - count)", "count < 3 or os.abort()"])
def test_a_crash_in_the_package_names_its_line(sim, install, line):
    install(line)
    crash = sim.record("-into=rules", code=3)["crash"]
    assert (crash["function"], crash["line"]) == ("advance", 7)


def test_the_key_in_pyproject_gives_coverage_and_the_games_shims(sim, install):
    install("globals()['drawn'] = random.Random().random(), time.time()")
    sim.write("pyproject.toml", '[tool.sim]\ngame = "main.py"\ninto = ["rules"]\n')
    (unreached,) = sim.record("-coverage", frames=5)["unreached"]
    assert unreached.endswith("rules/__init__.py:8 unused")
    assert sim.json("-playback=run")["result"] == "match"


@pytest.mark.slow
def test_check_names_a_line_of_the_package_though_a_library_imports_it(sim, install):
    install("globals()['order'] = [*{'a', 'b', 'c', 'd', 'e', 'f'}]")
    sim.write(f"{SITE}/wrapper.py", "from rules import advance")
    sim.write("main.py", SCRIPT.format("wrapper"))
    out, _ = sim.run("check", "-into=rules", "-frames=9", code=1)
    assert "hash-order" in out and "rules/__init__.py:7" in out


def test_the_api_gives_a_fresh_copy_and_then_puts_the_callers_back(sim, install, monkeypatch):
    install(FAULT)
    sim.write(f"{SITE}/wrapper.py", "from rules import advance")
    sim.write("main.py", SCRIPT.format("wrapper"))
    importlib.import_module("wrapper").advance()
    mine = sys.modules["rules"]
    record("main.py", "run", frames=5, into="rules")
    assert verify("main.py", "run").result == "match"
    monkeypatch.setenv("FAULT", "1")
    assert verify("main.py", "run").divergence.differences[0].field == "rules.count"
    assert sys.modules["rules"] is mine and mine.count == 1


def test_a_game_given_as_a_class_has_its_package_fingerprinted(sim, install):
    install()
    importlib.import_module("rules")

    class Game:
        def __init__(self, setup):
            self.x = len((sim.path / SITE / "rules/__init__.py").read_bytes())

        def update(self, inputs, dt): ...

    record(Game, "run", frames=2, into=["rules"])
    install("0")
    assert "rules/__init__.py" in verify(Game, "run").changes[0]


def test_a_class_games_objects_in_the_package_are_still_compared(sim, install):
    sim.write(f"{SITE}/rules.py", "world = []")
    update = "import rules; rules.world[:] = [self.Rock()]; rules.world[0].x = fault"
    sim.game(update, "class Rock: ...")
    sim.record("-into=rules", frames=5)
    assert "rules.world[0].x" in sim.run("-playback=run", code=1, FAULT="3")[0]


def test_a_name_in_a_recording_imports_nothing(sim, install):
    sim.write(f"{SITE}/rules/__init__.py", "open('imported', 'w').close()")
    sim.game()
    assert "did not import it" in sim.record("-into=rules", frames=2)["warnings"][0]
    assert sim.json("-playback=run")["result"] == "match"
    assert sim.json("-playback=run", PYTHONPATH="")["result"] == "match"
    assert not (sim.path / "imported").exists()


@pytest.mark.parametrize("name", ["os", "rules.inner"])
def test_a_recording_with_a_refused_name_is_refused(sim, monkeypatch, name):
    real = environment.header
    monkeypatch.setattr(environment, "header", lambda *given: replace(real(*given), into=(name,)))
    record(sim.game(), "run", frames=2)
    assert f"was recorded with -into='{name}'" in sim.refusal("-playback=run")


def test_playback_follows_the_file_until_it_is_updated(sim, install):
    install(FAULT)
    sim.record(frames=5)
    played = sim.json("-playback=run", "-into=rules", FAULT="1")
    assert played["result"] == "match" and "without -into=rules" in " ".join(played["warnings"])
    sim.run("update", "run", "-into=rules")
    assert "rules.count" in sim.run("-playback=run", code=1, FAULT="1")[0]


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("nowhere", "names no installed package"),
        ("json", "standard library"),
        ("pygame", "own shims and readers"),
        ("simreplay", "it is the recorder"),
        ("xxhash", "simreplay itself uses it"),
        ("_cffi_backend", "no Python source"),
        ("pygame-menu", "Did you mean pygame_menu?"),
        ("", "top-level package"),
    ],
)
def test_a_package_that_cannot_count_is_refused(sim, name, said):
    game = sim.game()
    assert said in sim.refusal(f"-into={name}", "-frames=1", "-render=no")
    with pytest.raises(UsageError, match=said):
        record(game, "run", frames=1, into=[name])
