"""Offers each read of Chipmunk's structs once it has been compared with pymunk's properties.

That is done on objects made for the purpose. Where the two disagree, as they would in a version
with other structs, the shortcut is not offered.
"""

from collections.abc import Callable, Iterable
from typing import Any

import pymunk

from .. import memory
from ..ignore import Patterns
from ..packed import Block, Packed, Points, Shortcut
from ..sources import Sources
from .pymunk_memory import (
    JOINT_SETTINGS,
    JOINT_WORDS,
    SHAPE_BODY,
    SPACE,
    Motion,
    Structs,
    Vertices,
    settings_of,
)


def _probe_bodies(space: pymunk.Space) -> list[Any]:
    moving, asleep = pymunk.Body(3, 5), pymunk.Body(7, 9)
    space.sleep_time_threshold = 1
    space.add(asleep)
    asleep.sleep()
    moving.center_of_gravity, moving.position, moving.velocity = (0.5, 0.25), (11, 12), (13, 14)
    moving.angle, moving.angular_velocity, moving.force, moving.torque = 0.3, 15, (16, 17), 18
    return [moving, asleep, space.static_body, pymunk.Body(body_type=pymunk.Body.KINEMATIC)]


def _probe_shapes(kind: type, body: pymunk.Body) -> list[Any]:
    geometry: dict[type, Any] = {
        pymunk.Circle: (2, (3, 4)),
        pymunk.Segment: ((1, 2), (3, 5), 6),
        pymunk.Poly: ([(1, 2), (30, 4), (5, 60)], None, 1.5),
    }
    shape = kind(body, *geometry[kind])
    shape.sensor, shape.elasticity, shape.friction, shape.collision_type = True, 0.8, 0.7, 99
    shape.surface_velocity, shape.filter, shape.mass = (21, 22), pymunk.ShapeFilter(5, 6, 7), 7
    return [shape, kind(None, *geometry[kind])]


_verdicts: dict[Any, bool] = {}


def _passes(name: Any, check: Callable[[], bool]) -> bool:
    if memory.USABLE and name not in _verdicts:
        try:
            _verdicts[name] = check()
        except (ImportError, KeyError, TypeError):
            _verdicts[name] = False
    return memory.USABLE and _verdicts[name]


def _offer(kind: type, block: Block, make: Callable[[], Shortcut]) -> Shortcut | None:
    def agrees() -> bool:
        space, body, read = pymunk.Space(), pymunk.Body(), make().read
        rows = _probe_bodies(space) if kind is pymunk.Body else _probe_shapes(kind, body)
        return read is not None and read(rows) == Packed(Patterns().root, block).read_plainly(rows)

    return make() if _passes((kind, block.numbers[0].label), agrees) else None


def motion(block: Block) -> Shortcut | None:
    def make() -> Shortcut:
        structs = Motion()
        return Shortcut(structs.read, structs.sources, structs.again)

    return _offer(pymunk.Body, block, make)


def settings(kind: type, block: Block) -> Shortcut | None:
    def make() -> Shortcut:
        structs = settings_of(kind)
        return Shortcut(structs.read, structs.sources)

    return _offer(kind, block, make)


def vertices(poly: Block) -> Shortcut | None:
    def agrees() -> bool:
        body, plain = pymunk.Body(), Points(Patterns().root, "", pymunk.Poly.get_vertices)
        rows = [
            *_probe_shapes(pymunk.Poly, body),
            pymunk.Poly(None, [(n, n * n) for n in range(9)]),
        ]
        return Vertices().read(rows) == plain.read_plainly(rows)

    # The struct's own words are checked first, since this follows a pointer among them.
    if not (settings(pymunk.Poly, poly) and _passes("vertices", agrees)):
        return None
    structs = Vertices()
    return Shortcut(structs.read, structs.sources)


def _notices(structs: Structs, sample: Any, changes: Iterable[tuple[str, Any]]) -> bool:
    """Whether each of these changes to the sample shows in the words."""
    for name, value in changes:
        before = structs.words([sample]).tobytes()
        setattr(sample, name, value)
        if structs.words([sample]).tobytes() == before:
            return False
    return True


def _new_settings(sample: Any, block: Block) -> Iterable[tuple[str, Any]]:
    for number, described in enumerate(block.numbers):
        name, _, part = described.label[1:].partition(".")
        old = getattr(sample, name)
        if part:
            yield name, old._replace(**{part: 100 + number})
        else:
            yield name, not old if described.code == "?" else 100 + number


def space_settings(block: Block) -> Shortcut | None:
    space, structs = pymunk.Space, Structs("_space", SPACE)

    def notices() -> bool:
        sample = space()
        return _notices(structs, sample, _new_settings(sample, block))

    return Shortcut(sources=structs.sources) if _passes(space, notices) else None


def joint_settings(kind: type, block: Block, make: Callable[[Any, Any], Any]) -> Shortcut | None:
    own = len(block.numbers) - len(JOINT_SETTINGS) + 2 * (kind is pymunk.GrooveJoint)
    structs = Structs("_constraint", [*JOINT_SETTINGS, *range(JOINT_WORDS, JOINT_WORDS + own)])

    def notices() -> bool:
        sample = make(pymunk.Body(1, 1), pymunk.Body(1, 1))
        return _notices(structs, sample, _new_settings(sample, block))

    return Shortcut(sources=structs.sources) if _passes(kind, notices) else None


def shape_body(rows: list[Any]) -> Sources | None:
    """The sources of `shape.body`."""
    structs = Structs("_shape", [SHAPE_BODY])

    def notices() -> bool:
        first, second = pymunk.Body(), pymunk.Body()
        return _notices(structs, pymunk.Circle(first, 1), [("body", second), ("body", None)])

    found = structs.sources(rows) if _passes("shape.body", notices) else None
    # A shape holds its body weakly, and nothing in the struct changes when the body dies.
    bodies = [body for body in map(_body_of, rows) if body is not None]
    return found and Sources(owners=[*found.owners, *bodies], words=found.words)


_body_of: Callable[[Any], Any] = pymunk.Shape.body.fget  # type: ignore[attr-defined]
