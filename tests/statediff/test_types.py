"""Each kind of thing that a game may hold: two made alike are equal, and a change is named."""

import array
import collections
import dataclasses
import datetime
import decimal
import enum
import fractions
import functools
import io
import itertools
import math
import pathlib
import queue
import random
import types
import weakref

import numpy
import pygame
import pymunk
import pytest

from simreplay.statediff import diff, snapshot
from simreplay.statediff.capture import Capture


class Holder:
    def __init__(self, **fields):
        vars(self).update(fields)

    def act(self):
        pass

    def rest(self):
        pass


@dataclasses.dataclass(frozen=True, slots=True)
class Frozen:
    n: int


class Access(enum.Flag):
    READ, WRITE = 1, 2


class Rank(enum.IntEnum):
    LOW, HIGH = 1, 2


class Stack(list):
    def __iter__(self):
        raise AssertionError("the walk ran the game's code")


class Ball(pygame.Rect):
    x = property(lambda self: 1 / 0)


class Heavy(pymunk.Body):
    mass = property(lambda self: 1 / 0)


def tagged(thing, n):
    thing._tag = n
    return thing


def closure(n):
    return lambda: n


def countdown(n):
    def steps():
        for left in range(9):
            yield left
            yield left

    running = steps()
    for _ in range(n):
        next(running)
    return running


def route():
    for step in "RRRL":  # noqa: UP028
        yield step


def facing(n):
    images = [pygame.Surface((1, 1)), pygame.Surface((1, 1))]
    return Holder(images=images, image=images[n - 1])


def advanced(iterator, n):
    for _ in range(n):
        next(iterator)
    return iterator


def drawn(generator, draw, n):
    for _ in range(n):
        getattr(generator, draw)()
    return generator


def filled(container, put, n):
    getattr(container, put)(n)
    return container


def mask(n):
    made = pygame.mask.Mask((70, 3))
    made.set_at((65, n))
    return made


def layered(n):
    group, sprite = pygame.sprite.LayeredUpdates(), pygame.sprite.Sprite()
    group.add(sprite)
    group.change_layer(sprite, n)
    return group


def handled(n):
    space = pymunk.Space()
    if hasattr(space, "on_collision"):
        space.on_collision(1, 2, begin=print, data=[n])
    else:
        space.add_collision_handler(1, 2).data["begin"] = [n]
    return space


def joint(kind, *arguments, **settings):
    made = kind(pymunk.Body(1, 1), pymunk.Body(1, 1), *arguments)
    for name, value in settings.items():
        setattr(made, name, value)
    return made


def weakly(make, n):
    targets = [Holder(), Holder(), Holder()]
    return Holder(targets=targets, weak=make(targets[n]))


