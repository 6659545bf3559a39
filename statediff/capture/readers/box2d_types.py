"""Readers for Box2D.

Its objects are pointers into a world's memory, and a game may keep one whose body is destroyed.
So a body is read only after its world, in the same walk, has shown that it is still there.
"""

from typing import Any

import Box2D

from ...graph import Form, Turn
from ..parts import Items, Named, Opaque, Row
from .reader import Reader, hide

_WORLD = "gravity autoClearForces warmStarting continuousPhysics subStepping jointCount"
_BODY = (
    "linearVelocity angularVelocity position angle type mass inertia localCenter linearDamping "
    "angularDamping gravityScale fixedRotation bullet sleepingAllowed awake active userData"
)
_FIXTURE = "density friction restitution sensor userData"
_FILTER = "categoryBits maskBits groupIndex"
_SHAPE = "radius pos vertices"
_SWIG = hide("this", "thisown")

#: For each body's address, the walk in which its world last listed it.
_live: dict[int, object] = {}


def _values(thing: Any, names: str, prefix: str = "") -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name in names.split():
        value = getattr(thing, name, None)
        if isinstance(value, Box2D.b2Vec2):
            found |= {f"{prefix}.{name}.x": value.x, f"{prefix}.{name}.y": value.y}
        elif value is not None:
            found[f"{prefix}.{name}"] = value
    return found


class _World(Named):
    def read(self, thing: Any) -> Row:
        walk = self.reading.readings.walk
        if next(iter(_live.values()), walk) is not walk:
            _live.clear()
        _live.update((int(body.this), walk) for body in thing.bodies)
        return super().read(_values(thing, _WORLD))


class _Body(Named):
    def read(self, thing: Any) -> Row:
        if _live.get(int(thing.this)) is not self.reading.readings.walk:
            return self.reading.layout(Form.OPAQUE, what="(it is in no world of the state)"), ()
        found = _values(thing, _BODY)
        for number, fixture in enumerate(thing.fixtures):
            prefix = f".fixtures[{number}]"
            found |= _values(fixture, _FIXTURE, prefix)
            found |= _values(fixture.filterData, _FILTER, f"{prefix}.filterData")
            found |= _values(fixture.shape, _SHAPE, f"{prefix}.shape")
        return super().read(found)


class _Vector(Named):
    def read(self, thing: Any) -> Row:
        if not thing.thisown:
            return self.reading.layout(Form.OPAQUE, what="(a view of a body's memory)"), ()
        return super().read(_values(thing, "x y"))


READERS: dict[type, Reader] = {
    Box2D.b2World: Reader(
        (
            _World(dict),
            Items(lambda world: world.bodies, ".bodies", turn=Turn.SPACE),
            Opaque("joints, contacts and forces"),
        ),
        relabel=_SWIG,
    ),
    Box2D.b2Body: Reader((_Body(dict, turn=Turn.SPACE),), relabel=_SWIG),
    Box2D.b2Vec2: Reader((_Vector(dict),), relabel=_SWIG),
}
