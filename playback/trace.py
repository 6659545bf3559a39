"""A recording's trace: its messages in order, each with its frame and time."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..engine.messages import Message
from .recording import Recording


@dataclass(frozen=True, slots=True)
class Event:
    frame: int
    seconds: float
    message: Message


def events(recording: Recording) -> Iterator[Event]:
    seconds = 0.0
    for number, frame in enumerate(recording):
        seconds += frame.input[1] if frame.input else 0.0
        yield from (Event(number, round(seconds, 6), message) for message in frame.messages)
