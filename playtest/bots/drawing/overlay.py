"""Shows the graph, its layers and the chosen path over a game that is drawn."""

import time

import pygame
from pygame import Surface

from ....engine.hosts.class_game import ClassHost
from ....playback.viewer.canvas import FAINT, INK, PANEL, fitting, panel, text
from ..acting.bot import Bot
from ..planning.graph import Graph, GraphNode
from . import marks

_EVERY = 0.1  # seconds between redraws while the bot plans
_LAYERS_SHOWN = len(marks.LAYERS)
_FAR = 100.0
_AXES = (0.0, 0.0), (_FAR, 0.0), (0.0, _FAR)


class GraphOverlay:
    def __init__(self, host: ClassHost) -> None:
        self._host = host
        self.bot: Bot | None = None
        self._graph: Graph | None = None
        self._path: list[GraphNode] = []
        #: The screen without the overlay. The game may draw over its last frame, or read it.
        self._clean: Surface | None = None
        self._due = time.monotonic() + _EVERY

    def on_plan(self, graph: Graph, path: list[GraphNode]) -> None:
        self._graph, self._path = graph, [*graph.nodes[:1], *path]

    def on_trial(self, graph: Graph) -> bool:
        """Redraws now and then. Returns False if the user is closing the window."""
        if (started := time.monotonic()) < self._due or len(graph.nodes) < 2:
            return True
        self.erase()
        self.draw(graph)
        pygame.display.flip()
        self._due = time.monotonic() + max(_EVERY, 10 * (time.monotonic() - started))
        return not pygame.event.peek(pygame.QUIT)

    def erase(self) -> None:
        if self._clean and (screen := pygame.display.get_surface()):
            screen.blit(self._clean, (0, 0))
        self._clean = None

    def draw(self, growing: Graph | None = None) -> None:
        screen, bot, graph = pygame.display.get_surface(), self.bot, growing or self._graph
        if not (screen and bot and graph):
            return
        self._clean = screen.copy()
        project = self._camera() if self._host.has_picture else self._sketch(screen, bot, graph)
        marks.draw_graph(screen, graph, project)
        if not growing:
            marks.draw_path(screen, [project(node.at) for node in self._path])
        colours = [*marks.layer_colours(graph).items()]
        about = {node.layer: node for node in reversed(graph.nodes)}
        doing = "planning" if growing else f"{len(self._path[1:])} moves planned"
        lines = [text(f"{doing}: {len(graph.nodes):,} nodes", INK)]
        for number, (layer, colour) in enumerate(colours[:_LAYERS_SHOWN], 1):
            node = about[layer]
            after = ", ".join(sorted(node.used - (node.parent or node).used))
            label = f"layer {number}" + f": after {after}"[:60] * bool(after)
            lines.append(text(label, colour, 18))
        more = len(colours) - _LAYERS_SHOWN
        lines += [text(f"and {more} more", FAINT, 18)] * (more > 0)
        panel(screen, lines, bottomleft=(8, screen.get_height() - 8))

    def _camera(self) -> marks.Project:
        """Derives the projection from three points, since a game's camera may be slow."""
        at = self.bot.here.at if self.bot else (0.0, 0.0)
        (x, y), *ends = (self._host.to_screen(at[0] + a, at[1] + b) for a, b in _AXES)
        (xx, xy), (yx, yy) = (((a - x) / _FAR, (b - y) / _FAR) for a, b in ends)
        return lambda p: (
            x + (p[0] - at[0]) * xx + (p[1] - at[1]) * yx,
            y + (p[0] - at[0]) * xy + (p[1] - at[1]) * yy,
        )

    def _sketch(self, screen: Surface, bot: Bot, graph: Graph) -> marks.Project:
        """Draws the entities of a game that has no `draw`, and returns the projection."""
        player, entities = bot.reader.read(bot.controller.game)
        points = (*(node.at for node in graph.nodes), *(e.position for e in entities.values()))
        project = fitting((points,), screen.get_rect().inflate(-160, -160))
        screen.fill(PANEL)
        step = project((bot.grid.step, 0))[0] - project((0, 0))[0]
        # The level's first entities come first, so that a type keeps its colour when another goes.
        colours = marks.entity_colours([*bot.grid.first.entities.values(), *entities.values()])
        marks.draw_entities(screen, entities.values(), colours, project, step)
        marks.draw_names(screen, entities.values(), project, (), 1)
        if player:
            pygame.draw.circle(screen, marks.START, project(player.position), 9)
        return project
