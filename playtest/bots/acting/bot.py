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
from ..clone.uncopyable import copy_error
from ..entities import EntityReader, Scene, Trail
from ..moves import PIECES, Move, read_moves
from ..planning.aims import Aim
from ..planning.graph import Graph, GraphNode, InputSpan, MoveResult
from ..planning.grid import Cell, Grid
from ..planning.playing import MovePlayer
from ..planning.search import Search
from ..planning.survey import MoveSurvey, survey
from ..planning.trials import FoundCrashError, Trials
from ..settings import BUDGET, Limits
from .controller import BotController, OutOfTimeError

T = TypeVar("T")

#: The parts of planning that are timed.
PARTS = "update", "copying", "entities"

_MAX_ABSENCE = 10.0  # seconds
_MAX_FALSE_CRASHES = 3
_SIDE_EFFECT = (
    "entities() changed the game, at {}, so a bot's recording would not replay.\n"
    "Let it only read, or add that field to the game's `ignore`."
)


class PlanListener:
    def on_trial(self, graph: Graph) -> bool:
        """Called before each trial. Returns True if this trial is known to kill the process."""
        return False

    def on_plan(self, graph: Graph, path: list[GraphNode]) -> None: ...


class Bot:
    def __init__(
        self, controller: BotController, limits: Limits, listener: PlanListener | None = None
    ) -> None:
        kind = type(controller.game)
        self.controller, self.limits, self.listener = controller, limits, listener or PlanListener()
        self.moves, self.reader = read_moves(kind), EntityReader(kind)
        self.simulator = Simulator(controller.host, controller.ignored, controller.emit)
        self.budget = limits.budget or BUDGET
        #: Wall-clock seconds spent planning, and the numbers of trials and of searches.
        self.planning, self.trials, self.plans = 0.0, 0, 0
        self._planning_since: float | None = None
        #: Of those seconds, how many went to each of `PARTS`.
        self.parts = [0.0] * len(PARTS)
        #: How often each move has been made on the real game.
        self.made = Counter[str]()
        #: Called after each move on the real game.
        self.on_move: Callable[[GraphNode], None] = lambda _: None
        self.warnings: list[str] = []
        self._false_crashes = 0
        self.trail: Trail = []
        with self.simulator.unchanged(_SIDE_EFFECT):
            self.reader.read(controller.game)
        scene = self.await_player()
        if scene.player is None:
            raise self.reader.no_player(scene)
        self.grid, self.survey = Grid(1.0, scene, scene.player.position), MoveSurvey()
        self._node_factory = Graph(self.grid)
        #: The real game's current state, as a node with no parent.
        self.here = self._node_factory.node(
            None, None, MoveResult((), 0, scene, 0, (), scene.player)
        )
        self.survey = self.simulate(Aim(), lambda trials: survey(trials, self.moves))
        size = limits.grid or self.survey.step / 2
        if self.survey.shifts and size > self.survey.step:
            raise UsageError(
                f"-grid={size:g} is more than one move, which goes {self.survey.step:g}. Lower it."
            )
        self.survey.speed *= self.survey.step / (2 * size)
        self.grid = replace(self.grid, size=size, animated=self.survey.animated)
        self._node_factory = Graph(self.grid)
        self.begin(Aim())
        self.trail.append(self.here.at)
        controller.watchers.append(self._track)

    def _track(self) -> None:
        player = self.reader.player(self.controller.game)
        self.trail.append(player and player.position)

    def await_player(self) -> Scene:
        """Idles until there is a player: a game may list none at first, or before a respawn."""
        for _ in range(self.controller.frames(_MAX_ABSENCE)):
            if self.controller.is_done or self.reader.player(self.controller.game):
                break
            self.controller.step(Controls())
        return self.reader.read(self.controller.game)

    def begin(self, aim: Aim, phase: Hashable = None) -> None:
        """Starts on a new aim, from the real game's current state."""
        scene = self.reader.read(self.controller.game)
        start = aim.start if phase is None else phase
        phase = start if (seen := aim.on_scene(start, scene)) is None else seen
        played = MoveResult((), 0, scene, phase, (), scene.player or self.here.played.player)
        self.here = self._node_factory.node(None, None, played, self.here)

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

    def simulate(self, aim: Aim, plan: Callable[[Trials], T]) -> T:
        """Calls `plan` with trials that start from the real game, and returns its result."""
        while True:
            found, before = None, (self.planning, self.trials, self.parts)
            try:
                with self._timed(), self._trials(aim) as trials:
                    return plan(trials)
            except StaleError:  # the budget is given back, or too little might be left
                self.planning, self.trials, self.parts = before
            except FoundCrashError as error:
                found = error
            # Outside the handler, or the real game's traceback would be chained to the trial's.
            if found:
                self._reproduce_crash(found, aim)

    @contextlib.contextmanager
    def _timed(self) -> Iterator[None]:
        self._planning_since, before = time.perf_counter(), self._clocks()
        try:
            yield
        finally:
            self._planning_since = None
            self._add_time(before, self._clocks())

    @contextlib.contextmanager
    def untimed(self) -> Iterator[None]:
        """Does not count the trials inside, which are for the report and not for the plan."""
        trials, before = self.trials, self._clocks()
        try:
            yield
        finally:
            self.trials = trials
            self._add_time(self._clocks(), before)

    def _clocks(self) -> tuple[float, ...]:
        """Reads the wall clock, and the clock of each of `PARTS`."""
        simulator = self.simulator
        return time.perf_counter(), simulator.updating, simulator.copying, self.reader.seconds

    def _add_time(self, start: tuple[float, ...], end: tuple[float, ...]) -> None:
        times = zip((self.planning, *self.parts), start, end, strict=True)
        self.planning, *self.parts = (so_far + (now - was) for so_far, was, now in times)

    @contextlib.contextmanager
    def _trials(self, aim: Aim) -> Iterator[Trials]:
        graph = Graph(self.grid)

        def before_trial() -> bool:
            self.trials += 1
            return self.listener.on_trial(graph)

        with self.simulator.sandbox() as frozen:
            held = ((self.controller.controls, 0),)
            now = replace(self.here.played, span=held, messages=(), end=None)
            root = graph.node(None, None, now, self.here)
            root.frozen = frozen
            began = self.controller.frame
            trials = Trials(self.simulator, self.reader, graph, aim, root, began, before_trial)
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

    def _reproduce_crash(self, found: FoundCrashError, aim: Aim) -> None:
        """Plays a fatal trial for real, to record it. If the game survives, the copy was wrong."""
        self.controller.last_frame, last_frame = None, self.controller.last_frame
        for node in found.path:
            self.act(aim, node.played.span, node.move)
        if move := found.move:
            self._play_move(aim, move, lambda player: player.try_out(move, self.grid, self.here))
        self.controller.last_frame = last_frame
        error = found.error
        what = f"{type(error).__name__}: {error}" if error else "a hang or an abort"
        self.warnings.append(f"Input that the real game survives gave a copy of it {what}")
        self._false_crashes += 1
        if self._false_crashes >= _MAX_FALSE_CRASHES or self.controller.is_done:
            cause = f"input that the real game survives gives a copy {what}"
            raise copy_error(self.controller.game, cause, None)

    def act(self, aim: Aim, span: InputSpan, move: Move | None) -> GraphNode:
        return self._play_move(aim, move, lambda player: player.replay(span))

    def make(self, aim: Aim, move: Move) -> GraphNode:
        return self._play_move(aim, move, lambda player: player.make(move))

    def _play_move(
        self, aim: Aim, move: Move | None, play: Callable[[MovePlayer], None]
    ) -> GraphNode:
        player = MovePlayer(self.controller, self.reader, aim, self.here.played, self.controller.dt)
        player.is_over = self.controller.is_done
        if move and not (move in PIECES and move == self.here.move):
            self.made[move.name] += 1
        try:
            play(player)
        except OutOfTimeError:
            self._finish_move(move, player)
            raise
        return self._finish_move(move, player)

    def _finish_move(self, move: Move | None, player: MovePlayer) -> GraphNode:
        self.here = self._node_factory.node(None, move, player.played(), self.here)
        self.on_move(self.here)
        return self.here
