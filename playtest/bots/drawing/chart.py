"""Draws the map of a bot's run as a PNG, over the game's own picture or its terrain."""

import contextlib
import io
import itertools
import math
from dataclasses import dataclass

import pygame
from pygame import Rect, Surface

from ....engine.hosts.class_loop import bound
from ....playback.viewer.canvas import FAINT, INK, PANEL, PAPER, Colour, text
from ..acting.bot import Bot
from ..entities import WALL, Point, Trail
from ..planning.aims import Aim
from ..planning.graph import Graph
from ..planning.grid import Grid
from ..planning.trials import Trials
from ..report import Report, WanderReport
from . import marks
from .terrain import Shape, Terrain

_Key = list[tuple[Colour, str]]

_UNIT = 2  # the map is drawn this much larger, and then scaled down to smooth it
_WIDEST, _TALLEST, _NARROWEST, _LARGEST_STEP = 1400, 760, 640, 56
_HEAD, _KEY_LINE, _GAP, _MARGIN = 34, 22, 12, 1.5
_CLEAR_STEP, _MOST_STRIPS = 16, 12  # a level wraps if a step would have fewer pixels
_LEAP = 6  # steps; a longer move in one frame is a teleport
_SMALLEST_STEP = 4  # pixels; a smaller step means that positions use some other unit
_SHARE_SHOWN = 0.9  # a jump may leave the picture


@dataclass(slots=True)
class Backdrop:
    terrain: Terrain
    #: The game's own first frame, and the scale and shift from positions to its pixels.
    picture: Surface | None = None
    scale: Point = (1.0, 1.0)
    shift: Point = (0.0, 0.0)

    def project(self, point: Point) -> Point:
        return point[0] * self.scale[0] + self.shift[0], point[1] * self.scale[1] + self.shift[1]

    def shows(self, points: list[Point], share: float = _SHARE_SHOWN) -> bool:
        width, height = self.picture.get_size() if self.picture else (-1, -1)
        inside = sum(0 <= x <= width and 0 <= y <= height for x, y in map(self.project, points))
        return self.picture is not None and inside >= share * len(points)


def plain_backdrop(terrain: Terrain) -> Backdrop:
    return Backdrop(terrain, scale=(1.0, -1.0 if terrain.is_upside_down else 1.0))


def backdrop(bot: Bot) -> Backdrop:
    found = plain_backdrop(Terrain(bot.controller.host))
    with bot.untimed():
        return bot.simulate(Aim(), lambda trials: _with_picture(found, bot, trials))


def _with_picture(found: Backdrop, bot: Bot, trials: Trials) -> Backdrop:
    host, entities = bot.controller.host, bot.grid.first.entities.values()
    # The picture is optional, so any error in drawing it is ignored.
    with contextlib.suppress(Exception):
        (x, y), (right, down) = host.to_screen(0, 0), host.to_screen(1000, 1000)
        scale = (right - x) / 1000, (down - y) / 1000
        drawn = Backdrop(found.terrain, Surface(host.size), scale, (x, y))
        is_in_pixels = bot.grid.step * abs(scale[0]) >= _SMALLEST_STEP
        if host.has_picture and is_in_pixels and drawn.shows([e.position for e in entities], 1.0):
            bound(trials.world_at(trials.root).game, "draw")(drawn.picture)
            return drawn
    return found


