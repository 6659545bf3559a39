"""Adaptive and hybrid mode: a bot achieves the test's objectives in the current level."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...engine.messages import Message
from ..bots.acting.behaviours import PlayResult, conclude, out_of_time
from ..bots.acting.bot import Bot
from ..bots.acting.commands import BotCommands
from ..bots.acting.controller import OutOfTimeError
from ..bots.acting.mission import Ending, Mission
from ..bots.entities import is_death
from ..bots.planning.graph import Graph, GraphNode
from ..bots.planning.search import Search
from ..bots.planning.solver import Guided
from ..bots.planning.trials import Trials
from ..bots.report import NetStatus, Segment, StuckCause
from ..errors import error_location
from .fallback import RECORDED, Fallback
from .net import (
    Net,
    Transition,
    check_entities,
    death_reason,
    first_gone,
    gone_reason,
    may_be_typo,
    objective,
)
from .net_aim import NetAim, marking_of
from .playthrough import Playthrough

_CAUSES: dict[str, StuckCause] = {
    "FAILED_UNREACHABLE": "unreachable",
    "FAILED_TIMEOUT": "out of time",
    "FAILED_STUCK": "stuck",
}


class _Mission(Mission):
    def __init__(
        self, bot: Bot, aim: NetAim, fallback: Playthrough | None, wants_speed: bool
    ) -> None:
        super().__init__(bot, aim, fights=False)
        self._net_aim, self._fallback, self._wants_speed = aim, fallback, wants_speed

    def new_search(self, trials: Trials) -> tuple[Search, Guided]:
        bot, trials.graph.wants_speed = self.bot, self._wants_speed
        left = (bot.controller.last_frame or 0) - bot.controller.frame
        search = bot.search(trials, left, is_deadline=True)
        return search, Fallback(search, self._net_aim, self._fallback) if self._fallback else search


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
        aim, made = NetAim(net, self.recorded, bot), list[tuple[int, GraphNode]]()
        bot.on_move = lambda node: made.append((bot.controller.frame, node))
        bot.begin(aim)
        try:
            ending = self._attempt(commands, aim)
        except OutOfTimeError:
            ending = out_of_time(commands)
        if ending.status == "PASS":
            if died := self._forbidden_death(made, aim.player):  # on a move planned as safe
                return died
            standing = NetStatus(net.fired(net.whole), legs=self._segments(made))
            return PlayResult(ending, {"progress": 1.0, "standing": standing})
        standing, ending = self._stuck_objective(commands, aim, ending)
        progress = net.share(sum(1 << number for number in standing.achieved))
        found = conclude(commands, ending, progress=progress)
        # After `conclude`, since the walk to the nearest point is part of the last segment.
        found.details["standing"] = replace(standing, legs=self._segments(made))
        return found

    def _forbidden_death(self, made: list[tuple[int, GraphNode]], player: str) -> PlayResult | None:
        deaths, marking = list[Message](), 0
        for frame, node in made:
            deaths += (each for each in node.played.messages if is_death(each, player))
            if death := self.net.forbidden_death(deaths):
                stuck = next(self.net.enabled(marking)).number
                standing = NetStatus(self.net.fired(marking), stuck, "died", self._segments(made))
                details = {"progress": self.net.share(marking), "standing": standing}
                return PlayResult(
                    Ending("FAILED_STUCK", death_reason(death, frame, self.net)), details
                )
            marking = marking_of(node)
        return None

    def _attempt(self, commands: BotCommands, aim: NetAim) -> Ending:
        bot, names = commands.bot, commands.spelling.names(None)
        is_suspect, transitions = commands.spelling.is_suspect_type, self.net.transitions
        suspects = [t for t in transitions if may_be_typo(t.goal, self.recorded, names, is_suspect)]

        def search() -> Ending:
            began, ending = bot.controller.frame, self._mission(commands, aim, wants_speed=False)
            can_retry = bot.controller.frame == began and not bot.is_spent()
            if ending.status == "FAILED_TIMEOUT" and can_retry:
                # The first path found may not be the quickest, so search again for speed.
                return self._mission(commands, aim, wants_speed=True)
            return ending

        def attempt() -> Ending:
            allows_deaths, aim.may_die = bool(self.net.deaths or self.net.new_deaths), False
            with bot.budgeted(bot.budget / (1 + allows_deaths)):
                ending = search()
            if ending.status != "PASS" and allows_deaths and not bot.controller.is_done:
                aim.may_die = True
                ending = search()
            if ending.status != "PASS":
                self._check(commands, ending.search.graph if ending.search else None, suspects)
            return ending

        return commands.with_typo_check(attempt, bool(suspects))

    def _mission(self, commands: BotCommands, aim: NetAim, wants_speed: bool) -> Ending:
        aim.start = commands.bot.here.played.phase
        fallback = self.recorded if self.is_hybrid else None
        return commands.run_again(_Mission(commands.bot, aim, fallback, wants_speed))

    def _check(
        self, commands: BotCommands, graph: Graph | None, suspects: list[Transition]
    ) -> None:
        for each in suspects:
            with error_location(objective(self.name, each)):
                commands.spelling.check(each.goal, graph)
                check_entities(each.goal, self.recorded, commands.spelling.names(graph))

    def _stuck_objective(
        self, commands: BotCommands, aim: NetAim, ending: Ending
    ) -> tuple[NetStatus, Ending]:
        search = commands.mission and commands.mission.best_failure
        graph = search.graph if search and ending.search else None
        # A plan that failed for real got further than the real game, so do not count it.
        nodes = graph.nodes if graph and ending.status != "FAILED_STUCK" else [commands.bot.here]
        best = max(nodes, key=lambda n: (marking_of(n).bit_count(), aim.depth(n.played.phase)))
        stuck = aim.focus(best.played.phase)
        assert stuck
        standing = NetStatus(self.net.fired(marking_of(best)), stuck.number, _CAUSES[ending.status])
        was_entity = stuck.event and stuck.event.message.setting.entity_type
        names = commands.spelling.names(graph)
        # Only a proof has seen every entity that the level can have.
        is_proved = ending.status == "FAILED_UNREACHABLE"
        if lost := first_gone(self.net.transitions if is_proved else [stuck], names):
            ending = replace(ending, reason=f"{gone_reason(lost)} {ending.reason}")
            return replace(standing, stuck=lost.number, cause="entity gone"), ending
        if not is_proved:
            return standing, ending
        if stuck.needs and graph and self.net.came_early(stuck, standing.achieved, graph.messages):
            hint = "It can be sent only before its turn: if that will do, set ordered = false."
            return standing, replace(ending, reason=f"{hint} {ending.reason}")
        if was_entity and stuck.goal.entity not in names:
            return replace(standing, cause="entity gone"), ending
        return standing, ending

    def _segments(self, made: list[tuple[int, GraphNode]]) -> tuple[Segment, ...]:
        segments, frame, marking = list[Segment](), 0, 0
        for is_recorded, group in itertools.groupby(made, lambda pair: pair[1].move == RECORDED):
            *_, (last, node) = group
            achieved = self.net.achieved(marking_of(node) & ~marking)
            segments.append(
                Segment("recording" if is_recorded else "bot", frame + 1, last, achieved)
            )
            frame, marking = last, marking_of(node)
        return tuple(segments)
