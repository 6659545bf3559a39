"""The compiled walker, with all that it remembers, writes the bytes of a fresh plain one."""

import gc
import random

import pytest
from random_worlds import changes, upheaval, world

from simreplay.statediff import diff, snapshot
from simreplay.statediff.capture import Capture

QUIET = 40  # frames, after which every row that can have a memo has one
PATTERNS = [(), ("*.f1",), ("f0[1]", "*.position.x", "f2[*]", "*['k1']", "*.y")]


def settled(state, **options):
    capture = Capture(**options)
    for _ in range(QUIET):
        last = capture(state)
    return capture, last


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


@pytest.mark.parametrize("walker", ["compiled", "public"])
@pytest.mark.parametrize("seed", range(30))
@pytest.mark.sampled(5)
def test_a_walker_that_remembers_writes_the_bytes_of_a_fresh_plain_one(seed, walker):
    # The plain walker builds every object's dict, so it is given a world of its own.
    ignore, sides = PATTERNS[seed % 3], [(random.Random(seed), world(seed)) for _ in range(2)]
    capture, pace = Capture(ignore=ignore, walker=walker), random.Random(seed)
    for step in range(30):
        for _ in range(pace.choice([0, 0, 1, 2, 5, QUIET])):
            capture(sides[0][1])
        for rng, state in sides:
            for _ in range(rng.choice([1, 1, 1, 3, 20])):
                if rng.random() < 0.3:
                    upheaval(state, rng)
                else:
                    rng.choice(changes(state, rng))[1]()
        if pace.random() < 0.1:
            gc.collect()
        kept, plain = capture(sides[0][1]), Capture(ignore=ignore, walker="plain")(sides[1][1])
        assert (kept.hash, kept.parts) == (plain.hash, plain.parts), (step, diff(plain, kept))
