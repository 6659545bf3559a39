import pytest

from simreplay.playtest.bots.entities import Entity, Scene
from simreplay.playtest.bots.planning.graph import Graph, MoveResult
from simreplay.playtest.bots.planning.grid import Grid


class Sketch:
    """Builds a graph by hand, with no game. A step is 10 units."""

    def __init__(self, *entities):
        self.entities = entities
        self.grid = Grid(5.0, self.scene(0, entities), (0, 0))
        self.graph = Graph(self.grid)
        self.root = self.add(None, 0)

    @staticmethod
    def scene(x, entities):
        return Scene(Entity("me", "Player", (x, 0)), {each.name: each for each in entities})

    def node(self, parent, x, move=None, *, entities=None, messages=(), end=None, frames=8):
        scene = self.scene(x, self.entities if entities is None else entities)
        played = MoveResult((), frames, scene, 0, tuple(messages), scene.player, end)
        return self.graph.node(parent, move, played)

    def add(self, *arguments, **options):
        self.graph.admit(node := self.node(*arguments, **options))
        return node


@pytest.fixture
def sketch():
    return Sketch
