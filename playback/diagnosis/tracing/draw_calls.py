"""Finds the call in `draw` that fills a cache, on the traced frame or on an earlier one."""

import ast
import re
from dataclasses import dataclass

from . import syntax
from .blame import Blame, Variable, written
from .places import Place


@dataclass(frozen=True, slots=True)
class FilledCache:
    name: str
    #: The line of `draw` itself.
    call: Place


def cache_behind(blame: Blame, variable: Variable | None) -> FilledCache | None:
    functions = blame.functions
    if variable:
        name = variable.word
        is_cache = variable.is_cache or _is_cache(name, functions)
        call = draw_line_using(blame, name) if is_cache else None
        return FilledCache(name, call) if call else None
    if not (blame.write.is_in_draw and (spot := blame.write.spot)):
        return None
    parts = {part for field in written(blame) for part in re.findall(r"\w+", field)}
    named = sorted(syntax.names(spot.stack[0]) & parts)
    found = next((name for name in named if _is_cache(name, functions)), None)
    return FilledCache(found, spot.stack[-1]) if found else None


def _is_cache(name: str, functions: list[syntax.Function]) -> bool:
    return any(
        syntax.is_cached(function) if function.name == name else _fills_lazily(function, name)
        for function in functions
    )


def _fills_lazily(function: syntax.Function, name: str) -> bool:
    """Whether it sets this only if it must, and either returns it or tests that it is unset."""
    nodes = [*ast.walk(function)]
    returned = (node for node in nodes if isinstance(node, ast.Return))
    is_returned = any(name in syntax.words(node) for node in returned)
    for node in nodes:
        if isinstance(node, ast.If | ast.Try) and _sets(node, name):
            return is_returned or isinstance(node, ast.Try) or _tests_unset(node.test, name)
    is_guarded = any(isinstance(node, ast.If | ast.BoolOp) for node in nodes)
    defaults = (c.func for c in syntax.calls_in(function) if syntax.word(c) == "setdefault")
    is_defaulted = any(name in syntax.words(each) for each in defaults)
    return is_defaulted or (is_returned and is_guarded and _sets(function, name))


def _sets(node: ast.AST, name: str) -> bool:
    assignments = (each for each in ast.walk(node) if isinstance(each, ast.Assign))
    return any(syntax.word(target) == name for each in assignments for target in each.targets)


def _tests_unset(test: ast.expr, name: str) -> bool:
    text = ast.unparse(test)
    return name in re.findall(r"\w+", text) and ("is None" in text or "not " in text)


def draw_line_using(blame: Blame, name: str) -> Place | None:
    """The line of `draw` that uses a name, itself or through the functions that it calls."""
    stacks = [stack for trace in blame.traces for stack in trace.draw_stacks.values()]
    ran = next((stack[-1] for stack in stacks if name in syntax.names(stack[0])), None)
    if ran or not stacks:
        return ran
    draw, users = stacks[0][-1], _functions_using(name, blame.functions)
    nodes = (node for node in ast.walk(syntax.scope_of(draw)) if isinstance(node, ast.expr))
    line = min((node.lineno for node in nodes if syntax.word(node) in users), default=None)
    return draw._replace(line=line) if line else None


def _functions_using(name: str, functions: list[syntax.Function]) -> set[str]:
    found, mentions = {name}, [(each.name, syntax.words(each)) for each in functions]
    while more := {user for user, used in mentions if used & found} - found - {"__init__"}:
        found |= more
    return found
