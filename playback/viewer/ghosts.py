"""Outlines a snapshot's bodies and Rects, and finds those that a replay has put elsewhere."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...statediff import Snapshot
from ...statediff.compare.decode import decode
from ...statediff.graph import Node, Role
from ...statediff.ignore import Patterns
from ...statediff.naming import name_nodes, name_of
from .shots import Point

_MOST_GHOSTS = 200
_SIDES = 20  # of the polygon that stands for a circle
_STATIC = 2  # pymunk's type for a body that never moves
_BARE_RADIUS = 4.0  # of the mark for a body with no shape
_FARTHEST = 1e7

_Line = tuple[Point, ...]
#: Closed polygons.
Outlines = tuple[_Line, ...]


class Ghost(NamedTuple):
    """A body or Rect that is not where it was recorded. The replay may not have it at all."""

    name: str
    recorded: Outlines
    replayed: Outlines


def outlines(snapshot: Snapshot, ignore: Sequence[str]) -> dict[Node, Outlines]:
    """Returns each body's and Rect's outlines, in world coordinates."""
    nodes = name_nodes(decode(snapshot.data), Patterns(ignore))
    shapes: dict[Node, list[_Line]] = {
        node: [] for node in nodes if node.roles.get(".position.x") is Role.POSITION
    }
    for node in nodes:
        body = node.fields.get(".body")
        if type(body) is Node and body in shapes and ".elasticity" in node.fields:
            shapes[body] += _shape(node)
    found = {body: _placed(body, lines) for body, lines in shapes.items()}
    found |= {node: (_rectangle(node),) for node in nodes if node.kind in ("Rect", "FRect")}
    return {node: lines for node, lines in found.items() if _is_drawable(lines)}


def is_static(node: Node) -> bool:
    return node.fields.get(".body_type") == _STATIC


def find_ghosts(
    recorded: dict[Node, Outlines], replayed: dict[Node, Outlines]
) -> tuple[Ghost, ...]:
    """The most distant comes first. An object that only changed its list index is no ghost."""
    in_place = set(replayed.values())
    moved = {name_of(node): lines for node, lines in recorded.items() if lines not in in_place}
    expected = set(recorded.values())
    partners = {name_of(node): lines for node, lines in replayed.items() if lines not in expected}
    found = (Ghost(name, lines, partners.get(name, ())) for name, lines in moved.items())
    return tuple(sorted(found, key=lambda ghost: -distance(ghost))[:_MOST_GHOSTS])


def distance(ghost: Ghost) -> float:
    """How far its farthest point is from where it was recorded."""
    pairs = (zip(a, b, strict=False) for a, b in zip(ghost.recorded, ghost.replayed, strict=False))
    return max((math.dist(*points) for line in pairs for points in line), default=0.0)


def _number(node: Node, label: str) -> float:
    """Returns 0 for a field that is ignored."""
    value = node.fields.get(label)
    return float(value) if isinstance(value, int | float) and abs(value) < 1e300 else 0.0


def _pair(node: Node, label: str) -> Point:
    return _number(node, f"{label}.x"), _number(node, f"{label}.y")


def _circle(x: float, y: float, radius: float) -> _Line:
    """The circle has a spoke, to show its rotation."""
    turns = (math.tau * n / _SIDES for n in range(_SIDES + 1))
    return (x, y), *((x + radius * math.cos(a), y + radius * math.sin(a)) for a in turns)


def _shape(node: Node) -> Iterator[_Line]:
    radius = _number(node, ".radius")
    if ".offset.x" in node.fields:
        yield _circle(*_pair(node, ".offset"), radius)
    elif ".a.x" in node.fields:
        (ax, ay), (bx, by) = _pair(node, ".a"), _pair(node, ".b")
        scale = radius / (math.hypot(bx - ax, by - ay) or 1)
        x, y = (ay - by) * scale, (bx - ax) * scale
        yield (ax + x, ay + y), (bx + x, by + y), (bx - x, by - y), (ax - x, ay - y)
    for each in node.collections:
        if each.prefix == ".get_vertices()" and each.values[1:]:
            yield tuple(_pair(point, "") for point in each.values)


def _placed(body: Node, lines: list[_Line]) -> Outlines:
    (left, top), angle = _pair(body, ".position"), _number(body, ".angle")
    cos, sin = math.cos(angle), math.sin(angle)
    return tuple(
        tuple((left + x * cos - y * sin, top + x * sin + y * cos) for x, y in line)
        for line in lines or [_circle(0, 0, _BARE_RADIUS)]
    )


def _rectangle(node: Node) -> _Line:
    x, y, width, height = (_number(node, label) for label in (".x", ".y", ".width", ".height"))
    return (x, y), (x + width, y), (x + width, y + height), (x, y + height)


def _is_drawable(lines: Outlines) -> bool:
    return all(abs(n) < _FARTHEST for line in lines for point in line for n in point)
