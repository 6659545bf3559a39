"""Compiles a game so that each statement notes that it has run.

That costs far less than tracing, which calls a function for every line.
"""

import ast
import builtins
import contextlib
from collections.abc import Iterator
from functools import partial
from typing import Any

from .recompiling import BLOCKS, FUNCTIONS, Edit, statements

#: A name in `builtins`.
_MARKS = "__simreplay_lines__"
#: Each line has a byte for each of these: a statement there has run, or the function defined there.
LINE, FUNCTION = 0, 1
_PER_LINE = 2


class LineMarks:
    def __init__(self, stack: contextlib.ExitStack) -> None:
        self._files: list[str] = []
        self._marks: list[bytearray] = []
        self._reported: list[bytes] = []
        vars(builtins)[_MARKS] = self._marks
        stack.callback(vars(builtins).pop, _MARKS)

    def edit(self, file: str, source: bytes) -> Edit:
        self._files.append(file)
        self._marks.append(bytearray(_PER_LINE * (len(source.splitlines()) + 2)))
        self._reported.append(b"")
        return partial(_add_marks, len(self._files) - 1)

    def changed(self) -> list[tuple[str, bytes]]:
        """Each file in which more has run since the last call, with all of its marks."""
        if self._marks == self._reported:
            return []
        found = [
            (file, bytes(marks))
            for file, marks, reported in zip(self._files, self._marks, self._reported, strict=True)
            if marks != reported
        ]
        self._reported = [*map(bytes, self._marks)]
        return found


def marked_lines(marks: bytes, kind: int) -> list[int]:
    """`kind` is `LINE` or `FUNCTION`."""
    return [line for line, mark in enumerate(marks[kind::_PER_LINE]) if mark]


def markable(tree: ast.AST) -> Iterator[ast.stmt]:
    """Yields the statements that get a mark."""
    for node, name in _blocks(tree):
        yield from getattr(node, name)[_unmarked_count(node, name) :]


def _blocks(tree: ast.AST) -> list[tuple[Any, str]]:
    return [
        (node, name)
        for node in statements(tree)
        for name in BLOCKS
        if getattr(node, name, None) and isinstance(getattr(node, name)[0], ast.stmt)
    ]


def _unmarked_count(node: Any, name: str) -> int:
    """Counts the statements that must stay first: a docstring, and imports from `__future__`."""
    if name != "body" or not isinstance(node, ast.Module | ast.ClassDef | FUNCTIONS):
        return 0
    futures = sum(isinstance(x, ast.ImportFrom) and x.module == "__future__" for x in node.body)
    return futures + (ast.get_docstring(node, clean=False) is not None)


def _add_marks(file: int, tree: ast.Module) -> None:
    for node, name in _blocks(tree):
        block, kept = getattr(node, name), _unmarked_count(node, name)
        marked = block[:kept]
        if isinstance(node, FUNCTIONS):
            marked.append(_mark(file, node.lineno, FUNCTION, block[min(kept, len(block) - 1)]))
        for statement in block[kept:]:
            marked += _mark(file, statement.lineno, LINE, statement), statement
            for decorator in getattr(statement, "decorator_list", ()):
                marked.append(_mark(file, decorator.lineno, LINE, statement))
        block[:] = marked


def _mark(file: int, line: int, kind: int, beside: ast.stmt) -> ast.stmt:
    at: dict[str, Any] = {"lineno": beside.lineno, "col_offset": 0}
    marks = ast.Subscript(
        ast.Name(_MARKS, ast.Load(), **at), ast.Constant(file, **at), ast.Load(), **at
    )
    slot = ast.Subscript(marks, ast.Constant(_PER_LINE * line + kind, **at), ast.Store(), **at)
    return ast.Assign([slot], ast.Constant(1, **at), **at)
