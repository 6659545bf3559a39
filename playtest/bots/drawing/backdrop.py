"""What a level looks like at its start, as far as that can be had from any game."""

import contextlib
from dataclasses import dataclass, field
from typing import Any

from pygame import Surface

from ....engine.hosts.class_loop import bound
from ..acting.bot import Bot
from ..planning.aims import Aim
from ..planning.trials import Trials
from ..sight import Point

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
        return bot.imagine(Aim(), lambda trials: _look(bot, trials))


def of_spaces(spaces: list[Any]) -> Backdrop:
    found = Backdrop()
    static = (s for space in spaces for s in space.shapes if s.body.body_type == s.body.STATIC)
    found.shapes = [_outline(shape) for shape in static if not shape.sensor]
    if any(space.gravity.y < 0 for space in spaces):
        found.scale = 1.0, -1.0
    return found


def _look(bot: Bot, trials: Trials) -> Backdrop:
    found = of_spaces(bot.simulator.copier.spaces)
    host, things = bot.controller.host, bot.grid.first.things.values()
    # The picture is optional, so any error in drawing it is ignored.
    with contextlib.suppress(Exception):
        (x, y), (right, down) = host.to_screen(0, 0), host.to_screen(1000, 1000)
        drawn = Backdrop(Surface(host.size), ((right - x) / 1000, (down - y) / 1000), (x, y))
        is_in_pixels = bot.grid.step * abs(drawn.scale[0]) >= _SMALLEST_STEP
        if host.has_picture and is_in_pixels and drawn.shows([t.position for t in things]):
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
