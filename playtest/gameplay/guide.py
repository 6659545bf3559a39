"""The aim that leads a bot through a net, by working on the first enabled transition."""

import math
from collections.abc import Hashable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple, cast

from ...engine.messages import Message
from ..bots.acting.bot import Bot
from ..bots.moves import ATTACK, AWAIT, Move, idle
from ..bots.planning.aims import Aim
from ..bots.settings import Goal
from ..bots.sight import ENEMY, Entity, Point, Sight
from .net import PLAYERS, Net, Transition
from .play import Play

_MOST_SURPRISES = 3
_ACTING = 20  # frames before a message in which a key may have caused it
#: In steps: how near to act at a point, or at an entity; and what counts as beside one.
_AT, _AT_ENTITY, _BESIDE = 0.75, 1.5, 2.5
# Costs, in steps.
_NOW, _MEANWHILE, _NOT_HERE = -6.0, 8.0, 60.0


class NetProgress(NamedTuple):
    marking: int
    #: Counts the messages about the objectives' entities that the recording does not have.
    surprises: int = 0


class Guide(Aim):
    is_final = True
    detours_after = 200

    def __init__(self, net: Net, play: Play, bot: Bot) -> None:
        self.net, self._play, self._bot = net, play, bot
        self.start = NetProgress(net.fire(0, bot.controller.messages)[0])
        self._named = {each.goal.entity for each in net.transitions} - {None, net.player}
        wanted = {id(each.event) for each in net.transitions}
        self._usual = {event.message for event in play.events if id(event) not in wanted}
        self._has_trace, self._anchors = bool(play.events), dict[int, str | None]()
        self._enabled = lru_cache(maxsize=4096)(lambda marking: [*net.enabled(marking)])
        self._moves = [*map(self._moves_for, net.transitions)]
        #: An action that an objective needs is discouraged until that objective's turn.
        self._kept_back = {move: _NOT_HERE for acts, _ in self._moves for move in acts}

    def on_messages(self, stage: Hashable, messages: tuple[Message, ...]) -> Hashable | None:
        marking, surprises = cast(NetProgress, stage)
        marking, left = self.net.fire(marking, messages)
        surprises += any(self._is_surprise(marking, message) for message in left)
        return NetProgress(marking, min(surprises, _MOST_SURPRISES))

    def _is_surprise(self, marking: int, message: Message) -> bool:
        if message.entity not in self._named or message in self._usual:
            return False
        pending = (each for each in self.net.transitions if not marking >> each.number & 1)
        thing = self._bot.grid.first.things.get(message.entity or "")
        is_early = any(each.goal.matches(message) for each in pending)
        return is_early or (self._has_trace and not (thing and thing.type == ENEMY))

    def on_sight(self, stage: Hashable, sight: Sight) -> Hashable | None:
        """Gives up if a needed pickup was taken before its turn, since it does not come back."""
        grid, marking = self._bot.grid, cast(NetProgress, stage).marking
        for each in self.net.transitions if cast(NetProgress, stage).surprises else ():
            thing = grid.first.things.get(each.goal.entity or "")
            is_lost = thing and grid.is_pickup(thing) and thing.name not in sight.things
            if is_lost and not marking >> each.number & 1:
                return None
        return stage

    def is_met(self, stage: Hashable) -> bool:
        return isinstance(stage, NetProgress) and stage.marking == self.net.whole

    def depth(self, stage: Hashable) -> int:
        marking, surprises = cast(NetProgress, stage)
        return marking.bit_count() - 2 * surprises

    def focus(self, stage: Hashable) -> Transition | None:
        return next(iter(self._enabled(cast(NetProgress, stage).marking)), None)

    def targets(self, stage: Hashable, sight: Sight) -> Iterator[Point]:
        if focus := self.focus(stage):
            yield from (point for point, _ in self._places(focus, sight))

    def other_targets(self, stage: Hashable, sight: Sight) -> Iterator[Point]:
        for each in self._enabled(cast(NetProgress, stage).marking):
            yield from (point for point, _ in self._places(each, sight))

    def is_for_last(self, thing: Entity) -> bool:
        return thing.name in self._named or super().is_for_last(thing)

    def _places(self, transition: Transition, sight: Sight) -> list[tuple[Point, float]]:
        """Returns where the player should be in the current level, and within how many steps."""
        cause = transition.cause
        if transition.actor == PLAYERS or (cause and cause.message.associated is None):
            goal = Goal(cause.message.type, cause.message.entity) if cause else transition.goal
            if things := goal.about(sight):
                return [(thing.position, _AT_ENTITY) for thing in things]
        if anchor := sight.things.get(self._anchor(transition) or ""):
            return [(anchor.position, _AT_ENTITY)]
        if stood := cause and cause.message.setting.position:
            return [(stood, _AT)]
        return [(thing.position, _AT_ENTITY) for thing in transition.goal.about(sight)]

    def _anchor(self, transition: Transition) -> str | None:
        """Returns the entity that the recorded player last used, if it was still beside it."""
        if transition.number not in self._anchors:
            cause, found = transition.cause, None
            stood = cause and cause.message.setting.position
            for event in self._play.events if cause and stood else ():
                message, was = event.message, event.message.setting.position
                if event is cause:
                    break
                if message.associated == self.net.player and stood:
                    is_beside = was and math.dist(was, stood) <= _BESIDE * self._bot.grid.step
                    found = message.entity if is_beside else None
            self._anchors[transition.number] = found
        return self._anchors[transition.number]

    def offers(self, stage: Hashable, sight: Sight) -> Mapping[Move, float]:
        focus, player = self.focus(stage), sight.player
        if focus is None or player is None:
            return {}
        places, step = self._places(focus, sight), self._bot.grid.step
        is_there = not places or any(math.dist(p, player.position) <= n * step for p, n in places)
        acts, wait = self._moves[focus.number]
        waiting = _NOW if is_there and focus.actor != PLAYERS else _MEANWHILE
        offers = self._kept_back | dict.fromkeys(acts, _NOW if is_there else _NOT_HERE)
        return offers | {wait: waiting} if is_there or focus.actor != PLAYERS else offers

    def _moves_for(self, transition: Transition) -> tuple[list[Move], Move]:
        """Returns the stationary moves with a key that the player pressed for it, and a wait."""
        bot = self._bot
        frames = bot.controller.frames(2 * (transition.seconds or 0.0) + 2)
        wait = idle(frames, AWAIT)
        if transition.actor != PLAYERS or transition.cause is None:
            return [], wait
        moving = [move for move in bot.moves if move.name in bot.survey.shifts]
        keys = self._play.pressed(transition.cause.frame, _ACTING).difference(
            *(press.held for move in moving for press in move.presses)
        )
        acts = (move for move in bot.moves if move.kind != ATTACK)
        return [move for move in acts if any(keys & press.held for press in move.presses)], wait
