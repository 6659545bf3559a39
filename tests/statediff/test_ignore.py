import copy
from types import SimpleNamespace as Thing

import pymunk
import pytest

from simreplay.statediff import diff, snapshot


def game():
    return Thing(
        sparks=[1],
        sparkle=1,
        cache=1,
        enemies=[Thing(x=1, cache=1, kids=[Thing(x=1)]), Thing(x=1)],
        stats={"fps": 1, "score": 1},
        ball=pymunk.Body(1, 1),
    )


CASES = [
    ("sparks", "sparks.append(2)", "sparkle += 1"),
    ("spark*", "sparkle += 1", "cache += 1"),
    ("sparks[*]", "sparks[0] += 1", "sparks.append(2)"),
    ("*.cache", "enemies[0].cache += 1", "enemies[0].x += 1"),
    ("*.cache", "cache += 1", "sparkle += 1"),
    ("*.cache", "enemies[1].cache = [1]", "enemies[1].cached = 1"),
    ("enemies[*].x", "enemies[1].x += 1", "enemies[0].kids[0].x += 1"),
    ("enemies[1].x", "enemies[1].x += 1", "enemies[0].x += 1"),
    ("enemies[0]", "enemies[0].kids.clear()", "enemies[1].x += 1"),
    ('stats["fps"]', "stats['fps'] += 1", "stats['score'] += 1"),
    ("ball.velocity", "ball.velocity = 1, 1", "ball.position = 1, 1"),
    ("ball.velocity.x", "ball.velocity = 1, 0", "ball.velocity = 0, 1"),
]


def changed(statement):
    state = game()
    exec(f"state.{statement}")
    return state


@pytest.mark.parametrize(("pattern", "covered", "not_covered"), CASES)
def test_a_pattern_keeps_what_it_covers_out_of_the_hash_and_nothing_else(
    pattern, covered, not_covered
):
    plain, quiet, loud = (
        snapshot(state, ignore=[pattern])
        for state in (game(), changed(covered), changed(not_covered))
    )
    assert quiet.hash == plain.hash != loud.hash
    assert diff(plain, loud, ignore=[pattern])


@pytest.mark.parametrize(("pattern", "covered", "not_covered"), CASES)
def test_a_pattern_applies_to_snapshots_taken_without_it(pattern, covered, not_covered):
    plain, quiet, loud = map(snapshot, (game(), changed(covered), changed(not_covered)))
    assert diff(plain, quiet)
    assert not diff(plain, quiet, ignore=[pattern])
    assert diff(plain, loud, ignore=[pattern])


def test_an_object_behind_an_ignored_field_is_still_compared_where_else_it_is_held():
    hero = Thing(hp=1)
    first = Thing(camera=hero, party=[hero])
    second = copy.deepcopy(first)
    second.camera.hp = 2
    for sides in ((first, second), (snapshot(first), snapshot(second))):
        assert [d.field for d in diff(*sides, ignore=["camera"]).differences] == ["party[0].hp"]


def test_the_keys_of_a_dict_at_the_root_are_ignored_by_their_bare_names():
    first, second = ({"sparks": [n], "hp": 1} for n in (1, 2))
    assert snapshot(first, ignore="sparks").hash == snapshot(second, ignore="sparks").hash
