"""An `only` pattern covers an object by any of its names, and nothing else."""

import copy
import random
from types import SimpleNamespace as Thing

import numpy
import pytest

from simreplay.statediff import diff, snapshot
from simreplay.statediff.compare.comparison import compare


class Unit:
    def __init__(self, **fields):
        vars(self).update(fields)


def game():
    s = Thing(score=0, move=[0, 1, 0], grid=numpy.zeros((2, 3)), cells={(0, 1): 5}, tags={"fire"})
    s.me, red = Unit(hp=1, x=0, game=s), Unit(hp=2, x=0, game=s)
    s.world = Thing(players={"blue": s.me, "red": red}, game=s)
    s.twins = [Unit(hp=7, x=0) for _ in range(3)]
    s.target, s.slots = s.twins[0], [None, Unit(n=1), Unit(n=2)]
    s.flock = {Unit(age=n, x=n) for n in range(3)}
    s.leader = min(s.flock, key=lambda bird: bird.age)
    s.shots = [Unit(owner=s.me), Unit(owner=red)]
    s.ring = Unit(n=0, next=Unit(n=1))
    s.ring.next.next = s.ring
    return s


def compared(change, *only, ignore=(), limit=50):
    changed = game()
    exec(change, {"s": changed, "Unit": Unit, "numpy": numpy})
    first, second = snapshot(game()).data, snapshot(changed).data
    assert first != second
    found = compare(first, second, ignore, limit, first, only)
    assert bool(found) == bool(compare(second, first, ignore, limit, None, only))
    return found


def fields(*arguments, **options):
    return [each.field for each in compared(*arguments, **options).differences]


@pytest.mark.parametrize(
    ("pattern", "change", "names"),
    [
        ("world", "s.me.hp = 9", ["world.players['blue'].hp"]),
        ("world.players[*].hp", "s.me.hp = s.me.x = 9", ["world.players['blue'].hp"]),
        ("*.hp", "s.me.hp = s.me.x = 9", ["me.hp"]),
        ("shots", "s.me.x = 9", ["shots[0].owner.x"]),
        ("twins", "s.target.x = 9", ["twins[0].x"]),
        ("flock", "s.leader.x = -1", ["flock{#"]),
        ("ring.next", "s.ring.next.n = 9", ["ring.next.n"]),
        ("ring.next.next.n", "s.ring.n = 9", ["ring.next.next.n"]),
        ("me.game.score", "s.score = 9", ["me.game.score"]),
        ("*", "s.score = 9", ["score"]),
        # What comes or goes.
        ("world", "del s.world.players['blue']", ["world.players['blue']"]),
        ("shots[*].owner.hp", "del s.shots[1]", ["shots[1]"]),
        ("me.hp", "s.me = None", ["me"]),
        ("me.mana", "s.me.mana = 1", ["me.mana"]),
        ("*.hp", "s.move.append(Unit(hp=1))", ["move[3].hp"]),
        ("*.hp", "del s.twins[2]", ["twins[2].hp"]),
        ("*.hp", "del s.me.hp", ["me.hp"]),
        ("world*.hp", "del s.world.players['blue']", ["world.players['blue'].hp"]),
        ("slots[*].n", "s.slots.append(s.slots.pop(0))", ["slots[0]", "slots[2]", "slots[1].n"]),
        ("move[1]", "del s.move[0]", ["move[1]"]),
        ("cells[*]", "s.cells = {(0, 2): 5}", ["cells[(0, 1)]", "cells[(0, 2)]"]),
        ("tags{'ice'}", "s.tags = {'ice'}", ["tags{'ice'}"]),
        ("world", "s.world.players['blue'] = s.world.players.pop('blue')", ["world.players"]),
        # Links that point elsewhere.
        ("target", "s.target = s.twins[1]", ["target"]),
        ("*.hp", "s.target = s.world.players['red']", ["target.hp"]),
        ("me.hp", "s.me = s.world.players['red']", ["me.hp"]),
        ("world", "s.world.game = s.world", ["world.game"]),
        # Arrays.
        ("grid[1, 2]", "s.grid += 1", ["grid[1, 2]"]),
        ("grid[*]", "s.grid[0, 1] = 1", ["grid[0, 1]"]),
        ("grid[*]", "s.grid = numpy.zeros((3, 3))", ["grid.shape"]),
    ],
)
def test_a_covered_difference_is_found_under_a_name_that_the_pattern_covers(pattern, change, names):
    found = fields(change, pattern)
    assert len(found) == len(names) and all(map(str.startswith, found, names)), found


