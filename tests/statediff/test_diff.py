import math
import random
import threading
import weakref
from types import SimpleNamespace as Thing

import numpy
import pymunk
import pytest

from simreplay.statediff import StateError, diff, register, snapshot


def told(first, second, **options):
    return [(d.field, d.change) for d in diff(first, second, **options).differences]


def enemies(count):
    return [Thing(number=n, position=[n, 0.5]) for n in range(count)]


def test_a_float_difference_gives_both_values_and_how_far_apart_they_are():
    near = math.nextafter(math.nextafter(1.0, 2), 2)
    (found,) = diff(Thing(x=1.0), Thing(x=near)).differences
    assert (found.recorded, found.replayed, found.distance, found.ulps) == (1.0, near, 2**-51, 2)


def test_last_place_units_count_across_zero_and_in_an_arrays_own_precision():
    assert diff([-5e-324], [5e-324]).differences[0].ulps == 2
    one = numpy.ones(1, "f4")
    assert diff(one, numpy.nextafter(one, 2 * one)).differences[0].ulps == 1


def test_an_inserted_item_is_one_difference():
    longer = enemies(1000)
    longer.insert(3, Thing(number=-1, position=[]))
    assert told(Thing(all=enemies(1000)), Thing(all=longer)) == [("all[3]", "inserted")]


def test_a_removed_item_is_one_difference_beside_the_others():
    shorter = enemies(1000)
    del shorter[3]
    shorter[500].position[1] = 0.25
    expected = [("all[3]", "removed"), ("all[501].position[1]", "changed")]
    assert told(Thing(all=enemies(1000)), Thing(all=shorter)) == expected


def test_a_removal_is_found_among_items_that_have_all_changed():
    first, second = ([Thing(name=n, age=age) for n in range(9)] for age in (1, 2))
    del second[4]
    assert told(Thing(all=first), Thing(all=second))[0] == ("all[4]", "removed")


def test_a_trail_that_has_rolled_on_by_one_is_two_differences():
    assert diff([*range(1000)], [*range(1, 1001)]).count == 2


def test_a_body_removed_from_a_space_does_not_shift_the_rest():
    def pile(skipped):
        space = pymunk.Space()
        for number in set(range(50)) - {skipped}:
            body = pymunk.Body(1, 1)
            body.position = number, 0
            space.add(body, pymunk.Circle(body, 1))
        return Thing(space=space)

    expected = [("space.bodies[7]", "removed"), ("space.shapes[7]", "removed")]
    assert told(pile(None), pile(7)) == expected


def test_an_object_takes_the_name_with_the_fewest_steps_and_ties_go_to_the_first():
    def game(hp):
        hero = Thing(hp=hp)
        return Thing(party=[hero], player=hero, focus=hero)

    assert told(game(1), game(2)) == [("player.hp", "changed")]


def test_a_link_to_another_object_is_one_difference_even_if_the_two_are_equal():
    def game(index):
        all = [Thing(hp=1), Thing(hp=1), Thing(hp=2)]
        return Thing(target=all[index], all=all)

    for other in (1, 2):
        (found,) = diff(game(0), game(other)).differences
        assert (found.field, found.recorded) == ("target", "<SimpleNamespace all[0]>")
        assert found.replayed == f"<SimpleNamespace all[{other}]>"


def test_a_shared_list_differs_from_two_equal_ones_but_a_shared_tuple_does_not():
    shared, pair = [1], (1, [])
    assert told(Thing(a=shared, b=shared), Thing(a=[1], b=[1])) == [("b", "changed")]
    assert not diff(Thing(a=pair, b=pair), Thing(a=pair, b=(1, pair[1])))


def test_a_large_tuple_that_many_share_is_stored_once():
    tiles = tuple(range(5000))
    assert len(snapshot([Thing(tiles=tiles) for _ in range(200)]).data) < 60_000


def test_the_count_is_exact_though_the_list_is_cut():
    found = diff(numpy.zeros(100_000), numpy.ones(100_000))
    assert (found.count, len(found.differences)) == (100_000, 50)


def test_the_keys_of_a_dict_at_the_root_are_named_like_attributes():
    assert told({"score": 1, 2: 0}, {"score": 2, 2: 1}) == [
        ("score", "changed"),
        ("state()[2]", "changed"),
    ]


def test_the_likeliest_origin_comes_first():
    def game(x, speed, draws):
        body, rng = pymunk.Body(1, 1), random.Random(1)
        body.position, body.velocity = (x, 0), (x, 0)
        rng.getrandbits(32 * draws)
        return Thing(body=body, x=x, rng=rng, deep=Thing(speed=speed))

    found = told(game(2, 1, 1), game(3, 2, 2), before=snapshot(game(1, 1, 1)))
    order = ["deep.speed", "rng", "x", "body.velocity.x", "body.position.x"]
    assert [field for field, _ in found] == order


def test_a_chain_far_deeper_than_the_recursion_limit_is_compared():
    def chain(last):
        link = Thing(n=last)
        for _ in range(3000):
            link = Thing(next=link)
        return link

    assert told(chain(1), chain(2)) == [("next." * 3000 + "n", "changed")]


def test_a_registered_reader_decides_what_is_compared():
    class Timer:
        def __init__(self, left):
            self.left, self.started = left, random.random()

    class Fuse(Timer):
        pass

    register(Timer, lambda timer: {"left": timer.left})
    assert not diff(Thing(fuse=Fuse(1)), Thing(fuse=Fuse(1)))
    assert told(Thing(fuse=Fuse(1)), Thing(fuse=Fuse(2))) == [("fuse.left", "changed")]


def test_a_reader_that_fails_is_named():
    class Broken:
        pass

    register(Broken, lambda _: 1 / 0)
    with pytest.raises(StateError, match=r"Broken raised ZeroDivisionError"):
        snapshot([Broken()])


def test_a_key_whose_text_would_be_vast_is_named_by_its_place():
    key = (1,)
    for _ in range(3):
        key = (key,) * 20
    assert told({key: 1}, {key: 2}) == [("state()[#0]", "changed")]


def test_diff_lists_what_it_could_not_compare_on_either_side_and_that_is_no_difference():
    def listed(*sides, **options):
        return [(each.field, each.count) for each in diff(*sides, **options).uncompared]

    one, two = ({"locks": [threading.Lock() for _ in range(n)]} for n in (2, 3))
    assert not diff(one, one)
    assert listed(one, one) == listed(snapshot(one), snapshot(one)) == [("locks[*]", 2)]
    assert listed(one, two) == listed(two, {}) == listed({}, two) == [("locks[*]", 3)]
    assert listed(snapshot(one), snapshot(two), ignore="locks") == []
    member = threading.Event()
    weak = {"seen": weakref.WeakSet([member])}
    assert listed(weak, weak) == listed(snapshot(weak), {}) == [("seen", 1)]
    assert listed(weak | {"held": member}, {}) == []
