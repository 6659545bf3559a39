"""Readers for pymunk 6 and 7.

Each number is listed with the word of Chipmunk's struct that holds it. The compiled walker reads
those words only if, for some samples, they give what pymunk's properties do.
"""

import struct
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any

import pymunk
from pymunk import constraints

from ...graph import Role, Turn
from ...insides import peek_word
from ..parts import Attribute, Copy, Items, Memory, Named, Number, Numbers, Part
from .reader import Reader, attribute, contents_of, fields, hide, opaque

_WORD = 8
#: For each kind of property, its numbers: label, struct code, how it is copied, and size in memory.
_KINDS = {
    "": [("", "d", Copy.BYTES, 8)],
    "xy": [(".x", "d", Copy.BYTES, 8), (".y", "d", Copy.BYTES, 8)],
    # It is worked out from the body's rotation, which can give a zero either sign.
    "place": [(".x", "d", Copy.PLUS_ZERO, 8), (".y", "d", Copy.PLUS_ZERO, 8)],
    "filter": [
        (".group", "Q", Copy.BYTES, 8),
        (".categories", "I", Copy.BYTES, 4),
        (".mask", "I", Copy.BYTES, 4),
    ],
    "word": [("", "Q", Copy.BYTES, 8)],
    "count": [("", "I", Copy.BYTES, 4)],
    "flag": [("", "?", Copy.NONZERO, 1)],
    "pointer": [("", "?", Copy.NONZERO, 8)],
    "type": [("", "B", Copy.BODY_TYPE, 2 * _WORD)],
}
# Each property is written as `name@word`, and then `:kind` unless it is one float.
_VELOCITY = "velocity@10:xy angular_velocity@15"
_POSE = "position@21:place angle@14"
_BODY = (
    "mass@2 moment@4 center_of_gravity@6:xy force@12:xy torque@16 body_type@33:type "
    "is_sleeping@31:pointer"
)
_SHAPE = (
    "sensor@12:flag mass@3 elasticity@13 friction@14 surface_velocity@15:xy "
    "collision_type@18:word filter@19:filter"
)
_SHAPES: dict[type, tuple[str, tuple[Any, ...]]] = {
    pymunk.Circle: ("offset@24:xy radius@28", (2, (3, 4))),
    pymunk.Segment: ("a@24:xy b@26:xy radius@36", ((1, 2), (3, 5), 6)),
    pymunk.Poly: ("radius@24", ([(1, 2), (30, 4), (5, 60)], None, 1.5)),
}
_POLY_COUNT, _POLY_PLANES, _PLANE = 25, 26, 4 * _WORD  # the planes as placed, then as defined
_CONSTRAINT = "max_force@6 error_bias@7 max_bias@8 collide_bodies@9:flag"
_ANCHORS, _A, _B = "anchor_a@13:xy anchor_b@15:xy", (1, 2), (3, 4)
#: Each kind's own settings, and the arguments that make a sample.
_CONSTRAINTS: dict[type, tuple[str, tuple[Any, ...]]] = {
    constraints.PinJoint: (f"{_ANCHORS} distance@17", (_A, _B)),
    constraints.SlideJoint: (f"{_ANCHORS} min@17 max@18", (_A, _B, 5, 6)),
    constraints.PivotJoint: (_ANCHORS, (_A, _B)),
    constraints.GrooveJoint: ("groove_a@15:xy groove_b@17:xy anchor_b@19:xy", (_A, _B, (5, 6))),
    constraints.DampedSpring: (
        f"{_ANCHORS} rest_length@17 stiffness@18 damping@19",
        (_A, _B, 5, 6, 7),
    ),
    constraints.DampedRotarySpring: ("rest_angle@13 stiffness@14 damping@15", (1, 2, 3)),
    constraints.RotaryLimitJoint: ("min@13 max@14", (1, 2)),
    constraints.RatchetJoint: ("angle@13 phase@14 ratchet@15", (1, 2)),
    constraints.GearJoint: ("phase@13 ratio@14", (1, 2)),
    constraints.SimpleMotor: ("rate@13", (1,)),
}
_SPACE = (
    "gravity@1:xy damping@3 iterations@0:count idle_speed_threshold@4 sleep_time_threshold@5 "
    "collision_slop@6 collision_bias@7 collision_persistence@8:count"
)
_CDATA_POINTER = 3 * _WORD  # where a cffi object keeps its address


