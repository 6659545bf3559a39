"""What a game says has happened."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple

from ..statediff.origins import pinned
from .errors import UsageError


@pinned("messages.Setting")
class Setting(NamedTuple):
    """What `entities()` told when a message was sent. None where it did not."""

    entity_type: str | None = None
    associated_type: str | None = None
    #: The player's.
    position: tuple[float, float] | None = None
    #: Whether the entity was in the level from its start.
    is_placed: bool = False


@pinned("messages.Message")
@dataclass(frozen=True, slots=True)
class Message:
    type: str
    entity: str | None = None
    associated: str | None = None
    #: Is recorded, and never compared: it follows from the state.
    setting: Setting = field(default=Setting(), compare=False, repr=False)

    def __str__(self) -> str:
        names = f" {self.entity}" * bool(self.entity)
        return self.type + names + f" by {self.associated}" * bool(self.associated)


@pinned("messages.Emitter")
class Emitter:
    """`setup.emit`. It is no part of the state, and a copy of the game shares it."""

    __slots__ = ("_send",)

    def __init__(self, send: Callable[[Message], None] | None = None) -> None:
        self._send = send

    def __call__(self, type: str, entity: str | None = None, associated: str | None = None) -> None:
        message = Message(_name(type) or "", _name(entity), _name(associated))
        if self._send:
            self._send(message)

    @contextlib.contextmanager
    def diverted(self, send: Callable[[Message], None]) -> Iterator[None]:
        before, self._send = self._send, send
        try:
            yield
        finally:
            self._send = before

    def __deepcopy__(self, memo: Any) -> Emitter:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Emitter, ()


def _name(value: object) -> str | None:
    if isinstance(value, Enum):
        return value.name
    if value is None or isinstance(value, str | int):
        return None if value is None else str(value)
    # Its repr would most likely hold an address, and so differ on every run.
    raise UsageError(f"emit() takes names, and was given a {type(value).__name__}. Pass its name.")


_current: list[Emitter] = []


def emit(type: str, entity: str | None = None, associated: str | None = None) -> None:
    """Sends a message to the run under way. Outside a run it does nothing."""
    if _current:
        _current[-1](type, entity, associated)


@contextlib.contextmanager
def sent_through(emitter: Emitter) -> Iterator[None]:
    _current.append(emitter)
    try:
        yield
    finally:
        _current.pop()
