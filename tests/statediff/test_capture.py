import collections
import functools
import gc
import logging
import math
import random
import sys
import threading
import weakref

import pygame
import pymunk
import pytest

from simreplay.statediff import diff, snapshot
from simreplay.statediff.capture import Capture
from simreplay.statediff.compare.decode import decode
from simreplay.statediff.compare.survey import SnapshotSurvey
from simreplay.statediff.errors import SnapshotError
from simreplay.statediff.namespaces import Namespace


class Thing:
    def __init__(self, **fields):
        for name, value in fields.items():
            setattr(self, name, value)


def settled(state, **options):
    capture = Capture(**options)
    for _ in range(40):
        capture(state)
    return capture


def work(capture, state):
    """How many rows one frame reads from their objects, and whether it walks the world."""
    walker = capture._walker
    rows, walks = walker.rows_read, walker.walks
    assert capture(state).parts == snapshot(state).parts
    return walker.rows_read - rows, walker.walks > walks


class Player(Thing):
    pass


class Shot(Thing):
    pass


class Tagged(collections.namedtuple("Tagged", "n")):
    def tag(self, value):
        self.value = value
        return self


def arena():
    space = pymunk.Space()
    space.add(pymunk.Segment(space.static_body, (0, 0), (1, 1), 1))
    tiles = [[0] * 50 for _ in range(50)]
    return Thing(player=Player(x=0.0), shots=[Shot(x=0)], tiles=tiles, space=space)


def test_a_steady_frame_reads_only_what_changes_and_follows_the_plan():
    state = arena()
    capture = settled(state)
    for _ in range(50):
        state.player.x += 1
        assert work(capture, state) in ((1, False), (2, False))  # the top may be read too


def test_a_spawn_reads_only_its_own_part():
    state = arena()
    capture = settled(state)
    state.shots.append(Shot(x=1))
    rows, has_walked = work(capture, state)
    assert has_walked and rows <= 6


def ball(space):
    body = pymunk.Body(1, 1)
    body.position = 10 * len(space.bodies), 0
    space.add(body, pymunk.Circle(body, 1))
    return body


def sprite(group):
    made = pygame.sprite.Sprite(group)
    made.rect = pygame.Rect(1, 2, 3, 4)
    return made


#: What holds them all, how to make one, and how to move it.
MOVERS = {
    "Body": (pymunk.Space, ball, lambda x: setattr(x, "angle", x.angle + 1)),
    "Sprite": (pygame.sprite.Group, sprite, lambda x: x.rect.move_ip(1, 0)),
    "Vector2": (list, lambda _: pygame.Vector2(1, 2), lambda x: x.rotate_ip(1)),
    "Color": (list, lambda _: pygame.Color(1, 2, 3), lambda x: setattr(x, "r", x.r ^ 1)),
}


@pytest.mark.parametrize("kind", MOVERS)
def test_the_libraries_objects_are_not_read_at_rest_and_call_no_python_in_motion(kind):
    new_holder, make, move = MOVERS[kind]
    state, calls = Thing(holder=new_holder()), []
    state.all = [make(state.holder) for _ in range(200)]
    capture = settled(state)
    assert work(capture, state)[0] < 10
    for each in state.all:
        move(each)
    before = capture._walker.rows_read
    sys.setprofile(lambda frame, event, _: calls.append(event))
    try:
        capture(state)
    finally:
        sys.setprofile(None)
    assert 200 <= capture._walker.rows_read - before < 420
    assert calls.count("call") < 100


def test_capturing_runs_none_of_the_games_code():
    class Touchy:
        def __init__(self):
            object.__setattr__(self, "n", 1)

        def refuse(self, *_):
            raise AssertionError("the walk ran the game's code")

        __getattribute__ = __getattr__ = __eq__ = __repr__ = __len__ = __iter__ = refuse
        __reduce_ex__ = __getstate__ = __bool__ = refuse
        __hash__ = object.__hash__

    class Lazy:
        @functools.cached_property
        def costly(self):
            return 1

    lazy = [Lazy() for _ in range(100)]
    assert lazy[0].costly
    state = [Touchy() for _ in range(100)], {Touchy(), Touchy()}, {Touchy(): 1}, lazy
    assert not diff(settled(state)(state), state)
    assert vars(lazy[50]) == {}


def test_capturing_adds_no_static_body_and_takes_nothing_from_generators():
    space, rng, numbers = pymunk.Space(), random.Random(1), (n for n in range(3))
    before = dict(vars(space))
    settled([space, rng, numbers])
    assert vars(space) == before
    assert (rng.random(), next(numbers)) == (random.Random(1).random(), 0)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda x: x,
        lambda x: [x],
        lambda x: (x, 1),
        lambda x: {1: x},
        lambda x: {x},
        lambda x: Thing(x=[x]),
        lambda x: [x].append,
        lambda x: Tagged(1).tag(x),
    ],
)
def test_an_object_that_the_game_drops_dies_at_once(wrap):
    victim = Thing(hp=1)
    alive, state = weakref.ref(victim), Thing(slot=wrap(victim))
    del victim
    capture = settled(state)
    gc.disable()
    try:
        state.slot = None
        assert alive() is None
    finally:
        gc.enable()
    assert capture(state).data == snapshot(state).data


