"""Reads the numbers in a variable of the running game, before and after a statement."""

import ast
import contextlib
import re
import sys
from collections.abc import Hashable, Iterable
from functools import cached_property
from itertools import islice
from numbers import Real
from types import CodeType, FrameType
from typing import Any

_MOST_ITEMS, _LARGEST = 6, 1e100
_PRIVATE = re.compile(r"\b(__\w*[^\W_]_?)\b")
_BODY = ("position", "velocity", "angle", "angular_velocity")
_RECT_PLACES = re.compile(r"[xy]|center[xy]?|(mid|top|bottom)?(left|right|top|bottom)")


class Expression:
    """Source that names a variable, such as `self.rect.x`."""

    def __init__(self, node: ast.expr, scope: str) -> None:
        self.node, self._scope, self.text = node, scope, ast.unparse(node)
        self.is_name = isinstance(node, ast.Name)

    @cached_property
    def code(self) -> CodeType:
        prefix = f"_{self._scope.lstrip('_')}" if self._scope else ""
        return compile(_PRIVATE.sub(rf"{prefix}\1", self.text), "<variable>", "eval")

    @cached_property
    def names(self) -> list[str]:
        return [each.id for each in ast.walk(self.node) if isinstance(each, ast.Name)]

    @cached_property
    def rect(self) -> "Expression | None":
        """What holds it, if that may be a Rect. Setting `centerx` changes the field `x`."""
        node = self.node
        is_place = isinstance(node, ast.Attribute) and _RECT_PLACES.fullmatch(node.attr)
        return Expression(node.value, self._scope) if is_place else None  # type: ignore[attr-defined]


class BoundVariable:
    """An expression with its names bound, so that it can be read again later in the frame."""

    def __init__(self, expression: Expression, frame: FrameType) -> None:
        self._globals, self._expression, known = frame.f_globals, expression, frame.f_locals
        # A local may be bound again, so it is looked up each time.
        self._frame = frame if expression.is_name else None
        names = ["self"] if expression.is_name else expression.names
        self._bound = {name: known[name] for name in names if name in known}
        #: The same on every frame, for the same variable of the same object.
        self.key: Hashable = (
            expression,
            *(x if type(x) in (int, str) else id(x) for x in self._bound.values()),
        )
        if expression.rect and is_rect(self._evaluate(expression.rect)):
            self._expression = expression.rect

    def value(self) -> Any:
        return self._evaluate(self._expression)

    def numbers(self) -> tuple[float, ...]:
        # What a trace function raises is raised in the game.
        with contextlib.suppress(Exception):
            return numbers_in(self.value())
        return ()

    def is_true(self) -> bool:
        with contextlib.suppress(Exception):
            return bool(self.value())
        return False

    def _evaluate(self, expression: Expression) -> Any:
        try:
            known = self._frame.f_locals if self._frame else self._bound
            return eval(expression.code, self._globals, known)
        except Exception:  # it has yet to be set
            return None


def _is_a(value: object, library: str, *names: str) -> bool:
    module = sys.modules.get(library)
    return any(isinstance(value, getattr(module, name, ())) for name in names)


def is_rect(value: object) -> bool:
    return _is_a(value, "pygame", "Rect", "FRect")


def is_space(value: object) -> bool:
    return _is_a(value, "pymunk", "Space")


def has_hidden_writes(value: object) -> bool:
    """Whether its methods change its numbers in a library, where no line is traced."""
    is_vector = _is_a(value, "pygame", "Vector2", "Vector3")
    return is_vector or is_rect(value) or _is_a(value, "pymunk", "Body")


def numbers_in(value: Any, depth: int = 2) -> tuple[float, ...]:
    """A number, the place of a Rect, the motion of a body, or the first items of a sequence."""
    if type(value) in (float, int):
        return (value,) if abs(value) < _LARGEST else ()
    if not depth or value is None or type(value) in (bool, str):
        return ()
    if isinstance(value, Real):
        return (float(value),)
    items: Iterable[Any]
    if isinstance(value, list | tuple) or _is_a(value, "pygame", "Vector2", "Vector3"):
        items = islice(value, _MOST_ITEMS)
    elif _is_a(value, "numpy", "ndarray"):
        items = value.flat[:_MOST_ITEMS].tolist()
    elif _is_a(value, "pymunk", "Body"):
        items = (getattr(value, name) for name in _BODY)
    else:
        return (
            *numbers_in(getattr(value, "x", None), 0),
            *numbers_in(getattr(value, "y", None), 0),
        )
    return tuple(number for item in items for number in numbers_in(item, depth - 1))


def first_bodies(space: Any) -> tuple[float, ...]:
    """The numbers of the first bodies of a space that are in motion."""
    bodies = getattr(space, "bodies", ())
    moving = (body for body in bodies if any(body.velocity) or body.angular_velocity)
    return tuple(number for body in islice(moving, _MOST_ITEMS) for number in numbers_in(body))