def chart(
    grid: Grid,
    trail: Trail,
    backdrop: Backdrop,
    graph: Graph | None,
    report: Report,
    level: str | None,
) -> bytes:
    entities = [*grid.first.entities.values()]
    not_walls = [entity.position for entity in entities if entity.type != WALL]
    visited = [*dict.fromkeys(filter(None, trail))]
    points = visited + [entity.position for entity in entities]
    shapes = []
    if not backdrop.shows(points):
        places = {node.place: node.at for node in graph.nodes} if graph else {}
        reached = _around(points, [*places.values()], grid.step)
        shapes, points = backdrop.terrain.shapes(visited + reached, not_walls), points + reached
    sheet = _Sheet(backdrop, shapes, points, grid.step)
    surface, project = sheet.surface, sheet.project
    key: _Key = [(marks.START, "start"), (marks.PATH, "path")][: 1 if report.tour else 2]
    if shapes or (not sheet.is_pictured and len(not_walls) < len(entities)):
        key.append((marks.GROUND, "terrain"))
    elif not sheet.is_pictured:
        for place in {*map(grid.place, visited), *(graph.places() if graph else ())}:
            sheet.tile(grid.point(place), marks.REACHED)
        key.append((marks.REACHED, "reached"))
    if report.tour:
        key += _draw_tour(sheet, report.tour)
    elif graph and not (sheet.is_pictured and report.status == "PASS"):  # it would hide the path
        marks.draw_graph(surface, graph, project, _UNIT)
        key += marks.layer_key(graph)
    if not sheet.is_pictured:
        colours = marks.entity_colours(entities)
        marks.draw_entities(surface, entities, colours, project, sheet.step, _UNIT)
        key += marks.entity_key(entities)
    for piece in [] if report.tour else _pieces(trail, _LEAP * grid.step):
        marks.draw_path(surface, [*map(project, piece)], _UNIT)
    sheet.ring(grid.origin, marks.START, 6, 0)
    if report.stuck_at and not report.tour:
        sheet.ring(report.stuck_at, marks.STUCK, 12, 3)
        key.append((marks.STUCK, "stuck" + ", and never reached" * bool(report.never_reached)))
    marks.draw_names(surface, entities, project, report.never_reached, _UNIT)
    return _framed(sheet.wrapped(), ": ".join(filter(None, (level, report.task))), report, key)


