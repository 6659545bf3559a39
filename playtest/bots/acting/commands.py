"""The commands that a script or a test can give to a bot."""

import math
from collections.abc import Callable

from ....engine import UsageError
from ....engine.errors import nearest
from ....engine.input.inputs import Controls
from ..entities import Point, is_death, shown
from ..moves import Move
from ..planning.aims import Aim, ToClear, ToReach, ToSend
from ..planning.search import Search
from ..settings import ALL_GONE, Goal
from .bot import Bot
from .mission import PASSED, Ending, Mission
from .misspelling import SpellCheck

Where = Point | str

#: Default distances, in steps.
ARRIVED, NEAR = 0.6, 2.0
#: The default timeout, in seconds of game time.
WAIT_SECONDS = 10.0
#: Wall-clock seconds of planning for a goal that may be misspelt, unless a budget was given.
TYPO_BUDGET = 5.0


def _named(where: Where) -> str:
    return where if isinstance(where, str) else shown(where)


class BotCommands:
    def __init__(self, bot: Bot) -> None:
        self.bot, self.spelling = bot, SpellCheck(bot)
        #: The most recent mission.
        self.mission: Mission | None = None
        #: The index of the first message that `expect` may still match.
        self._expected = 0

    def aim_at(self, goal: Goal) -> Aim:
        scene = self.bot.here.played.scene
        if goal.type != ALL_GONE or ALL_GONE in self.spelling.emitted:
            return ToSend(goal, scene, self.bot.grid.step)
        return ToClear(self.spelling.entity_type(goal), scene)

    def achieve(self, goal: Goal, on_first: Callable[[Search], None] = lambda _: None) -> Ending:
        spelling, self.mission = self.spelling, None
        is_message = isinstance(self.aim_at(goal), ToSend)

        def attempt() -> Ending:
            mission = Mission(self.bot, self.aim_at(goal))
            mission.on_first = on_first
            ending = self.run_again(mission)
            if ending.search and is_message:
                spelling.check(goal, ending.search.graph)
            return ending

        if not is_message:
            return attempt()
        ending = self.with_typo_check(
            attempt, spelling.is_suspect_type(goal.type) or spelling.is_suspect_entity(goal.entity)
        )
        if ending.status == "PASS":
            self._warn_if_doubtful(goal)
        return ending.with_hint(spelling.hint(goal, ending.search.graph) if ending.search else "")

    def run_again(self, mission: Mission) -> Ending:
        """Runs another mission for the last one's aim, and keeps its best failed search."""
        if self.mission:
            mission.best_failure, mission.began = self.mission.best_failure, self.mission.began
        self.mission = mission
        return mission.run()

    def with_typo_check(self, attempt: Callable[[], Ending], is_suspect: bool) -> Ending:
        """Runs `attempt`, at first on a short budget if a name may be misspelt.

        A typo then fails quickly: `attempt` raises if it fails and no trial has seen the name.
        """
        bot = self.bot
        short = bot.planning + TYPO_BUDGET
        if is_suspect and bot.limits.budget is None and short < bot.budget:
            with bot.budgeted(short):
                ending = attempt()
                if not (ending.search and bot.is_spent()):
                    return ending
        return attempt()

    def _warn_if_doubtful(self, goal: Goal) -> None:
        bot = self.bot
        sent = next(filter(goal.matches, reversed(bot.controller.messages)), None)
        player = bot.here.played.player.name
        if sent and sent.associated not in (None, player, *bot.here.used):
            bot.warnings.append(f"The goal was met by {sent}, which may not be the player's doing.")
        for death in (m for m in bot.here.played.messages if is_death(m, player)):
            bot.warnings.append(f"The goal came on the same frame as {death}.")

    def go_to(self, where: Where, within: float | None = None) -> Ending:
        bot = self.bot
        if self._distance(where) == math.inf:
            return Ending("FAILED_STUCK", f"{_named(where)} is gone.")
        aim = ToReach(where, within or ARRIVED * bot.grid.step, bot.here.played.player.name)
        self.mission = Mission(bot, aim, fights=False)
        return self.mission.run()

    def _distance(self, where: Where) -> float:
        self.bot.begin(Aim())
        here = self.bot.here
        if isinstance(where, str):
            self.spelling.check_entity(where, is_needed=True)
            entity = here.played.scene.entities.get(where)
            return math.dist(here.at, entity.position) if entity else math.inf
        return math.dist(here.at, where)

    def wait_until_near(
        self, where: Where, seconds: float = WAIT_SECONDS, within: float | None = None
    ) -> Ending:
        near = within or NEAR * self.bot.grid.step
        for _ in range(self.bot.controller.frames(seconds) + 1):
            if self._distance(where) <= near:
                return PASSED
            if ending := self._idle(1):
                return ending
        return Ending("FAILED_TIMEOUT", f"{_named(where)} did not come near in {seconds:g} s.")

    def move(self, name: str) -> Move:
        moves = {" ".join(move.name.split()): move for move in self.bot.moves}
        if name not in moves:
            like = nearest(name, moves) or f" It has: {', '.join(moves)}."
            raise UsageError(f"The game has no move {name!r}.{like}")
        return moves[name]

    def do(self, name: str, times: int = 1) -> Ending:
        move = self.move(name)
        if ending := self._ended():
            return ending
        for _ in range(times):
            if self.bot.make(Aim(), move).played.end:
                break
        return self._died() or PASSED

    def wait(self, seconds: float) -> Ending:
        return self._idle(self.bot.controller.frames(seconds)) or PASSED

    def expect(self, goal: Goal, seconds: float = 0.0) -> Ending:
        """Passes if the message is sent after the one that was last expected."""
        controller = self.bot.controller
        for left in reversed(range(controller.frames(seconds) + 1)):
            for number in range(self._expected, len(controller.messages)):
                if goal.matches(controller.messages[number]):
                    self._expected = number + 1
                    return PASSED
            if not left or controller.is_done:
                break
            self._idle(1)
        self.spelling.check(goal, None)
        return Ending("FAILED_STUCK", f"No {goal} was sent.")

    def expect_none(self, goal: Goal) -> Ending:
        if sent := [*filter(goal.matches, self.bot.controller.messages)]:
            return Ending("FAILED_STUCK", f"{sent[0]} was sent.")
        self.spelling.check(goal, None)
        return PASSED

    def _idle(self, frames: int) -> Ending | None:
        if ending := self._ended():
            return ending
        self.bot.act(Aim(), ((Controls(), frames),), None)
        return self._died()

    def _ended(self) -> Ending | None:
        controller = self.bot.controller
        last = f", after {controller.messages[-1]}" if controller.messages else ""
        ended = Ending("FAILED_STUCK", f"The game ended on frame {controller.frame}{last}.")
        return self._died() or (ended if controller.is_done else None)

    def _died(self) -> Ending | None:
        if self.bot.here.played.end == "died":
            return Ending("FAILED_STUCK", f"The player died on frame {self.bot.controller.frame}.")
        return None
