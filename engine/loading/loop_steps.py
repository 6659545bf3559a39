"""Compiles a script so that it counts its steps, by which its threads share the time.

Tracing would count them too, but it slows all code, differs between Pythons, and is needed by
the debugger, `-coverage` and `sim explain`.
"""

import ast
import re
from types import CodeType

from .recompiling import FUNCTIONS, Edit, recompiled, statements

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


def counting_steps(
    code: CodeType, source: bytes, has_threads: bool, optimize: int = -1
) -> CodeType:
    return recompiled(code, source, step_edits(source, has_threads), optimize)


def step_edits(source: bytes, has_threads: bool) -> list[Edit]:
    """A step is a round of a loop, or a call.

    With no threads of the game's own only a `while` counts, since it may wait for a library's.
    """
    kinds = ast.While | ast.For | ast.AsyncFor | FUNCTIONS if has_threads else ast.While

    def add_steps(tree: ast.Module) -> None:
        for block in [node for node in statements(tree) if isinstance(node, kinds)]:
            has_docstring = isinstance(block, FUNCTIONS) and ast.get_docstring(block) is not None
            if block.body[has_docstring:]:
                block.body.insert(has_docstring, _step_at(block.body[has_docstring]))

    return [add_steps] if has_threads or _WHILE.search(source) else []


def _step_at(statement: ast.stmt) -> ast.stmt:
    """On the statement's line, so that a tracer or a debugger sees no new one."""
    step = ast.parse(_STEP).body[0]
    line, column = statement.lineno, statement.col_offset
    for node in ast.walk(step):
        vars(node).update(lineno=line, end_lineno=line, col_offset=column, end_col_offset=column)
    return step
