"""The compiled walker remembers addresses. Nothing that a game does may make it trust a stale one.

`make test-asan` runs these where a read of freed memory is fatal.
"""

import collections
import contextlib
import enum
import gc
import os
import random
import signal
import sys
import threading
import time
import weakref

import numpy
import psutil
import pygame
import pymunk
import pytest

from simreplay.statediff import diff, register
from simreplay.statediff.capture import Capture
from simreplay.statediff.compare.decode import decode

IS_SANITIZED = "asan" in os.environ.get("LD_PRELOAD", "")


class Thing:
    def __init__(self, n):
        self.n = n

    def method(self):
        pass


class Other(Thing):
    pass


class Renamed:
    def __init__(self, n):
        self.m = n


class Slotted:
    __slots__ = ("n",)

    def __init__(self, n):
        self.n = n


class Yielding(Thing):
    """Its reader lets other threads run, and calls whatever `meddle` is."""

    meddle = staticmethod(lambda: time.sleep(0))


register(Yielding, lambda thing: (Yielding.meddle(), {"n": thing.n})[1])
Pair = collections.namedtuple("Pair", "a b")
Mood = enum.Enum("Mood", "CALM CROSS")


def closure(n):
    return lambda: n


def body(n):
    made = pymunk.Body(1, 1)
    made.position = n, 0
    return made


def sprites(n):
    return pygame.sprite.Group(*(pygame.sprite.Sprite() for _ in range(n % 3)))


def generator(n):
    yield n


#: Each makes an object from a number. Many are of one size, and so take each other's addresses.
MAKERS = [
    *(Thing, Other, Renamed, Slotted, closure, body, sprites, generator, random.Random),
    lambda n: n + 0.5,
    lambda n: n + 2**40,
    lambda n: n * 1j,
    lambda n: f"text {n}",
    lambda n: f"{n}" * 2000,
    lambda n: b"%d" % n * 5000,
    lambda n: [n + 0.5],
    lambda n: [Thing(n + 0.5) for _ in range(3)],
    lambda n: [n + 0.5 + at for at in range(300)],
    lambda n: (n + 0.5, f"{n}!"),
    lambda n: ((n + 0.5,), [n]),
    lambda n: Pair(n + 0.5, (n,)),
    lambda n: {f"key {n}": n},
    lambda n: {n + 0.5: Thing(n)},
    lambda n: {n + 0.5, f"{n}!"},
    lambda n: {Thing(n), Thing(n), Other(n)},
    lambda n: frozenset([n + 0.5]),
    lambda n: collections.deque([n + 0.5]),
    lambda n: collections.OrderedDict({n + 0.5: f"{n}!"}),
    lambda n: Thing(n + 0.5).method,
    lambda n: [n + 0.5].append,
    lambda n: Mood(1 + n % 2),
    lambda n: bytearray([n]),
    lambda n: numpy.full(3, n),
    lambda n: numpy.float64(n),
    lambda n: range(n + 1000),
    lambda n: pygame.Rect(n, 0, 1, 1),
    lambda n: pygame.Vector2(n, 0),
    lambda n: pygame.mask.Mask((n + 1, 2), fill=True),
    lambda n: pymunk.Poly.create_box(None, (n + 1, 2)),
    lambda n: [held := Thing(n), weakref.ref(held)],
    lambda n: type(f"Made{n}", (), {"n": n + 0.5})(),
]


def in_attribute(holder, value):
    holder.n = value


def in_item(holder, value):
    holder[0] = value


def in_cell(holder, value):
    holder.__closure__[0].cell_contents = value


#: How to make a holder, and how to put a value in it.
HOLDERS = {
    "attribute": (lambda: Thing(0), in_attribute),
    "slot": (lambda: Slotted(0), in_attribute),
    "list": (lambda: [0], in_item),
    "long list": (lambda: [0] * 1500, in_item),
    "dict": (lambda: {0: 0}, in_item),
    "ordered dict": (lambda: collections.OrderedDict({0: 0}), in_item),
    "closure": (lambda: closure(0), in_cell),
    "function": (lambda: closure(0), in_attribute),
    "class": (lambda: type("Made", (), {}), in_attribute),
}


