"""Runs trials: a trial is one move from a node, played on a copy of the game."""

from collections import OrderedDict
from collections.abc import Callable

from ....engine import UsageError
from ..clone.copies import Frozen
from ..clone.simulator import Simulator, World
from ..moves import Move
from ..sight import Eyes, UnseenError
from .aims import Aim
from .graph import Graph, GraphNode, Played, Stretch
from .playing import MovePlayer

#: Replaying this many frames costs about as much as making a copy.
_FRAMES_A_COPY = 48
_MOST_BYTES = 200_000_000


class FoundCrashError(Exception):
    """A trial crashed. The bot then plays the same input on the real game."""

    def __init__(
        self, path: list[GraphNode], move: Move | None, error: BaseException | None
    ) -> None:
        self.path, self.move, self.error = path, move, error


class Trials:
    def __init__(
        self,
        simulator: Simulator,
        eyes: Eyes,
        graph: Graph,
        aim: Aim,
        root: GraphNode,
        tick: Callable[[], bool],
    ) -> None:
        """`root` has a frozen copy. `tick` runs before each trial; True means that it is fatal."""
        self._simulator, self._eyes, self._tick = simulator, eyes, tick
        self.graph, self.aim, self.root = graph, aim, root
        self._live: tuple[GraphNode, World] | None = None
        self._kept = OrderedDict[GraphNode, Frozen]()
        self._bytes = 0

    def try_move(self, start: GraphNode, move: Move) -> GraphNode:
        return self._try(start, move, lambda turn: turn.try_out(move, self.graph.grid, start))

    def try_once(self, start: GraphNode, move: Move) -> GraphNode:
        return self._try(start, move, lambda turn: turn.make(move))

    def try_input(self, start: GraphNode, move: Move | None, stretch: Stretch) -> GraphNode:
        return self._try(start, move, lambda turn: turn.replay(stretch))

    def _try(
        self, start: GraphNode, move: Move | None, play: Callable[[MovePlayer], None]
    ) -> GraphNode:
        if self._tick():
            raise FoundCrashError(start.path(), move, None)
        try:
            world = self.world_at(start)
        except UsageError:
            raise
        except Exception as error:
            raise FoundCrashError(start.path(), None, error) from None
        node = self.graph.node(start, move, self._play(world, start, play))
        if node.played.error:
            raise FoundCrashError(node.path(), None, node.played.error)
        self._live = node, world
        return node

    def _play(self, world: World, start: GraphNode, play: Callable[[MovePlayer], None]) -> Played:
        turn = MovePlayer(world, self._eyes, self.aim, start.played, self._simulator.dt)
        try:
            play(turn)
            played = turn.played()
        except UnseenError:
            raise
        except Exception as error:
            return turn.crashed(error, start.played)
        if played.sight.things == start.played.sight.things:  # share the dict, to save memory
            played.sight = played.sight._replace(things=start.played.sight.things)
        return played

    def world_at(self, node: GraphNode) -> World:
        """Returns a copy of the game in the node's state, which the caller may play."""
        live, self._live = self._live, None
        chain, base = [], node
        while base.frozen is None and base.parent:
            chain.append(base)
            base = base.parent
        if live and live[0] is node:
            if node.frame - base.frame >= _FRAMES_A_COPY:
                self._keep(node, live[1])
            return live[1]
        del live
        assert base.frozen
        world = self._simulator.restore(base.frozen, base.controls)
        for each in reversed(chain):
            for controls, frames in each.played.stretch:
                for _ in range(frames):
                    world.step(controls)
        if chain:
            self._keep(node, world)
        return world

    def _keep(self, node: GraphNode, world: World) -> None:
        node.frozen = self._kept[node] = self._simulator.freeze(world.game)
        self._bytes += len(node.frozen.data)
        while self._bytes > _MOST_BYTES and len(self._kept) > 1:
            oldest, frozen = self._kept.popitem(last=False)
            oldest.frozen, self._bytes = None, self._bytes - len(frozen.data)

    def close(self) -> None:
        for node in self._kept:
            node.frozen = None
        self._kept.clear()
        self._live = None