def _property(owner: type, name: str) -> Callable[[Any], Any]:
    """The base class's own getter: a subclass may have put code of the game's in its place."""
    get: Callable[[Any], Any] = getattr(owner, name).fget
    return get


def _address(cdata: object) -> int:
    from pymunk._chipmunk_cffi import ffi

    return int(ffi.cast("uintptr_t", cdata))


def _has_known_structs() -> bool:
    handle = vars(pymunk.Body()).get("_body")
    is_cffi = type(handle).__module__ == "_cffi_backend" and struct.calcsize("P") == _WORD
    return is_cffi and peek_word(id(handle) + _CDATA_POINTER) == _address(handle)


_HAS_KNOWN_STRUCTS = _has_known_structs()


def _numbers(owner: type, handle: str, samples: Callable[[], Sequence[Any]], **specs: str) -> Part:
    """`specs` are by the name of their role."""
    numbers, getters = [], []
    for role, spec in specs.items():
        for word in spec.split():
            name, _, place = word.partition("@")
            start, _, kind = place.partition(":")
            getters.append((_property(owner, name), kind))
            at = int(start) * _WORD
            for label, code, copy, size in _KINDS[kind]:
                source = (at, copy, size) if _HAS_KNOWN_STRUCTS else None
                numbers.append(Number(f".{name}{label}", code, Role[role.upper()], source))
                at += size

    def values(thing: Any) -> Iterator[Any]:
        for get, kind in getters:
            value = get(thing)
            if kind == "place":
                value = value[0] + 0.0, value[1] + 0.0
            yield from value if _KINDS[kind][1:] else [value]

    return Numbers(numbers, values, cache(samples), (handle, _CDATA_POINTER))


@cache
def _bodies() -> list[Any]:
    space, moving, asleep = _spaces()[0], pymunk.Body(3, 5), pymunk.Body(7, 9)
    space.add(asleep)
    asleep.sleep()
    moving.center_of_gravity, moving.position, moving.velocity = (0.5, 0.25), (11, 12), (13, 14)
    moving.angle, moving.angular_velocity, moving.force, moving.torque = 0.3, 15, (16, 17), 18
    return [moving, asleep, space.static_body, pymunk.Body(body_type=pymunk.Body.KINEMATIC)]


def _shapes(kind: type) -> list[Any]:
    shape, plain = kind(None, *_SHAPES[kind][1]), kind(None, *_SHAPES[kind][1])
    shape.sensor, shape.elasticity, shape.friction, shape.collision_type = True, 0.8, 0.7, 99
    shape.surface_velocity, shape.filter, shape.mass = (21, 22), pymunk.ShapeFilter(5, 6, 7), 7
    return [shape, plain]


def _constraints(kind: type) -> list[Any]:
    joint, plain = (kind(pymunk.Body(), pymunk.Body(), *_CONSTRAINTS[kind][1]) for _ in range(2))
    joint.max_force, joint.error_bias, joint.max_bias, joint.collide_bodies = 31, 0.32, 33, False
    return [joint, plain]


@cache
def _spaces() -> list[Any]:
    space = pymunk.Space()
    space.gravity, space.damping, space.idle_speed_threshold = (1, 2), 0.3, 4
    space.sleep_time_threshold = 5
    return [space]


def _insides(sample: object, *more: str, shown: str = "") -> dict[str, str | None]:
    """Hides pymunk's own attributes, whichever this version has. A subclass's are still read."""
    private = [name for name in vars(sample) if name.startswith("_")]
    return hide(*private, *more) | {f"_{name}": f".{name}" for name in shown.split()}


def _held(owner: type, name: str, turn: Turn) -> Part:
    return Items(_property(owner, name), f".{name}", contents_of(f"_{name}"), turn)


def _callbacks(space: pymunk.Space) -> dict[str, Any]:
    found = {}
    for key, handler in attribute(space, "_handlers").items():
        for name in ("begin", "pre_solve", "post_solve", "separate"):
            callback = vars(handler).get(f"_{name}_base") or getattr(handler, name)
            if callback is not None:
                found[f"._handlers[{key}].{name}"] = callback
        for name, data in handler.data.items():
            if data is not None:
                found[f"._handlers[{key}].data[{name!r}]"] = data
    for number, callback in enumerate(attribute(space, "_post_step_callbacks").values()):
        found[f"._post_step_callbacks[#{number}]"] = callback
    return found