def assert_is_right(capture, state):
    taken, plain = capture(state), Capture(walker="plain")(state)
    assert taken.parts == plain.parts, diff(plain, taken)


@pytest.mark.parametrize("holder", HOLDERS)
def test_an_object_that_takes_the_address_of_a_freed_one_is_read_afresh(holder):
    make_holder, put = HOLDERS[holder]
    rng, state, capture, reused = random.Random(holder), [make_holder()], Capture(), 0
    for make in MAKERS:
        for follower in (make, *rng.sample(MAKERS[:4], 2), rng.choice(MAKERS)):
            put(state[0], value := make(1))
            address = id(value)
            del value
            for _ in range(40):
                capture(state)
            put(state[0], None)
            put(state[0], value := follower(2))
            reused += id(value) == address
            del value
            assert_is_right(capture, state)
    assert reused > 20 or IS_SANITIZED  # which keeps freed memory out of use


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.sampled(5)
def test_objects_that_are_replaced_by_their_like_swapped_or_shared_are_read_afresh(seed):
    """The world keeps its shape, or nearly, so the plan is given the new objects."""
    rng, capture = random.Random(seed), Capture()
    for make in rng.sample(MAKERS, 10):
        state = [Thing(make(n)) for n in range(4)]
        state += (Slotted(Thing(make(n))) for n in range(3))
        holders = [*state[:4], *(each.n for each in state[4:])]
        for _ in range(12):
            for _ in range(rng.choice((0, 1, 6, 40))):
                capture(state)
            for _ in range(rng.choice((1, 1, 2, 5))):
                one, other = rng.sample(holders, 2)
                match rng.randrange(8):
                    case 0:
                        one.n = other.n
                    case 1 | 2:
                        one.n, other.n = other.n, one.n
                    case 3 | 4:
                        one.n, other.n = other.n, make(rng.randrange(12))
                    case _:
                        one.n = None
                        other.n, one.n = make(rng.randrange(12)), make(rng.randrange(12))
            assert_is_right(capture, state)


def replace_some(rng, state):
    at = rng.randrange(len(state.n))
    match rng.randrange(20):
        case 0:
            state.n = [*state.n]
        case 1:
            state.n[:] = [Thing([n + 0.5]) for n in range(rng.choice((5, 40, 300)))]
        case 2:
            vars(state)[f"extra{rng.randrange(3)}"] = {state, Thing(state.n[at])}
        case 3:
            state.__dict__ = {"n": state.n}
        case 4 if type(state.n[at]) in (Thing, Other):
            state.n[at].__class__ = rng.choice((Thing, Other, Renamed))
        case 5 | 6 if type(state.n[at]) in (list, dict, set, collections.deque):
            state.n[at].clear()
        case 7 | 8:
            state.n[at] = [Yielding(at), state.n[at - 1], Thing(at + 0.5)]
        case _:
            state.n[at] = None
            state.n[at] = rng.choice(MAKERS)(rng.randrange(9))


def crowd():
    return Thing([make(1) for make in (Yielding, *MAKERS, Yielding)])


@pytest.mark.parametrize("walker", ["compiled", "public", "plain"])
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.sampled(5)
def test_a_reader_that_replaces_objects_in_mid_capture_does_no_harm(monkeypatch, seed, walker):
    rng, state, capture = random.Random(seed), crowd(), Capture(walker=walker)

    def meddle():
        for _ in range(left.pop() if left else 0):
            replace_some(rng, state)

    monkeypatch.setattr(Yielding, "meddle", meddle)
    for _ in range(20 if walker == "plain" else 60):
        state.n[0], state.n[-1], left = Yielding(0), Yielding(1), []
        for _ in range(rng.choice((0, 3, 12))):
            capture(state)
        left = [rng.choice((0, 1, 30)), rng.choice((0, 1, 30))]
        decode(capture(state).data)
        left = []
        assert_is_right(capture, state)


