"""Puts a recording's frames together from their records."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...engine.input import events
from ...engine.input.inputs import Controls
from ...engine.messages import Message, Setting
from ..model.documents import load, parse
from .format import Kind
from .input_changes import InputChanges, read_event


class RecordedFrame(NamedTuple):
    #: None for frame 0.
    input: tuple[Controls, float] | None
    #: None if the run died on this frame.
    hash: int | None
    messages: tuple[Message, ...]
    #: Its state record, if that is a sketch.
    state: bytes = b""

    @property
    def dt(self) -> float:
        return self.input[1] if self.input else 0.0

    @property
    def shown_input(self) -> tuple[str, ...]:
        return self.input[0].shown() if self.input else ()


class FrameReader:
    """Takes a file's records in order. A payload of the wrong form raises ValueError."""

    def __init__(self, inputs: InputChanges) -> None:
        self.inputs = inputs
        #: The input of the frame that is being read.
        self.given: tuple[Controls, float] | None = None
        self.messages: tuple[Message, ...] = ()
        self._late: list[events.InputEvent] = []

    def take_late(self, kind: int, payload: bytes) -> None:
        """Input that came in the middle of a frame is replayed as part of that frame's input."""
        if kind == Kind.LAG:
            read, by = load(tuple[int, ...], payload)
            self._late.append(read_event([events.LAGGED, {"read": read, "by": by}]))
        else:
            self._late.append(read_event(parse(payload)))

    def end_frame(self, state_hash: int | None, sketch: bytes = b"") -> RecordedFrame:
        given, messages, self.messages = self.given, self.messages, ()
        if given and self._late:
            given = given[0]._replace(events=(*given[0].events, *self._late)), given[1]
            self._late.clear()
        return RecordedFrame(given, state_hash, messages, sketch)


def _are_names(*values: Any) -> bool:
    return all(value is None or type(value) is str for value in values)


def _message(kind: Any, entity: Any = None, associated: Any = None, *rest: Any) -> Message:
    if type(kind) is not str or not _are_names(entity, associated):
        raise TypeError
    if not rest:
        return Message(kind, entity, associated)
    *types, position, is_placed = Setting(*rest)
    x, y = position or (0.0, 0.0)
    is_point = type(x) is type(y) is float and math.isfinite(x + y)
    if not (is_point and type(is_placed) is bool and _are_names(*types)):
        raise TypeError
    setting = Setting(rest[0] or None, rest[1] or None, (x, y) if position else None, is_placed)
    return Message(kind, entity, associated, setting)


def read_messages(payload: bytes) -> tuple[Message, ...]:
    listed = parse(payload)
    try:
        found = tuple(_message(*parts) for parts in listed if type(parts) is list)
    except (TypeError, IndexError):
        raise ValueError("a message has the wrong form") from None
    if type(listed) is not list or len(found) != len(listed):
        raise ValueError("a message has the wrong form")
    return found


@dataclass(frozen=True, slots=True)
class TimedMessage:
    frame: int
    seconds: float
    message: Message


def timed_messages(frames: Iterable[RecordedFrame]) -> Iterator[TimedMessage]:
    seconds = 0.0
    for number, frame in enumerate(frames):
        seconds += frame.dt
        yield from (TimedMessage(number, round(seconds, 6), message) for message in frame.messages)
