"""Lines of the game's source."""

import ast
import linecache
import warnings
from collections import defaultdict
from functools import cache
from types import FrameType
from typing import NamedTuple


class Place(NamedTuple):
    file: str
    line: int
    function: str

    @property
    def text(self) -> str:
        return linecache.getline(self.file, self.line).strip()


def place_of(frame: FrameType) -> Place:
    """A comprehension counts as part of the function that it is in."""
    code = frame.f_code
    parts = [part for part in code.co_qualname.split(".") if not part.startswith("<")]
    return Place(code.co_filename, frame.f_lineno or code.co_firstlineno, ".".join(parts))


def expressions(place: Place) -> list[tuple[ast.expr, ast.AST]]:
    """Those that start on this line, each with what it is a part of."""
    return _by_line(place.file).get(place.line, [])


def names(place: Place) -> set[str]:
    """Of the variables and attributes that a line mentions."""
    nodes = [node for node, _ in expressions(place)]
    found = {node.id for node in nodes if isinstance(node, ast.Name)}
    return found | {node.attr for node in nodes if isinstance(node, ast.Attribute)}


def assigns(place: Place) -> bool:
    """Whether it sets an attribute or an item."""
    targets = (
        node for node, _ in expressions(place) if isinstance(node, ast.Attribute | ast.Subscript)
    )
    return any(not isinstance(node.ctx, ast.Load) for node in targets)


@cache
def _by_line(file: str) -> dict[int, list[tuple[ast.expr, ast.AST]]]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse("".join(linecache.getlines(file)))
    except (SyntaxError, ValueError):
        return {}
    found = defaultdict(list)
    for parent in ast.walk(tree):
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, ast.expr):
                found[node.lineno].append((node, parent))
    return found
