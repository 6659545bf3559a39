"""Aims: what a search is trying to reach, and the hints that guide it there."""

import math
from collections.abc import Hashable, Iterator, Mapping

from ....engine.messages import Message
from ..moves import Move
from ..settings import EXIT, Goal
from ..sight import OBJECTIVE, Entity, Point, Sight


class Aim:
    """The base aim, which is never met.

    A phase is a value that says how much of the aim a path has done. It is part of a node's layer.
    """

    start: Hashable = 0
    #: Whether the aim is met at once, without waiting for the move to end safely.
    is_final = False
    #: Whether to take detours by way of switches and pickups.
    interacts = True
    detours_after = 8  # trials
    #: Whether the aim is met only where the player can stop and survive.
    settles = False

    def on_messages(self, stage: Hashable, messages: tuple[Message, ...]) -> Hashable | None:
        """Returns the phase after these messages, or None if the aim can no longer be met."""
        return stage

    def on_sight(self, stage: Hashable, sight: Sight) -> Hashable | None:
        """Like `on_messages`, for the scene at the end of each move."""
        return stage

    def is_met(self, stage: Hashable) -> bool:
        return stage is MET

    def targets(self, stage: Hashable, sight: Sight) -> Iterator[Point]:
        return iter(())

    def other_targets(self, stage: Hashable, sight: Sight) -> Iterator[Point]:
        """Yields the points that are worth a detour."""
        return iter(())

    def depth(self, stage: Hashable) -> int:
        """Returns how many parts of the aim are done."""
        return 0

    def offers(self, stage: Hashable, sight: Sight) -> Mapping[Move, float]:
        """Returns the moves that the aim recommends here, each with its cost in steps."""
        return {}

    def is_for_last(self, thing: Entity) -> bool:
        """Returns whether the entity is the aim's own target, and so not worth a detour."""
        return EXIT.is_about(thing)


MET = object()


class ToSend(Aim):
    """Met when a message is sent. The phase counts the Objective hints passed, in order."""

    is_final = True

    def __init__(self, goal: Goal, sight: Sight, near: float) -> None:
        self.goal, self._near = goal, near
        self._hints = [thing.name for thing in sight.things.values() if thing.type == OBJECTIVE]

    def on_messages(self, stage: Hashable, messages: tuple[Message, ...]) -> Hashable | None:
        return MET if any(map(self.goal.matches, messages)) else stage

    def on_sight(self, stage: Hashable, sight: Sight) -> Hashable | None:
        while isinstance(stage, int) and stage < len(self._hints) and sight.player:
            hint = sight.things.get(self._hints[stage])
            if hint and math.dist(hint.position, sight.player.position) > self._near:
                break
            stage += 1
        return stage

    def targets(self, stage: Hashable, sight: Sight) -> Iterator[Point]:
        hints = self._hints[stage:] if isinstance(stage, int) else []
        things = [sight.things[name] for name in hints[:1] if name in sight.things]
        return (thing.position for thing in things or self.goal.about(sight))

    def depth(self, stage: Hashable) -> int:
        return stage if isinstance(stage, int) else 0

    def is_for_last(self, thing: Entity) -> bool:
        return self.goal.is_about(thing) or super().is_for_last(thing)


class ToReach(Aim):
    """Met near a point or a possibly moving entity. Touching the entity in passing counts."""

    def __init__(self, where: Point | str, near: float, player: str | None = None) -> None:
        self._where, self._near, self._player = where, near, player

    def on_messages(self, stage: Hashable, messages: tuple[Message, ...]) -> Hashable | None:
        is_touched = any(m.entity == self._where and m.associated == self._player for m in messages)
        return MET if self._player and is_touched else stage

    def on_sight(self, stage: Hashable, sight: Sight) -> Hashable | None:
        if stage is MET or sight.player is None:
            return stage
        distances = (math.dist(sight.player.position, at) for at in self.targets(stage, sight))
        return MET if min(distances, default=math.inf) <= self._near else stage

    def targets(self, stage: Hashable, sight: Sight) -> Iterator[Point]:
        if not isinstance(self._where, str):
            yield self._where
        elif thing := sight.things.get(self._where):
            yield thing.position
