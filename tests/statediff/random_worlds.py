"""Seeded random worlds, and every single change that can be made to one.

A change is made through `eval` of a name that this file works out for itself, so what it expects
owes nothing to the walk that is being tested.
"""

import collections
import dataclasses
import enum
import math
import random

import numpy
import pygame
import pymunk


class Thing:
    pass


class Slotted:
    __slots__ = ("first", "second")


@dataclasses.dataclass(eq=False)
class Defaulted:
    hp: int = 0
    name: str = ""


class Mood(enum.Enum):
    CALM, CROSS = 1, 2


Point = collections.namedtuple("Point", "x y")
NAMES = [f"f{number}" for number in range(6)]


def atom(rng):
    return rng.choice(
        [
            None,
            True,
            False,
            0,
            1,
            0.0,
            -0.0,
            1.0,
            math.inf,
            "",
            "é",
            "\U0001f600\ud800",
            "x" * 5000,
            b"",
            2**40,
            2**70,
            -(2**31),
            1j,
        ]
        + [rng.random(), rng.randrange(1000), f"s{rng.randrange(50)}"] * 5
    )


def other_atom(rng, old):
    if type(old) is float and math.isfinite(old) and rng.random() < 0.5:
        return math.nextafter(old, math.inf)
    while repr(new := atom(rng)) == repr(old):
        pass
    return new


def thing(values):
    made = Thing()
    for name, value in zip(NAMES, values, strict=False):
        setattr(made, name, value)
    return made


def value(rng, depth):
    def some(most=4):
        return [value(rng, depth - 1) for _ in range(rng.randrange(most + 1))]

    def slotted():
        made = Slotted()
        made.first, made.second = value(rng, depth - 1), atom(rng)
        return made

    if depth == 0 or rng.random() < 0.25:
        return atom(rng)
    makers = [
        some,
        lambda: tuple(some()),
        lambda: thing(some(6)),
        lambda: thing(some(6)),
        lambda: {f"k{n}": item for n, item in enumerate(some())},
        lambda: {(n, n): item for n, item in enumerate(some())},
        lambda: collections.deque(some()),
        lambda: {rng.randrange(99) for _ in range(3)},
        lambda: Point(atom(rng), value(rng, depth - 1)),
        slotted,
        lambda: Defaulted(rng.randrange(3)),
        lambda: rng.choice(list(Mood)),
        lambda: numpy.array([[rng.random() for _ in range(3)] for _ in range(2)]),
        lambda: random.Random(rng.random()),
        lambda: pygame.Rect(rng.randrange(9), 2, 3, 4),
        lambda: pygame.Vector2(rng.random(), 2),
        lambda: [rng.random() for _ in range(rng.choice([120, 120, 300, 1100]))],
        lambda: [thing([atom(rng), n]) for n in range(rng.choice([3, 3, 3, 3, 80, 80, 270, 1030]))],
    ]
    return rng.choice(makers)()


def physics(rng):
    space = pymunk.Space()
    for _ in range(rng.randrange(1, 5)):
        add_body(rng, space)
    first = next(iter(space.bodies))
    space.add(pymunk.DampedSpring(space.static_body, first, (0, 0), (0, 0), 5, 2, 1))
    return space


def add_body(rng, space):
    body = pymunk.Body(1 + rng.random(), 10)
    body.position = rng.random() * 1000, rng.random() * 1000
    shape = rng.choice(
        [
            lambda: pymunk.Circle(body, 3),
            lambda: pymunk.Poly.create_box(body, (3, 4)),
            lambda: pymunk.Poly(body, [(n, n * n) for n in range(8)]),
            lambda: pymunk.Segment(body, (0, 0), (1, 1), 1),
        ]
    )()
    space.add(body, shape)


def world(seed):
    """A tree, so that each field has one name, but for a cycle back to its root."""
    rng = random.Random(seed)
    made = thing([value(rng, 4) for _ in range(4)])
    made.space = physics(rng)
    made.itself = [made]
    return made


def changes(root, rng):
    """Each change is the name that it should be reported by, and a function that makes it."""
    found, seen, pending = [], set(), [("", root)]
    for name, item in pending:
        if id(item) not in seen or isinstance(item, tuple):
            seen.add(id(item))
            children, own = _look(item, rng)
            pending += ((name + label, child) for label, child in children)
            found += (((name + label).lstrip("."), make) for label, make in own)
    return found


def _setter(put, key, new):
    return lambda: put(key, new)


def _replacements(children, put, rng):
    return [
        (label, _setter(put, key, other_atom(rng, old)))
        for label, key, old in children
        if old is None or type(old) in (bool, int, float, str, bytes, complex)
    ]


