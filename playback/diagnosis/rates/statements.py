"""What each statement of the game's source may change, and what it reads."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeGuard

from ..tracing.syntax import tree_of
from .variables import Expression

_DRAWS = {"random", "randint", "randrange", "uniform", "choice", "rand", "integers", "getrandbits"}
_PURE_CALLS = {"int", "float", "round", "abs", "min", "max", "exp", "pow", "sqrt", "len"}
_REPEATS = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_INPUT = re.compile(r"\.(held|pressed|axis)$|\bK_\w+")
_PLACE = re.compile(r"(\w*_)?([xy]|pos|position)")


@dataclass(frozen=True, slots=True)
class Threshold:
    """An `if` that compares a variable with `limit`, and sets that variable in its body."""

    limit: Expression
    lines: range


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
    threshold: Threshold | None = None
    #: What it may cap a value at: the arguments of `min`, or the limit that it sets a variable to.
    bounds: tuple[Expression, ...] = ()
    #: Whether something is drawn at its target, or that is named as a coordinate.
    sets_place: bool = False

    @property
    def reads_input(self) -> bool:
        return any(map(_INPUT.search, self.reads | self.conditions))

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
def by_line(file: str) -> dict[int, tuple[Statement, ...]]:
    """A statement is listed under every line that it spans, beside any others on that line."""
    found: dict[int, tuple[Statement, ...]] = {}
    tree = tree_of(file)
    drawn_at = {_last_name(x) for call in ast.walk(tree) for x in _drawn_at(call)}
    for node, scope, ifs in _walk(tree, "", ()):
        if isinstance(node, ast.If):
            statement, end = _random_branch(file, node, scope), node.test.end_lineno
        else:
            statement, end = _change(file, node, scope), node.end_lineno
        if not statement:
            continue
        names = [_last_name(each.node) for each in statement.targets]
        statement = replace(
            _with_threshold(statement, node, ifs),
            conditions=frozenset[str]().union(*(_reads(each.test) for each in ifs)),
            sets_place=any(name in drawn_at or _PLACE.fullmatch(name) for name in names),
        )
        for line in range(node.lineno, (end or node.lineno) + 1):
            if not any(each.branch for each in found.get(line, ())):
                found[line] = (*found.get(line, ()), statement)
    return found


@cache
def thresholds_by_line(file: str) -> dict[int, frozenset[Statement]]:
    """For each line, the statements whose threshold is an `if` around it."""
    found: dict[int, frozenset[Statement]] = {}
    for statement in {each for some in by_line(file).values() for each in some}:
        for line in statement.threshold.lines if statement.threshold else ():
            found[line] = found.get(line, frozenset()) | {statement}
    return found


def _walk(
    parent: ast.AST, scope: str, ifs: tuple[ast.If, ...]
) -> Iterator[tuple[ast.stmt, str, tuple[ast.If, ...]]]:
    if isinstance(parent, ast.ClassDef):
        scope = parent.name
    elif isinstance(parent, ast.If):
        ifs = (*ifs, parent)
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.stmt):
            yield node, scope, ifs
        if not isinstance(node, ast.expr):
            yield from _walk(node, scope, ifs)


def _with_threshold(statement: Statement, node: ast.stmt, ifs: tuple[ast.If, ...]) -> Statement:
    if len(statement.targets) != 1 or statement.method or not ifs or node not in ifs[-1].body:
        return statement
    body = ifs[-1].body
    for test in ast.walk(ifs[-1].test):
        sides = [test.left, *test.comparators] if isinstance(test, ast.Compare) else []
        others = [x for x in sides if ast.unparse(x) != statement.targets[0].text]
        if len(sides) == 2 and len(others) == 1 and _has_no_call(others[0]):
            limit = Expression(others[0], statement.scope)
            if isinstance(node, ast.Assign) and ast.unparse(node.value) == limit.text:
                return replace(statement, bounds=(limit,))
            lines = range(body[0].lineno, (body[-1].end_lineno or 0) + 1)
            return replace(statement, threshold=Threshold(limit, lines))
    return statement


def _drawn_at(node: ast.AST) -> Iterator[ast.expr]:
    """The variables that say where a `blit` or a function of `pygame.draw` draws."""
    called = ast.unparse(node.func).split(".") if isinstance(node, ast.Call) else []
    if isinstance(node, ast.Call) and (called[-1] == "blit" or called[-2:-1] == ["draw"]):
        for place in node.args[1 if called[-1] == "blit" else 2 :][:1]:
            yield from _coordinates(place)


def _coordinates(node: ast.expr) -> Iterator[ast.expr]:
    match node:
        case ast.Tuple(parts) | ast.List(parts):
            pass
        case ast.Call(name, parts) if _last_name(name) in ("Rect", "Vector2", "int", "round"):
            pass
        case ast.BinOp(left, ast.Add() | ast.Sub(), right):
            parts = [left, right]
        case _:
            parts = []
            yield from filter(_is_variable, [node])
    for part in parts[:2]:
        yield from _coordinates(part)


def _last_name(node: ast.expr) -> str:
    """It is `pos` for `self.pos[0]`, `player.pos` and `thing["pos"]`."""
    match node:
        case ast.Name(name) | ast.Attribute(_, name) | ast.Subscript(_, ast.Constant(str(name))):
            return name
        case ast.Subscript(inner):
            return _last_name(inner)
    return ""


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
    mins = (x for x in ast.walk(value) if isinstance(x, ast.Call) and _last_name(x.func) == "min")
    bounds = _expressions((x for call in mins for x in call.args if _has_no_call(x)), scope)
    return Statement(
        file, node.lineno, scope, targets, method, reads, is_update, wraps, factors, bounds=bounds
    )


def _reads(node: ast.expr) -> frozenset[str]:
    return frozenset(ast.unparse(each) for each in ast.walk(node) if _is_variable(each))


def _is_variable(node: ast.AST) -> TypeGuard[ast.expr]:
    """Whether it names something, and can be evaluated with no call."""
    return isinstance(node, ast.Name | ast.Attribute | ast.Subscript) and _has_no_call(node)


def _has_no_call(node: ast.AST) -> bool:
    acts = (ast.Call, ast.NamedExpr, ast.Await, ast.Yield, ast.YieldFrom, ast.Starred, *_REPEATS)
    return not any(isinstance(each, acts) for each in ast.walk(node))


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
