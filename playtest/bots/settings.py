"""A bot's goal and limits. They are plain values, so that they can go to another process."""

import math
from dataclasses import dataclass

from ...engine import UsageError
from ...engine.messages import Message
from .entities import Entity, Scene

BUDGET, LOOKAHEAD, MAX_SECONDS = 120.0, 300.0, 600.0
#: As a goal's type, with a type of entity in place of a name.
ALL_GONE = "ALL_GONE"


@dataclass(frozen=True, slots=True)
class Goal:
    """A pattern for a message. A name that is None matches any."""

    type: str
    entity: str | None = None
    associated: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Goal":
        kind, colon, entity = (part.strip() for part in text.partition(":"))
        if not kind or (colon and not entity):
            raise UsageError(
                f"A goal is TYPE or TYPE:ENTITY, as EXIT or TOUCHED:Switch1, not {text!r}."
            )
        return cls(kind, entity or None)

    def matches(self, message: Message) -> bool:
        return (
            message.type == self.type
            and self.entity in (None, message.entity)
            and self.associated in (None, message.associated)
        )

    def __str__(self) -> str:
        return str(Message(self.type, self.entity, self.associated))

    def about(self, scene: Scene) -> list[Entity]:
        """Returns the goal's entity. With none named, EXIT means those of type Exit, and so on."""
        if self.entity:
            return [found] if (found := scene.entities.get(self.entity)) else []
        return [*filter(self.is_about, scene.entities.values())]

    def is_about(self, entity: Entity) -> bool:
        if self.entity:
            return entity.name == self.entity
        return entity.type.lower() in self.type.lower().split("_")


EXIT = Goal("EXIT")


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    """None means the default."""

    #: Wall-clock seconds of planning.
    budget: float | None = None
    #: Seconds of game time: for one plan, and for the run.
    lookahead: float = LOOKAHEAD
    max_seconds: float | None = None
    #: The side of a cell. By default it is half a walking move.
    grid: float | None = None

    def __post_init__(self) -> None:
        if self.grid is not None and not 1e-6 < self.grid < math.inf:
            raise UsageError(f"-grid must be a distance above 0, and is {self.grid:g}.")
