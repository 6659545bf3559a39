"""Keeps a bot near another entity."""

import math

from ....engine import UsageError
from ....engine.input.inputs import Controls
from ..entities import is_death
from ..planning.aims import Aim, ToReach
from ..settings import Goal
from .commands import NEAR, BotCommands
from .controller import OutOfTimeError
from .mission import PASSED, Ending, Mission

SECONDS = 30.0
_PAUSE = 4  # frames
_TOGETHER = 2 * NEAR  # steps
_LOST_AFTER = 5.0  # seconds


class Follower:
    def __init__(self, commands: BotCommands, name: str, goal: Goal | None) -> None:
        self._commands, self._bot, self._name, self._goal = commands, commands.bot, name, goal
        #: For each frame, whether the two were together.
        self._together: list[bool] = []

    @property
    def progress(self) -> float:
        """The fraction of frames that the two spent together, since they first met."""
        since = self._together[self._together.index(True) :] if any(self._together) else [False]
        return round(sum(since) / len(since), 2)

    def _watch(self) -> None:
        player, entities = self._bot.reader.read(self._bot.controller.game)
        reach, entity = _TOGETHER * self._bot.grid.step, entities.get(self._name)
        is_near = player and entity and math.dist(player.position, entity.position) <= reach
        self._together.append(bool(is_near))

    def run(self) -> Ending:
        self._commands.spelling.check_entity(self._name, is_needed=True)
        if self._name == self._bot.here.played.player.name:
            raise UsageError(f"{self._name} is the bot's own player. Give -follow another entity.")
        self._bot.controller.watchers.append(self._watch)
        try:
            ending = self._follow()
        except OutOfTimeError:
            ending = None
        goal, controller = self._goal, self._bot.controller
        if self._is_met():
            return PASSED
        if any(is_death(m, self._bot.here.played.player.name) for m in controller.messages):
            return Ending("FAILED_STUCK", f"The player died, by frame {controller.frame}.")
        if ending:
            return ending
        if goal:
            self._commands.spelling.check(goal, None)
            return Ending("FAILED_TIMEOUT", f"No {goal} was sent in {controller.seconds:g} s.")
        if any(self._together[-controller.frames(_LOST_AFTER) :]):
            return PASSED
        return Ending("FAILED_STUCK", f"The bot could not keep up with {self._name}.")

    def _is_met(self) -> bool:
        return bool(self._goal and any(map(self._goal.matches, self._bot.controller.messages)))

    def _follow(self) -> Ending | None:
        bot, controller, failures = self._bot, self._bot.controller, 0
        aim = ToReach(self._name, NEAR * bot.grid.step)
        while self._name in bot.here.played.scene.entities:
            if controller.is_done or self._is_met():
                break
            self._commands.mission = Mission(bot, aim, fights=False, proves=False)
            ending = self._commands.mission.run()
            # The entity may be out of reach only for a moment, so try again.
            failures = 0 if ending.status == "PASS" else failures + 1
            if failures > _LOST_AFTER or ending.status == "FAILED_TIMEOUT":
                return ending
            bot.act(Aim(), ((Controls(), controller.frames(1) if failures else _PAUSE),), None)
            if bot.here.played.end:
                break
        return None
