"""What each statement of the game's source may change, and what it reads."""

import ast
import linecache
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TypeGuard

from .variables import Expression

_DRAWS = {"random", "randint", "randrange", "uniform", "choice", "rand", "integers", "getrandbits"}
_PURE_CALLS = {"int", "float", "round", "abs", "min", "max", "exp", "pow", "sqrt", "len"}
_REPEATS = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@dataclass(frozen=True, slots=True, eq=False)
class Statement:
    file: str
    line: int
    #: The class that it is in, if any.
    scope: str
    #: What it assigns to, or the object whose `method` it calls.
    targets: tuple[Expression, ...]
    method: str
    #: The source of the variables that it reads.
    reads: frozenset[str]
    #: Whether a target's new value is made from its old one; and whether it takes a remainder.
    is_update: bool
    wraps: bool
    #: If its value is a product, the variables that it multiplies.
    factors: tuple[Expression, ...]
    #: For an `if` that tosses a coin, the variables that may set its odds, and its body's line.
    odds: tuple[Expression, ...] | None = None
    body_line: int = 0

    def is_fed_by(self, other: "Statement") -> bool:
        is_near = (self.file, self.scope) == (other.file, other.scope)
        return is_near and any(target.text in self.reads for target in other.targets)


@cache
def by_line(file: str) -> dict[int, Statement]:
    """A statement is listed under every line that it spans."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse("".join(linecache.getlines(file)))
    except (SyntaxError, ValueError):
        return {}
    found: dict[int, Statement] = {}
    for node, scope in _walk(tree, ""):
        if isinstance(node, ast.If):
            statement, end = _toss(file, node, scope), node.test.end_lineno
        else:
            statement, end = _change(file, node, scope), node.end_lineno
        if statement:
            for line in range(node.lineno, (end or node.lineno) + 1):
                found.setdefault(line, statement)
    return found


def _walk(parent: ast.AST, scope: str) -> Iterator[tuple[ast.stmt, str]]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.stmt):
            yield node, scope
        if not isinstance(node, ast.expr):
            yield from _walk(node, node.name if isinstance(node, ast.ClassDef) else scope)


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
    targets = tuple(Expression(each, scope) for each in written if _is_variable(each))
    if not (targets and value):
        return None
    reads = frozenset(ast.unparse(each) for each in ast.walk(value) if _is_variable(each))
    is_update = isinstance(node, ast.AugAssign) or any(each.text in reads for each in targets)
    wraps = any(isinstance(each, ast.Mod) for each in ast.walk(node)) or "math.fmod" in reads
    factors = tuple(Expression(each, scope) for each in _factors(value) if each is not value)
    return Statement(file, node.lineno, scope, targets, method, reads, is_update, wraps, factors)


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


def _toss(file: str, node: ast.If, scope: str) -> Statement | None:
    """With an `else`, it chooses how something is, and not how often something happens."""
    calls = [each for each in ast.walk(node.test) if isinstance(each, ast.Call)]
    called = {ast.unparse(call.func).rpartition(".")[2] for call in calls}
    has_else = node.orelse and not isinstance(node.orelse[0], ast.If)
    if has_else or called.isdisjoint(_DRAWS) or called - _DRAWS - _PURE_CALLS:
        return None
    odds = tuple(Expression(each, scope) for each in ast.walk(node.test) if _is_variable(each))
    body = node.body[0].lineno
    return Statement(file, node.lineno, scope, (), "", frozenset(), False, False, (), odds, body)
