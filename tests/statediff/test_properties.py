"""The compiled walker, with all that it remembers, writes the bytes of a fresh plain one."""

import decimal
import enum
import gc
import random
import struct
import types
import weakref

import pytest
from random_worlds import Thing, changes, upheaval, world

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
    is_large = False
    for step in range(30):
        for _ in range(pace.choice([0, 0, 1, 2, 5, QUIET])):
            capture(sides[0][1])
        for rng, state in sides:
            # It is slow to list the changes that a large world can have.
            for _ in range(1 if is_large else rng.choice([1, 1, 1, 3, 20])):
                if rng.random() < (0.7 if is_large else 0.3):
                    upheaval(state, rng)
                else:
                    rng.choice(changes(state, rng))[1]()
        if pace.random() < 0.1:
            gc.collect()
        kept, plain = capture(sides[0][1]), Capture(ignore=ignore, walker="plain")(sides[1][1])
        assert (kept.hash, kept.parts) == (plain.hash, plain.parts), (step, diff(plain, kept))
        is_large = kept.size > 30_000


def reuse_a_tuples_address(state):
    address, state.items[0] = id(state.items[0]), None
    made = [(number, number) for number in range(50)]
    [state.items[0]] = (pair for pair in made if id(pair) == address)


def move_an_attribute(state):
    del state.side.LEFT.flag
    state.side.RIGHT.flag = 1


@pytest.mark.parametrize("length", [1, 300])
@pytest.mark.parametrize(
    "change",
    [
        reuse_a_tuples_address,
        move_an_attribute,
        lambda state: state.pairs.insert(0, state.pairs[1][0]),
        lambda state: state.packer.__init__("d"),
        lambda state: state.items.extend([2**63, 2**64 - 1, 2**64, -(2**63) - 1]),
    ],
)
def test_a_change_that_leaves_addresses_as_they_were_is_seen(change, length):
    side = enum.Enum("Side", "LEFT RIGHT")
    side.LEFT.flag = 1
    state = types.SimpleNamespace(side=side, sides=[*side], packer=struct.Struct("i"))
    state.items = [(Thing(), 0), *range(length - 1)]
    state.pairs = [(Thing(), *[0] * 70) for _ in range(2)]
    state.pairs[0][0].x, state.pairs[1][0].x, state.bag = 1, 2, {*state.pairs}
    capture, before = settled(state)
    change(state)
    assert before.hash != capture(state).hash == Capture(walker="plain")(state).hash


def test_a_module_that_the_game_drops_dies_with_what_it_holds():
    state = [types.ModuleType("level")]
    state[0].boss = Thing()
    capture, boss = settled(state)[0], weakref.ref(state[0].boss)
    state.clear()
    assert capture(state) and boss() is None


def test_values_that_keep_changing_do_not_make_the_walker_forget_the_rest():
    state = [[Thing() for _ in range(500)], []]
    capture, _ = settled(state)
    walker = capture._walker
    for frame in range(60):
        state[1][:] = (decimal.Decimal(frame * 500 + number) for number in range(500))
        last = capture(state)
    assert capture._walker is walker and last.hash == Capture(walker="plain")(state).hash