class _Sheet:
    def __init__(
        self, backdrop: Backdrop, shapes: list[Shape], points: list[Point], step: float
    ) -> None:
        self._backdrop, self.is_pictured = backdrop, backdrop.shows(points)
        step *= abs(backdrop.scale[0])
        if backdrop.picture and self.is_pictured:
            (left, top), (right, bottom) = (0.0, 0.0), map(float, backdrop.picture.get_size())
        else:
            xs, ys = zip(*map(backdrop.project, points), strict=True)
            left, top, right, bottom = _bounds(xs, ys, _MARGIN * step * (2 if shapes else 1))
        most = 1.0 if self.is_pictured else _LARGEST_STEP / step
        width, height = right - left, bottom - top
        # A long level is cut into strips, each below the last; a tall one, each beside the last.
        self._is_tall = height / _TALLEST > width / _WIDEST
        zooms = [
            min(most, _zoom(width, height, n, self._is_tall)) for n in range(1, _MOST_STRIPS + 1)
        ]
        enough = min(max(zooms), _CLEAR_STEP / step) * (not self.is_pictured)
        self._strips, zoom = next((n, x) for n, x in enumerate(zooms, 1) if x >= enough)
        self._zoom = _UNIT * zoom
        self._corner, self.step = (left, top), step * self._zoom
        size = [max(1, round(side * self._zoom)) for side in (width, height)]
        self.surface = Surface(size, 0, 32)
        self.surface.fill(PANEL)
        if backdrop.picture and self.is_pictured:
            self.surface.blit(pygame.transform.scale(backdrop.picture, size), (0, 0))
            self.surface.fill((200, 200, 200), special_flags=pygame.BLEND_MULT)
        else:
            self._draw_shapes(shapes)

    def project(self, point: Point) -> Point:
        x, y = self._backdrop.project(point)
        return (x - self._corner[0]) * self._zoom, (y - self._corner[1]) * self._zoom

    def wrapped(self) -> Surface:
        """Returns the finished sheet at its true size, with its strips laid out."""
        width, height = (max(1, n // _UNIT) for n in self.surface.get_size())
        small, count = pygame.transform.smoothscale(self.surface, (width, height)), self._strips
        across, down = (1, count) if self._is_tall else (count, 1)
        strip = Rect(0, 0, -(-width // across), -(-height // down))
        whole = Surface((down * (strip.w + _GAP) - _GAP, across * (strip.h + _GAP) - _GAP))
        whole.fill(PAPER)
        for number in range(count):
            x, y = (0, number) if self._is_tall else (number, 0)
            place = y * (strip.w + _GAP), x * (strip.h + _GAP)
            whole.blit(small, place, strip.move(x * strip.w, y * strip.h))
        return whole

    def _draw_shapes(self, shapes: list[Shape]) -> None:
        for corners, radius in shapes:
            points = [(_clamped(x), _clamped(y)) for x, y in map(self.project, corners)]
            thick = max(_UNIT, round(radius * self._zoom * abs(self._backdrop.scale[0])))
            if len(points) > 2:
                pygame.draw.polygon(self.surface, marks.GROUND, points)
            elif len(points) == 2:
                pygame.draw.line(self.surface, marks.GROUND, points[0], points[1], 2 * thick)
            else:
                pygame.draw.circle(self.surface, marks.GROUND, points[0], thick)

    def tile(self, point: Point, colour: tuple[int, ...], width: int = 0) -> None:
        (x, y), side = self.project(point), max(2, round(self.step) - _UNIT)
        square = Surface((side, side), pygame.SRCALPHA)
        pygame.draw.rect(square, colour, square.get_rect(), width)
        self.surface.blit(square, (x - side / 2, y - side / 2))

    def ring(self, point: Point, colour: Colour, radius: int, width: int) -> None:
        pygame.draw.circle(self.surface, colour, self.project(point), radius * _UNIT, width * _UNIT)


def _zoom(width: float, height: float, strips: int, is_tall: bool) -> float:
    """Returns the scale at which a level fills the page, when it is cut into strips."""
    if is_tall:
        return min(_WIDEST / (width * strips), _TALLEST * strips / height)
    return min(_WIDEST * strips / width, _TALLEST * min(2, strips) / (height * strips))


def _around(points: list[Point], others: list[Point], step: float) -> list[Point]:
    """Returns the `others` near `points`. A fall out of the world would make the level a speck."""
    xs, ys = zip(*points, strict=True)
    edge = max(12 * step, (max(xs) - min(xs)) / 4, (max(ys) - min(ys)) / 4)
    left, top, right, bottom = _bounds(xs, ys, edge)
    return [(x, y) for x, y in others if left <= x <= right and top <= y <= bottom]


def _bounds(xs: tuple[float, ...], ys: tuple[float, ...], edge: float) -> tuple[float, ...]:
    return min(xs) - edge, min(ys) - edge, max(xs) + edge, max(ys) + edge


def _clamped(value: float) -> float:
    return max(-32_000.0, min(32_000.0, value))


def _pieces(trail: Trail, leap: float) -> list[list[Point]]:
    pieces: list[list[Point]] = [[]]
    for before, point in itertools.pairwise([None, *trail]):
        if point and before and math.dist(before, point) <= leap:
            pieces[-1].append(point)
        elif point:
            pieces.append([point])
    return pieces


def _draw_tour(sheet: _Sheet, tour: WanderReport) -> _Key:
    times = [each.milliseconds for each in tour.heat] or [0.0]
    # The scale has a minimum range, so that a uniformly fast level does not show timing noise.
    least, most = min(times), max(*times, 2 * min(times), min(times) + 0.1)
    for each in tour.heat:
        share = (each.milliseconds - least) / (most - least)
        colour = (round(a + (b - a) * share) for a, b in zip(marks.COLD, marks.HOT, strict=True))
        sheet.tile(each.position, (*colour, 190))
    key = [(marks.COLD, f"{least:.2g} ms a frame"), (marks.HOT, f"{most:.2g} ms")]
    for area in tour.one_way:
        colour_of = marks.STUCK if area.is_trap else marks.ONE_WAY
        for point in area.places:
            sheet.tile(point, (*colour_of, 255), 2 * _UNIT)
        sheet.ring(area.entry, colour_of, 4, 0)
        key.append((colour_of, "trap" if area.is_trap else "one way"))
    return [*dict.fromkeys(key)]


def _framed(level: Surface, title: str, report: Report, key: _Key) -> bytes:
    width, labels = max(_NARROWEST, level.get_width()), list[tuple[Colour, Surface, int, int]]()
    x, y = 10, _HEAD + level.get_height() + _KEY_LINE // 2 + 3
    for colour, words in key:
        label = text(words, FAINT, 18)
        x, y = (x, y) if x + label.get_width() + 20 < width else (10, y + _KEY_LINE)
        labels.append((colour, label, x, y))
        x += label.get_width() + 31
    page = Surface((width, y + _KEY_LINE // 2 + 3), 0, 24)
    page.fill(PAPER)
    page.blit(level, level.get_rect(midtop=(width // 2, _HEAD)))
    status = text(report.status, marks.START if report.status == "PASS" else marks.STUCK, 22)
    page.blit(status, (10, 10))
    page.blit(text(f"{title}, {report.seconds:.1f} s", INK, 22), (status.get_width() + 22, 10))
    for colour, label, x, y in labels:
        pygame.draw.rect(page, colour, Rect(x, y - 5, 10, 10), 0, 2)
        page.blit(label, label.get_rect(midleft=(x + 15, y)))
    pygame.image.save(page, data := io.BytesIO(), "map.png")
    return data.getvalue()
