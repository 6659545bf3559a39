import pytest


@pytest.fixture
def library(sim):
    """An installed library whose loop never ends."""

    def install(name):
        for module in "__init__", "app":
            sim.write(f"site-packages/{name}/{module}.py", "def run():\n    while True: pass")
        sim.environment["PYTHONPATH"] = str(sim.path / "site-packages")

    return install


@pytest.mark.parametrize("name", ["pyglet", "arcade", "pyxel"])
def test_a_game_of_another_library_is_refused_at_once(sim, library, name):
    library(name)
    sim.write("game/main.py", f"import {name}\n{name}.run()")
    message = sim.refusal("-game=game/main.py", "-monkey", "-render=no")
    assert f"{name}, which is not supported" in message and "own-loop.md" in message


def test_pygame_is_found_in_any_package_of_the_games(sim, library):
    library("pyglet")
    for package in "a", "z":
        sim.write(f"game/{package}/__init__.py", "")
    sim.write("game/inner/__init__.py", "import pygame\npygame.init()\npygame.event.wait()")
    sim.write("game/main.py", "import pyglet, inner")
    assert sim.record("-game=game/main.py", frames=3)["result"] == "ok"


def test_a_pygame_game_may_import_one_but_not_run_its_loop(sim, script, library):
    library("pyglet")
    script("import pyglet.app", "if frame == 30: pyglet.app.run()")
    assert sim.record(frames=20)["result"] == "ok"
    assert "pyglet, which is not" in sim.record(frames=40, code=2)["message"]
