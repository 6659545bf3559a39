"""Pursues one aim. Each turn runs the first of PRIORITIES that has something to do."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from ..entities import ENEMY, OBSTACLE
from ..moves import ATTACK, Move
from ..planning.aims import Aim
from ..planning.graph import GraphNode
from ..planning.progress import distance, nearest_node
from ..planning.search import Search, StopReason
from ..planning.solver import Guided, Solver
from ..planning.trials import Trials
from ..report import Status
from . import reasons
from .bot import Bot
from .route import PlannedRoute

_FIGHTING_RANGE = 2.0  # steps
_MAX_HITS = 12  # on one enemy
_MAX_STALLS = 12  # plans in a row that bring the goal no nearer
_MAX_DEATHS = 3
_ERRATIC = "equal copies of the game went different ways on the same move. See sim check."


@dataclass(frozen=True, slots=True)
class Ending:
    status: Status
    reason: str = ""
    #: The search that failed.
    search: Search | None = None

    def with_hint(self, hint: str) -> "Ending":
        return replace(self, reason=f"{self.reason} {hint}".strip())


PASSED = Ending("PASS")


class Mission:
    def __init__(self, bot: Bot, aim: Aim, fights: bool = True, proves: bool = True) -> None:
        """Without `proves` it gives up when the guided search does, or after `max_trials`."""
        self.bot, self.aim, self._fights, self._proves = bot, aim, fights, proves
        #: The first search, which starts where the mission did, and the latest one.
        self.first: Search | None = None
        self._search: Search | None = None
        #: Of the searches that failed, the one that got furthest.
        self.best_failure: Search | None = None
        self._route = PlannedRoute(bot, aim, [])
        self._hits = Counter[str]()
        self._best, self._stalls, self._deaths = (0, 0, -math.inf), 0, 0
        #: Called with the first search, while its copies of the game can still be played.
        self.on_first: Callable[[Search], None] = lambda _: None
        self.max_trials, self.began = math.inf, bot.controller.frame

    def run(self) -> Ending:
        bot, aim = self.bot, self.aim
        bot.begin(aim)
        while not aim.is_met(bot.here.played.phase):
            if ending := self._recover():
                return ending
            # Plan before any action, so that the first search describes the untouched level.
            has_acted = self.first and any(priority(self) for priority in PRIORITIES)
            if not has_acted and (ending := self._plan()):
                return ending
        return PASSED

    def _recover(self) -> Ending | None:
        bot, end = self.bot, self.bot.here.played.end
        if bot.controller.is_done:
            how = "The player died, and the game ended" if end == "died" else "The game ended"
            reason = f"{how} on frame {bot.controller.frame}, which was not in the plan."
            return Ending("FAILED_STUCK", reason)
        if end == "failed":
            return Ending("FAILED_STUCK", "Events came in the wrong order, unlike in the plan.")
        if end or bot.here.played.scene.player is None:
            self._deaths += 1
            if self._deaths > _MAX_DEATHS or bot.await_player().player is None:
                return Ending("FAILED_STUCK", "The player kept dying on moves planned as safe.")
            bot.begin(self.aim, bot.here.played.phase)
            self._route = PlannedRoute(bot, self.aim, [])
            self._search = None
        return None

    def _plan(self) -> Ending | None:
        bot = self.bot
        solver, why = bot.simulate(self.aim, self._search_once)
        search = solver.search
        self._search, self.first = search, self.first or search
        path = search.found.path() if search.found else []
        self._route = PlannedRoute(bot, self.aim, path)
        bot.listener.on_plan(search.graph, path)
        if self._proves and not search.found:
            self.best_failure = max(
                filter(None, (search, self.best_failure)), key=self._failure_rank
            )
        if why not in ("found", "horizon"):
            return Ending(*self._verdict(solver, why), search)
        progress = self._progress(bot.here)
        self._stalls = 0 if progress > self._best else self._stalls + 1
        self._best = max(self._best, progress)
        if self._stalls > _MAX_STALLS:
            cause = "none worked in the real game" if search.found else "none came any nearer"
            return Ending("FAILED_STUCK", f"Of the last {_MAX_STALLS} plans, {cause}.", search)
        return None

    def _verdict(self, solver: Solver, why: StopReason) -> tuple[Status, str]:
        bot = self.bot
        if why == "late":
            return "FAILED_TIMEOUT", "The bot found no way that is quick enough."
        if why != "exhausted":
            limit = f"The budget of {bot.budget:g} s" if bot.is_spent() else "The room for states"
            return "FAILED_TIMEOUT", reasons.not_settled(solver, limit)
        if solver.proof is None:
            return "FAILED_STUCK", "The bot found no way there."
        if doubt := _ERRATIC if solver.proof.is_erratic else self.aim.doubt:
            return "FAILED_STUCK", f"The bot found no way, and has no proof: {doubt}"
        if bot.controller.frame != self.began:
            # A dead end here does not prove that the level is impossible from its start.
            return "FAILED_STUCK", "The bot has walked into a dead end."
        return "FAILED_UNREACHABLE", reasons.no_way(solver, self.began)

    def _failure_rank(self, search: Search) -> tuple[int, float, int]:
        depth, _, nearness = self._progress(nearest_node(self.aim, search.graph))
        return depth, nearness, len(search.graph.nodes)

    def _search_once(self, trials: Trials) -> tuple[Solver, StopReason]:
        bot, (search, guided) = self.bot, self.new_search(trials)
        solver = Solver(search, bot.controller.host, bot.is_spent)
        why = solver.run(guided) if self._proves else search.run(bot.is_spent, self.max_trials)
        search.tried_nodes.clear()
        if self.first is None:
            self.on_first(search)
        return solver, why

    def new_search(self, trials: Trials) -> tuple[Search, Guided]:
        """Returns a search, and what is to run it."""
        return (search := self.bot.search(trials)), search

    def _progress(self, node: GraphNode) -> tuple[int, int, float]:
        far = distance(self.aim, node)
        steps = far // self.bot.grid.step if far < math.inf else 0
        return self.aim.depth(node.played.phase), len(node.used), -steps

    def fight(self) -> bool:
        bot, here = self.bot, self.bot.here
        near = [
            entity.name
            for entity in here.played.scene.entities.values()
            if entity.type == ENEMY
            and math.dist(entity.position, here.at) <= _FIGHTING_RANGE * bot.grid.step
            and self._hits[entity.name] < _MAX_HITS
        ]
        attacks = [move for move in bot.moves if move.kind == ATTACK]
        if not (self._fights and near and attacks):
            return False
        self._hits.update(near)
        if attack := bot.simulate(self.aim, partial(self._safe_attack, attacks)):
            bot.act(self.aim, attack.played.span, attack.move)
            self._route.invalidate()
        return attack is not None

    def _safe_attack(self, attacks: list[Move], trials: Trials) -> GraphNode | None:
        """Returns an attack that hits, and leaves the player unhurt and in the same place."""
        root = trials.root
        for move in attacks:
            node = trials.try_once(root, move)
            is_safe = not node.played.end and node.hurts == root.hurts
            has_stayed = math.dist(node.at, root.at) <= self.bot.grid.size
            if is_safe and has_stayed and node.score > root.score and node.layer == root.layer:
                return node
        return None

    def follow_path(self) -> bool:
        return self._route.advance()

    def _go(self, rank: Callable[[GraphNode], float]) -> bool:
        """Heads for the last search's highest-ranked node, if it outranks the search's root."""
        search = self._search
        if search is None or search.found:
            return False
        best = max(search.graph.nodes, key=lambda node: (rank(node), -node.frame))
        if rank(best) <= rank(search.trials.root):
            return False
        self._route, self._search = PlannedRoute(self.bot, self.aim, best.path()), None
        self.bot.listener.on_plan(search.graph, best.path())
        return True

    def interact(self) -> bool:
        return self._go(lambda node: 100 * self.aim.depth(node.played.phase) + len(node.used))

    def destroy(self) -> bool:
        def damage(node: GraphNode) -> float:
            left = sum(entity.type == OBSTACLE for entity in node.played.scene.entities.values())
            return node.hits - 100 * left if left else 0

        return self._go(damage)

    def head_straight(self) -> bool:
        nearest_yet = self._best[2]
        return self._go(lambda node: max(self._progress(node)[2], nearest_yet))

    def wander(self) -> bool:
        been = self.bot.visited()
        far = {*self._search.horizon} if self._search else ()
        return self._go(lambda n: 1 + len({x.place for x in n.path()} - been) if n in far else 0)


PRIORITIES: tuple[Callable[[Mission], bool], ...] = (
    Mission.fight,
    Mission.follow_path,
    # These apply when the goal lies beyond the look-ahead.
    Mission.interact,
    Mission.destroy,
    Mission.head_straight,
    Mission.wander,
)
