"""Adaptive and hybrid mode: a bot achieves the test's objectives in the current level."""

import heapq
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ...engine.messages import Message
from ..bots.acting.behaviours import PlayResult, conclude, out_of_time
from ..bots.acting.bot import Bot
from ..bots.acting.commands import BotCommands
from ..bots.acting.controller import OutOfTimeError
from ..bots.acting.mission import Ending, Mission
from ..bots.entities import is_death
from ..bots.moves import GIVEN, Move
from ..bots.planning.graph import Graph, GraphNode
from ..bots.planning.progress import distance
from ..bots.planning.search import Search, StopReason
from ..bots.planning.solver import Guided
from ..bots.planning.trials import Trials
from ..bots.report import NetStatus, Segment, StuckCause
from ..errors import error_location
from .guide import NetAim, NetProgress
from .net import Net, Transition, check_entities, death_reason, gone, is_new, objective
from .playthrough import Playthrough

_CAUSES: dict[str, StuckCause] = {
    "FAILED_UNREACHABLE": "unreachable",
    "FAILED_TIMEOUT": "out of time",
    "FAILED_STUCK": "stuck",
}


class Fallback:
    """Hybrid mode: when a search stalls, tries the recorded input and searches on from there."""

    def __init__(self, search: Search, guide: NetAim, play: Playthrough) -> None:
        self._keys = search.keys
        self._search, self._guide, self._play = search, guide, play
        self._tried: set[tuple[GraphNode, int]] = set()

    def run(self, is_spent: Callable[[], bool], *, pause_at: float) -> StopReason:
        search = self._search
        while search.count < pause_at:
            before, count = self._deepest(), search.count
            why = search.run(is_spent, count + _STALLED_TRIALS)
            if why == "found" or is_spent():
                return why
            is_stalled = why != "spent" or self._deepest() is before
            if is_stalled and self._fall_back(is_spent):
                continue
            if why != "spent" or search.count == count:
                return search.run(is_spent, pause_at=pause_at)
        return "spent"

    def _deepest(self) -> GraphNode:
        return max(self._search.graph.nodes, key=lambda node: self._guide.depth(node.played.phase))

    def _fall_back(self, is_spent: Callable[[], bool]) -> bool:
        """Tries ever longer spans of the recording. Returns True if that found a new node."""
        guide, deepest = self._guide, self._deepest()
        stuck, marking = guide.focus(deepest.played.phase), _marking(deepest)
        if stuck is None or stuck.event is None:
            return False
        last, is_new = stuck.event.frame, False
        passed = (guide.net.transitions[n].event for n in guide.net.fired(marking))
        starts = {e.frame: e.message.setting.position for e in passed if e and e.frame < last}
        for frame, position in [*sorted(starts.items(), reverse=True), (0, None)]:
            for node in self._starts(frame, position):
                if (node, last) not in self._tried and not is_spent():
                    self._tried.add((node, last))
                    is_new |= self._replay(node, frame, last + _RUN_ON)
                    if self._search.found or self._deepest() is not deepest:
                        return True
        return self._carry_over(deepest, max(starts, default=0), last) or is_new

    def _carry_over(self, deepest: GraphNode, after: int, last: int) -> bool:
        """Tries keys that no move has from where the bot stalls: the obstacle may have moved."""
        search, inputs = self._search, self._play.inputs
        odd = [
            frame
            for frame in range(after, last)
            if inputs[frame].held - self._keys - (inputs[frame - 1].held if frame else set())
        ]
        like = (n for n in search.graph.nodes if n.played.phase == deepest.played.phase)
        is_new = False
        for node in heapq.nsmallest(_STARTS, like, key=partial(distance, self._guide)):
            for frame in odd[:_STARTS]:
                if (node, -1 - frame) not in self._tried and not search.found:
                    self._tried.add((node, -1 - frame))
                    is_new |= self._replay(node, frame, frame + 3 * _RUN_ON)
        return is_new

    def _starts(self, frame: int, position: tuple[float, float] | None) -> list[GraphNode]:
        """Returns the nodes that have achieved what the player had by `frame`, nearest first."""
        graph, net = self._search.graph, self._guide.net
        if frame == 0:
            return [self._search.trials.root]
        done = sum(1 << t.number for t in net.transitions if t.event and t.event.frame <= frame)
        like = [node for node in graph.nodes if _marking(node) == done]
        if position is None:
            return like[:_STARTS]
        near = (node for node in like if math.dist(node.at, position) <= 2 * graph.grid.step)
        return heapq.nsmallest(_STARTS, near, key=lambda node: math.dist(node.at, position))

    def _replay(self, node: GraphNode, after: int, last: int) -> bool:
        """Plays recorded input in short pieces, so that the bot can take over after any of them."""
        search, is_new = self._search, False
        for frame in range(after, min(last, len(self._play.inputs)), _PIECE):
            span = self._play.span(frame, frame + _PIECE)
            node = search.trials.try_input(node, RECORDED, span)
            is_new |= search.add(node)
            if search.found or node.played.end:
                break
        return is_new


