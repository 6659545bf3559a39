"""Aims: what a search is trying to reach, and the hints that guide it there."""

import math
from collections.abc import Hashable, Iterator, Mapping

from ....engine.messages import Message
from ..entities import OBJECTIVE, Entity, Point, Scene
from ..moves import Move
from ..settings import EXIT, Goal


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
    #: Whether the scene of any frame may meet it, and not only that at the end of a move.
    watches_frames = False
    #: Why a search that fails is no proof, once a trial has shown a reason.
    doubt = ""

    def on_messages(self, phase: Hashable, messages: tuple[Message, ...]) -> Hashable | None:
        """Returns the phase after these messages, or None if the aim can no longer be met."""
        return phase

    def on_scene(self, phase: Hashable, scene: Scene) -> Hashable | None:
        """Like `on_messages`, for the scene at the end of each move."""
        return phase

    def is_met(self, phase: Hashable) -> bool:
        return phase is MET

    def is_fatal(self, phase: Hashable) -> bool:
        """Returns whether the death that led to this phase is a dead end."""
        return True

    def targets(self, phase: Hashable, scene: Scene) -> Iterator[Point]:
        return iter(())

    def other_targets(self, phase: Hashable, scene: Scene) -> Iterator[Point]:
        """Yields the points that are worth a detour."""
        return iter(())

    def depth(self, phase: Hashable) -> int:
        """Returns how many parts of the aim are done."""
        return 0

    def share(self, phase: Hashable) -> float | None:
        """Returns the fraction that is done, if the aim has a better measure than distance."""
        return None

    def offers(self, phase: Hashable, scene: Scene) -> Mapping[Move, float]:
        """Returns the moves that the aim recommends here, each with its cost in steps."""
        return {}

    def is_final_target(self, entity: Entity) -> bool:
        """Returns whether the entity is the aim's own target, and so not worth a detour."""
        return EXIT.is_about(entity)


MET = object()


class ToSend(Aim):
    """Met when a message is sent. The phase counts the Objective hints passed, in order."""

    is_final = True

    def __init__(self, goal: Goal, scene: Scene, near: float) -> None:
        self.goal, self._near = goal, near
        self._hints = [
            entity.name for entity in scene.entities.values() if entity.type == OBJECTIVE
        ]

    def on_messages(self, phase: Hashable, messages: tuple[Message, ...]) -> Hashable | None:
        return MET if any(map(self.goal.matches, messages)) else phase

    def on_scene(self, phase: Hashable, scene: Scene) -> Hashable | None:
        while isinstance(phase, int) and phase < len(self._hints) and scene.player:
            hint = scene.entities.get(self._hints[phase])
            if hint and math.dist(hint.position, scene.player.position) > self._near:
                break
            phase += 1
        return phase

    def targets(self, phase: Hashable, scene: Scene) -> Iterator[Point]:
        hints = self._hints[phase:] if isinstance(phase, int) else []
        entities = [scene.entities[name] for name in hints[:1] if name in scene.entities]
        return (entity.position for entity in entities or self.goal.about(scene))

    def depth(self, phase: Hashable) -> int:
        return phase if isinstance(phase, int) else 0

    def is_final_target(self, entity: Entity) -> bool:
        return self.goal.is_about(entity) or super().is_final_target(entity)


class ToClear(Aim):
    """Met when no entity of a type is left. The phase counts those that have gone."""

    is_final = watches_frames = True

    def __init__(self, kind: str, scene: Scene) -> None:
        self._kind = kind
        self.total = len(self._left(scene))

    def _left(self, scene: Scene) -> list[Entity]:
        return [entity for entity in scene.entities.values() if entity.type == self._kind]

    def on_scene(self, phase: Hashable, scene: Scene) -> Hashable | None:
        left = len(self._left(scene))
        if phase == self.total - 1 and (left > 1 or not (left or scene.player)):
            self.doubt = (
                f"with one {self._kind} left, new ones came or the player went, so it may have "
                "gone unseen. Send a message for that, and make it the goal."
            )
        if scene.player is None:  # a screen between lives or levels may list nothing at all
            return phase
        return self.total - left if left else MET

    def targets(self, phase: Hashable, scene: Scene) -> Iterator[Point]:
        return (entity.position for entity in self._left(scene))

    def depth(self, phase: Hashable) -> int:
        return phase if isinstance(phase, int) else self.total

    def share(self, phase: Hashable) -> float | None:
        return max(0, self.depth(phase)) / (self.total or 1)

    def is_final_target(self, entity: Entity) -> bool:
        return entity.type == self._kind or super().is_final_target(entity)


class ToReach(Aim):
    """Met near a point or a possibly moving entity. Touching the entity in passing counts."""

    def __init__(self, where: Point | str, near: float, player: str | None = None) -> None:
        self._where, self._near, self._player = where, near, player

    def on_messages(self, phase: Hashable, messages: tuple[Message, ...]) -> Hashable | None:
        is_touched = any(m.entity == self._where and m.associated == self._player for m in messages)
        return MET if self._player and is_touched else phase

    def on_scene(self, phase: Hashable, scene: Scene) -> Hashable | None:
        if phase is MET or scene.player is None:
            return phase
        distances = (math.dist(scene.player.position, at) for at in self.targets(phase, scene))
        return MET if min(distances, default=math.inf) <= self._near else phase

    def targets(self, phase: Hashable, scene: Scene) -> Iterator[Point]:
        if not isinstance(self._where, str):
            yield self._where
        elif entity := scene.entities.get(self._where):
            yield entity.position
