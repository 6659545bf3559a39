"""A divergence in a library's private state names the library, and an -ignore that works."""

import shlex

import pytest

WIDGETS = """
import os

class Stats:
    def __init__(self):
        self.started = os.getpid()

class Widget:
    def __init__(self):
        self._token = os.getpid()

class Window:
    def __init__(self):
        self._stats, self.__key = Stats(), str(os.getpid())
        self._ids = self._same_ids = [os.getpid()]

class Box:
    def __init__(self, held):
        self._held, self.shown = held, None
"""
SCRIPT = """
import os, pygame, pymunk, widgets
class Hero:
    def __init__(self, health): self.health = health
class Panel(widgets.Widget): ...
def body(x):
    made = pymunk.Body(1, 1)
    made.position = x, 0
    return made
pygame.display.set_mode((8, 8))
made = []
{}
for frame in range(99):
    {}
    pygame.display.flip()
"""


@pytest.fixture
def diverge(sim):
    """Records a script, and returns the divergence of its playback."""
    sim.write("site-packages/widgets.py", WIDGETS)
    sim.write("pyproject.toml", '[tool.sim]\ngame = "main.py"\n')
    sim.environment["PYTHONPATH"] = str(sim.path / "site-packages")

    def play(before, loop="pass", *flags):
        sim.write("main.py", SCRIPT.format(before, loop))
        sim.record(*flags, frames=10)
        return sim.json("-playback=run", code=1)["divergence"]

    return play


@pytest.mark.parametrize("flags", [(), ("-slim",)])
def test_the_suggested_flag_makes_the_playback_match(sim, diverge, flags):
    found = diverge("ok = widgets.Widget()", "if frame == 5: made.append(Panel())", *flags)
    assert found["libraries"] == [{"library": "widgets", "ignore": ["*._token"]}]
    out, _ = sim.run("-playback=run", code=1)
    assert "Private state of the library widgets differs." in out
    suggested = shlex.split(out.partition("depend on it, pass ")[2].splitlines()[0])
    assert sim.json("-playback=run", *suggested)["result"] == "match"


@pytest.mark.parametrize(
    ("before", "patterns"),
    [
        (
            "many = [widgets.Widget() for _ in range(60)]; deep = [[widgets.Window()]]",
            ["*._token", "*._Window__key", "*._ids", "*._stats.started", "*._same_ids"],
        ),
        ("made += [widgets.Widget()]; later = lambda hero: hero._token", ["main.made[*]._token"]),
    ],
)
def test_the_patterns_cover_all_of_the_librarys_and_none_of_the_games(
    sim, diverge, before, patterns
):
    [found] = diverge(before)["libraries"]
    assert sorted(found["ignore"]) == sorted(patterns)
    assert sim.json("-playback=run", *(f"-ignore={x}" for x in patterns))["result"] == "match"


@pytest.mark.parametrize(
    "before",
    [
        "box = widgets.Box(Hero(os.getpid()))",
        "box = widgets.Box(body(os.getpid()))",
        "box = widgets.Box([pygame.Rect(os.getpid(), 0, 1, 1)])",
        "box = widgets.Box({os.getpid(): Hero(1)})",
        "box = widgets.Box(1); box._mine = os.getpid()",
        "box = widgets.Box(1); box.shown = os.getpid()",
        "hero = Hero(1); hero._token = os.getpid()",
        "panel = Panel(); panel._token = os.getpid()",
    ],
)
@pytest.mark.sampled(4)
def test_nothing_is_suggested_that_would_hide_the_games_state(diverge, before):
    assert "libraries" not in diverge(before)


def test_a_package_that_counts_as_the_games_is_no_library(diverge):
    assert "libraries" not in diverge("ok = widgets.Widget()", "pass", "-into=widgets")


@pytest.mark.slow
def test_a_slim_recording_that_cannot_be_rebuilt_must_be_made_again(sim, diverge):
    found = diverge("many = [widgets.Widget() for _ in range(900)]", "pass", "-slim")
    assert (found["complete"], found["libraries"][0]["ignore"]) == (False, ["*._token"])
    assert "record again with" in sim.run("-playback=run", code=1)[0]
    sim.record("-slim", "-ignore=*._token", frames=10)
    assert sim.json("-playback=run")["result"] == "match"


@pytest.mark.slow
@pytest.mark.parametrize("command", ["check", "explain"])
def test_check_and_explain_name_the_library_in_a_class_game(sim, diverge, command):
    sim.game("import widgets; self.widget = widgets.Widget()")
    sim.record(frames=5)
    assert "-ignore=*._token" in sim.run(command, "run", code=1)[0]
    assert sim.json(command, "run", code=1)["divergence"]["libraries"][0]["library"] == "widgets"
