"""A recording's trace: its messages in order, each with its frame and time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..engine.messages import Message
from .recorded_frames import RecordedFrame


@dataclass(frozen=True, slots=True)
class Event:
    frame: int
    seconds: float
    message: Message


def events(frames: Iterable[RecordedFrame]) -> Iterator[Event]:
    seconds = 0.0
    for number, frame in enumerate(frames):
        seconds += frame.dt
        yield from (Event(number, round(seconds, 6), message) for message in frame.messages)
