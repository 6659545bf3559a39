"""Finds in the game's source the names of the files that it writes, whether or not a run does."""

import ast
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import lru_cache

from .recompiling import FUNCTIONS, parsed

_WRITING_MODE = re.compile(r"[bt]*[wax][bt+]*")
#: A pattern with no letter of its own before the suffix would match a level as well as a save.
_HAS_STEM = re.compile(r"[^.]*[^\W\d_]")

#: The expressions that are assigned to each name.
_Assigned = dict[str, list[ast.expr]]


def is_written(path: str, sources: Iterable[bytes]) -> bool:
    """Whether some call writes to a path that spells this file's name, and no other folder."""
    *folders, name = path.split("/")

    def is_part(pattern: str) -> bool:
        return any(fnmatchcase(each, pattern) for each in (*folders, name))

    return any(
        any(fnmatchcase(name, pattern) for pattern in parts) and all(map(is_part, parts))
        for parts in _spelt_parts(tuple(sources))
    )


@lru_cache(maxsize=1)
def _spelt_parts(sources: tuple[bytes, ...]) -> list[list[str]]:
    """Returns, for each path that is written, patterns for the names in it."""
    nodes = [node for source in sources for node in ast.walk(parsed(source))]
    scopes = [node for node in nodes if isinstance(node, ast.Module | FUNCTIONS)]
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    shared: _Assigned = {}
    own = {scope: _note_assignments(scope, shared) for scope in scopes}
    found = []
    for scope, path in ((each, x) for each in scopes for x in _written_paths(each)):
        for given in _arguments(scope, calls):
            texts = _texts(path, own[scope] | given, shared, set())
            names = (name for text in texts for name in re.split(r"[/\\]", text))
            found.append([*filter(_HAS_STEM.match, names)])
    return found


def _arguments(scope: ast.AST, calls: list[ast.Call]) -> Iterator[_Assigned]:
    """Yields nothing known, and then what each call of this function gives to its parameters."""
    yield {}
    if isinstance(scope, FUNCTIONS):
        names = [each.arg for each in scope.args.args if each.arg not in ("self", "cls")]
        defaults = dict(zip(names[::-1], scope.args.defaults[::-1], strict=False))
        for call in (each for each in calls if _name(each.func) == scope.name):
            given = defaults | dict(zip(names, call.args, strict=False))
            given |= {each.arg: each.value for each in call.keywords if each.arg}
            yield {name: [value] for name, value in given.items()}


def _note_assignments(scope: ast.AST, shared: _Assigned) -> _Assigned:
    """Returns those to a function's own variables, and adds the others to `shared`."""
    local: _Assigned = {node.arg: [] for node in _within(scope) if isinstance(node, ast.arg)}
    for node in _within(scope):
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                is_local = isinstance(scope, FUNCTIONS) and isinstance(target, ast.Name)
                (local if is_local else shared).setdefault(_name(target), []).append(node.value)
    return local


def _within(scope: ast.AST) -> Iterator[ast.AST]:
    for node in ast.iter_child_nodes(scope):
        if not isinstance(node, FUNCTIONS):
            yield node
            yield from _within(node)


def _name(node: ast.AST) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


def _written_paths(scope: ast.AST) -> Iterator[ast.expr]:
    for call in (node for node in _within(scope) if isinstance(node, ast.Call)):
        given = [*call.args, *(each.value for each in call.keywords)]
        modes = (x.value for x in given if isinstance(x, ast.Constant) and type(x.value) is str)
        is_opening = _name(call.func) == "open" and any(map(_WRITING_MODE.fullmatch, modes))
        if is_opening or _name(call.func) in ("write_text", "write_bytes"):
            yield from given[:is_opening]
            if isinstance(call.func, ast.Attribute):
                yield call.func.value
        elif ast.unparse(call.func) in ("os.replace", "os.rename", "shutil.move"):
            yield from given[1:2]


def _texts(node: ast.AST, local: _Assigned, shared: _Assigned, seen: set[int]) -> Iterator[str]:
    """Yields the texts that an expression is built of, with `*` for what is filled in."""
    if id(node) in seen:
        return
    seen.add(id(node))
    parts: Iterable[ast.AST] = ast.iter_child_nodes(node)
    if isinstance(node, ast.JoinedStr):
        yield "".join(str(x.value) if isinstance(x, ast.Constant) else "*" for x in node.values)
        parts = (each for each in node.values if not isinstance(each, ast.Constant))
    elif isinstance(node, ast.Constant) and type(node.value) is str:
        yield re.sub(r"%\d*[sd]|\{[^}]*\}", "*", node.value)
    elif isinstance(node, ast.Name) and node.id in local:
        parts = local[node.id]
        local = {name: values for name, values in local.items() if name != node.id}
    elif isinstance(node, ast.Name | ast.Attribute) and _name(node) in shared:
        parts, local = shared[_name(node)], {}
    for part in parts:
        yield from _texts(part, local, shared, seen)
