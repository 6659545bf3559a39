import gc
import random

import pytest
from random_worlds import changes, upheaval, world

from simreplay.statediff import diff, interiors, memory, snapshot
from simreplay.statediff.capture import Capture

QUIET = 40  # frames, after which every sheet that can be watched is


def settled(state):
    capture = Capture()
    for _ in range(QUIET):
        last = capture(state)
    return capture, last


def plainly(state, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(memory, "USABLE", False)
        return snapshot(state)


@pytest.mark.parametrize("seed", range(0, 200, 20))
@pytest.mark.sampled(3)
def test_any_single_change_is_caught_and_named(seed):
    for number in range(seed, seed + 20):
        rng, state = random.Random(number), world(number)
        capture, before = settled(state)
        # Half of the changes would otherwise be to the physics, which has the most.
        every = changes(state, rng)
        wanted = [c for c in every if c[0].startswith("space.") == (number % 4 == 0)]
        name, make = rng.choice(wanted or every)
        make()
        after = capture(state)
        assert after.hash != before.hash, (number, name)
        assert [found.field for found in diff(before, after).differences] == [name], number


@pytest.mark.parametrize("seed", range(0, 200, 20))
@pytest.mark.sampled(3)
def test_an_unchanged_world_never_differs(seed):
    for number in range(seed, seed + 20):
        first, clutter, second = world(number), [world(number + 1)], world(number)
        assert settled(first)[1].hash == snapshot(first).hash == snapshot(second).hash, number
        assert not diff(first, second)
        assert diff(first, clutter[0])


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.sampled(2)
def test_a_kept_plan_sees_what_a_plain_walk_does(seed, monkeypatch):
    rng, state = random.Random(seed), world(seed)
    capture = Capture()
    for step in range(30):
        for _ in range(rng.choice([0, 0, 1, 2, 5, QUIET])):
            capture(state)
        for _ in range(rng.choice([1, 1, 1, 3, 20])):
            if rng.random() < 0.3:
                upheaval(state, rng)
            else:
                rng.choice(changes(state, rng))[1]()
        if rng.random() < 0.1:
            gc.collect()
        kept, plain = capture(state), plainly(state, monkeypatch)
        assert diff(plain, kept).differences == (), step


def test_the_fast_paths_are_in_use_and_give_the_plain_bytes(monkeypatch):
    from simreplay.statediff.readers import numpy_types, pymunk_shortcuts, random_types

    assert memory.USABLE
    assert interiors.USABLE
    for seed in range(60):
        state = world(seed)
        state.space.step(0.1)
        assert settled(state)[1].data == plainly(state, monkeypatch).data, seed
    assert random_types._RAW_IS_RIGHT
    assert numpy_types._RAW_IS_RIGHT
    assert [name for name, passed in pymunk_shortcuts._verdicts.items() if not passed] == []