def _callback_sources(space: pymunk.Space) -> Iterator[Any]:
    yield from contents_of("_post_step_callbacks", "_handlers")(space)
    for handler in attribute(space, "_handlers").values():
        yield from (handler, handler.data)


def _body_sources(shape: pymunk.Shape) -> Iterator[Any]:
    yield Attribute("_body")
    if not isinstance(held := attribute(shape, "_body"), pymunk.Body | None):
        yield held  # version 7 holds it weakly


def _vertex_sources(poly: pymunk.Poly) -> Iterator[Any]:
    address = _address(handle := attribute(poly, "_shape"))
    size = (peek_word(address + _POLY_COUNT * _WORD) & 0xFFFFFFFF) * _PLANE
    yield from (Attribute("_shape"), handle, Memory(address, _POLY_COUNT * _WORD, 2 * _WORD))
    yield Memory(peek_word(address + _POLY_PLANES * _WORD), size, size)


def _has_known_planes(poly: pymunk.Poly) -> bool:
    """A triangle's planes follow the pointer to them."""
    *_, (address, _, _), (planes, size, _) = _vertex_sources(poly)
    return (planes, size) == (address + (_POLY_PLANES + 1) * _WORD, 3 * _PLANE)


def _body_reader(sample: pymunk.Body) -> Reader:
    parts = [
        _numbers(pymunk.Body, "_body", _bodies, velocity=_VELOCITY, position=_POSE),
        _numbers(pymunk.Body, "_body", _bodies, plain=_BODY),
    ]
    if not isinstance(sample.shapes, set):  # version 6 holds them weakly, and in address order
        parts.append(_held(pymunk.Body, "shapes", Turn.ATTACHED))
    return Reader(
        (*parts,), relabel=_insides(sample, "_space", shown="velocity_func position_func")
    )


def _shape_reader(kind: type, sample: pymunk.Shape) -> Reader:
    body = _property(kind, "body")
    parts = [
        _numbers(kind, "_shape", partial(_shapes, kind), plain=f"{_SHAPE} {_SHAPES[kind][0]}"),
        fields("body", lambda shape: [body(shape)], _body_sources),
    ]
    if kind is pymunk.Poly:
        is_known = _HAS_KNOWN_STRUCTS and _has_known_planes(_shapes(kind)[0])
        watch = _vertex_sources if is_known else None
        parts.append(Items(pymunk.Poly.get_vertices, ".get_vertices()", watch))
    return Reader((*parts,), relabel=_insides(sample, "_space"))


def _constraint_reader(kind: type, sample: object) -> Reader:
    spec = f"{_CONSTRAINTS[kind][0]} {_CONSTRAINT}"
    a, b = _property(kind, "a"), _property(kind, "b")
    parts = (
        _numbers(kind, "_constraint", partial(_constraints, kind), plain=spec),
        fields("a b", lambda joint: (a(joint), b(joint)), lambda _: map(Attribute, ("_a", "_b"))),
    )
    shown = "pre_solve_func post_solve_func force_func torque_func"
    return Reader(parts, relabel=_insides(sample, shown=shown))


def _space_reader() -> Reader:
    parts = (
        _numbers(pymunk.Space, "_space", _spaces, plain=_SPACE),
        *(_held(pymunk.Space, name, Turn.SPACE) for name in ("bodies", "shapes", "constraints")),
        Named(_callbacks, watch=_callback_sources, turn=Turn.SPACE),
    )
    # `_static_body`, since reading `static_body` would add one to a space that has none.
    return Reader(parts, relabel=_insides(pymunk.Space(), shown="static_body solver_mode"))


def _readers() -> dict[type, Reader]:
    body, other = pymunk.Body(1, 1), pymunk.Body(1, 1)
    shape, joint = pymunk.Circle(body, 1), constraints.GearJoint(body, other, 0, 1)
    return {
        pymunk.Body: _body_reader(body),
        pymunk.Space: _space_reader(),
        **{kind: _shape_reader(kind, shape) for kind in _SHAPES},
        **{kind: _constraint_reader(kind, joint) for kind in _CONSTRAINTS},
        pymunk.Arbiter: opaque(),  # valid only inside a callback
        pymunk.SpaceDebugDrawOptions: opaque(),
    }


READERS = _readers()
