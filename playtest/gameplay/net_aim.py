"""The aim that leads a bot through a net, by working on the first enabled transition."""

import math
from collections.abc import Hashable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple, cast

from ...engine.messages import Message
from ..bots.acting.bot import Bot
from ..bots.entities import ENEMY, Entity, Point, Scene, is_death
from ..bots.moves import ATTACK, AWAIT, Move, idle
from ..bots.planning.aims import Aim
from ..bots.planning.graph import GraphNode
from ..bots.settings import Goal
from .net import PLAYER_ACTOR, Net, Transition
from .playthrough import Playthrough

_MAX_SURPRISES = 3
_ACTING = 20  # frames before a message in which a key may have caused it
#: In steps: how near to act at a point, or at an entity; and what counts as beside one.
_AT, _AT_ENTITY, _BESIDE = 0.75, 1.5, 2.5
# Costs, in steps.
_NOW, _MEANWHILE, _NOT_HERE = -6.0, 8.0, 60.0


class NetProgress(NamedTuple):
    marking: int
    #: Counts the messages about the objectives' entities that the recording does not have.
    surprises: int = 0
    #: The player's deaths, if the bot may plan with any.
    deaths: tuple[Message, ...] = ()


def marking_of(node: GraphNode) -> int:
    return node.played.phase.marking if isinstance(node.played.phase, NetProgress) else 0


class NetAim(Aim):
    is_final = True
    detours_after = 200

    def __init__(self, net: Net, play: Playthrough, bot: Bot) -> None:
        self.net, self._play, self._bot = net, play, bot
        self.start = NetProgress(net.fire(0, bot.controller.messages)[0])
        self.player = bot.here.played.player.name
        #: Whether a plan may lead through the deaths that the test allows.
        self.may_die = False
        self._named = {each.goal.entity for each in net.transitions} - {None, net.player}
        wanted = {id(each.event) for each in net.transitions}
        self._usual = {event.message for event in play.events if id(event) not in wanted}
        self._anchors: dict[int, str | None] = {}
        self._enabled = lru_cache(maxsize=4096)(lambda marking: [*net.enabled(marking)])
        self._moves = [*map(self._moves_for, net.transitions)]
        #: An action that an objective needs is discouraged until that objective's turn.
        self._reserved = {move: _NOT_HERE for acts, _ in self._moves for move in acts}

    def on_messages(self, phase: Hashable, messages: tuple[Message, ...]) -> Hashable | None:
        marking, surprises, deaths = cast(NetProgress, phase)
        died = tuple(m for m in messages if is_death(m, self.player))
        if died and not (self.may_die and self.net.forbidden_death(deaths + died) is None):
            is_asked = not any(m in self.net.fire(marking, messages)[1] for m in died)
            # Unless the death is an objective, no message of its frame counts.
            messages = messages if is_asked else ()
        deaths += died * self.may_die
        marking, left = self.net.fire(marking, messages)
        surprises += any(self._is_surprise(marking, message) for message in left)
        return NetProgress(marking, min(surprises, _MAX_SURPRISES), deaths)

    def is_fatal(self, phase: Hashable) -> bool:
        deaths = cast(NetProgress, phase).deaths
        return not self.may_die or self.net.forbidden_death(deaths) is not None

    def _is_surprise(self, marking: int, message: Message) -> bool:
        if message.entity not in self._named or message in self._usual:
            return False
        pending = (each for each in self.net.transitions if not marking >> each.number & 1)
        entity = self._bot.grid.first.entities.get(message.entity or "")
        is_early = any(each.goal.matches(message) for each in pending)
        return is_early or (bool(self._play.events) and not (entity and entity.type == ENEMY))

    def on_scene(self, phase: Hashable, scene: Scene) -> Hashable | None:
        """Gives up if a needed pickup was taken before its turn, since it does not come back."""
        grid, marking = self._bot.grid, cast(NetProgress, phase).marking
        for each in self.net.transitions if cast(NetProgress, phase).surprises else ():
            entity = grid.first.entities.get(each.goal.entity or "")
            is_lost = entity and grid.is_pickup(entity) and entity.name not in scene.entities
            if is_lost and not marking >> each.number & 1:
                return None
        return phase

    def is_met(self, phase: Hashable) -> bool:
        return isinstance(phase, NetProgress) and phase.marking == self.net.whole

    def depth(self, phase: Hashable) -> int:
        marking, surprises, deaths = cast(NetProgress, phase)
        return marking.bit_count() - 2 * (surprises + len(deaths))

    def focus(self, phase: Hashable) -> Transition | None:
        return next(iter(self._enabled(cast(NetProgress, phase).marking)), None)

    def targets(self, phase: Hashable, scene: Scene) -> Iterator[Point]:
        if focus := self.focus(phase):
            yield from (point for point, _ in self._places(focus, scene))

    def other_targets(self, phase: Hashable, scene: Scene) -> Iterator[Point]:
        for each in self._enabled(cast(NetProgress, phase).marking):
            yield from (point for point, _ in self._places(each, scene))

    def is_final_target(self, entity: Entity) -> bool:
        return entity.name in self._named or super().is_final_target(entity)

    def _places(self, transition: Transition, scene: Scene) -> list[tuple[Point, float]]:
        """Returns where the player should be in the current level, and within how many steps."""
        cause = transition.cause
        if transition.actor == PLAYER_ACTOR or (cause and cause.message.associated is None):
            goal = Goal(cause.message.type, cause.message.entity) if cause else transition.goal
            if entities := goal.about(scene):
                return [(entity.position, _AT_ENTITY) for entity in entities]
        if anchor := scene.entities.get(self._anchor(transition) or ""):
            return [(anchor.position, _AT_ENTITY)]
        if stood := cause and cause.message.setting.position:
            return [(stood, _AT)]
        return [(entity.position, _AT_ENTITY) for entity in transition.goal.about(scene)]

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

    def offers(self, phase: Hashable, scene: Scene) -> Mapping[Move, float]:
        focus, player = self.focus(phase), scene.player
        if focus is None or player is None:
            return {}
        places, step = self._places(focus, scene), self._bot.grid.step
        is_there = not places or any(math.dist(p, player.position) <= n * step for p, n in places)
        acts, wait = self._moves[focus.number]
        waiting = _NOW if is_there and focus.actor != PLAYER_ACTOR else _MEANWHILE
        offers = self._reserved | dict.fromkeys(acts, _NOW if is_there else _NOT_HERE)
        return offers | {wait: waiting} if is_there or focus.actor != PLAYER_ACTOR else offers

    def _moves_for(self, transition: Transition) -> tuple[list[Move], Move]:
        """Returns the stationary moves with a key that the player pressed for it, and a wait."""
        bot = self._bot
        frames = bot.controller.frames(2 * (transition.seconds or 0.0) + 2)
        wait = idle(frames, AWAIT)
        if transition.actor != PLAYER_ACTOR or transition.cause is None:
            return [], wait
        moving = [move for move in bot.moves if move.name in bot.survey.shifts]
        keys = self._play.pressed(transition.cause.frame, _ACTING).difference(
            *(press.held for move in moving for press in move.presses)
        )
        acts = (move for move in bot.moves if move.kind != ATTACK)
        return [move for move in acts if any(keys & press.held for press in move.presses)], wait
