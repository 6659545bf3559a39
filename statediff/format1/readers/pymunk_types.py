"""Readers for pymunk 6 and 7, through its properties."""

from collections.abc import Callable
from typing import Any

import pymunk
from pymunk import constraints

from ...graph import Role, Turn
from ..attributes import Named
from ..facets import Column, Items
from ..packed import Block, Number, Packed, Points
from .reader import MakeFacet, Reader, fields, hide, opaque

_PARTS = {
    "xy": [(".x", "d"), (".y", "d")],
    "filter": [(".group", "Q"), (".categories", "I"), (".mask", "I")],
}


def _property(owner: type, name: str) -> Callable[[Any], Any]:
    """The base class's own getter: a subclass may have put code of the game's in its place."""
    get: Callable[[Any], Any] = getattr(owner, name).fget
    return get


def _block(owner: type, spec: str, role: Role = Role.PLAIN) -> Block:
    """From words such as `friction`, `sensor:?` (a struct code) and `offset:xy` (its parts)."""
    numbers, getters = [], []
    for name, _, code in (word.partition(":") for word in spec.split()):
        parts = _PARTS.get(code, [("", code or "d")])
        numbers += [Number(f".{name}{part}", part_code, role) for part, part_code in parts]
        getters.append((_property(owner, name), code in _PARTS))

    def values(row: Any) -> list[Any]:
        found: list[Any] = []
        for get, has_parts in getters:
            found.extend(get(row) if has_parts else (get(row),))
        return found

    return Block(numbers, values)


_VELOCITY = _block(pymunk.Body, "velocity:xy angular_velocity", Role.VELOCITY)
_POSE = _block(pymunk.Body, "position:xy angle", Role.POSITION)


def _motion(body: pymunk.Body) -> tuple[float, ...]:
    # The position is worked out from the body's rotation, which can give a zero either sign.
    x, y, angle = _POSE.values(body)
    return *_VELOCITY.values(body), x + 0.0, y + 0.0, angle


MOTION = Block([*_VELOCITY.numbers, *_POSE.numbers], _motion)
BODY = _block(
    pymunk.Body, "mass moment center_of_gravity:xy force:xy torque body_type:Q is_sleeping:?"
)
_SHAPE = "sensor:? mass elasticity friction surface_velocity:xy collision_type:Q filter:filter"
SHAPES = {
    pymunk.Circle: _block(pymunk.Circle, f"{_SHAPE} offset:xy radius"),
    pymunk.Segment: _block(pymunk.Segment, f"{_SHAPE} a:xy b:xy radius"),
    pymunk.Poly: _block(pymunk.Poly, f"{_SHAPE} radius"),
}
_ANCHORS = "anchor_a:xy anchor_b:xy"
_CONSTRAINTS: dict[type, str] = {
    constraints.PinJoint: f"{_ANCHORS} distance",
    constraints.SlideJoint: f"{_ANCHORS} min max",
    constraints.PivotJoint: _ANCHORS,
    constraints.GrooveJoint: "groove_a:xy groove_b:xy anchor_b:xy",
    constraints.DampedSpring: f"{_ANCHORS} rest_length stiffness damping",
    constraints.DampedRotarySpring: "rest_angle stiffness damping",
    constraints.RotaryLimitJoint: "min max",
    constraints.RatchetJoint: "angle phase ratchet",
    constraints.GearJoint: "phase ratio",
    constraints.SimpleMotor: "rate",
}
_SPACE = _block(
    pymunk.Space,
    "gravity:xy damping iterations:Q idle_speed_threshold sleep_time_threshold collision_slop "
    "collision_bias collision_persistence:Q",
)


def _insides(sample: object, *more: str, shown: str = "") -> dict[str, str | None]:
    """Hides pymunk's own attributes, whichever this version has. A subclass's are still read."""
    private = [name for name in vars(sample) if name.startswith("_")]
    return hide(*private, *more) | {f"_{name}": f".{name}" for name in shown.split()}


def _pending(space: pymunk.Space) -> dict[Any, Any]:
    pending: dict[Any, Any] = vars(space).get("_post_step_callbacks", {})
    return pending


def _callbacks(space: pymunk.Space) -> dict[str, Any]:
    found = {}
    for key, handler in vars(space).get("_handlers", {}).items():
        for name in ("begin", "pre_solve", "post_solve", "separate"):
            callback = vars(handler).get(f"_{name}_base") or getattr(handler, name)
            if callback is not None:
                found[f"._handlers[{key}].{name}"] = callback
        for name, data in handler.data.items():
            if data is not None:
                found[f"._handlers[{key}].data[{name!r}]"] = data
    for number, callback in enumerate(_pending(space).values()):
        found[f"._post_step_callbacks[#{number}]"] = callback
    return found


def _held(owner: type, name: str, turn: Turn) -> MakeFacet:
    return lambda scope: Items(scope, _property(owner, name), f".{name}", turn)


def _body_reader(sample: pymunk.Body) -> Reader:
    own: list[MakeFacet] = [
        lambda scope: Packed(scope, MOTION, is_motion=True),
        lambda scope: Packed(scope, BODY),
    ]
    if not isinstance(sample.shapes, set):  # version 6 holds them weakly, and in address order
        own.append(_held(pymunk.Body, "shapes", Turn.ATTACHED))
    return Reader(
        tuple(own), relabel=_insides(sample, "_space", shown="velocity_func position_func")
    )


def _shape_reader(kind: type, sample: pymunk.Shape) -> Reader:
    block, body = SHAPES[kind], _property(kind, "body")
    own: list[MakeFacet] = [
        lambda scope: Packed(scope, block),
        lambda scope: Column(scope, body, ".body"),
    ]
    if kind is pymunk.Poly:
        get: Callable[[Any], Any] = pymunk.Poly.get_vertices
        own.append(lambda scope: Points(scope, ".get_vertices()", get))
    return Reader(tuple(own), relabel=_insides(sample, "_space"))


def _constraint_reader(kind: type, sample: object) -> Reader:
    block = _block(kind, f"{_CONSTRAINTS[kind]} max_force error_bias max_bias collide_bodies:?")
    a, b = _property(kind, "a"), _property(kind, "b")

    ends = fields("a b", lambda joint: (a(joint), b(joint)))
    insides = _insides(sample, shown="pre_solve_func post_solve_func force_func torque_func")
    return Reader((lambda scope: Packed(scope, block), ends), relabel=insides)


def _space_reader() -> Reader:
    own = (
        lambda scope: Packed(scope, _SPACE),
        *(_held(pymunk.Space, name, Turn.SPACE) for name in ("bodies", "shapes", "constraints")),
        lambda scope: Named(scope, _callbacks, str, Turn.SPACE),
    )
    # `_static_body`, since reading `static_body` would add one to a space that has none.
    return Reader(own, relabel=_insides(pymunk.Space(), shown="static_body solver_mode"))


def _readers() -> dict[type, Reader]:
    body, other = pymunk.Body(1, 1), pymunk.Body(1, 1)
    shape, joint = pymunk.Circle(body, 1), constraints.GearJoint(body, other, 0, 1)
    return {
        pymunk.Body: _body_reader(body),
        pymunk.Space: _space_reader(),
        **{kind: _shape_reader(kind, shape) for kind in SHAPES},
        **{kind: _constraint_reader(kind, joint) for kind in _CONSTRAINTS},
        pymunk.Arbiter: opaque(),  # valid only inside a callback
        pymunk.SpaceDebugDrawOptions: opaque(),
    }


READERS = _readers()