class _Mission(Mission):
    def __init__(
        self, bot: Bot, guide: NetAim, fallback: Playthrough | None, wants_speed: bool
    ) -> None:
        super().__init__(bot, guide, fights=False)
        self._guide, self._fallback, self._wants_speed = guide, fallback, wants_speed

    def new_search(self, trials: Trials) -> tuple[Search, Guided]:
        bot, trials.graph.wants_speed = self.bot, self._wants_speed
        left = (bot.controller.last_frame or 0) - bot.controller.frame
        search = bot.search(trials, left, is_deadline=True)
        return search, Fallback(search, self._guide, self._fallback) if self._fallback else search


def _marking(node: GraphNode) -> int:
    return node.played.phase.marking if isinstance(node.played.phase, NetProgress) else 0


@dataclass(frozen=True, slots=True)
class AdaptiveTest:
    name: str
    net: Net
    recorded: Playthrough
    is_hybrid: bool

    def __str__(self) -> str:
        return self.name

    def play(self, commands: BotCommands, costs: Sequence[float]) -> PlayResult:
        bot, net = commands.bot, self.net
        guide, made = NetAim(net, self.recorded, bot), list[tuple[int, GraphNode]]()
        bot.on_move = lambda node: made.append((bot.controller.frame, node))
        bot.begin(guide)
        try:
            ending = self._attempt(commands, guide)
        except OutOfTimeError:
            ending = out_of_time(commands)
        if ending.status == "PASS":
            standing = NetStatus(net.fired(net.whole), legs=self._legs(made))
            if died := self._forbidden_death(made, guide.player):  # on a move planned as safe
                return died
            return PlayResult(ending, {"progress": 1.0, "standing": standing})
        standing, ending = self._stuck_objective(commands, guide, ending)
        progress = net.share(sum(1 << number for number in standing.achieved))
        found = conclude(commands, ending, progress=progress)
        # After `conclude`, since the walk to the nearest point is part of the last segment.
        found.details["standing"] = replace(standing, legs=self._legs(made))
        return found

    def _forbidden_death(self, made: list[tuple[int, GraphNode]], player: str) -> PlayResult | None:
        deaths, marking = list[Message](), 0
        for frame, node in made:
            deaths += (each for each in node.played.messages if is_death(each, player))
            if death := self.net.forbidden_death(deaths):
                stuck = next(self.net.enabled(marking)).number
                standing = NetStatus(self.net.fired(marking), stuck, "died", self._legs(made))
                details = {"progress": self.net.share(marking), "standing": standing}
                return PlayResult(
                    Ending("FAILED_STUCK", death_reason(death, frame, self.net)), details
                )
            marking = _marking(node)
        return None

    def _attempt(self, commands: BotCommands, guide: NetAim) -> Ending:
        bot, names = commands.bot, commands.spelling.names(None)
        is_unknown, transitions = commands.spelling.is_suspect_type, self.net.transitions
        suspects = [t for t in transitions if is_new(t.goal, self.recorded, names, is_unknown)]

        def search() -> Ending:
            began, ending = bot.controller.frame, self._mission(commands, guide, wants_speed=False)
            can_retry = bot.controller.frame == began and not bot.is_spent()
            if ending.status == "FAILED_TIMEOUT" and can_retry:
                # The first path found may not be the quickest, so search again for speed.
                return self._mission(commands, guide, wants_speed=True)
            return ending

        def attempt() -> Ending:
            allows_deaths, guide.may_die = bool(self.net.deaths or self.net.new_deaths), False
            with bot.budgeted(bot.budget / (1 + allows_deaths)):
                ending = search()
            if ending.status != "PASS" and allows_deaths and not bot.controller.is_done:
                guide.may_die = True
                ending = search()
            if ending.status != "PASS":
                self._check(commands, ending.search.graph if ending.search else None, suspects)
            return ending

        return commands.with_typo_check(attempt, bool(suspects))

    def _mission(self, commands: BotCommands, guide: NetAim, wants_speed: bool) -> Ending:
        guide.start = commands.bot.here.played.phase
        fallback = self.recorded if self.is_hybrid else None
        return commands.run_again(_Mission(commands.bot, guide, fallback, wants_speed))

    def _check(
        self, commands: BotCommands, graph: Graph | None, suspects: list[Transition]
    ) -> None:
        for each in suspects:
            with error_location(objective(self.name, each)):
                commands.spelling.check(each.goal, graph)
                check_entities(each.goal, self.recorded, commands.spelling.names(graph))

    def _stuck_objective(
        self, commands: BotCommands, guide: NetAim, ending: Ending
    ) -> tuple[NetStatus, Ending]:
        search = commands.mission and commands.mission.fullest
        graph = search.graph if search and ending.search else None
        # A plan that failed for real got further than the real game, so do not count it.
        nodes = graph.nodes if graph and ending.status != "FAILED_STUCK" else [commands.bot.here]
        best = max(nodes, key=lambda n: (_marking(n).bit_count(), guide.depth(n.played.phase)))
        stuck = guide.focus(best.played.phase)
        assert stuck
        standing = NetStatus(self.net.fired(_marking(best)), stuck.number, _CAUSES[ending.status])
        was_entity = stuck.event and stuck.event.message.setting.entity_type
        names = commands.spelling.names(graph)
        # Only a proof has seen every entity that the level can have.
        if lost := gone(
            self.net.transitions if ending.status == "FAILED_UNREACHABLE" else [stuck], names
        ):
            ending = replace(
                ending, reason=f"{lost.goal.entity} is no longer in the level. {ending.reason}"
            )
            return replace(standing, stuck=lost.number, cause="entity gone"), ending
        if ending.status != "FAILED_UNREACHABLE":
            return standing, ending
        is_repeat = any(self.net.transitions[n].goal == stuck.goal for n in standing.achieved)
        if stuck.needs and graph and any(map(stuck.goal.matches, graph.messages)) and not is_repeat:
            hint = "It can be sent only before its turn: if that will do, set ordered = false."
            return standing, replace(ending, reason=f"{hint} {ending.reason}")
        if was_entity and stuck.goal.entity not in names:
            return replace(standing, cause="entity gone"), ending
        return standing, ending

    def _legs(self, made: list[tuple[int, GraphNode]]) -> tuple[Segment, ...]:
        legs, frame, marking = list[Segment](), 0, 0
        for is_recorded, group in itertools.groupby(made, lambda pair: pair[1].move == RECORDED):
            *_, (last, node) = group
            achieved = self.net.achieved(_marking(node) & ~marking)
            legs.append(Segment("recording" if is_recorded else "bot", frame + 1, last, achieved))
            frame, marking = last, _marking(node)
        return tuple(legs)


RECORDED = Move("(recorded input)", (), GIVEN)

_STALLED_TRIALS = 600  # trials that achieve nothing more
_STARTS = 6  # nodes from which each span of input is tried
_PIECE, _RUN_ON = 8, 30  # frames
