import os
import random
import subprocess
import sys

import pymunk
import pytest

from simreplay.statediff import diff, snapshot


class Unit:
    def __init__(self, **fields):
        vars(self).update(fields)


def scattered(count, seed):
    """Units in an order that has nothing to do with their addresses."""
    units = [Unit() for _ in range(count)]
    random.Random(seed).shuffle(units)
    return units


def numbered(units):
    for number, unit in enumerate(units):
        unit.n = number
    return set(units)


def alike_but_for_depth(units):
    for number, unit in enumerate(units):
        unit.body = pymunk.Body(1 + number, 1)
    return set(units)


def alike_but_in_two_sets(units):
    return set(units[:8]), set(units[4:])


def rings(units):
    for ring in (units[:3], units[3:6], units[6:]):
        for unit, following in zip(ring, ring[1:] + ring[:1], strict=True):
            unit.next = following
    return set(units)


def alike_and_sharing(units):
    kinds = Unit(), Unit()
    for number, unit in enumerate(units):
        unit.kind = kinds[number < 5]
    return set(units)


def alike_but_for_their_place_in_a_space(units):
    space = pymunk.Space()
    for unit in units:
        unit.body = pymunk.Body(1, 1)
        space.add(unit.body)
    return set(units), space


def in_tuples_and_inner_sets(units):
    return {(frozenset(units[n : n + 2]), units[n + 1]) for n in range(len(units) - 1)}


@pytest.mark.parametrize(
    "arrange",
    [
        numbered,
        set,
        alike_but_for_depth,
        alike_but_in_two_sets,
        rings,
        alike_and_sharing,
        alike_but_for_their_place_in_a_space,
        in_tuples_and_inner_sets,
    ],
)
def test_no_address_reaches_the_order_of_a_set(arrange):
    worlds = [arrange(scattered(12, seed)) for seed in range(12)]
    assert len({snapshot(world).hash for world in worlds}) == 1


def test_a_change_inside_a_member_is_one_difference_though_the_order_changes():
    first, second = (scattered(30, seed) for seed in (1, 2))
    sets = Unit(all=numbered(first)), Unit(all=numbered(second))
    second[7].n = 99
    (found,) = diff(*sets).differences
    assert (found.field[:5], found.field[-3:]) == ("all{#", "}.n")
    assert (found.recorded, found.replayed) == (7, 99)


def test_an_ignored_field_does_not_order_a_set():
    def world():
        return {Unit(n=n, born=random.random()) for n in range(20)}

    assert snapshot(world(), ignore="*.born").hash == snapshot(world(), ignore="*.born").hash


def test_no_hash_seed_reaches_the_hash():
    code = (
        "import pathlib; from simreplay.statediff import snapshot\n"
        "path = pathlib.PurePosixPath('a'); words = set('abcdefgh')\n"
        "print(snapshot([words, {path, 1, 'x', frozenset(words), ('a', 'b')}]).hash)"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "123"
    }
    assert len(outputs) == 1