def _look(item, rng):
    def put(name, new):
        setattr(item, name, new)

    own, children = [], []
    if isinstance(item, Thing | Defaulted | Slotted):
        names = [n for n in (*NAMES, "space", "hp", "name", *Slotted.__slots__) if hasattr(item, n)]
        children = [(f".{name}", name, getattr(item, name)) for name in names]
        own = _replacements(children, put, rng)
        if isinstance(item, Thing):
            free = [name for name in NAMES if name not in names]
            own += [(f".{name}", _setter(put, name, None)) for name in free[:1]]
            used = [name for name in names if name in NAMES]
            own += [(f".{name}", lambda name=name: delattr(item, name)) for name in used[-1:]]
    elif isinstance(item, Point):
        children = [(".x", 0, item.x), (".y", 1, item.y)]
    elif isinstance(item, list | tuple | collections.deque):
        children = [(f"[{n}]", n, child) for n, child in enumerate(item)]
        if not isinstance(item, tuple):
            own = _replacements(children[:4], item.__setitem__, rng)
            at = rng.randrange(len(item) + 1)
            own.append((f"[{at}]", _setter(item.insert, at, f"new {rng.random()}")))
    elif isinstance(item, dict):
        children = [(f"[{key!r}]", key, child) for key, child in item.items()]
        own = _replacements(children, item.__setitem__, rng)
        own += [(f"[{key!r}]", lambda key=key: item.pop(key)) for key in list(item)[:1]]
        key = f"new{rng.randrange(10**9)}"
        own.append((f"[{key!r}]", _setter(item.__setitem__, key, 0)))
    elif isinstance(item, set):
        member = 100 + rng.randrange(10**9)
        own = [(f"{{{member}}}", lambda: item.add(member))]
    elif isinstance(item, numpy.ndarray):
        own = [("[1, 2]", _setter(item.__setitem__, (1, 2), math.nextafter(item[1, 2], 9)))]
    elif isinstance(item, random.Random):
        own = [("", item.random)]
    elif isinstance(item, pygame.Rect | pygame.Vector2):
        own = [(".x", _setter(put, "x", item.x + 1))]
    elif isinstance(item, pymunk.Space):
        own = _physics_changes(item, rng)
    return [(label, child) for label, _, child in children], own


def _physics_changes(space, rng):
    def change(label, target, name, new):
        return label, lambda: setattr(target, name, new)

    new = 2 + rng.random()
    own = [
        change(".gravity.y", space, "gravity", (space.gravity.x, new)),
        change(".iterations", space, "iterations", space.iterations + 1),
    ]
    for n, body in enumerate(space.bodies):
        own += [
            change(f".bodies[{n}].velocity.x", body, "velocity", (new, body.velocity.y)),
            change(f".bodies[{n}].position.y", body, "position", (body.position.x, new)),
            change(f".bodies[{n}].mass", body, "mass", new),
            change(f".bodies[{n}].torque", body, "torque", new),
            change(f".bodies[{n}].tag", body, "tag", new),
        ]
    for n, shape in enumerate(space.shapes):
        group = shape.filter._replace(group=shape.filter.group + 1)
        own += [
            change(f".shapes[{n}].friction", shape, "friction", new),
            change(f".shapes[{n}].sensor", shape, "sensor", not shape.sensor),
            change(f".shapes[{n}].filter.group", shape, "filter", group),
            change(f".shapes[{n}].colour", shape, "colour", new),
            (f".shapes[{n}].radius", lambda shape=shape: shape.unsafe_set_radius(new)),
        ]
    for n, joint in enumerate(space.constraints):
        own.append(change(f".constraints[{n}].stiffness", joint, "stiffness", new))
    return own


def upheaval(root, rng):
    """A larger change, of the kinds that move objects about or give their addresses to others."""
    things = [root]
    for item in things:
        if len(things) > 300:
            break
        children = [child for _, child in _look(item, rng)[0]]
        things += [c for c in children if not any(c is other for other in things)][:9]
    holder = rng.choice([item for item in things if isinstance(item, Thing)])
    name, space = rng.choice(NAMES), root.space
    body, shape = rng.choice(list(space.bodies)), rng.choice(list(space.shapes))
    match rng.randrange(14):
        case 0:
            setattr(holder, name, rng.choice(things))
        case 1:
            setattr(holder, name, None)
            setattr(holder, name, value(rng, 2))
        case 2 if hasattr(holder, name):
            old = getattr(holder, name)
            delattr(holder, name)
            setattr(holder, rng.choice(NAMES), old)
        case 3:
            holder.__dict__ = dict(vars(holder)) | {name: atom(rng)}
        case 4:
            holder.__class__ = Subthing if type(holder) is Thing else Thing
        case 5:
            add_body(rng, space)
        case 6 if body is not next(iter(space.bodies)):
            space.remove(body, *[s for s in space.shapes if s.body is body])
        case 7:
            space.step(0.01)
        case 8 if isinstance(shape, pymunk.Poly):
            shape.unsafe_set_vertices(
                [(n, n * n + rng.random()) for n in range(rng.randrange(3, 9))]
            )
        case 9:
            setattr(holder, name, {thing([rng.randrange(2)]) for _ in range(3)} | {holder})
        case 10:
            root.space = physics(rng)
        case 11:
            setattr(holder, name, [rng.choice(things) for _ in range(rng.choice([9, 1500]))])
        case 12:
            setattr(holder, name, {item for item in things if isinstance(item, Thing)})
        case 13:
            setattr(holder, name, {n: (n, rng.choice(list(Mood))) for n in range(700)})


class Subthing(Thing):
    pass
