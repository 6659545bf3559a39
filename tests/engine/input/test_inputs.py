import itertools
import random

import pygame
import pytest

from simreplay.engine import Inputs, UsageError
from simreplay.engine.input import keys
from simreplay.engine.input.devices import Devices
from simreplay.engine.input.inputs import Controls
from simreplay.engine.monkey import monkey


@pytest.fixture
def devices(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    pygame.display.init()
    yield Devices()
    pygame.display.quit()


def send(devices, *kinds, **fields):
    for kind in kinds:
        devices.handle(pygame.event.Event(kind, **fields))


def test_held_pressed_and_released_follow_from_two_frames():
    inputs = Inputs(Controls(frozenset("ab")), frozenset("bc"))
    answers = [
        [name for name in "abcd" if ask(name)]
        for ask in (inputs.held, inputs.pressed, inputs.released)
    ]
    assert answers == [["a", "b"], ["a"], ["c"]]
    assert inputs.held("d", "a")


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("lefft", "'left'"),
        ("K_SPACE", "'space'"),
        ("A", "'a'"),
        (276, "by name"),
        (["a"], "by name"),
        ("joy0.axis0", "axis"),
    ],
)
def test_an_unknown_name_is_an_error_with_the_nearest(name, hint):
    with pytest.raises(UsageError, match=hint):
        Inputs(Controls()).held("a", name)


def test_an_unknown_axis_is_an_error():
    with pytest.raises(UsageError, match=r"joy0\.axis1"):
        Inputs(Controls()).axis("axis1")


def test_every_key_that_pygame_names_is_known(devices):
    names = {pygame.key.name(getattr(pygame, key)) for key in dir(pygame) if key.startswith("K_")}
    assert {name for name in names if name == name.lower() and not keys.is_button(name)} <= {""}


def test_taps_shorter_than_a_frame_are_each_held_for_one(devices):
    send(devices, *[pygame.KEYDOWN, pygame.KEYUP] * 2, key=pygame.K_SPACE)
    assert ["space" in devices.controls().held for _ in range(5)] == [
        True,
        False,
        True,
        False,
        False,
    ]


def test_a_key_of_another_layout_is_named_by_its_character(devices):
    send(devices, pygame.KEYDOWN, key=ord("é"))
    assert devices.controls().held == {"é"}


def test_the_mouse_and_a_joystick_are_inputs_until_it_is_unplugged(devices):
    send(devices, pygame.MOUSEBUTTONDOWN, button=1, pos=(3, 4))
    send(devices, pygame.JOYBUTTONDOWN, instance_id=5, button=2)
    send(devices, pygame.JOYHATMOTION, instance_id=5, hat=0, value=(-1, 0))
    send(devices, pygame.JOYAXISMOTION, instance_id=5, axis=1, value=-1.00003)
    inputs = Inputs(devices.controls())
    assert inputs.controls.held == {"mouse1", "joy0.button2", "joy0.hat0.left"}
    assert (inputs.mouse, inputs.axis("joy0.axis1"), inputs.axis("joy0.axis0")) == ((3, 4), -1, 0)
    send(devices, pygame.JOYDEVICEREMOVED, instance_id=5)
    assert devices.controls() == Controls(frozenset(["mouse1"]), (), (3, 4))


def played(controls, seed=1):
    return [*itertools.islice(monkey(controls, (200, 100), seed), 5000)]


def test_the_monkey_taps_and_holds_moves_sticks_and_keeps_the_mouse_in_the_window():
    frames = played(["a", "joy0.axis0"])
    holds = [len([*run]) for held, run in itertools.groupby(frames, lambda c: bool(c.held)) if held]
    assert min(holds) <= 2 and max(holds) >= 60
    sticks = {value for controls in frames for _, value in controls.axes}
    assert (min(sticks), max(sticks)) == (-1, 1) and len(sticks) > 10
    places = {controls.mouse for controls in frames}
    assert len(places) > 100 and all(0 <= x < 200 and 0 <= y < 100 for x, y in places)


def test_the_monkey_follows_its_seed_alone_and_leaves_the_global_generator_be():
    state = random.getstate()
    assert played(["a", "b"]) == played(["b", "a"]) != played(["a", "b"], seed=2)
    assert random.getstate() == state
