"""Finds a level's terrain in the game's state: pymunk's static shapes, Rects, or tiles."""

import contextlib
import statistics
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from ....engine.hosts.class_game import ClassHost
from ....statediff.origins import nested_code
from ..clone.copies import Copier
from ..clone.uncopyable import parts
from ..entities import Point

#: Its corners, and the radius around them.
Shape = tuple[list[Point], float]
#: Left, top, width and height.
_Rect = tuple[float, float, float, float]
#: The kind of tile in each cell.
_Tiles = dict[Any, Any]

_MOST_OBJECTS, _MOST_GRIDS, _MOST_POINTS = 100_000, 40, 300
_LEAST_TILES = 6
_LARGEST_TILE = 256
_SHARE_ASTRAY = 0.05  # of the points: a fall leaves the grid, and an enemy may fly


class _Grid(NamedTuple):
    tiles: _Tiles
    counts: Counter[Any]


class _Fit(NamedTuple):
    """The likeliest has most points on rare tiles, such as the start, and fewest on solid ones."""

    score: tuple[int, ...]
    tiles: _Tiles
    solid: set[Any]
    side: int
    #: Whether positions count whole tiles, and so stand for their middles.
    is_whole: bool

    def shapes(self) -> list[Shape]:
        side, shift = self.side, self.side / 2 * self.is_whole
        cells = (cell for cell, kind in self.tiles.items() if kind in self.solid)
        return [_box(x * side - shift, y * side - shift, side, side) for x, y in cells]


