"""What each statement of the game's source may change, and what it reads."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeGuard

from ..tracing.syntax import tree_of
from .variables import Expression

_DRAWS = {"random", "randint", "randrange", "uniform", "choice", "rand", "integers", "getrandbits"}
_PURE_CALLS = {"int", "float", "round", "abs", "min", "max", "exp", "pow", "sqrt", "len"}
_REPEATS = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@dataclass(frozen=True, slots=True)
class RandomBranch:
    """An `if` that draws a random number."""

    #: The variables that may set its odds, and what else must be true for it to count.
    odds: tuple[Expression, ...]
    guards: tuple[Expression, ...]
    body_line: int


@dataclass(frozen=True, slots=True, eq=False)
class Statement:
    file: str
    line: int
    #: The class that it is in, if any.
    scope: str
    #: What it assigns to, or the object whose `method` it calls.
    targets: tuple[Expression, ...] = ()
    method: str = ""
    #: The source of the variables that it reads.
    reads: frozenset[str] = frozenset()
    #: Whether a target's new value is made from its old one; and whether it takes a remainder.
    is_update: bool = False
    wraps: bool = False
    #: The variables that it multiplies, if its value is a product. For an `if`, those of its body.
    factors: tuple[Expression, ...] = ()
    branch: RandomBranch | None = None
    #: The source of the variables that the `if`s around it read.
    conditions: frozenset[str] = frozenset()

    def is_fed_by(self, other: "Statement") -> bool:
        """Whether this statement reads a variable that `other` sets."""
        return self._is_among(other, self.reads)

    def is_guarded_by(self, other: "Statement") -> bool:
        """Whether an `if` around this statement reads a variable that `other` sets."""
        return self._is_among(other, self.conditions)

    def _is_among(self, other: "Statement", variables: frozenset[str]) -> bool:
        is_near = (self.file, self.scope) == (other.file, other.scope)
        return is_near and any(target.text in variables for target in other.targets)


@cache
def by_line(file: str) -> dict[int, Statement]:
    """A statement is listed under every line that it spans."""
    found: dict[int, Statement] = {}
    for node, scope, conditions in _walk(tree_of(file), "", frozenset()):
        if isinstance(node, ast.If):
            statement, end = _random_branch(file, node, scope), node.test.end_lineno
        else:
            statement, end = _change(file, node, scope), node.end_lineno
        if statement:
            statement = replace(statement, conditions=conditions)
            for line in range(node.lineno, (end or node.lineno) + 1):
                found.setdefault(line, statement)
    return found


def _walk(
    parent: ast.AST, scope: str, conditions: frozenset[str]
) -> Iterator[tuple[ast.stmt, str, frozenset[str]]]:
    if isinstance(parent, ast.ClassDef):
        scope = parent.name
    elif isinstance(parent, ast.If):
        conditions |= _reads(parent.test)
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.stmt):
            yield node, scope, conditions
        if not isinstance(node, ast.expr):
            yield from _walk(node, scope, conditions)


def _change(file: str, node: ast.stmt, scope: str) -> Statement | None:
    method = ""
    match node:
        case ast.Assign(targets=written, value=value):
            written = [each for target in written for each in getattr(target, "elts", [target])]
        case ast.AugAssign(target=one, value=value) | ast.AnnAssign(target=one, value=value):
            written = [one]
        case ast.Expr(ast.Call(ast.Attribute(receiver, method)) as value):
            written = [receiver]
        case _:
            return None
    targets = _expressions(filter(_is_variable, written), scope)
    if not (targets and value):
        return None
    reads = _reads(value)
    is_update = isinstance(node, ast.AugAssign) or any(each.text in reads for each in targets)
    wraps = any(isinstance(each, ast.Mod) for each in ast.walk(node)) or "math.fmod" in reads
    factors = _expressions((each for each in _factors(value) if each is not value), scope)
    return Statement(file, node.lineno, scope, targets, method, reads, is_update, wraps, factors)


def _reads(node: ast.expr) -> frozenset[str]:
    return frozenset(ast.unparse(each) for each in ast.walk(node) if _is_variable(each))


def _is_variable(node: ast.AST) -> TypeGuard[ast.expr]:
    """Whether it names something, and can be evaluated with no call."""
    is_named = isinstance(node, ast.Name | ast.Attribute | ast.Subscript)
    acts = (ast.Call, ast.NamedExpr, ast.Await, ast.Yield, ast.YieldFrom, *_REPEATS)
    return is_named and not any(isinstance(each, acts) for each in ast.walk(node))


def _factors(node: ast.expr) -> Iterator[ast.expr]:
    match node:
        case ast.BinOp(left, ast.Mult(), right):
            yield from (*_factors(left), *_factors(right))
        case ast.BinOp(inner, ast.Div(), _) | ast.UnaryOp(ast.USub(), inner):
            yield from _factors(inner)
        case _ if _is_variable(node):
            yield node


def _random_branch(file: str, node: ast.If, scope: str) -> Statement | None:
    """With an `else`, it chooses how something is, and not how often something happens."""
    called = _called(node.test)
    has_else = node.orelse and not isinstance(node.orelse[0], ast.If)
    if has_else or called.isdisjoint(_DRAWS) or called - _DRAWS - _PURE_CALLS:
        return None
    match node.test:
        case ast.BoolOp(ast.And(), parts):
            guards = [part for part in parts if _called(part).isdisjoint(_DRAWS)]
        case ast.BoolOp():
            return None
        case _:
            parts, guards = [node.test], []
    odds = (x for part in parts if part not in guards for x in ast.walk(part) if _is_variable(x))
    products = (x for line in node.body for x in ast.walk(line) if isinstance(x, ast.BinOp))
    branch = RandomBranch(
        _expressions(odds, scope), _expressions(guards, scope), node.body[0].lineno
    )
    factors = _expressions((x for product in products for x in _factors(product)), scope)
    return Statement(file, node.lineno, scope, factors=factors, branch=branch)


def _called(node: ast.expr) -> set[str]:
    calls = (each for each in ast.walk(node) if isinstance(each, ast.Call))
    return {ast.unparse(call.func).rpartition(".")[2] for call in calls}


def _expressions(nodes: Iterable[ast.expr], scope: str) -> tuple[Expression, ...]:
    return tuple(Expression(node, scope) for node in nodes)