def test_an_object_that_dies_with_a_modules_function_is_not_read_afterwards():
    shot = Shot(x=1)
    variables = {"shots": [shot], "on_hit": lambda shot=shot: None}
    alive, state = weakref.ref(shot), Namespace.of(variables, lambda _, value: not callable(value))
    capture = settled(state)
    shot.x = 2
    del shot, variables["shots"][0]
    variables["on_hit"] = None
    assert not diff(capture(state), state)
    assert alive() is None


def test_a_body_can_move_to_a_new_space_when_the_game_drops_the_old_one():
    state = Thing(space=pymunk.Space(), ball=pymunk.Body(1, 1))
    state.space.add(state.ball)
    old, capture = weakref.ref(state.space), settled(state)
    state.space = pymunk.Space()
    assert old() is None
    assert capture(state).data == snapshot(state).data


def test_many_objects_of_one_class_are_read_without_building_their_dicts():
    class Moth(Thing):
        pass

    moths = [Moth(x=1.0, y=2.0) for _ in range(200)]
    settled(moths)
    if sys.version_info < (3, 13):  # later, the collector no longer shows whether it was built
        assert not any(type(gc.get_referents(moth)[0]) is dict for moth in moths)


def test_a_renamed_attribute_among_many_objects_is_seen():
    state = Thing(all=[Thing(hp=1, burning=True) for _ in range(200)])
    capture = settled(state)
    before = capture(state)
    del state.all[77].burning
    state.all[77].frozen = True
    fields = [found.field for found in diff(before, capture(state)).differences]
    assert fields == ["all[77].burning", "all[77].frozen"]


def test_a_world_is_captured_rightly_while_another_thread_lives():
    state, stop = arena(), threading.Event()
    capture = settled(state)
    threading.Thread(target=stop.wait).start()
    try:
        state.tiles[3][4] = 1
        assert capture(state).data == snapshot(state).data
    finally:
        stop.set()


def test_what_only_a_weak_reference_holds_is_listed_and_not_left_to_the_collector():
    garbage = Thing()
    garbage.itself = garbage
    state, capture = Thing(seen=weakref.WeakSet([garbage])), Capture()
    before = capture(state)
    del garbage
    gc.collect()
    assert capture(state).hash == before.hash
    assert capture.found_opaque
    assert [u.field for u in SnapshotSurvey(before.data).uncompared(capture.dropped_weak)] == [
        "seen"
    ]


def test_what_cannot_be_compared_is_listed(tmp_path):
    with (tmp_path / "log").open("w") as file:
        sprites = [Thing(image=pygame.Surface((1, 1))) for _ in range(3)]
        state = Thing(file=file, lock=threading.Lock(), log=logging.getLogger(), all=sprites)
        listed = SnapshotSurvey(snapshot(state).data).uncompared(weak=False)
    expected = [("file", 1), ("lock", 1), ("log", 1), ("all[*].image", 3)]
    assert [(item.field, item.count) for item in listed] == expected


@pytest.mark.parametrize("bad", [math.nan, -math.inf])
def test_a_body_that_is_not_finite_is_found_and_an_infinite_mass_is_not(bad):
    state = Thing(wall=pymunk.Body(body_type=pymunk.Body.STATIC), ball=pymunk.Body(1, math.inf))
    state.ball.angle = 1e308
    capture = settled(state)
    assert not capture.found_not_finite
    state.ball.velocity = 0, bad
    after = capture(state)
    assert capture.found_not_finite
    assert SnapshotSurvey(after.data).first_not_finite()[0] == "ball.velocity.y"


def test_a_path_in_the_games_folder_is_the_same_when_the_game_is_moved():
    def taken(folder, path):
        return Capture(places={folder: "<game>"})(Thing(art=path, n=1)).hash

    assert taken("/a/game", "/a/game/art") == taken("/b", "/b/art") != taken("/b", "/b/music")
    assert taken("/a/game", "/a/games") != taken("/b", "/bs")


def test_mangled_bytes_are_decoded_or_refused():
    data, rng, refused = snapshot(arena().space).data, random.Random(1), 0
    for _ in range(1500):
        mangled = bytearray(data)
        mangled[rng.randrange(len(data))] = rng.choice([0, 1, 2, rng.randrange(256)])
        try:
            decode(bytes(mangled[: rng.choice([None, rng.randrange(len(data))])]))
        except SnapshotError:
            refused += 1
    assert refused > 750


def test_a_callback_that_waits_for_the_next_step_is_state():
    state = Thing(space=pymunk.Space())
    capture = settled(state)
    before = capture(state)
    state.space.add_post_step_callback(lambda space, key: None, "key")
    [found] = diff(before, capture(state)).differences
    assert (found.field, found.change) == ("space._post_step_callbacks[#0]", "inserted")
