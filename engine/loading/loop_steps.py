"""Compiles a script's loops so that they count their steps, by which its threads share the time.

Tracing would count them too, but it slows all code, differs between Pythons, and is needed by
the debugger, `-coverage` and `sim explain`.
"""

import ast
import re
import warnings
from collections.abc import Iterator
from types import CodeType

#: Names in `builtins`. The first is None or counts a step, and says when to call the second.
COUNT, CHECK = "__simreplay_count__", "__simreplay_check__"

# A function may be sent to another process, which lacks the names. A free thread may take the
# last of a list of steps.
_STEP = f"""
try:
    if {COUNT} and {COUNT}():
        {CHECK}()
except (NameError, IndexError):
    pass
"""
#: Code that uses one of these names may start a thread.
THREAD_NAMES = ("threading", "_thread", "concurrent", "ThreadPool", "to_thread", "run_in_executor")
_WHILE = re.compile(rb"^\s*while\b", re.MULTILINE)
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


def has_while(source: bytes) -> bool:
    """Without threads of the game's own only a `while` matters: it may wait for a library's."""
    return bool(_WHILE.search(source))


def counting_steps(code: CodeType, source: bytes, optimize: int = -1) -> CodeType:
    with warnings.catch_warnings(action="ignore"):  # the first compilation has shown them
        tree = ast.parse(source)
        for loop in [*_loops(tree)]:
            step = ast.parse(_STEP).body[0]
            for node in ast.walk(step):
                ast.copy_location(node, loop.body[0])
                node.end_lineno, node.end_col_offset = loop.body[0].lineno, loop.body[0].col_offset  # type: ignore[attr-defined]
            loop.body.insert(0, step)
        try:
            return compile(tree, code.co_filename, "exec", dont_inherit=True, optimize=optimize)
        except (SyntaxError, RecursionError):  # it already nests as deep as Python allows
            return code


def _loops(tree: ast.AST) -> Iterator[ast.For | ast.AsyncFor | ast.While]:
    found = [tree]
    for node in found:
        if isinstance(node, ast.For | ast.AsyncFor | ast.While):
            yield node
        found += (inner for name in _BLOCKS for inner in getattr(node, name, ()))
