"""Runs trials: a trial is one move from a node, played on a copy of the game."""

from collections import OrderedDict
from collections.abc import Callable

from ....engine import UsageError
from ..clone.copies import Frozen
from ..clone.simulator import GameCopy, Simulator
from ..entities import EntitiesError, EntityReader
from ..moves import Move
from .aims import Aim
from .graph import Graph, GraphNode, InputSpan, MoveResult
from .playing import MovePlayer

#: Replaying this many frames costs about as much as making a copy.
_FRAMES_PER_COPY = 48
_MAX_BYTES = 200_000_000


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
        reader: EntityReader,
        graph: Graph,
        aim: Aim,
        root: GraphNode,
        before_trial: Callable[[], bool],
    ) -> None:
        """`root` has a frozen copy. `before_trial` returns True if the trial is known to kill."""
        self._simulator, self._reader, self._before_trial = simulator, reader, before_trial
        self.graph, self.aim, self.root = graph, aim, root
        self._live: tuple[GraphNode, GameCopy] | None = None
        self._cached = OrderedDict[GraphNode, Frozen]()
        self._bytes = 0

    def try_move(self, start: GraphNode, move: Move) -> GraphNode:
        return self._try(start, move, lambda player: player.try_out(move, self.graph.grid, start))

    def try_once(self, start: GraphNode, move: Move) -> GraphNode:
        return self._try(start, move, lambda player: player.make(move))

    def try_input(self, start: GraphNode, move: Move | None, span: InputSpan) -> GraphNode:
        return self._try(start, move, lambda player: player.replay(span))

    def _try(
        self, start: GraphNode, move: Move | None, play: Callable[[MovePlayer], None]
    ) -> GraphNode:
        if self._before_trial():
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

    def _play(
        self, world: GameCopy, start: GraphNode, play: Callable[[MovePlayer], None]
    ) -> MoveResult:
        player = MovePlayer(world, self._reader, self.aim, start.played, self._simulator.dt)
        try:
            play(player)
            played = player.played()
        except EntitiesError:
            raise
        except Exception as error:
            return player.crashed(error, start.played)
        if played.scene.entities == start.played.scene.entities:  # share the dict, to save memory
            played.scene = played.scene._replace(entities=start.played.scene.entities)
        return played

    def world_at(self, node: GraphNode) -> GameCopy:
        """Returns a copy of the game in the node's state, which the caller may play."""
        live, self._live = self._live, None
        chain, base = [], node
        while base.frozen is None and base.parent:
            chain.append(base)
            base = base.parent
        if live and live[0] is node:
            if node.frame - base.frame >= _FRAMES_PER_COPY:
                self._cache(node, live[1])
            return live[1]
        del live
        assert base.frozen
        world = self._simulator.restore(base.frozen, base.controls)
        for each in reversed(chain):
            for controls, frames in each.played.span:
                for _ in range(frames):
                    world.step(controls)
        if chain:
            self._cache(node, world)
        return world

    def _cache(self, node: GraphNode, world: GameCopy) -> None:
        node.frozen = self._cached[node] = self._simulator.freeze(world.game)
        self._bytes += len(node.frozen.data)
        while self._bytes > _MAX_BYTES and len(self._cached) > 1:
            oldest, frozen = self._cached.popitem(last=False)
            oldest.frozen, self._bytes = None, self._bytes - len(frozen.data)

    def close(self) -> None:
        for node in self._cached:
            node.frozen = None
        self._cached.clear()
        self._live = None
