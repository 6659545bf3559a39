"""Compiles a module again, with statements of the tool's own added to its syntax tree."""

import ast
import warnings
from collections.abc import Callable, Iterator, Sequence
from types import CodeType
from typing import Any

Edit = Callable[[ast.Module], None]

BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef


def parsed(source: str | bytes) -> ast.Module:
    """Source that is not valid counts as empty."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])


def recompiled(
    code: CodeType, source: bytes, edits: Sequence[Edit], optimize: int = -1
) -> CodeType:
    if not edits:
        return code
    with warnings.catch_warnings(action="ignore"):  # the first compilation has shown them
        tree = ast.parse(source)
        for edit in edits:
            edit(tree)
        try:
            return compile(tree, code.co_filename, "exec", dont_inherit=True, optimize=optimize)
        except (SyntaxError, RecursionError):  # it already nests as deep as Python allows
            return code


def statements(tree: ast.AST) -> Iterator[Any]:
    """Yields the tree and each statement in it, with the handlers and cases that hold some."""
    found = [tree]
    for node in found:
        yield node
        found += (inner for name in BLOCKS for inner in getattr(node, name, ()))
