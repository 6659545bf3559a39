"""Finds a script's scratch variables, such as `event`, which no save needs to hold.

If one of them does matter, that shows in the other variables a few frames later.
"""

import ast
from collections.abc import Iterable, Iterator

from ....engine.loading.recompiling import parsed
from ..tracing.syntax import Function

_Loop = ast.While | ast.For | ast.AsyncFor


def scratch_variables(source: bytes, module: str) -> list[str]:
    """Returns their fields, as `main.event` and `Game.run().keys`."""
    tree = parsed(source)
    shared = {name for x in ast.walk(tree) if isinstance(x, ast.Global) for name in x.names}
    found = [f"{module}.{name}" for name in sorted(_scratch(tree) - shared)]
    for path, function in _functions(tree, ""):
        found += [f"{path}().{name}" for name in sorted(_scratch(function))]
    return found


def _functions(scope: ast.AST, prefix: str) -> Iterator[tuple[str, ast.AST]]:
    for node in _within(scope):
        if isinstance(node, Function):
            yield prefix + node.name, node
        if isinstance(node, Function | ast.ClassDef):
            yield from _functions(node, f"{prefix}{node.name}.")


def _within(scope: ast.AST) -> Iterator[ast.AST]:
    """Leaves out the insides of nested functions and classes."""
    for node in ast.iter_child_nodes(scope):
        yield node
        if not isinstance(node, Function | ast.ClassDef | ast.Lambda):
            yield from _within(node)


def _scratch(scope: ast.AST) -> set[str]:
    loops = [node for node in _within(scope) if isinstance(node, _Loop)]
    # A loop around the frame loop starts a new game, and what it sets is state.
    working = [loop for loop in loops if not any(map(_is_frame_loop, _within(loop)))]
    inside = {node for loop in working for node in _within(loop)}
    outside = [node for node in _within(scope) if node not in inside]
    arguments = {node.arg for node in outside if isinstance(node, ast.arg)}
    found = _names(inside, ast.Store) - _names(outside, ast.Store) - arguments
    return found.union(*map(_set_before_use, filter(_is_frame_loop, working)))


def _names(nodes: Iterable[ast.AST], use: type) -> set[str]:
    return {x.id for x in nodes if isinstance(x, ast.Name) and isinstance(x.ctx, use)}


def _is_frame_loop(node: ast.AST) -> bool:
    return isinstance(node, _Loop) and any(map(_shows_frame, _within(node)))


def _shows_frame(node: ast.AST) -> bool:
    called = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
    return called.endswith(("display.flip", "display.update"))


def _set_before_use(loop: _Loop) -> set[str]:
    """The names that every frame assigns before it reads them, such as `dt`."""
    shows = [at for at, x in enumerate(loop.body) if any(map(_shows_frame, ast.walk(x)))]
    if len(shows) != 1:
        return set()
    test = [loop.test] if isinstance(loop, ast.While) else []
    found, seen = set[str](), set[str]()
    for part in (*loop.body[shows[0] + 1 :], *test, *loop.body[: shows[0]]):
        seen |= _names(ast.walk(part), ast.Load)
        if isinstance(part, ast.Assign):
            found |= _names(ast.walk(part), ast.Store) - seen
        seen |= _names(ast.walk(part), ast.Store)
    return found
