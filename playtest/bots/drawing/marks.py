"""Draws graphs, paths and entities, for the overlay and for the map."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import pygame
from pygame import Surface

from ....engine.wording import some
from ....playback.viewer.canvas import INK, PAPER, Colour, text
from .. import entities as types
from ..entities import Entity, Point
from ..planning.graph import Graph

T = TypeVar("T")
Project = Callable[[Point], Point]

# No two of these that can be on one map are alike.
PATH, START, STUCK = (255, 255, 255), (95, 212, 141), (255, 70, 70)
GROUND, REACHED = (80, 86, 112), (30, 62, 66)
#: The last is for all later layers too.
LAYERS = ((110, 168, 254), (200, 130, 255), (0, 160, 150), (255, 200, 170), (80, 80, 225))
#: A tour's map has no layers.
COLD, HOT, ONE_WAY = LAYERS[4], LAYERS[3], LAYERS[1]
ENTITIES = {
    types.ENEMY: (255, 105, 190),
    types.HAZARD: (255, 140, 40),
    types.PICKUP: (255, 225, 80),
    types.DOOR: (170, 115, 65),
    types.OBSTACLE: (140, 165, 50),
    types.PLATFORM: (170, 174, 186),
    types.OBJECTIVE: (200, 255, 140),
    "Exit": (0, 200, 255),
}
#: For the game's own types, which are things to try. The last is for all later types too.
TO_TRY = ((120, 240, 240), (180, 30, 150), (30, 150, 0), (180, 255, 0), (210, 0, 255))
_UNNAMED = (types.ENEMY, types.HAZARD, types.PICKUP, types.PLATFORM)
_MAX_NAMES = 40
_FARTHEST = 30_000  # pixels; pygame is very slow to draw a longer line


def _assign(keys: Iterable[T], palette: tuple[Colour, ...]) -> dict[T, Colour]:
    return {key: palette[min(n, len(palette) - 1)] for n, key in enumerate(dict.fromkeys(keys))}


def layer_colours(graph: Graph) -> dict[int, Colour]:
    return _assign((node.layer for node in graph.nodes), LAYERS)


def layer_key(graph: Graph) -> list[tuple[Colour, str]]:
    layers = graph.count_layers()
    if layers == 1:
        return [(LAYERS[0], "graph")]
    names = [f"layer {number}" for number in range(1, layers + 1)]
    if layers > len(LAYERS):
        names[len(LAYERS) - 1] = f"layers {len(LAYERS)} to {layers}"
    return [*zip(LAYERS, names, strict=False)]


def entity_colours(entities: Iterable[Entity]) -> dict[str, Colour]:
    """Returns a colour for each type but walls and shots. The game's own get theirs in order."""
    kinds = [each.type for each in entities if each.type not in (types.WALL, types.SHOT)]
    known = {kind: colour for kind, colour in ENTITIES.items() if kind in kinds}
    return known | _assign((kind for kind in kinds if kind not in known), TO_TRY)


def entity_key(entities: Iterable[Entity]) -> list[tuple[Colour, str]]:
    kinds: dict[Colour, list[str]] = {}
    for kind, colour in entity_colours(entities).items():
        kinds.setdefault(colour, []).append(kind)
    return [
        (colour, "to try: " * (colour in TO_TRY) + some(names, 3))
        for colour, names in kinds.items()
    ]


def line(surface: Surface, colour: tuple[int, ...], points: Iterable[Point], width: int) -> None:
    near = [point for point in points if abs(point[0]) + abs(point[1]) < _FARTHEST]
    if len(near) > 1:
        pygame.draw.lines(surface, colour, False, near, width)


def draw_graph(surface: Surface, graph: Graph, project: Project, unit: int = 1) -> None:
    """Each layer is shifted a little, so that one does not hide another."""
    colours, sheet = layer_colours(graph), Surface(surface.get_size(), pygame.SRCALPHA)
    shifts = {layer: (n % 4 - 1) * 4 * unit for n, layer in enumerate(colours)}
    seen, dots, area = set(), [], surface.get_rect().inflate(800, 800)
    for node in graph.nodes:
        edge = node.layer, node.place, node.parent and node.parent.place
        if edge not in seen:
            seen.add(edge)
            (x, y), shift, colour = project(node.at), shifts[node.layer], colours[node.layer]
            if area.left < x < area.right and area.top < y < area.bottom:
                dots.append((colour, (x + shift, y - shift)))
                start = project(node.parent.at) if node.parent else (x, y)
                ends = (start[0] + shift, start[1] - shift), dots[-1][1]
                line(sheet, (*colour, 110), ends, unit)
    for colour, point in dots:
        pygame.draw.circle(sheet, (*PAPER, 200), point, 4 * unit)
        pygame.draw.circle(sheet, colour, point, 3 * unit)
    surface.blit(sheet, (0, 0))


def draw_path(surface: Surface, points: list[Point], unit: int = 1) -> None:
    line(surface, PAPER, points, 4 * unit)
    line(surface, PATH, points, 2 * unit)


def draw_entities(
    surface: Surface,
    entities: Iterable[Entity],
    colours: dict[str, Colour],
    project: Project,
    step: float,
    unit: int = 1,
) -> None:
    """`step` is in pixels."""
    radius = max(3 * unit, min(7 * unit, step / 3))
    for entity in entities:
        (x, y), colour = project(entity.position), colours.get(entity.type, GROUND)
        if abs(x) + abs(y) > _FARTHEST or entity.type == types.SHOT:
            continue
        if entity.type == types.WALL:
            pygame.draw.rect(surface, colour, (x - step / 2, y - step / 2, step + 1, step + 1))
        elif entity.type == types.HAZARD:
            corners = [(x - radius, y + radius), (x + radius, y + radius), (x, y - radius)]
            pygame.draw.polygon(surface, colour, corners)
        elif entity.type in (types.PICKUP, types.ENEMY, types.OBJECTIVE):
            size = radius * (0.6 if entity.type == types.PICKUP else 1)
            pygame.draw.circle(
                surface, colour, (x, y), size, unit * (entity.type == types.OBJECTIVE)
            )
        else:
            box = pygame.Rect(
                0, 0, 2 * radius, radius if entity.type == types.PLATFORM else 2 * radius
            )
            pygame.draw.rect(surface, colour, box.move(x - box.w / 2, y - box.h / 2), 0, unit)


def draw_names(
    surface: Surface, entities: Iterable[Entity], project: Project, missed: Iterable[str], unit: int
) -> None:
    taken: list[pygame.Rect] = []
    named = [e for e in entities if e.type not in (*_UNNAMED, types.WALL, types.SHOT)][:_MAX_NAMES]
    for entity in named:
        x, y = project(entity.position)
        if abs(x) + abs(y) < _FARTHEST:
            label = text(entity.name, STUCK if entity.name in missed else INK, 17 * unit)
            box = label.get_rect(midbottom=(round(x), round(y) - 10 * unit)).inflate(6 * unit, unit)
            box.clamp_ip(surface.get_rect())
            while box.collidelist(taken) >= 0:
                box.y -= box.h
            taken.append(box)
            pygame.draw.rect(surface, PAPER, box, 0, 3 * unit)
            surface.blit(label, label.get_rect(center=box.center))
