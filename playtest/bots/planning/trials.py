"""Runs trials: a trial is one move from a node, played on a copy of the game."""

from collections import OrderedDict
from collections.abc import Callable

from ....engine import UsageError
from ..clone.copies import Frozen
from ..clone.simulator import GameCopy, Simulator, StaleError
from ..entities import EntitiesError, EntityReader, Scene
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
        began: int,
        before_trial: Callable[[], bool],
    ) -> None:
        """`root` has a frozen copy. `before_trial` returns True if the trial is known to kill."""
        self._simulator, self._reader, self._before_trial = simulator, reader, before_trial
        self.graph, self.aim, self.root, self.capturer = graph, aim, root, simulator.capturer
        #: The real game's frame at the root.
        self.began = began
        self._live: tuple[GraphNode, GameCopy] | None = None
        self._cached = OrderedDict[GraphNode, Frozen]()
        self._bytes = 0

    def try_move(self, start: GraphNode, move: Move, is_thorough: bool = False) -> GraphNode:
        def play(player: MovePlayer) -> None:
            player.is_thorough = is_thorough
            player.try_out(move, self.graph.grid, start)

        return self.try_with(start, move, play)

    def try_once(self, start: GraphNode, move: Move) -> GraphNode:
        return self.try_with(start, move, lambda player: player.make(move))

    def try_input(self, start: GraphNode, move: Move | None, span: InputSpan) -> GraphNode:
        return self.try_with(start, move, lambda player: player.replay(span))

    def try_with(
        self, start: GraphNode, move: Move | None, play: Callable[[MovePlayer], None]
    ) -> GraphNode:
        return self.node(start, move, *self._try(start, move, play))

    def play(self, start: GraphNode, move: Move) -> tuple[MoveResult, GameCopy]:
        """Tries the move for a proof, which needs a node only if the state is new."""

        def play(player: MovePlayer) -> None:
            player.is_thorough = True
            player.make(move)

        return self._try(start, move, play)

    def node(
        self, start: GraphNode, move: Move | None, played: MoveResult, world: GameCopy
    ) -> GraphNode:
        """Builds the node of the last trial."""
        if played.scene.entities == start.played.scene.entities:  # share the dict, to save memory
            played.scene = Scene(played.scene.player, start.played.scene.entities)
        self._live = self.graph.node(start, move, played), world
        return self._live[0]

    def live_game(self) -> object:
        """Returns the last trial's copy of the game, to be read."""
        assert self._live
        return self._live[1].game

    def _try(
        self, start: GraphNode, move: Move | None, play: Callable[[MovePlayer], None]
    ) -> tuple[MoveResult, GameCopy]:
        if self._before_trial():
            raise FoundCrashError(start.path(), move, None)
        try:
            world = self.world_at(start)
        except (UsageError, StaleError):
            raise
        except Exception as error:
            raise FoundCrashError(start.path(), None, error) from None
        player = MovePlayer(world, self._reader, self.aim, start.played, self._simulator.dt)
        try:
            play(player)
            return player.played(), world
        except EntitiesError:
            raise
        except Exception as error:
            node = self.graph.node(start, move, player.crashed(start.played))
            raise FoundCrashError(node.path(), None, error) from None

    def world_at(self, node: GraphNode) -> GameCopy:
        """Returns a copy of the game in the node's state, which the caller may play."""
        live, self._live = self._live, None
        chain, base = [], node
        while base.frozen is None and base.parent:
            chain.append(base)
            base = base.parent
        if live and live[0] is node:
            if node.frame - base.frame >= _FRAMES_PER_COPY:
                self.keep_copy(node, live[1])
            return live[1]
        del live
        assert base.frozen
        world = self._simulator.restore(base.frozen, base.controls)
        for each in reversed(chain):
            for controls, frames in each.played.span:
                for _ in range(frames):
                    world.step(controls)
        if chain:
            self.keep_copy(node, world)
        return world

    def keep_copy(self, node: GraphNode, world: GameCopy) -> None:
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
