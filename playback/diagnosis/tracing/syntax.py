"""Parses the game's source, and lists the names, calls and functions on or around a line."""

import ast
import linecache
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from ....engine.loading.recompiling import parsed
from .places import Place

Function = ast.FunctionDef | ast.AsyncFunctionDef


@cache
def tree_of(file: str) -> ast.Module:
    return parsed("".join(linecache.getlines(file)))


def expressions(place: Place) -> list[tuple[ast.expr, ast.AST]]:
    """The expressions that start on this line, each with its parent node."""
    return _by_line(place.file).get(place.line, [])


def names(place: Place) -> set[str]:
    """The names of the variables and attributes that a line mentions."""
    nodes = [node for node, _ in expressions(place)]
    found = {node.id for node in nodes if isinstance(node, ast.Name)}
    return found | {node.attr for node in nodes if isinstance(node, ast.Attribute)}


def assigns(place: Place) -> bool:
    """Whether it sets an attribute or an item."""
    targets = (
        node for node, _ in expressions(place) if isinstance(node, ast.Attribute | ast.Subscript)
    )
    return any(not isinstance(node.ctx, ast.Load) for node in targets)


@cache
def _by_line(file: str) -> dict[int, list[tuple[ast.expr, ast.AST]]]:
    found = defaultdict(list)
    for parent in ast.walk(tree_of(file)):
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, ast.expr):
                found[node.lineno].append((node, parent))
    return found


def word(node: ast.AST) -> str:
    """The last name in an expression: `c` for `a.b.c`, `a.c[0]` or `c(1)`."""
    if isinstance(node, ast.Call | ast.Subscript):
        return word(node.func if isinstance(node, ast.Call) else node.value)
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def words(node: ast.AST) -> set[str]:
    return {word(each) for each in ast.walk(node)} - {""}


def calls_in(*nodes: ast.AST) -> list[ast.Call]:
    return [each for node in nodes for each in ast.walk(node) if isinstance(each, ast.Call)]


def calls_on(places: Iterable[Place]) -> list[ast.Call]:
    nodes = (node for place in places for node, _ in expressions(place))
    return [node for node in nodes if isinstance(node, ast.Call)]


def functions_in(file: str) -> Iterator[Function]:
    return (node for node in ast.walk(tree_of(file)) if isinstance(node, Function))


def scope_of(place: Place) -> Function | ast.Module:
    """The innermost function that a line is in, or else its module."""
    around = (f for f in functions_in(place.file) if f.lineno <= place.line <= (f.end_lineno or 0))
    return max(around, key=lambda function: function.lineno, default=None) or tree_of(place.file)


def assigned_on(place: Place) -> set[str]:
    """The variables and attributes that a line sets, or sets an item of."""
    nodes = (node for node, _ in expressions(place))
    return {word(node) for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)}


def is_cached(function: Function) -> bool:
    names = (word(decorator).lower() for decorator in function.decorator_list)
    return any("cache" in name or "memo" in name or "lazy" in name for name in names)
