"""Looks at the sets that a line is about to use. It runs none of the game's code to find them."""

import ast
import enum
import inspect
import weakref
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import islice
from types import FrameType, MethodType
from typing import Any

import xxhash

from ....statediff.labels import ATOMS
from .places import Place
from .syntax import expressions
from .trace import SeenSet
from .values import UNKNOWN, scope_in, value_of

SETS = (set, frozenset, weakref.WeakSet)
_MEMBERS_SEEN = 50
_READS = (ast.Name, ast.Attribute, ast.Subscript)
_GIVES_MEMBERS = ("pop", "copy", "union", "intersection", "difference", "symmetric_difference")
_CONTAINERS = (list, tuple, dict, *SETS)
_ON_HEAP = 1 << 9  # the flag of a type that was made by a class statement


def sets_used(step: int, place: Place, frame: FrameType) -> Iterator[SeenSet]:
    if candidates := _candidates(place):
        scope = scope_in(frame)
        for node in candidates:
            if isinstance(found := value_of(node, scope), SETS):
                yield seen(step, place, ast.unparse(node), found)
            elif (members := _future_members(node, scope)) is not None:
                yield SeenSet(step, place, ast.unparse(node), None, _hashed_by(members))


def seen(step: int, place: Place, text: str, found: Any) -> SeenSet:
    kind = next(kind for kind in SETS if isinstance(found, kind))
    members = [*islice(kind.__iter__(found), _MEMBERS_SEEN)]
    order = xxhash.xxh3_64_intdigest(ascii([*map(_identity, members)]).encode())
    return SeenSet(step, place, text, order, _hashed_by(members) if members[1:] else frozenset())


@cache
def _candidates(place: Place) -> list[ast.expr]:
    return [
        node
        for node, parent in expressions(place)
        if isinstance(node, (*_READS, ast.Set, ast.SetComp, ast.Call))
        and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        and _may_show_order(node, parent)
    ]


def _may_show_order(node: ast.expr, parent: ast.AST) -> bool:
    if isinstance(parent, ast.Attribute):
        return parent.attr in _GIVES_MEMBERS
    if isinstance(parent, ast.Call) and isinstance(parent.func, ast.Name) and not parent.keywords:
        return parent.func.id not in ("len", "sorted")
    is_test = getattr(parent, "test", None) is node
    return not (is_test or isinstance(parent, ast.Compare | ast.UnaryOp))


def _future_members(node: ast.expr, scope: Mapping[str, Any]) -> list[Any] | None:
    """Returns what is known of the members, if this expression builds a set."""
    if isinstance(node, ast.Set):
        return [value_of(member, scope) for member in node.elts]
    if isinstance(node, ast.SetComp):
        return [UNKNOWN]
    if isinstance(node, ast.Call) and node.args:
        maker, given = value_of(node.func, scope), value_of(node.args[0], scope)
        if maker is set or maker is frozenset:
            return [*islice(given, _MEMBERS_SEEN)] if type(given) in _CONTAINERS else [UNKNOWN]
    return None


def _hashed_by(members: Any) -> frozenset[str]:
    found: set[str] = set()
    for member in members:
        if member is UNKNOWN:
            found |= {"hash-seed", "serial"}
        elif isinstance(member, tuple | frozenset):
            found |= _hashed_by(member)
        elif isinstance(member, str | bytes | enum.Enum):
            found.add("hash-seed")
        elif member is None or not type(member).__flags__ & _ON_HEAP or isinstance(member, type):
            found |= set() if isinstance(member, int | float | complex) else {"address"}
        elif any(vars(base).get("__hash__") for base in type(member).__mro__[:-1]):
            found |= {"hash-seed", "serial"}
        else:
            found.add("serial")
    return frozenset(found)


def _identity(member: Any, depth: int = 0) -> Any:
    """A value that tells a member from the others, and is the same in any process."""
    if type(member) in ATOMS:
        return member
    if isinstance(member, MethodType):
        return _identity(member.__func__), _identity(member.__self__, depth)
    if isinstance(member, type) or inspect.isfunction(member):
        return member.__qualname__, getattr(getattr(member, "__code__", 0), "co_firstlineno", 0)
    if depth > 1:
        return type(member).__name__
    state = tuple.__iter__(member) if isinstance(member, tuple) else _attributes(member)
    return type(member).__name__, [_identity(part, depth + 1) for part in state]


def _attributes(thing: Any) -> list[Any]:
    try:
        state = object.__getstate__(thing)
    except TypeError:
        return []
    parts = state if isinstance(state, tuple) else (state,)
    return [value for part in parts if isinstance(part, dict) for value in part.values()]
