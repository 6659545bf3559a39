"""Draws the map of a bot's run as a PNG, over the game's own picture or its static shapes."""

import contextlib
import io
import itertools
import math
from dataclasses import dataclass, field
from typing import Any

import pygame
from pygame import Rect, Surface

from ....engine.hosts.class_loop import bound
from ....engine.wording import count
from ....playback.viewer.canvas import FAINT, INK, PANEL, PAPER, Colour, text
from ..acting.bot import Bot
from ..entities import Point, Trail
from ..planning.aims import Aim
from ..planning.graph import Graph
from ..planning.grid import Grid
from ..planning.trials import Trials
from ..report import Report, WanderReport
from . import marks

_UNIT = 2  # the map is drawn this much larger, and then scaled down to smooth it
_WIDEST, _TALLEST, _NARROWEST, _LARGEST_STEP = 1400, 760, 640, 56
_HEAD, _FOOT, _MARGIN = 34, 28, 1.5
_COLD, _HOT, _ONE_WAY = (50, 90, 200), (255, 220, 60), (222, 140, 255)
_LEAP = 6  # steps; a longer move in one frame is a teleport
_SMALLEST_STEP = 4  # pixels; a smaller step means that positions use some other unit
_SHARE_SHOWN = 0.9  # a jump may leave the picture


@dataclass(slots=True)
class Backdrop:
    #: The game's own first frame, and the scale and shift from positions to its pixels.
    picture: Surface | None = None
    scale: Point = (1.0, 1.0)
    shift: Point = (0.0, 0.0)
    #: The corners and radius of each of pymunk's static shapes.
    shapes: list[tuple[list[Point], float]] = field(default_factory=list)

    def project(self, point: Point) -> Point:
        return point[0] * self.scale[0] + self.shift[0], point[1] * self.scale[1] + self.shift[1]

    def shows(self, points: list[Point]) -> bool:
        width, height = self.picture.get_size() if self.picture else (-1, -1)
        inside = sum(0 <= x <= width and 0 <= y <= height for x, y in map(self.project, points))
        return self.picture is not None and inside >= _SHARE_SHOWN * len(points)


def backdrop(bot: Bot) -> Backdrop:
    with bot.untimed():
        return bot.simulate(Aim(), lambda trials: _read_backdrop(bot, trials))


def of_spaces(spaces: list[Any]) -> Backdrop:
    found = Backdrop()
    static = (s for space in spaces for s in space.shapes if s.body.body_type == s.body.STATIC)
    found.shapes = [_outline(shape) for shape in static if not shape.sensor]
    if any(space.gravity.y < 0 for space in spaces):
        found.scale = 1.0, -1.0
    return found


def _read_backdrop(bot: Bot, trials: Trials) -> Backdrop:
    found = of_spaces(bot.simulator.copier.spaces)
    host, entities = bot.controller.host, bot.grid.first.entities.values()
    # The picture is optional, so any error in drawing it is ignored.
    with contextlib.suppress(Exception):
        (x, y), (right, down) = host.to_screen(0, 0), host.to_screen(1000, 1000)
        drawn = Backdrop(Surface(host.size), ((right - x) / 1000, (down - y) / 1000), (x, y))
        is_in_pixels = bot.grid.step * abs(drawn.scale[0]) >= _SMALLEST_STEP
        if host.has_picture and is_in_pixels and drawn.shows([t.position for t in entities]):
            bound(trials.world_at(trials.root).game, "draw")(drawn.picture)
            drawn.shapes = found.shapes
            return drawn
    return found


def _outline(shape: Any) -> tuple[list[Point], float]:
    if hasattr(shape, "get_vertices"):
        corners = shape.get_vertices()
    else:
        corners = [shape.a, shape.b] if hasattr(shape, "a") else [shape.offset]
    return [(x, y) for x, y in map(shape.body.local_to_world, corners)], shape.radius


def chart(
    grid: Grid,
    trail: Trail,
    backdrop: Backdrop,
    graph: Graph | None,
    report: Report,
    level: str | None,
) -> bytes:
    entities = [*grid.first.entities.values()]
    points = [*filter(None, trail), *(entity.position for entity in entities)]
    if not backdrop.shows(points):
        points += _around(points, [node.at for node in graph.nodes] if graph else [], grid.step)
    sheet = _Sheet(backdrop, points, grid.step)
    surface, project = sheet.surface, sheet.project
    key: list[tuple[Colour, str]] = [(marks.START, "start"), (marks.PATH, "path")]
    if not (sheet.is_pictured or backdrop.shapes):
        places = {*map(grid.place, filter(None, trail)), *(graph.places() if graph else ())}
        for place in places:
            sheet.tile(grid.point(place), (*marks.GROUND, 150))
    if report.tour:
        key = [key[0], *_draw_tour(sheet, report.tour)]
    elif graph and not (sheet.is_pictured and report.status == "PASS"):  # it would hide the path
        marks.draw_graph(surface, graph, project, _UNIT)
        layers = graph.count_layers()
        key.append((marks.LAYERS[0], f"graph, {count(layers, 'layer')}"))
    if not sheet.is_pictured:
        marks.draw_entities(surface, entities, project, sheet.step, _UNIT)
    for piece in [] if report.tour else _pieces(trail, _LEAP * grid.step):
        marks.draw_path(surface, [*map(project, piece)], _UNIT)
    sheet.ring(grid.origin, marks.START, 6, 0)
    if report.stuck_at and not report.tour:
        sheet.ring(report.stuck_at, marks.STUCK, 12, 3)
        key.append((marks.STUCK, "stuck" + ", and never reached" * bool(report.never_reached)))
    marks.draw_names(surface, entities, project, report.never_reached, _UNIT)
    return _framed(surface, ": ".join(filter(None, (level, report.task))), report, key)


