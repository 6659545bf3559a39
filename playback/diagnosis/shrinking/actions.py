"""Reads a run's input as what a player did: presses, moves and events."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import Literal, NamedTuple

from ....engine.input.events import STARTED
from ....engine.input.inputs import NO_ACTION, Controls
from ....statediff.graph import Text
from ..experiments.experiment import Inputs


class Hold(NamedTuple):
    name: str
    #: Indexes into the input. `end` is past the last.
    start: int
    end: int


def holds(inputs: Inputs) -> list[Hold]:
    """Lists each stretch for which a button is down, in the order in which they begin."""
    found, since = list[Hold](), dict[str, int]()
    for index, held in enumerate([*(controls.held for controls, _ in inputs), frozenset[str]()]):
        found += (Hold(name, since.pop(name), index) for name in [*since] if name not in held)
        since = dict.fromkeys(held, index) | since
    return sorted(found, key=lambda hold: (hold.start, hold.name))


def has_action(controls: Controls) -> bool:
    return controls.data not in ("", NO_ACTION)


def _actions(inputs: Inputs) -> Iterator[tuple[int, int]]:
    """The start and length of each stretch for which an environment is given one action."""
    at = 0
    for _, stretch in groupby(controls.data for controls, _ in inputs):
        length = len([*stretch])
        if has_action(inputs[at][0]):
            yield at, length
        at += length


def presses(inputs: Inputs) -> int:
    return len(holds(inputs)) + len([*_actions(inputs)])


@dataclass(frozen=True, slots=True)
class Action:
    frame: int
    #: The game time at which that frame begins.
    seconds: float
    kind: Literal["mouse", "stick", "hold", "event", "action", "input"]
    name: str = ""
    #: How long a button is down, or an action is repeated. None if it is still down at the end.
    frames: int | None = None
    #: The mouse's place, a stick's value, an event's fields, an environment's action, or an own
    #: loop's input as text.
    value: object = None

    def __str__(self) -> str:
        return f"frame {self.frame:<5} {self.seconds:6.2f} s   {self._words()}"

    def _words(self) -> str:
        if self.kind == "hold" and self.frames is None:
            return f"press {self.name}, and keep it down"
        if self.kind == "hold":
            held = f"hold {self.name} for {self.frames} frames"
            return f"tap {self.name}" if self.frames == 1 else held
        if self.kind in ("action", "input"):
            times = f" for {self.frames} frames" * (self.frames != 1)
            verb = "take" if self.kind == "action" else "give"
            return f"{verb} the {self.kind} {self.value!r:.200}{times}"
        if self.kind == "event":
            return f"send {self.name} {self.value or ''}".rstrip()
        return f"move {self.name or 'the mouse'} to {self.value}"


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
    for at, length in _actions(inputs):
        if (action := inputs[at][0].action()) is not None:
            found.append(Action(at + 1, times[at], "action", "", length, action))
        else:
            found.append(
                Action(at + 1, times[at], "input", "", length, Text(*inputs[at][0].shown()))
            )
    return tuple(sorted(found, key=lambda action: action.frame))


def _stops(inputs: Inputs) -> Iterator[tuple[int, tuple[int, int]]]:
    at = 0
    for place, stay in groupby(controls.mouse for controls, _ in inputs):
        if at or place != (0, 0):
            yield at, place
        at += len([*stay])
