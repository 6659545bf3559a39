"""A bot: it tracks the real game, plans on copies of it, and plays the chosen moves."""

import contextlib
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from typing import TypeVar

from ....engine import UsageError
from ....engine.input.inputs import Controls
from ..clone.simulator import Simulator, StaleError
from ..clone.uncopyable import refusal
from ..moves import Move, read_moves
from ..planning.aims import Aim
from ..planning.graph import Graph, GraphNode, Played, Stretch
from ..planning.grid import Cell, Grid
from ..planning.playing import MovePlayer
from ..planning.search import Search
from ..planning.survey import MoveSurvey, survey
from ..planning.trials import FoundCrashError, Trials
from ..settings import BUDGET, Limits
from ..sight import Eyes, Sight, Trail
from .controller import Controller, OutOfTimeError

T = TypeVar("T")

_LONGEST_ABSENCE = 10.0  # seconds
_MOST_FALSE_CRASHES = 3
_SIDE_EFFECT = (
    "entities() changed the game, at {}, so a bot's recording would not replay.\n"
    "Let it only read, or add that field to the game's `ignore`."
)


class Onlooker:
    def on_trial(self, graph: Graph) -> bool:
        """Called before each trial. Returns True if this trial is known to kill the process."""
        return False

    def on_plan(self, graph: Graph, path: list[GraphNode]) -> None: ...


