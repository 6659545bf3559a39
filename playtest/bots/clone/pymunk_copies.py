"""Copies pymunk's objects through their pickled state, and works around its faults.

pymunk's own pickling calls a subclass's `__init__` with the base class's arguments, drops
attributes that begin with `_`, and adds half-built shapes to a space when they refer back to it.
"""

import sys
from functools import cache
from typing import Any

_CALLBACKS = {
    "_velocity_func": "velocity_func",
    "_position_func": "position_func",
    "_pre_solve_func": "pre_solve",
    "_post_solve_func": "post_solve",
}
#: The defaults of a new object. They are skipped, since setting one costs a call into C.
_AS_NEW = {
    **dict.fromkeys(("force", "center_of_gravity", "velocity", "surface_velocity"), (0, 0)),
    **dict.fromkeys(("angle", "angular_velocity", "torque", "sensor", "collision_type"), 0),
    **dict.fromkeys(("elasticity", "friction"), 0),
}


def handles(kind: type) -> bool:
    return "pymunk" in sys.modules and _base(kind) is not None


@cache
def _base(kind: type) -> Any:
    """Returns the pymunk class that `kind` is or derives from, or None."""
    own = (base for base in kind.__mro__ if base.__module__.startswith("pymunk."))
    return next((base for base in own if hasattr(base, "_pickle_attrs_init")), None)


@cache
def _pymunks_names() -> frozenset[str]:
    """Returns every attribute name that pymunk's classes use."""
    modules = (module for name, module in [*sys.modules.items()] if name.startswith("pymunk."))
    classes = {c for m in modules for c in vars(m).values() if isinstance(c, type) and _base(c)}
    members = [item for each in classes for item in vars(each).items()]
    functions = (getattr(value, "fset", value) for _, value in members)
    used = (name for f in functions if hasattr(f, "__code__") for name in f.__code__.co_names)
    return frozenset([*used, *(name for name, _ in members)])


def reduce(value: Any, later: list[tuple[Any, ...]], spaces: list[Any]) -> tuple[Any, ...]:
    kind: type = type(value)
    base, theirs = _base(kind), _pymunks_names()
    state = base.__getstate__(value)
    own = {k: v for k, v in vars(value).items() if k[0] != "_" or k not in theirs}
    state["custom"] = []
    if base.__name__ == "Space":
        spaces.append(value)
        later.append((_finish_space, value, state, own))
        return _blank, (kind,)
    callbacks = {_CALLBACKS[k]: v for k, v in state["special"] if v and k in _CALLBACKS}
    if own or callbacks:
        later.append((_finish, value, own, callbacks))
    general = [(k, _plain(v)) for k, v in state["general"] if _AS_NEW.get(k, _plain) != v]
    return _build, (kind, [_plain(v) for _, v in state["init"]], general)


def _plain(value: Any) -> Any:
    """Turns each Vec2d into a tuple, which is pickled in C and so is faster."""
    if type(value) is list:
        return [*map(_plain, value)]
    return tuple(value) if type(value).__name__ == "Vec2d" else value


def _blank(kind: type) -> Any:
    return object.__new__(kind)


def _build(kind: type, arguments: list[Any], general: list[tuple[str, Any]]) -> Any:
    made, base = _blank(kind), _base(kind)
    base.__init__(made, *arguments)
    for name, value in general:
        setattr(made, name, value)
    return made


def _finish(made: Any, own: dict[str, Any], callbacks: dict[str, Any]) -> None:
    vars(made).update(own)
    for name, callback in callbacks.items():
        setattr(made, name, callback)


def _finish_space(space: Any, state: Any, own: dict[str, Any]) -> None:
    kind: type = type(space)
    space.__class__ = _base(kind)
    space.__setstate__(state)
    space.__class__ = kind
    vars(space).update(own)


BUILDERS = _blank, _build, _finish, _finish_space
