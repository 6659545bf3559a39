"""Finds what several threads change on one frame. It runs none of the game's code."""

import ast
import math
import random
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from types import BuiltinMethodType, CodeType, FrameType, MethodType, ModuleType
from typing import Any

from .blame import Blame
from .places import Place
from .syntax import expressions, names
from .trace import Shared
from .values import UNKNOWN, scope_in, value_of

_ADDS = (
    *("append", "appendleft", "extend", "insert", "setdefault", "update"),
    *("put", "put_nowait", "write", "add"),
)
_TAKES = ("pop", "popleft", "popitem", "get_nowait")
_GENERATORS = ("Generator", "RandomState")


class SharedObjects:
    def __init__(self) -> None:
        #: By the address of an object, and the attribute of it that is meant.
        self._things: dict[tuple[int, str], Shared] = {}
        # Keeps each object alive, so that a later thread's own list cannot take its address.
        self._alive: dict[int, object] = {}

    def note(self, place: Place, frame: FrameType, thread: object, is_main: bool) -> None:
        """The caller keeps `thread` alive."""
        for thing, part, text in _changed(place, frame):
            known = self._things.get(key := (id(thing), part))
            threads = {id(thread), *(known.threads if known else ())}
            if not (known and (is_main or len(known.threads) > 1)):  # name a worker's line
                known = Shared(text, place, not part and _is_generator(thing))
            self._things[key] = replace(known, threads=frozenset(threads))
            self._alive[id(thing)] = thing

    def found(self) -> list[Shared]:
        return [thing for thing in self._things.values() if len(thing.threads) > 1]


def _is_generator(thing: object) -> bool:
    kind = type(thing)
    is_numpys = kind.__module__.startswith("numpy") and kind.__name__ in _GENERATORS
    return is_numpys or issubclass(kind, random.Random)


def _changed(place: Place, frame: FrameType) -> Iterator[tuple[object, str, str]]:
    """Yields each object that a line is about to change, the part that it changes, and its name."""
    scope = scope_in(frame)
    for node in _run_by(frame.f_code, place):
        found: tuple[object, str, str] | None = None
        if isinstance(node, ast.Call):
            found = _changed_by_call(node, scope)
        elif isinstance(getattr(node, "ctx", None), ast.Store):
            found = _changed_by_store(node, scope, frame)
        if found and found[0] is not UNKNOWN:
            yield found


@cache
def _run_by(code: CodeType, place: Place) -> list[ast.expr]:
    """A lambda shares its line with the code that makes it, and another thread may run each."""
    spans = {(start, end) for line, _, start, end in code.co_positions() if line == place.line}
    nodes = (node for node, _ in expressions(place))
    return [
        x for x in nodes if (x.col_offset, x.end_col_offset) in spans or x.end_lineno != x.lineno
    ]


def _changed_by_call(call: ast.Call, scope: Mapping[str, Any]) -> tuple[object, str, str] | None:
    function = value_of(call.func, scope)
    if isinstance(call.func, ast.Attribute):
        holder = value_of(call.func.value, scope)
        method, text = call.func.attr, ast.unparse(call.func.value)
        # One thread that puts and one that takes keep their order.
        if method in _TAKES or (method == "get" and "Queue" in type(holder).__name__):
            return holder, "taking", text
        is_adding = method in _ADDS and not isinstance(holder, ModuleType | set)
        if is_adding or _is_generator(holder):
            return holder, "", text
    if isinstance(function, MethodType | BuiltinMethodType) and _is_generator(function.__self__):
        return function.__self__, "", f"the generator behind {ast.unparse(call.func)}()"
    if function is next and call.args:
        return value_of(call.args[0], scope), "", ast.unparse(call.args[0])
    return None


def _changed_by_store(
    node: ast.expr, scope: Mapping[str, Any], frame: FrameType
) -> tuple[object, str, str] | None:
    if isinstance(node, ast.Attribute):
        return value_of(node.value, scope), node.attr, ast.unparse(node)
    if isinstance(node, ast.Subscript):
        holder, key = value_of(node.value, scope), value_of(node.slice, scope)
        if isinstance(holder, dict):  # even under keys of their own, threads decide its order
            return holder, "", ast.unparse(node.value)
        return (holder, str(key), ast.unparse(node)) if type(key) is int else None
    code = frame.f_code
    if isinstance(node, ast.Name) and node.id not in code.co_varnames + code.co_cellvars:
        return frame.f_globals, node.id, node.id
    return None


def shared_behind(blame: Blame) -> Shared | None:
    """What the threads share and the write depends on. They may share a harmless log as well."""
    things = [thing for trace in blame.traces for thing in trace.shared]
    lines = blame.recent_lines()

    def distance(thing: Shared) -> float:
        if [thing.place] == lines[:1]:
            return 0
        name = thing.text.partition("[")[0].rpartition(".")[2]
        readers = (n for n, line in enumerate(lines) if line != thing.place and name in names(line))
        return 1 if thing.is_generator else next(readers, math.inf)

    near = [thing for thing in things if distance(thing) < math.inf]
    return min(near, key=lambda thing: (distance(thing), not thing.is_generator), default=None)