class Bot:
    def __init__(
        self, controller: Controller, limits: Limits, onlooker: Onlooker | None = None
    ) -> None:
        kind = type(controller.game)
        self.controller, self.limits, self.onlooker = controller, limits, onlooker or Onlooker()
        self.moves, self.eyes = read_moves(kind), Eyes(kind)
        self.simulator = Simulator(controller.host, controller.ignored, controller.emit)
        self.budget = limits.budget or BUDGET
        #: Wall-clock seconds spent planning, and the numbers of trials and of searches.
        self.planning, self.trials, self.plans = 0.0, 0, 0
        self._planning_since: float | None = None
        self.made = Counter[str]()
        #: Called after each move on the real game.
        self.on_move: Callable[[GraphNode], None] = lambda _: None
        self.warnings: list[str] = []
        self._false_crashes = 0
        self.trail: Trail = []
        with self.simulator.unchanged(_SIDE_EFFECT):
            self.eyes.look(controller.game)
        sight = self.await_player()
        if sight.player is None:
            raise self.eyes.no_player(sight)
        self.grid, self.survey = Grid(1.0, sight, sight.player.position), MoveSurvey()
        self._books = Graph(self.grid)
        #: The real game's current state, as a node with no parent.
        self.here = self._books.node(None, None, Played((), 0, sight, 0, (), sight.player))
        self.survey = self.imagine(Aim(), lambda trials: survey(trials, self.moves))
        size = limits.grid or self.survey.step / 2
        if self.survey.shifts and size > self.survey.step:
            raise UsageError(
                f"-grid={size:g} is more than one move, which goes {self.survey.step:g}. Lower it."
            )
        self.survey.speed *= self.survey.step / (2 * size)
        self.grid = replace(self.grid, size=size, restless=self.survey.restless)
        self._books = Graph(self.grid)
        self.begin(Aim())
        self.trail.append(self.here.at)
        controller.watchers.append(self._track)

    def _track(self) -> None:
        player = self.eyes.player(self.controller.game)
        self.trail.append(player and player.position)

    def await_player(self) -> Sight:
        """Idles until there is a player: a game may list none at first, or before a respawn."""
        for _ in range(self.controller.frames(_LONGEST_ABSENCE)):
            if self.controller.is_done or self.eyes.player(self.controller.game):
                break
            self.controller.step(Controls())
        return self.eyes.look(self.controller.game)

    def begin(self, aim: Aim, stage: Hashable = None) -> None:
        """Starts on a new aim, from the real game's current state."""
        sight = self.eyes.look(self.controller.game)
        start = aim.start if stage is None else stage
        stage = start if (seen := aim.on_sight(start, sight)) is None else seen
        played = Played((), 0, sight, stage, (), sight.player or self.here.played.player)
        self.here = self._books.node(None, None, played, self.here)

    def is_spent(self) -> bool:
        running = time.perf_counter() - self._planning_since if self._planning_since else 0.0
        return self.planning + running > self.budget

    @contextlib.contextmanager
    def budgeted(self, seconds: float) -> Iterator[None]:
        usual, self.budget = self.budget, seconds
        try:
            yield
        finally:
            self.budget = usual

    def imagine(self, aim: Aim, think: Callable[[Trials], T]) -> T:
        """Calls `think` with trials that start from the real game, and returns its result."""
        while True:
            found = None
            try:
                with contextlib.suppress(StaleError), self._timed(), self._trials(aim) as trials:
                    return think(trials)
            except FoundCrashError as error:
                found = error
            # Outside the handler, or the real game's traceback would be chained to the trial's.
            if found:
                self._walk_into(found, aim)

    @contextlib.contextmanager
    def _timed(self) -> Iterator[None]:
        self._planning_since = started = time.perf_counter()
        try:
            yield
        finally:
            self.planning += time.perf_counter() - started
            self._planning_since = None

    @contextlib.contextmanager
    def untimed(self) -> Iterator[None]:
        """Does not count the trials inside, which are for the report and not for the plan."""
        started, trials = time.perf_counter(), self.trials
        try:
            yield
        finally:
            self.planning -= time.perf_counter() - started
            self.trials = trials

    @contextlib.contextmanager
    def _trials(self, aim: Aim) -> Iterator[Trials]:
        graph = Graph(self.grid)

        def tick() -> bool:
            self.trials += 1
            return self.onlooker.on_trial(graph)

        with self.simulator.trying() as frozen:
            held = ((self.controller.controls, 0),)
            now = replace(self.here.played, stretch=held, messages=(), end=None)
            root = graph.node(None, None, now, self.here)
            root.frozen = frozen
            trials = Trials(self.simulator, self.eyes, graph, aim, root, tick)
            with contextlib.closing(trials):
                yield trials

    def search(
        self, trials: Trials, frames: float | None = None, is_deadline: bool = False
    ) -> Search:
        """Returns a search that looks `frames` ahead, or by default as far as the limits allow."""
        self.plans += 1
        frames = self.limits.lookahead / self.controller.dt if frames is None else frames
        return Search(trials, self.moves, self.survey, frames, is_deadline)

    def visited(self) -> set[Cell]:
        return {self.grid.place(point) for point in self.trail if point}

    def _walk_into(self, found: FoundCrashError, aim: Aim) -> None:
        """Plays a trial's fatal input for real, to record it. If the game lives, the copy is bad."""
        self.controller.last_frame, last_frame = None, self.controller.last_frame
        for node in found.path:
            self.act(aim, node.played.stretch, node.move)
        if move := found.move:
            self._turn(aim, move, lambda turn: turn.try_out(move, self.grid, self.here))
        self.controller.last_frame = last_frame
        error = found.error
        what = f"{type(error).__name__}: {error}" if error else "a hang or an abort"
        self.warnings.append(f"Input that the real game survives gave a copy of it {what}")
        self._false_crashes += 1
        if self._false_crashes >= _MOST_FALSE_CRASHES or self.controller.is_done:
            cause = f"input that the real game survives gives a copy {what}"
            raise refusal(self.controller.game, cause, None)

    def act(self, aim: Aim, stretch: Stretch, move: Move | None) -> GraphNode:
        return self._turn(aim, move, lambda turn: turn.replay(stretch))

    def make(self, aim: Aim, move: Move) -> GraphNode:
        return self._turn(aim, move, lambda turn: turn.make(move))

    def _turn(self, aim: Aim, move: Move | None, play: Callable[[MovePlayer], None]) -> GraphNode:
        turn = MovePlayer(self.controller, self.eyes, aim, self.here.played, self.controller.dt)
        turn.is_over = self.controller.is_done
        if move:
            self.made[move.name] += 1
        try:
            play(turn)
        except OutOfTimeError:
            self._take(move, turn)
            raise
        return self._take(move, turn)

    def _take(self, move: Move | None, turn: MovePlayer) -> GraphNode:
        self.here = self._books.node(None, move, turn.played(), self.here)
        self.on_move(self.here)
        return self.here