@pytest.mark.parametrize("walker", ["compiled", "public", "plain"])
def test_an_object_may_change_its_class_between_two_links_to_it(monkeypatch, walker):
    thing, capture = Thing(1), Capture(walker=walker)
    state = [thing, Yielding(thing), [thing]]
    monkeypatch.setattr(Yielding, "meddle", lambda: setattr(thing, "__class__", Other))
    decode(capture(state).data)
    assert_is_right(capture, state)


@contextlib.contextmanager
def from_a_thread(meddle):
    def run():
        while not stop.is_set():
            meddle()
            time.sleep(0)

    stop, thread = threading.Event(), threading.Thread(target=run)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
        sys.setswitchinterval(interval)


@contextlib.contextmanager
def from_a_signal_handler(meddle):
    def handle(*_):
        meddle()
        if is_on:
            signal.setitimer(signal.ITIMER_REAL, 0.0001)

    if not hasattr(signal, "setitimer"):
        pytest.skip("needs setitimer")
    is_on, before = True, signal.signal(signal.SIGALRM, handle)
    handle()
    try:
        yield
    finally:
        is_on = False
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


@pytest.mark.parametrize("walker", ["compiled", "public", "plain"])
@pytest.mark.parametrize("interrupted", [from_a_thread, from_a_signal_handler])
def test_objects_that_are_replaced_at_any_moment_do_no_harm(interrupted, walker):
    rng, state, capture = random.Random(1), crowd(), Capture(walker=walker)
    during, is_capturing = 0, False

    def meddle():
        nonlocal during
        during += is_capturing
        replace_some(rng, state)

    while during < 600:
        state.n[0] = Yielding(0)
        for _ in range(1 if walker == "plain" else 10):
            capture(state)
        with interrupted(meddle):
            for _ in range(5):
                is_capturing = True
                taken = capture(state)
                is_capturing = False
        decode(taken.data)
        assert_is_right(capture, state)


def test_an_error_from_a_signal_handler_reaches_the_game_and_the_next_frame_is_right():
    class Alarm(Exception):
        pass

    def ring(frame, event, _):
        if frame.f_code.co_name == "read":
            raise Alarm

    state, capture = Thing([collections.deque([1]), Thing(1)]), Capture()
    capture(state)
    with pytest.raises(Alarm):
        sys.setprofile(ring)  # which, like a handler, is called from within the reader
        capture(state)
    assert_is_right(capture, state)


@pytest.mark.parametrize("frames", [3000, pytest.param(100_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("walker", ["compiled", "public"])
@pytest.mark.skipif(IS_SANITIZED, reason="freed memory is kept out of use")
def test_no_reference_or_memory_is_leaked(monkeypatch, walker, frames):
    monkeypatch.setattr(Yielding, "meddle", lambda: None)

    class Kept:
        pass

    # With no new classes, for which it would start afresh now and then, and so drop what it leaked.
    makers = MAKERS[:-1]
    kept = [Thing(0), "a text of its own" * 2, 2**80, (1.5, [2]), Kept, Kept(), Mood.CALM]
    rng, state, capture = random.Random(1), Thing([0] * 12), Capture(walker=walker)

    def used_after(frames):
        for frame in range(frames):
            if frame % 50 < 25:
                state.n[rng.randrange(12)] = rng.choice(makers)(rng.randrange(9)), rng.choice(kept)
            capture(state)
        state.n[:] = [0] * 12
        capture(state)
        gc.collect()
        return sys.getallocatedblocks(), psutil.Process().memory_info().rss

    def references():
        gc.collect()
        return [*map(sys.getrefcount, kept)]

    at_first = references()
    blocks, size = used_after(3000)
    later_blocks, later_size = used_after(frames)
    assert later_blocks - blocks < 1000 and later_size - size < 2 << 20
    capture = None
    assert references() == at_first
