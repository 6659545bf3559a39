"""The monkey clicks where a library reads the mouse for the game, and nowhere else."""

import sys

import pytest

from simreplay.playback import record

WIDGETS = """
import pygame
from pygame.locals import MOUSEBUTTONDOWN

class Theme:
    events = {MOUSEBUTTONDOWN: "click"}

class Button:
    def handle(self, event):
        return event.type == MOUSEBUTTONDOWN

def poll():
    return pygame.mouse.get_pressed()[0]

def aim():
    return pygame.mouse.get_pos(), pygame.key.get_pressed()

def mainloop(each_frame):
    while True:
        each_frame(pygame.MOUSEBUTTONUP)
        pygame.display.flip()

theme, spare = Theme(), Button()
"""
# The game names nothing of the mouse, or the monkey would click for that reason.
LOG = """
def log():
    events = pygame.event.get()
    for event in events:
        print("=", pygame.time.get_ticks(), pygame.event.event_name(event.type), event.dict)
    return events
"""
USES = {
    "given each event": ("import widgets", "for event in log(): widgets.spare.handle(event)"),
    "polling": ("import widgets", "log(); widgets.poll()"),
    "its own loop": ("import widgets; widgets.mainloop(lambda _: log())", "pass"),
    "imported late": ("", "log()\nif frame > 300: import widgets; widgets.poll()"),
}


@pytest.fixture
def events(sim, script):
    """Records a game, and returns the events that it got."""
    sim.write("site-packages/widgets.py", WIDGETS)
    sim.environment["PYTHONPATH"] = str(sim.path / "site-packages")

    def play(before, loop, *flags):
        script(LOG + before, loop)
        out, _ = sim.run("-record=run", "-frames=600", "-monkey", "-render=no", "-seed=7", *flags)
        return [line for line in out.splitlines() if line.startswith("=")]

    return play


def without_mouse(lines):
    return [line for line in lines if "Mouse" not in line]


@pytest.mark.parametrize("use", USES)
@pytest.mark.sampled(3)
def test_the_monkey_clicks_for_a_library_that_reads_the_mouse(sim, events, use):
    found = events(*USES[use])
    assert any("MouseButtonDown" in line for line in found)
    assert sim.json("-playback=run")["result"] == "match"


def test_late_clicks_repeat_and_leave_the_keys_as_they_were(events):
    found = events(*USES["imported late"])
    assert found == events(*USES["imported late"], "-coverage")
    assert found != without_mouse(found) == events("", "log()")


def test_a_library_that_reads_no_clicks_for_the_game_changes_no_input(events):
    assert events("import widgets", "log(); widgets.aim()") == events("", "log()")


def test_keys_that_are_named_are_all_that_is_pressed(events):
    found = events(*USES["polling"], "-keys=a")
    assert found and found == without_mouse(found)


def test_a_run_that_ends_on_a_traced_frame_leaves_no_trace_function(sim, script, monkeypatch):
    sim.write("site-packages/unused_widgets.py", WIDGETS)
    monkeypatch.syspath_prepend(sim.path / "site-packages")
    before, game = sys.gettrace(), script("import unused_widgets", "if frame == 5: sys.exit()")
    try:
        assert record(game, "run", frames=9, seed=1).ending == "done"
    finally:
        sys.modules.pop("unused_widgets", None)
    assert sys.gettrace() is before