@pytest.mark.parametrize(
    ("pattern", "change"),
    [
        ("*score", "s.move = [1, 0, 1]; s.twins.pop(); s.me = None; s.flock.pop()"),
        ("*.hp", "s.shots.pop()"),
        ("*.hp", "s.target = s.twins[1]"),
        ("*.age", "for bird in s.flock: bird.x = -bird.x"),
        ("flock[*].age", "for bird in s.flock: bird.x = 2 - bird.x"),
        ("world", "s.me = s.world.players['red']"),
        ("world", "s.me = copy = Unit(**vars(s.me))"),
        ("world", "s.shots.reverse()"),
        ("twins", "s.target = s.twins[1]"),
        ("target", "s.twins.insert(0, Unit(hp=7, x=1))"),
        ("twins[0]", "s.twins.pop()"),
        ("world.players['red']", "s.world.players['green'] = s.world.players.pop('blue')"),
        ("move[1]", "s.move = [1, 1, 1, 0]"),
        ("grid[1, 2]", "s.grid[0] = 1"),
        ("tags{'fire'}", "s.tags.add('air')"),
    ],
)
def test_what_a_pattern_does_not_cover_is_no_difference(pattern, change):
    assert fields(change, pattern) == []


@pytest.mark.parametrize("pattern", ["world", "world.*", "me", "world.players[*]", "world*score"])
def test_a_link_back_to_the_game_does_not_cover_the_whole_game(pattern):
    assert fields("s.score = 9", pattern) == []


def test_values_that_change_places_differ_even_if_other_links_change_places_with_them():
    def players(first, second):
        p1, p2 = Unit(score=first), Unit(score=second)
        ranking = sorted([p1, p2], key=lambda player: player.score)
        return snapshot(Thing(p1=p1, p2=p2, ranking=ranking)).data

    found = compare(players(0, 1), players(1, 0), only=["*score"])
    assert [each.field for each in found.differences] == ["p1.score", "p2.score"]


def test_a_link_that_leads_back_under_one_name_is_still_followed_under_another():
    def world(x):
        maker = Unit(x=x)
        maker.tool = Unit(maker=maker)
        return snapshot(Thing(smiths=[maker, Unit(tool=maker.tool)])).data

    assert not compare(world(0), world(1), only=["smiths[0].tool"])
    assert compare(world(0), world(1), only=["smiths[*].tool"])


def test_one_pattern_does_not_hide_what_another_covers():
    assert fields("s.score = 9", "world", "world.game.score") == ["world.game.score"]


def test_an_ignored_name_covers_nothing_and_the_objects_other_names_still_do():
    assert fields("s.me.hp = 9", "world", ignore=["me"]) == ["world.players['blue'].hp"]
    for pattern in ("me.hp", "world.players[*].hp", "world.players"):
        assert fields("s.me.hp = 9", "world", ignore=[pattern]) == []
    assert fields("s.move.append(0)", "move", ignore=["move[*]"]) == ["move[3]"]


def test_only_covered_differences_are_counted_and_fill_the_list():
    found = compared("s.grid += 1; s.score = 9; s.me.x = s.me.hp = 9", "world", limit=1)
    assert (found.count, found.differences[0].field[:5]) == (2, "world")
    assert compared("s.grid += 1; s.score = 9", "grid", limit=1).count == 6


def tangle(rng):
    """Objects that hold each other by attributes, lists and dicts, in cycles too."""
    units = [Unit(hp=n, x=rng.randrange(2)) for n in range(7)]
    for unit in units:
        for name in rng.sample("abc", rng.randint(1, 2)):
            some = rng.sample(units, 2)
            setattr(unit, name, rng.choice([some[0], some, {"k": some[0]}]))
    return units


def names(unit, name="", passed=()):
    """Each object under each name that passes no object twice."""
    yield name, unit
    for key in {*"abc"} & {*vars(unit)}:
        held = getattr(unit, key)
        items = (
            held.items() if type(held) is dict else enumerate(held) if type(held) is list else ()
        )
        for label, other in [(f"[{k!r}]", v) for k, v in items] or [("", held)]:
            if other and other not in (*passed, unit):
                yield from names(other, f"{name}.{key}{label}", (*passed, unit))


@pytest.mark.parametrize("seed", range(0, 90, 30))
@pytest.mark.slow
def test_in_any_tangle_only_and_ignore_hide_no_change_that_they_should_show(seed):
    for rng in map(random.Random, range(seed, seed + 30)):
        units = tangle(rng)
        every = sorted(names(units[0]), key=lambda pair: pair[0])
        pattern = rng.choice(every)[0] or ".hp"
        for number in range(len(units)):
            changed = copy.deepcopy(units)
            changed[number].hp = -1
            own = [f"{name}.hp" for name, unit in every if unit is units[number]]
            covered = [name.startswith(pattern) for name in own]
            sides = snapshot(units[0]), snapshot(changed[0])
            found = compare(sides[0].data, sides[1].data, only=[pattern])
            assert [each.replayed for each in found.differences] in ([-1], [-1] * any(covered))
            assert all(f".{each.field}".startswith(pattern) for each in found.differences)
            assert not compare(sides[0].data, sides[1].data, only=[f"{pattern}*.x"])
            cut = copy.deepcopy(units)
            exec(f"top{pattern} = None", {"top": cut[0]})
            if pattern != ".hp" and any(unit is cut[number] for _, unit in names(cut[0])):
                assert diff(*sides, ignore=pattern) and diff(units[0], changed[0], ignore=pattern)
