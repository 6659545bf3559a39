"""Reads the game's source for the texts that it lists, and for the errors that it handles."""

import ast
from collections.abc import Iterable
from functools import cache

from .....engine.loading.recompiling import parsed
from ...tracing.syntax import tree_of, words

_EXITS = ("sys.exit", "exit", "quit", "os._exit")


def are_listed_together(one: str, other: str, sources: Iterable[bytes]) -> bool:
    """Whether both are items of one list, tuple or set, or keys of one dict."""
    return any(one in texts and other in texts for each in sources for texts in _lists(each))


def is_literal(text: str, sources: Iterable[bytes]) -> bool:
    return any(text in _literals(each) for each in sources)


@cache
def _literals(source: bytes) -> set[object]:
    return {node.value for node in ast.walk(parsed(source)) if isinstance(node, ast.Constant)}


@cache
def _lists(source: bytes) -> list[set[object]]:
    nodes = [*ast.walk(parsed(source))]
    lists: list[Iterable[ast.expr | None]] = [
        *(node.elts for node in nodes if isinstance(node, ast.List | ast.Tuple | ast.Set)),
        *(node.keys for node in nodes if isinstance(node, ast.Dict)),
    ]
    return [{x.value for x in items if isinstance(x, ast.Constant)} for items in lists]


def catches(file: str, line: int, errors: Iterable[str]) -> bool:
    """Whether the game goes on if this line raises one of these. A bare `except` is ""."""
    for node in reversed(_statements_around(file, line)):
        if isinstance(node, ast.Try) and _spans(node.body, line):
            for handler in node.handlers:
                if not {*errors}.isdisjoint(words(handler.type) if handler.type else [""]):
                    return not _exits_or_raises(handler.body)
        elif isinstance(node, ast.With) and _spans(node.body, line):
            names = {name for item in node.items for name in words(item)}
            if "suppress" in names and not names.isdisjoint(errors):
                return True
    return False


def may_end_game(file: str, line: int) -> bool:
    """Whether this line is an `assert`, or the test of an `if` that may end the game."""
    for node in _statements_around(file, line)[-1:]:
        if isinstance(node, ast.If):
            return _exits_or_raises(node.body) or _exits_or_raises(node.orelse)
        return isinstance(node, ast.Assert)
    return False


@cache
def _statements_around(file: str, line: int) -> list[ast.stmt]:
    """Returns the statements that enclose a line within its function, the outermost first."""
    found: list[ast.stmt] = []
    for node in ast.walk(tree_of(file)):
        if isinstance(node, ast.stmt) and _spans([node], line):
            found = [] if isinstance(node, ast.FunctionDef) else [*found, node]
    return found


def _spans(body: list[ast.stmt], line: int) -> bool:
    return body[0].lineno <= line <= (body[-1].end_lineno or 0)


def _exits_or_raises(body: list[ast.stmt]) -> bool:
    calls = (x.value for x in body if isinstance(x, ast.Expr) and isinstance(x.value, ast.Call))
    exits = any(ast.unparse(call.func) in _EXITS for call in calls)
    return exits or any(isinstance(node, ast.Raise) for node in body)
