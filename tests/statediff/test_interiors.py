"""The watch reads the words of containers, and must see whatever a plain walk sees."""

import random

import pytest

from simreplay.statediff import interiors, memory, snapshot
from simreplay.statediff.capture import Capture

NAMES = [f"n{number}" for number in range(12)]


def plain_data(state, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(memory, "USABLE", False)
        return snapshot(state).data


def changes_to_a_dict(mapping, keys, rng):
    def move_to_end():
        mapping[key] = mapping.pop(key, 0)

    def rename():
        mapping[rng.choice(keys)] = mapping.pop(key, 0)

    def rebuild():
        items = [*mapping.items()]
        mapping.clear()
        mapping.update(reversed(items))

    def rename_the_last():
        mapping[key] = mapping.popitem()[1] if mapping else 0

    def grow_and_shrink():
        mapping.update(dict.fromkeys(new := [f"t{n}" for n in range(rng.choice([1, 8]))]))
        for each in new:
            del mapping[each]

    key = rng.choice(keys)
    new = rng.choice([None, 1, rng.random(), [rng.random()]])
    put, remove = lambda: mapping.update({key: new}), lambda: mapping.pop(key, 0)
    return [put, put, put, remove, move_to_end, rename, rebuild, rename_the_last, grow_and_shrink]


def changes(state, rng):
    def swap():
        state.members.symmetric_difference_update({*sorted(state.members)[:1], rng.randrange(99)})

    def set_again():
        value = getattr(state.thing, name, 0)
        state.thing.__dict__.pop(name, None)
        setattr(state.thing, rng.choice([name, *NAMES[:3]]), value)

    name, items = rng.choice(NAMES), state.items
    return rng.choice(
        [
            changes_to_a_dict(state.named, NAMES, rng),
            changes_to_a_dict(state.mixed, [*NAMES[:4], *range(1000, 1008)], rng),
            [set_again, lambda: setattr(state.thing, name, rng.random())],
            changes_to_a_dict(vars(state.other), NAMES, rng)[:6],
            [swap, lambda: state.members.add(rng.randrange(99)), state.members.clear],
            [items.reverse, lambda: items.append(rng.random()), lambda: items and items.pop(0)],
            [lambda: setattr(state, "pair", (state.items, *[rng.random()] * rng.randrange(3)))],
        ]
    )


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.sampled(6)
def test_every_change_to_a_watched_container_is_seen(seed, monkeypatch):
    class Thing:
        pass

    class State:
        def __init__(self):
            self.named, self.mixed, self.members, self.items, self.pair = {}, {}, set(), [], ()
            self.thing, self.other = Thing(), Thing()

    rng, state, capture, watched = random.Random(seed), State(), Capture(), 0
    for step in range(250):
        for sheet in capture.walker.sheets:
            sheet.patience = 1
        for _ in range(2):
            capture(state)
        watched += all(sheet.is_watched for sheet in capture.walker.sheets)
        for _ in range(rng.choice([1, 1, 2])):
            rng.choice(changes(state, rng))()
        assert capture(state).data == plain_data(state, monkeypatch), step
    assert watched > 200


def test_a_key_that_takes_the_address_of_an_ignored_one_is_seen():
    x, grid, ignore = 1, {}, ["[(1, 2)]"]
    grid[x, 2] = "wall"
    capture = Capture(ignore=ignore)
    for _ in range(5):
        capture(grid)
    grid.clear()
    grid[x, 3] = "wall"
    assert capture(grid).data == snapshot(grid, ignore=ignore).data


def test_without_known_layouts_containers_are_read_and_not_watched(monkeypatch):
    monkeypatch.setattr(interiors, "USABLE", False)
    state, capture = {"scores": [1, 2]}, Capture()
    for _ in range(5):
        capture(state)
    assert not any(sheet.is_watched for sheet in capture.walker.sheets)
    state["scores"][1] = 3
    assert capture(state).data == plain_data(state, monkeypatch)


def build_its_dict_and_lose_one(moth):
    vars(moth).pop("y")


def lose_one(moth):
    del moth.y


def swap_a_name(moth):
    moth.z = moth.y
    del moth.y


def take_another_dict(moth):
    moth.__dict__ = {"x": moth.x}


@pytest.mark.parametrize(
    "change", [build_its_dict_and_lose_one, lose_one, swap_a_name, take_another_dict, vars]
)
@pytest.mark.parametrize("row", [0, 50, 99])
def test_one_odd_object_among_many_is_read_by_its_own_names(change, row, monkeypatch):
    class Moth:
        def __init__(self, n):
            self.x, self.y = n, -n

    moths, capture = [Moth(n + 1) for n in range(100)], Capture()
    capture(moths)
    change(moths[row])
    assert capture(moths).data == plain_data(moths, monkeypatch)


def test_a_default_in_the_class_does_not_pass_for_an_attribute_among_many_objects(monkeypatch):
    class Moth:
        y = 1

        def __init__(self):
            self.x, self.y = 0, 1

    moths, capture = [Moth() for _ in range(100)], Capture()
    capture(moths)
    swap_a_name(moths[50])
    assert capture(moths).data == plain_data(moths, monkeypatch)
