"""Adaptive and hybrid mode: a bot achieves the test's objectives in the current level."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..blame import blamed
from ..bots.acting.behaviours import Account, account, out_of_time
from ..bots.acting.bot import Bot
from ..bots.acting.commands import BotCommands
from ..bots.acting.controller import OutOfTimeError
from ..bots.acting.mission import Ending, Mission
from ..bots.planning.graph import Graph, GraphNode
from ..bots.planning.search import Search, Why
from ..bots.planning.trials import Trials
from ..bots.report import Leg, Standing, StuckCause
from .fallback import RECORDED, Fallback
from .guide import Guide, NetProgress
from .names import check_entities, gone, is_new, objective
from .net import Net, Transition
from .play import Play

_CAUSES: dict[str, StuckCause] = {
    "FAILED_UNREACHABLE": "unreachable",
    "FAILED_TIMEOUT": "out of time",
    "FAILED_STUCK": "stuck",
}


class _Mission(Mission):
    def __init__(self, bot: Bot, guide: Guide, fallback: Play | None, is_hasty: bool) -> None:
        super().__init__(bot, guide, fights=False)
        self._guide, self._fallback, self._is_hasty = guide, fallback, is_hasty

    def look_for(self, trials: Trials) -> tuple[Search, Why]:
        bot, trials.graph.is_hasty = self.bot, self._is_hasty
        left = (bot.controller.last_frame or 0) - bot.controller.frame
        search = bot.search(trials, left, is_deadline=True)
        if self._fallback:
            fallback = Fallback(search, self._guide, self._fallback, bot.moves)
            return search, fallback.run(bot.is_spent)
        return search, search.run(bot.is_spent)


def _marking(node: GraphNode) -> int:
    return node.played.stage.marking if isinstance(node.played.stage, NetProgress) else 0


@dataclass(frozen=True, slots=True)
class Adapt:
    name: str
    net: Net
    recorded: Play
    is_hybrid: bool

    def __str__(self) -> str:
        return self.name

    def play(self, commands: BotCommands, costs: Sequence[float]) -> Account:
        bot, net = commands.bot, self.net
        guide, made = Guide(net, self.recorded, bot), list[tuple[int, GraphNode]]()
        bot.on_move = lambda node: made.append((bot.controller.frame, node))
        bot.begin(guide)
        if lost := gone(net.transitions, commands.doubts.names(None)):
            ending = Ending("FAILED_UNREACHABLE", f"{lost.goal.entity} is no longer in the level.")
            standing = Standing(net.fired(_marking(bot.here)), lost.number, "entity gone")
            return Account(ending, {"progress": 0.0, "standing": standing})
        try:
            ending = self._attempt(commands, guide)
        except OutOfTimeError:
            ending = out_of_time(commands)
        if ending.status == "PASS":
            standing = Standing(net.fired(net.whole), legs=self._legs(made))
            return Account(ending, {"progress": 1.0, "standing": standing})
        standing, ending = self._shortfall(commands, guide, ending)
        progress = round(len(standing.achieved) / len(net.transitions), 2)
        found = account(commands, ending, progress=progress)
        # After `conclude`, since the walk to the nearest point is part of the last segment.
        found.details["standing"] = replace(standing, legs=self._legs(made))
        return found

    def _attempt(self, commands: BotCommands, guide: Guide) -> Ending:
        bot, names = commands.bot, commands.doubts.names(None)
        is_unknown, transitions = commands.doubts.of_type, self.net.transitions
        doubted = [t for t in transitions if is_new(t.goal, self.recorded, names, is_unknown)]

        def attempt() -> Ending:
            began, ending = bot.controller.frame, self._mission(commands, guide, is_hasty=False)
            can_retry = bot.controller.frame == began and not bot.is_spent()
            if ending.status == "FAILED_TIMEOUT" and can_retry:
                # The first path found may not be the quickest, so search again for speed.
                ending = self._mission(commands, guide, is_hasty=True)
            if ending.status != "PASS":
                self._check(commands, ending.search.graph if ending.search else None, doubted)
            return ending

        return commands.warily(attempt, bool(doubted))

    def _mission(self, commands: BotCommands, guide: Guide, is_hasty: bool) -> Ending:
        guide.start = commands.bot.here.played.stage
        fallback = self.recorded if self.is_hybrid else None
        commands.mission = _Mission(commands.bot, guide, fallback, is_hasty)
        return commands.mission.run()

    def _check(self, commands: BotCommands, graph: Graph | None, doubted: list[Transition]) -> None:
        for each in doubted:
            with blamed(objective(self.name, each)):
                commands.doubts.check(each.goal, graph)
                check_entities(each.goal, self.recorded, commands.doubts.names(graph))

    def _shortfall(
        self, commands: BotCommands, guide: Guide, ending: Ending
    ) -> tuple[Standing, Ending]:
        graph: Graph | None = ending.search.graph if ending.search else None
        # A plan that failed for real got further than the real game, so do not count it.
        nodes = graph.nodes if graph and ending.status != "FAILED_STUCK" else [commands.bot.here]
        best = max(nodes, key=lambda n: (_marking(n).bit_count(), guide.depth(n.played.stage)))
        stuck = guide.focus(best.played.stage)
        assert stuck
        standing = Standing(self.net.fired(_marking(best)), stuck.number, _CAUSES[ending.status])
        if ending.status != "FAILED_UNREACHABLE":
            return standing, ending
        is_repeat = any(self.net.transitions[n].goal == stuck.goal for n in standing.achieved)
        if graph and any(map(stuck.goal.matches, graph.messages)) and not is_repeat:
            hint = "It can be sent only before its turn: if that will do, set ordered = false."
            return standing, replace(ending, reason=f"{hint} {ending.reason}")
        was_entity = stuck.event and stuck.event.message.setting.entity_type
        if was_entity and stuck.goal.entity not in commands.doubts.names(graph):
            return replace(standing, cause="entity gone"), ending
        return standing, ending

    def _legs(self, made: list[tuple[int, GraphNode]]) -> tuple[Leg, ...]:
        legs, frame, marking = list[Leg](), 0, 0
        for is_recorded, group in itertools.groupby(made, lambda pair: pair[1].move == RECORDED):
            *_, (last, node) = group
            achieved = self.net.achieved(_marking(node) & ~marking)
            legs.append(Leg("recording" if is_recorded else "bot", frame + 1, last, achieved))
            frame, marking = last, _marking(node)
        return tuple(legs)
