"""An input as steps that a person can follow."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import Literal

from ...engine.happenings import STARTED
from ..experiments.experiment import Inputs
from .edits import holds


@dataclass(frozen=True, slots=True)
class Action:
    frame: int
    #: Of game time, as that frame begins.
    seconds: float
    kind: Literal["mouse", "stick", "hold", "event"]
    name: str = ""
    #: How long a button is down. None if it still is at the end.
    frames: int | None = None
    #: The mouse's place, a stick's value, or an event's fields.
    value: object = None


def steps(inputs: Inputs) -> tuple[Action, ...]:
    times = [round(t, 6) for t in accumulate((dt for _, dt in inputs), initial=0.0)]
    found = [Action(at + 1, times[at], "mouse", value=place) for at, place in _stops(inputs)]
    axes: dict[str, float] = {}
    for at, (controls, _) in enumerate(inputs):
        now = dict.fromkeys(axes, 0.0) | dict(controls.axes)
        moved = [name for name in now if now[name] != axes.get(name, 0.0)]
        found += (Action(at + 1, times[at], "stick", name, value=now[name]) for name in moved)
        axes = now
        events = (event for event in controls.events if event[0] != STARTED)
        found += (Action(at + 1, times[at], "event", kind, value=dict(f)) for kind, f in events)
    for name, start, end in holds(inputs):
        frames = end - start if end < len(inputs) else None
        found.append(Action(start + 1, times[start], "hold", name, frames))
    return tuple(sorted(found, key=lambda action: action.frame))


def _stops(inputs: Inputs) -> Iterator[tuple[int, tuple[int, int]]]:
    at = 0
    for place, stay in groupby(controls.mouse for controls, _ in inputs):
        if at or place != (0, 0):
            yield at, place
        at += len([*stay])