class Terrain:
    def __init__(self, host: ClassHost) -> None:
        """Reads the level as it is now."""
        copier = Copier(host.code.owns)
        with contextlib.suppress(Exception):  # the copy is only a way to find pymunk's spaces
            copier.dump(host.game)
        spaces, owners = copier.spaces, [*type(host.game).__mro__, *host.code.loaded.values()]
        roots = [host.game, *(x for each in owners for n, x in vars(each).items() if n[:2] != "__")]
        numbers = (
            x for top in host.code.compiled for code in nested_code(top) for x in code.co_consts
        )
        static = (s for space in spaces for s in space.shapes if s.body.body_type == s.body.STATIC)
        self._shapes = [_outline(shape) for shape in static if not shape.sensor]
        self.is_upside_down = any(space.gravity.y < 0 for space in spaces)
        objects: list[Any] = []
        with contextlib.suppress(Exception):  # the game's own properties may raise
            objects += () if self._shapes else islice(_reachable(roots), _MOST_OBJECTS)
        rects = (x for x in objects if type(x).__name__ in ("Rect", "FRect"))
        self._rects = [*dict.fromkeys((x.x, x.y, x.w, x.h) for x in rects if x)]
        self._grids = [*islice(filter(None, map(_tiles, objects)), _MOST_GRIDS)]
        sides = {
            x for x in (*numbers, *roots, *objects) if type(x) is int and 1 < x <= _LARGEST_TILE
        }
        self._sides = sorted({1, *sides})

    def shapes(self, visited: list[Point], entities: list[Point]) -> list[Shape]:
        """What the player has been inside, or an entity is in, is no terrain."""
        if self._shapes:
            return self._shapes
        visited = visited[:: len(visited) // _MOST_POINTS + 1]
        # A game lists at (0, 0) what has no place, such as a counter or a spare shot.
        owners = visited[:1] + [point for point in entities if any(point)]
        rects = [x for x in self._rects if not (_holds(x, visited, 1) or _is_owned(x, owners))]
        if len(rects) >= _LEAST_TILES and _is_to_scale(rects, visited + entities):
            return [_box(*rect) for rect in rects]
        fits = (
            _fit(grid, side, visited + entities) for grid in self._grids for side in self._sides
        )
        best = max(filter(None, fits), key=lambda fit: fit.score, default=None)
        return best.shapes() if best else []


def _holds(rect: _Rect, points: list[Point], margin: float) -> bool:
    left, top, width, height = rect
    return any(
        margin <= x - left < width - margin and margin <= y - top < height - margin
        for x, y in points
    )


def _is_owned(rect: _Rect, positions: list[Point]) -> bool:
    """Whether it is an entity's own Rect. One that an entity stands on or leans against is not."""
    left, top, width, height = rect
    topleft, midbottom = (left, top, 1, 1), (left + width // 2, top + height, 1, 1)
    is_anchored = _holds(topleft, positions, 0) or _holds(midbottom, positions, 0)
    return is_anchored or _holds(rect, positions, 1)


def _is_to_scale(rects: list[_Rect], points: list[Point]) -> bool:
    """Whether the Rects are spread about as widely as the points, and so have the same unit."""
    lefts, xs = [rect[0] for rect in rects], [x for x, _ in points]
    thickness = statistics.median(min(rect[2:]) for rect in rects)
    return 2 * (max(lefts) - min(lefts)) > max(xs) - min(xs) > thickness


def _reachable(roots: Iterable[object]) -> Iterator[Any]:
    waiting = deque(roots)
    seen = {*map(id, waiting)}
    while waiting:
        yield (value := waiting.popleft())
        # A number in a list is a tile or a place, and only a named one may be a tile's side.
        inside = [part for label, part in parts(value) if label[0] == "." or type(part) is not int]
        if isinstance(value, dict):  # a Group keeps its sprites as keys
            inside += (key for key in value if type(key) is not int)
        for part in inside:
            if id(part) not in seen:
                seen.add(id(part))
                waiting.append(part)


def _is_cell(key: object) -> bool:
    return type(key) is tuple and [*map(type, key)] == [int, int]


def _tiles(value: Any) -> _Grid | None:
    """Reads rows of text or of values, or a dict or a set of cells."""
    value = value.tolist() if type(value).__name__ == "ndarray" else value
    value = value.strip("\n").splitlines() if type(value) is str else value
    if isinstance(value, Mapping | set | frozenset) and value and all(map(_is_cell, value)):
        tiles = {cell: value[cell] if isinstance(value, Mapping) else True for cell in value}
    elif isinstance(value, list | tuple) and all(isinstance(x, Sequence) for x in value):
        tiles = {(x, y): tile for y, row in enumerate(value) for x, tile in enumerate(row)}
    else:
        return None
    kinds = {cell: x if isinstance(x, str | int | None) else type(x) for cell, x in tiles.items()}
    if len(kinds) < _LEAST_TILES:
        return None
    columns, rows = (range(min(0, *axis), max(axis) + 1) for axis in zip(*kinds, strict=True))
    if len(rows) < 2 or len(columns) * len(rows) > _MOST_OBJECTS:
        return None
    whole = {(x, y): kinds.get((x, y)) for x in columns for y in rows}
    return _Grid(whole, Counter(whole.values()))


def _fit(grid: _Grid, side: int, points: list[Point]) -> _Fit | None:
    """Tries tiles of this side. The common kinds that hardly any point is on are then solid."""
    tiles, counts = grid
    is_whole = all(x % side == y % side == 0 for x, y in points)
    cells = [((x // side, y // side), (x // side, (y - side / 100) // side)) for x, y in points]
    cells = [(cell, above) for cell, above in cells if cell in tiles]
    # A point on the edge between two tiles may be a foot or a head, and says nothing.
    under = Counter(tiles[a] for a, b in cells if is_whole or tiles[a] == tiles.get(b, tiles[a]))
    common = {kind for kind, number in counts.items() if number >= _LEAST_TILES}
    solid = {kind for kind in common if under[kind] < _SHARE_ASTRAY * under.total()}
    if not solid or len(cells) < (1 - 2 * _SHARE_ASTRAY) * len(points):
        return None
    last = max(tiles)
    longer = last[1] > last[0]
    if 2 * max(cell[longer] for cell, _ in cells) < last[longer]:  # the tiles must be smaller
        return None
    markers, astray = len(under.keys() - common), sum(under[kind] for kind in solid)
    is_open = counts.most_common(1)[0][0] not in solid
    return _Fit(
        (markers, -astray, is_open, len(tiles), len(cells), -side), tiles, solid, side, is_whole
    )


def _box(x: float, y: float, width: float, height: float) -> Shape:
    return [(x, y), (x + width, y), (x + width, y + height), (x, y + height)], 0.0


def _outline(shape: Any) -> Shape:
    if hasattr(shape, "get_vertices"):
        corners = shape.get_vertices()
    else:
        corners = [shape.a, shape.b] if hasattr(shape, "a") else [shape.offset]
    return [(x, y) for x, y in map(shape.body.local_to_world, corners)], shape.radius
