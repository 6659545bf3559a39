"""The portable functions are right, reach what games call, and leave nothing behind."""

import cmath
import itertools
import math
import random
import struct

import mpmath
import pygame
import pymunk
import pytest

from simreplay.engine import portable_math
from simreplay.engine.maths import fingerprints, portable

OF_TWO = ("atan2", "hypot", "pow")
TRUE = {"exp2": lambda x: 2**x, "pow": mpmath.power}
TRUE["cbrt"] = lambda x: mpmath.sign(x) * mpmath.cbrt(abs(x))
EDGES = [0.0, 5e-324, 1e-300, 0.5, 1.0, 2.0, 3.0, 710.0, 1024.0, 2.0**53, 1.7e308, math.inf]
EDGES = [*EDGES, *(-x for x in EDGES), math.nan]


def samples(rng):
    def sized(least, most):
        return rng.choice((-1, 1)) * math.ldexp(rng.uniform(1, 2), rng.randint(least, most))

    yield 6381956970095103 * 2.0**797  # of all doubles, the nearest to a multiple of pi/2
    while True:
        yield rng.choice(
            (
                sized(-1074, 1023),
                sized(-30, 22),
                1 + sized(-52, -8),
                rng.uniform(-1, 1),
                rng.uniform(-750, 750),
                rng.randint(1, 10**6) * math.pi / 2,
            )
        )


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except (ValueError, OverflowError, ZeroDivisionError) as error:
        return type(error)


@pytest.mark.parametrize("name", fingerprints.REACHED)
def test_a_result_is_within_one_unit_of_the_true_value(name):
    numbers, checked = samples(random.Random(name)), 0
    true, function = TRUE.get(name) or getattr(mpmath, name), fingerprints.FUNCTIONS[name]
    with mpmath.workprec(120), portable_math() as is_on:
        assert is_on
        while checked < 2000:
            arguments = [*itertools.islice(numbers, 1 + (name in OF_TWO))]
            if type(found := outcome(function, *arguments)) is float:
                error = abs(true(*map(mpmath.mpf, arguments)) - found) / math.ulp(found)
                # The smallest numbers are rounded twice.
                assert error < (0.51 if abs(found) > 2.3e-308 else 1), arguments
                checked += 1


@pytest.mark.parametrize("name", [*fingerprints.REACHED, "**"])
def test_special_cases_and_errors_are_the_native_ones(name):
    function = fingerprints.FUNCTIONS.get(name, pow)
    cases = [*itertools.product(EDGES, repeat=1 + (name in (*OF_TWO, "**")))]
    native = [outcome(function, *case) for case in cases]
    with portable_math():
        found = [outcome(function, *case) for case in cases]
    for case, ours, theirs in zip(cases, found, native, strict=True):
        if type(theirs) is complex:
            assert type(ours) is complex, case
        elif type(theirs) is float and math.isfinite(theirs) and theirs % 1:
            assert abs(ours - theirs) <= 2 * math.ulp(theirs), case
        elif type(theirs) is float and abs(theirs) > 2**53:
            assert ours == pytest.approx(theirs, rel=5e-16), case
        else:
            assert repr(ours) == repr(theirs), case


def test_exact_results_are_exact():
    with portable_math():
        assert all(10.0**n == 10**n and math.log10(10**n) == n for n in range(23))
        assert all(2.0**n == math.ldexp(1, n) for n in range(-1074, 1024))
        assert all(float(n) ** 3 == n**3 for n in range(-999, 999))


def turned(angle):
    body = pymunk.Body(1, 1)
    body.angle = angle
    return body.rotation_vector.x


ROUTES = {
    "math": ("sin", math.sin),
    "cmath": ("cos", lambda x: cmath.rect(1, x).real),
    "complex": ("hypot", lambda x: abs(1 + x * 1j)),
    "**": ("pow", lambda x: x**1.7),
    "random": ("log", lambda x: random.Random(x).expovariate(1)),
    "a vector's turn": ("cos", lambda x: pygame.Vector2(1, 0).rotate_rad(x).x),
    "a vector's angle": ("atan2", lambda x: pygame.Vector2(1, x).as_polar()[1]),
    "a body": ("cos", turned),
}


@pytest.mark.parametrize("route", ROUTES)
def test_each_way_of_calling_is_reached_and_then_given_back(route):
    name, function = ROUTES[route]
    numbers = [0.1 + n / 77 for n in range(20)]
    before = [*map(function, numbers)]
    with portable_math():
        ours = [*map(function, numbers)]
        with portable.nudged(name):
            nudged = [*map(function, numbers)]
    assert sum(a != b for a, b in zip(ours, nudged, strict=True)) > 5
    assert ours == pytest.approx(before) and [*map(function, numbers)] == before


def test_it_is_undone_to_the_bit():
    before = fingerprints.combined(fingerprints.REACHED)
    with portable_math():
        with portable_math():
            pass
        assert fingerprints.combined(fingerprints.REACHED) == fingerprints.PORTABLE_FINGERPRINT
    assert (
        fingerprints.combined(fingerprints.REACHED) == before != fingerprints.PORTABLE_FINGERPRINT
    )


def test_a_sine_and_a_cosine_together_are_those_taken_apart():
    with portable_math():
        for angle in itertools.islice(samples(random.Random(1)), 2000):
            body = pymunk.Body(1, 1)
            body.angle = angle
            apart = struct.pack("2d", math.cos(angle), math.sin(angle))
            assert struct.pack("2d", *body.rotation_vector) == apart


def test_wrong_results_are_found_at_the_start(monkeypatch):
    monkeypatch.setattr(portable, "PORTABLE_FINGERPRINT", "other")
    with pytest.warns(RuntimeWarning, match="right results"):
        assert not portable_math()
    assert portable.current() == "native"