ZERO = (0, 0)
CASES = {
    "big int": (lambda n: 10**5000 + n, "it"),
    "complex zero": (lambda n: complex(0.0, -0.0 if n == 1 else 0.0), "it"),
    "bool for int": (lambda n: True if n == 1 else 1, "it"),
    "lone surrogate": (lambda n: chr(0xD800 + n), "it"),
    "bytearray": (lambda n: bytearray([0, n]), "it[1]"),
    "array": (lambda n: array.array("d", [0, n]), "it[1]"),
    "range": (range, "it.stop"),
    "list for tuple": (lambda n: [] if n == 1 else (), "it"),
    "list subclass": (lambda n: Stack([n]), "it[0]"),
    "list subclass attribute": (lambda n: tagged(Stack(), n), "it._tag"),
    "deque limit": (lambda n: collections.deque(maxlen=n), "it.maxlen"),
    "counter": (lambda n: collections.Counter(a=n), "it['a']"),
    "ordered dict": (
        lambda n: filled(collections.OrderedDict({1: 0, 2: 0}), "move_to_end", n),
        "it",
    ),
    "mapping proxy": (lambda n: types.MappingProxyType({"a": n}), "it['a']"),
    "enum key": (lambda n: {Rank.LOW: n}, "it[Rank.LOW]"),
    "object key": (lambda n: {Holder(n=n): 0}, "it.keys()[0].n"),
    "value of an object key": (lambda n: {Holder(): n}, "it[#0]"),
    "set of tuples": (lambda n: {(0, 0), (1, "a")} if n == 1 else {(0, 0)}, "it{(1, 'a')}"),
    "frozen dataclass": (Frozen, "it.n"),
    "namespace": (lambda n: types.SimpleNamespace(n=n), "it.n"),
    "odd attribute": (lambda n: Holder(**{"two words": n}), "it.__dict__['two words']"),
    "flag": (lambda n: Access(n) | Access.READ, "it"),
    "int enum": (Rank, "it"),
    "class": (lambda n: (Holder, Frozen)[n - 1], "it"),
    "exception": (ValueError, "it.args[0]"),
    "decimal": (decimal.Decimal, "it"),
    "fraction": (lambda n: fractions.Fraction(n, 7), "it._numerator"),
    "date": (lambda n: datetime.datetime(2000, 1, n), "it"),
    "path": (lambda n: pathlib.PurePosixPath(f"a/{n}"), "it"),
    "stream": (lambda n: io.StringIO("ab"[n - 1]), "it.getvalue()"),
    "queue": (lambda n: filled(queue.Queue(), "put", n), "it.queue[0]"),
    "closure": (closure, "it.<closure>.n"),
    "lambda": (lambda n: (lambda: min(), lambda: max())[n - 1], "it"),
    "method": (lambda n: (Holder().act, Holder().rest)[n - 1], "it.__func__"),
    "lambdas of one shape": (lambda n: (lambda t: t + t, lambda t: t * t)[n - 1], "it"),
    "class of another module": (lambda n: type("State", (), {"__module__": f"scene{n}"})(), "it"),
    "loop in a generator": (
        lambda n: advanced((step for step in "RRRL"), n),
        "it.<locals>._0.<position>",
    ),
    "loop over a local": (lambda n: advanced(route(), n), "it.<loop>[0].<position>"),
    "default factory": (
        lambda n: collections.defaultdict((int, list)[n - 1]),
        "it.default_factory",
    ),
    "weak method": (
        lambda n: weakly(lambda t: weakref.WeakMethod((t.act, t.rest)[n - 1]), n),
        "it.weak.__func__",
    ),
    "which surface": (facing, "it.image"),
    "built-in method": (lambda n: [n].append, "it.__self__[0]"),
    "partial": (lambda n: functools.partial(print, n), "it.args[0]"),
    "generator position": (countdown, "it.<yield>"),
    "generator variable": (lambda n: countdown(2 * n), "it.<locals>.left"),
    "count": (lambda n: advanced(itertools.count(), n), "it"),
    "iterator": (lambda n: advanced(iter([0, 0, 0]), n), "it.<position>"),
    "weak reference": (lambda n: weakly(weakref.ref, n), "it.weak()"),
    "weak set": (lambda n: weakly(lambda t: weakref.WeakSet([t]), n), "it.weak"),
    "weak values": (
        lambda n: weakly(lambda t: weakref.WeakValueDictionary(a=t), n),
        "it.weak['a']",
    ),
    "random": (lambda n: drawn(random.Random(1), "random", n), "it"),
    "cached gauss": (lambda n: drawn(random.Random(1), "gauss", n), "it.gauss_next"),
    "numpy generator": (lambda n: drawn(numpy.random.default_rng(1), "random", n), "it"),
    "numpy cached gauss": (lambda n: drawn(numpy.random.RandomState(1), "randn", n), "it"),
    "numpy scalar": (numpy.float32, "it"),
    "numpy dtype": (lambda n: numpy.zeros(2, ("i4", "f4")[n - 1]), "it.dtype"),
    "numpy shape": (lambda n: numpy.zeros((n, 2 // n)), "it.shape"),
    "numpy view": (lambda n: numpy.array([[0, n], [0, 0]]).T, "it[1, 0]"),
    "numpy objects": (lambda n: numpy.array([Holder(n=n)]), "it[0].n"),
    "numpy records": (
        lambda n: numpy.array([(0, n)], numpy.dtype("i1, f8", align=True)),
        "it['f1'][0]",
    ),
    "rect subclass": (lambda n: Ball(0, 0, n, 1), "it.width"),
    "tiny vector change": (lambda n: pygame.Vector3(0, 0, n * 1e-12), "it.z"),
    "colour": (lambda n: pygame.Color(0, 0, n), "it.b"),
    "mask": (mask, "it"),
    "event": (lambda n: pygame.event.Event(pygame.USEREVENT, n=n), "it.n"),
    "single": (
        lambda n: pygame.sprite.GroupSingle(tagged(pygame.sprite.Sprite(), n)),
        "it.sprites()[0]._tag",
    ),
    "layer": (layered, "it.<layers>[0]"),
    "vec2d": (lambda n: pymunk.Vec2d(0, n), "it.y"),
    "body subclass": (lambda n: Heavy(n, 1), "it.mass"),
    "body attribute": (lambda n: tagged(pymunk.Body(), n), "it._tag"),
    "body type": (lambda n: pymunk.Body(body_type=n), "it.body_type"),
    "vertex": (lambda n: pymunk.Poly(None, [(0, 0), (9, 0), (1, n)]), "it.get_vertices()[2].y"),
    "segment": (lambda n: pymunk.Segment(None, ZERO, (1, n), 1), "it.b.y"),
    "handler data": (handled, "it._handlers[(1, 2)].data['begin'][0]"),
    "pin": (lambda n: joint(pymunk.PinJoint, distance=n), "it.distance"),
    "slide": (lambda n: joint(pymunk.SlideJoint, ZERO, ZERO, 0, n), "it.max"),
    "pivot": (lambda n: joint(pymunk.PivotJoint, ZERO, (0, n)), "it.anchor_b.y"),
    "groove": (lambda n: joint(pymunk.GrooveJoint, ZERO, (1, 1), (0, n)), "it.anchor_b.y"),
    "rotary spring": (lambda n: joint(pymunk.DampedRotarySpring, 1, 1, n), "it.damping"),
    "rotary limit": (lambda n: joint(pymunk.RotaryLimitJoint, 0, n), "it.max"),
    "ratchet": (lambda n: joint(pymunk.RatchetJoint, 0, n), "it.ratchet"),
    "gear": (lambda n: joint(pymunk.GearJoint, 0, n), "it.ratio"),
    "motor": (lambda n: joint(pymunk.SimpleMotor, 1, collide_bodies=n == 1), "it.collide_bodies"),
}


@pytest.mark.parametrize("case", CASES)
def test_two_made_alike_are_equal_and_a_change_is_named(case):
    make, name = CASES[case]
    state, capture = Holder(it=make(1)), Capture()
    for _ in range(10):
        before = capture(state)
    assert before.hash == snapshot(Holder(it=make(1))).hash
    state.it = None
    state.it = make(2)
    fields = [found.field.partition("{#")[0] for found in diff(before, capture(state)).differences]
    assert name in fields
    assert len(fields) <= 3


def test_nan_equals_nan_whatever_its_sign():
    first, second = ([nan, numpy.array([nan]), complex(nan, 0)] for nan in (math.nan, -math.nan))
    assert not diff(first, second)


def test_what_drawing_writes_into_sprites_and_groups_is_not_state():
    sprite = pygame.sprite.DirtySprite()
    sprite.image, sprite.rect = pygame.Surface((4, 4)), pygame.Rect(1, 1, 4, 4)
    groups = [pygame.sprite.LayeredDirty(sprite), pygame.sprite.RenderUpdates(sprite)]
    before = snapshot(groups)
    for group in groups * 2:
        group.draw(pygame.Surface((9, 9)))
    assert snapshot(groups).hash == before.hash


def test_a_body_is_named_through_the_space_only_when_the_game_holds_it_no_other_way():
    def game(angle):
        space, held, loose = pymunk.Space(), pymunk.Body(1, 1), pymunk.Body(1, 1)
        held.angle = loose.angle = angle
        space.add(held, loose)
        return Holder(space=space, deep=[[[Holder(body=held)]]])

    fields = [found.field for found in diff(game(0), game(1)).differences]
    assert fields == ["deep[0][0][0].body.angle", "space.bodies[1].angle"]


def test_a_body_that_is_made_again_in_place_is_read_from_its_new_struct():
    body, capture = pymunk.Body(1, 1), Capture()
    for _ in range(10):
        before = capture(body)
    body.__init__(2, 1)
    assert [found.field for found in diff(before, capture(body)).differences] == ["mass"]


def test_a_sleeping_body_differs_from_one_awake():
    space, body, capture = pymunk.Space(), pymunk.Body(1, 1), Capture()
    space.sleep_time_threshold = 1
    space.add(body)
    for _ in range(10):
        before = capture(body)
    body.sleep()
    assert [found.field for found in diff(before, capture(body)).differences] == ["is_sleeping"]
