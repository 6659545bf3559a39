"""The messages that a game emits to say what happened, and the context recorded with them."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, NamedTuple

from ..statediff.origins import pinned
from .errors import UsageError


@pinned("messages.Setting")
class Setting(NamedTuple):
    """What `entities()` returned when a message was sent. Unknown values are None."""

    entity_type: str | None = None
    associated_type: str | None = None
    #: The player's position.
    position: tuple[float, float] | None = None
    #: Whether the entity was in the level from its start.
    is_placed: bool = False


@pinned("messages.Message")
@dataclass(frozen=True, slots=True)
class Message:
    type: str
    entity: str | None = None
    associated: str | None = None
    #: Recorded but never compared, since it follows from the state.
    setting: Setting = field(default=Setting(), compare=False, repr=False)

    def __str__(self) -> str:
        names = f" {self.entity}" * bool(self.entity)
        return self.type + names + f" by {self.associated}" * bool(self.associated)


@pinned("messages.Emitter")
class Emitter:
    """The type of `setup.emit`. It is not part of the state, and copies of the game share it."""

    __slots__ = ("_send",)

    def __init__(self, send: Callable[[Message], None] | None = None) -> None:
        self._send = send or (_loading[-1].forward if _loading else None)

    def __call__(self, type: str, entity: str | None = None, associated: str | None = None) -> None:
        self.forward(Message(_name(type) or "", _name(entity), _name(associated)))

    def forward(self, message: Message) -> None:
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
_loading: list[Emitter] = []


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


@contextlib.contextmanager
def reconnected_to(emitter: Emitter) -> Iterator[None]:
    """An emitter that is unpickled within this sends to `emitter`. Any other is silent."""
    _loading.append(emitter)
    try:
        yield
    finally:
        _loading.pop()


class MessageContext:
    """Adds the entities' types and the player's position to messages, for gameplay tests.

    It calls `entities()` at the same moments in every run, so any side effect is replayed too.
    """

    def __init__(self, game: Any, messages: list[Message]) -> None:
        self.game, self._messages = game, messages
        self._types: dict[str, str] = {}
        self._position = self._read_entities()
        self._placed = dict(self._types)
        self._is_reading = False

    def send(self, message: Message) -> None:
        """Reads the entities at once, since the event may move the player or remove one."""
        if not self._is_reading:
            if not self._messages:
                self._position = self._read_entities()
            self._messages.append(message)

    def end_frame(self) -> None:
        """Reads the entities again to find new ones, and completes the frame's messages."""
        earlier, self._types = self._types, {}
        now = self._read_entities()
        types, position = self._placed | earlier | self._types, self._position or now
        for number, message in enumerate(self._messages):
            entity, other = message.entity or "", message.associated or ""
            setting = Setting(types.get(entity), types.get(other), position, entity in self._placed)
            self._messages[number] = replace(message, setting=setting)

    def _read_entities(self) -> tuple[float, float] | None:
        position, self._is_reading = None, True
        try:
            for entity in type(self.game).entities(self.game):
                kind = self._types[_text(entity["name"])] = _text(entity["type"])
                if kind == "Player":
                    x, y = map(float, entity["position"])
                    position = (round(x, 3), round(y, 3)) if math.isfinite(x + y) else None
        except Exception:  # the recording must go on; a bot reports a broken `entities()`
            pass
        self._is_reading = False
        return position


def _text(value: Any) -> str:
    return value if type(value) is str else str(getattr(value, "name", value))
