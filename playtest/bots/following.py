"""Keeps a bot near another entity."""

import math

from ...engine import UsageError
from ...engine.inputs import Controls
from .aims import Aim, ToReach
from .brief import Goal
from .errands import NEAR, PASSED, Errands
from .mission import Ending, Mission
from .seat import OutOfTimeError
from .sight import DIED

SECONDS = 30.0
_PAUSE = 4  # frames
_WITH_IT = 2 * NEAR  # steps
_LOST_AFTER = 5.0  # seconds


class Follower:
    def __init__(self, errands: Errands, name: str, goal: Goal | None) -> None:
        self._errands, self._bot, self._name, self._goal = errands, errands.bot, name, goal
        #: For each frame, whether the two were together.
        self._together: list[bool] = []

    @property
    def progress(self) -> float:
        """The share of frames together, from when they first were."""
        since = self._together[self._together.index(True) :] if any(self._together) else [False]
        return round(sum(since) / len(since), 2)

    def _watch(self) -> None:
        player, things = self._bot.eyes.look(self._bot.seat.game)
        reach, thing = _WITH_IT * self._bot.grid.step, things.get(self._name)
        self._together.append(
            bool(player and thing and math.dist(player.position, thing.position) <= reach)
        )

    def run(self) -> Ending:
        self._errands.doubts.check_entity(self._name, is_needed=True)
        if self._name == self._bot.here.played.player.name:
            raise UsageError(f"{self._name} is the bot's own player. Give -follow another entity.")
        self._bot.seat.watchers.append(self._watch)
        try:
            ending = self._follow()
        except OutOfTimeError:
            ending = None
        goal, seat = self._goal, self._bot.seat
        if self._is_met():
            return PASSED
        if (DIED, self._bot.here.played.player.name) in ((m.type, m.entity) for m in seat.messages):
            return Ending("FAILED_STUCK", f"The player died, by frame {seat.frame}.")
        if ending:
            return ending
        if goal:
            self._errands.doubts.check(goal, None)
            return Ending("FAILED_TIMEOUT", f"No {goal} was sent in {seat.frame * seat.dt:g} s.")
        if any(self._together[-seat.frames(_LOST_AFTER) :]):
            return PASSED
        return Ending("FAILED_STUCK", f"The bot could not keep up with {self._name}.")

    def _is_met(self) -> bool:
        return bool(self._goal and any(map(self._goal.matches, self._bot.seat.messages)))

    def _follow(self) -> Ending | None:
        bot, seat, failures = self._bot, self._bot.seat, 0
        aim = ToReach(self._name, NEAR * bot.grid.step)
        while self._name in bot.here.played.sight.things and not (seat.is_done or self._is_met()):
            self._errands.mission = Mission(bot, aim, fights=False)
            ending = self._errands.mission.run()
            # It may be out of reach only for now.
            failures = 0 if ending.status == "PASS" else failures + 1
            if failures > _LOST_AFTER or ending.status == "FAILED_TIMEOUT":
                return ending
            bot.act(Aim(), ((Controls(), seat.frames(1) if failures else _PAUSE),), None)
            if bot.here.played.end:
                break
        return None