class _Sheet:
    def __init__(self, backdrop: Backdrop, points: list[Point], step: float) -> None:
        self._backdrop, self.is_pictured = backdrop, backdrop.shows(points)
        step *= abs(backdrop.scale[0])
        if backdrop.picture and self.is_pictured:
            (left, top), (right, bottom) = (0.0, 0.0), map(float, backdrop.picture.get_size())
        else:
            xs, ys = zip(*map(backdrop.project, points), strict=True)
            edge = _MARGIN * step * (2 if backdrop.shapes else 1)
            left, top, right, bottom = _bounds(xs, ys, edge)
        most = 1.0 if self.is_pictured else _LARGEST_STEP / step
        self._zoom = _UNIT * min(_WIDEST / (right - left), _TALLEST / (bottom - top), most)
        self._corner, self.step = (left, top), step * self._zoom
        size = [max(1, round(side * self._zoom)) for side in (right - left, bottom - top)]
        self.surface = Surface(size, 0, 32)
        self.surface.fill(PANEL)
        if backdrop.picture and self.is_pictured:
            self.surface.blit(pygame.transform.scale(backdrop.picture, size), (0, 0))
            self.surface.fill((200, 200, 200), special_flags=pygame.BLEND_MULT)
        else:
            self._draw_shapes()

    def project(self, point: Point) -> Point:
        x, y = self._backdrop.project(point)
        return (x - self._corner[0]) * self._zoom, (y - self._corner[1]) * self._zoom

    def _draw_shapes(self) -> None:
        for corners, radius in self._backdrop.shapes:
            points = [(_bounded(x), _bounded(y)) for x, y in map(self.project, corners)]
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


def _around(points: list[Point], others: list[Point], step: float) -> list[Point]:
    """Returns the `others` near `points`. A fall out of the world would make the level a speck."""
    xs, ys = zip(*points, strict=True)
    edge = max(12 * step, (max(xs) - min(xs)) / 4, (max(ys) - min(ys)) / 4)
    left, top, right, bottom = _bounds(xs, ys, edge)
    return [(x, y) for x, y in others if left <= x <= right and top <= y <= bottom]


def _bounds(xs: tuple[float, ...], ys: tuple[float, ...], edge: float) -> tuple[float, ...]:
    return min(xs) - edge, min(ys) - edge, max(xs) + edge, max(ys) + edge


def _bounded(value: float) -> float:
    return max(-20_000.0, min(20_000.0, value))


def _pieces(trail: Trail, leap: float) -> list[list[Point]]:
    pieces: list[list[Point]] = [[]]
    for before, point in itertools.pairwise([None, *trail]):
        if point and before and math.dist(before, point) <= leap:
            pieces[-1].append(point)
        elif point:
            pieces.append([point])
    return pieces


def _draw_tour(sheet: _Sheet, tour: WanderReport) -> list[tuple[Colour, str]]:
    times = [each.milliseconds for each in tour.heat] or [0.0]
    # The scale has a minimum range, so that a uniformly fast level does not show timing noise.
    least, most = min(times), max(*times, 2 * min(times), min(times) + 0.1)
    for each in tour.heat:
        share = (each.milliseconds - least) / (most - least)
        colour = (round(a + (b - a) * share) for a, b in zip(_COLD, _HOT, strict=True))
        sheet.tile(each.position, (*colour, 190))
    key = [(_COLD, f"{least:.2g} ms a frame"), (_HOT, f"{most:.2g} ms")]
    for area in tour.one_way:
        colour_of = marks.STUCK if area.is_trap else _ONE_WAY
        for point in area.places:
            sheet.tile(point, (*colour_of, 255), 2 * _UNIT)
        sheet.ring(area.entry, colour_of, 4, 0)
        key.append((colour_of, "trap" if area.is_trap else "one way"))
    return [*dict.fromkeys(key)]


def _framed(level: Surface, title: str, report: Report, key: list[tuple[Colour, str]]) -> bytes:
    small = pygame.transform.smoothscale(level, [max(1, n // _UNIT) for n in level.get_size()])
    width = max(_NARROWEST, small.get_width())
    page = Surface((width, small.get_height() + _HEAD + _FOOT), 0, 24)
    page.fill(PAPER)
    page.blit(small, small.get_rect(midtop=(width // 2, _HEAD)))
    status = text(report.status, marks.START if report.status == "PASS" else marks.STUCK, 22)
    page.blit(status, (10, 10))
    page.blit(text(f"{title}, {report.seconds:.1f} s", INK, 22), (status.get_width() + 22, 10))
    x, y = 10, page.get_height() - _FOOT // 2
    for colour, words in key:
        pygame.draw.rect(page, colour, Rect(x, y - 5, 10, 10), 0, 2)
        label = text(words, FAINT, 18)
        x = page.blit(label, label.get_rect(midleft=(x + 15, y))).right + 16
    pygame.image.save(page, data := io.BytesIO(), "map.png")
    return data.getvalue()
