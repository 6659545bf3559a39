"""Compiles a script so that it counts its steps, by which its threads share the time.

Tracing would count them too, but it slows all code, differs between Pythons, and is needed by
the debugger, `-coverage` and `sim explain`.
"""

import ast
import re
import warnings
from collections.abc import Iterator
from types import CodeType
from typing import Any

#: Names in `builtins`. The first is None, or counts a step and says whether to call the second.
COUNT, CHECK = "__simreplay_count__", "__simreplay_check__"
#: Code that uses one of these names may start a thread.
THREAD_NAMES = ("threading", "_thread", "concurrent", "ThreadPool", "to_thread", "run_in_executor")

# A function may be sent to another process, which lacks the names. A free thread may empty the
# list of steps.
_STEP = f"""
try:
    if {COUNT} and {COUNT}():
        {CHECK}()
except (NameError, IndexError):
    pass
"""
_WHILE = re.compile(rb"^\s*while\b", re.MULTILINE)
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
_FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef


def counting_steps(
    code: CodeType, source: bytes, has_threads: bool, optimize: int = -1
) -> CodeType:
    """A step is a round of a loop, or a call.

    With no threads of the game's own only a `while` counts, since it may wait for a library's.
    """
    if not (has_threads or _WHILE.search(source)):
        return code
    kinds = ast.While | ast.For | ast.AsyncFor | _FUNCTIONS if has_threads else ast.While
    with warnings.catch_warnings(action="ignore"):  # the first compilation has shown them
        tree = ast.parse(source)
        for block in [node for node in _statements(tree) if isinstance(node, kinds)]:
            has_docstring = isinstance(block, _FUNCTIONS) and ast.get_docstring(block) is not None
            if block.body[has_docstring:]:
                block.body.insert(has_docstring, _step_at(block.body[has_docstring]))
        try:
            return compile(tree, code.co_filename, "exec", dont_inherit=True, optimize=optimize)
        except (SyntaxError, RecursionError):  # it already nests as deep as Python allows
            return code


def _statements(tree: ast.AST) -> Iterator[Any]:
    found = [tree]
    for node in found:
        yield node
        found += (inner for name in _BLOCKS for inner in getattr(node, name, ()))


def _step_at(statement: ast.stmt) -> ast.stmt:
    """On the statement's line, so that a tracer or a debugger sees no new one."""
    step = ast.parse(_STEP).body[0]
    line, column = statement.lineno, statement.col_offset
    for node in ast.walk(step):
        vars(node).update(lineno=line, end_lineno=line, col_offset=column, end_col_offset=column)
    return step
