"""Ways to make input simpler. Each pass lists the edits to try, the largest first."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, cycle, groupby, islice, pairwise
from typing import Literal, NamedTuple

from ....engine.input.events import PLUGGED, STARTED
from ....engine.input.inputs import NO_ACTION, Controls
from ....statediff.graph import Text
from ..experiments.experiment import Inputs

Edit = Callable[[], Inputs]
Pass = Callable[[Inputs], list[Edit]]

_NEEDED = (STARTED, PLUGGED)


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


def _acts(controls: Controls) -> bool:
    return controls.data not in ("", NO_ACTION)


def _actions(inputs: Inputs) -> Iterator[tuple[int, int]]:
    """The start and length of each stretch for which an environment is given one action."""
    at = 0
    for _, stretch in groupby(controls.data for controls, _ in inputs):
        length = len([*stretch])
        if _acts(inputs[at][0]):
            yield at, length
        at += length


def presses(inputs: Inputs) -> int:
    return len(holds(inputs)) + len([*_actions(inputs)])


def cost(inputs: Inputs) -> tuple[int, ...]:
    """Of two inputs the one with the lower cost is the simpler."""
    frames = [controls for controls, _ in inputs]
    moves = sum(
        (a.axes != b.axes) + (a.mouse != b.mouse) for a, b in pairwise([Controls(), *frames])
    )
    events = sum(len(controls.events) for controls in frames)
    pressed = sum(len(each.held) + _acts(each) for each in frames)
    return len(frames), presses(inputs) + moves + events, pressed


def passes(length: int) -> Iterator[Pass]:
    yield from (_endings, _squeezes, _loops, _controls)
    sizes = [1 << power for power in reversed(range(max(1, length - 1).bit_length()))]
    for size in sizes:
        yield partial(_spans, size)
        if size > 1:
            yield partial(_releases, size)
    yield from (_single_holds, _joins, _shorter_holds, _overlaps, _other_devices)


def _changed(
    inputs: Inputs, start: int, end: int, change: Callable[[Controls], Controls]
) -> Inputs:
    return (*inputs[:start], *((change(c), dt) for c, dt in inputs[start:end]), *inputs[end:])


def _without(inputs: Inputs, start: int, end: int) -> Inputs:
    """A frame that starts a script, or plugs a joystick in, stays."""
    needed = (each for each in inputs[start:end] if any(e[0] in _NEEDED for e in each[0].events))
    return (*inputs[:start], *needed, *inputs[end:])


def _set(inputs: Inputs, name: str, start: int, end: int, is_held: bool) -> Inputs:
    def change(controls: Controls) -> Controls:
        return controls._replace(held=controls.held | {name} if is_held else controls.held - {name})

    return _changed(inputs, start, end, change)


def _idle(controls: Controls) -> Controls:
    """An own loop's input stays, since its step may not take None."""
    data = controls.data if controls.action() is None else NO_ACTION
    return Controls(mouse=controls.mouse, events=_without_events(controls).events, data=data)


def _without_events(controls: Controls) -> Controls:
    return controls._replace(events=tuple(e for e in controls.events if e[0] in _NEEDED))


def _endings(inputs: Inputs) -> list[Edit]:
    """Most failures need only their last moments."""
    lengths = (4**power for power in range(len(inputs).bit_length() // 2 + 1))
    return [partial(_without, inputs, 0, len(inputs) - n) for n in lengths if n < len(inputs)]


def _controls(inputs: Inputs) -> list[Edit]:
    """Removes one device, or one button, from the whole input."""
    everywhere = partial(_changed, inputs, 0, len(inputs))
    names = sorted({hold.name for hold in holds(inputs)})
    return [
        partial(everywhere, _idle),
        partial(everywhere, lambda controls: controls._replace(mouse=(0, 0))),
        partial(everywhere, lambda controls: controls._replace(axes=())),
        partial(everywhere, _without_events),
        *(partial(_set, inputs, name, 0, len(inputs), False) for name in names),
    ]


def _squeezes(inputs: Inputs) -> list[Edit]:
    """Keeps every press, and cuts the waits between them."""

    def squeezed(most: int) -> Inputs:
        stretches = groupby(inputs, key=lambda each: each[0]._replace(mouse=(0, 0)))
        return tuple(each for _, stretch in stretches for each in [*stretch][-most:])

    def repeated(most: int) -> Inputs:
        return _repeated(inputs, squeezed(most))

    return [partial(make, most) for make in (squeezed, repeated) for most in (1, 4, 16)]


def _repeated(inputs: Inputs, part: Inputs) -> Inputs:
    """Repeats a busy part, for a failure that needs something to be done many times."""
    start = _without(inputs, 0, len(inputs))
    again = cycle(each for each in part if each not in start)
    return (*start, *islice(again, max(0, 3 * len(inputs) // 4 - len(start))))


def _loops(inputs: Inputs) -> list[Edit]:
    """Repeats the last frames, which are the likeliest to hold what triggers the failure."""
    tails = [inputs[-size:] for size in (4, 8, 16, 32, 64, 128) if 4 * size < len(inputs)]
    return [partial(_repeated, inputs, tail) for tail in tails]


def _spans(size: int, inputs: Inputs) -> list[Edit]:
    return [partial(_without, inputs, at, at + size) for at in range(0, len(inputs), size)]


def _releases(size: int, inputs: Inputs) -> list[Edit]:
    """Makes a span idle. One that cannot be removed may be needed only for its time."""
    return [partial(_changed, inputs, at, at + size, _idle) for at in range(0, len(inputs), size)]


def _single_holds(inputs: Inputs) -> list[Edit]:
    return [partial(_set, inputs, *hold, False) for hold in holds(inputs)]


def _joins(inputs: Inputs) -> list[Edit]:
    """One long hold is simpler than two short ones."""
    pairs = pairwise(sorted(holds(inputs)))
    return [
        partial(_set, inputs, a.name, a.end, b.start, True) for a, b in pairs if a.name == b.name
    ]


def _shorter_holds(inputs: Inputs) -> list[Edit]:
    found: list[Edit] = []
    for name, start, end in holds(inputs):
        for cut in dict.fromkeys((end - start - 1, (end - start) // 2, min(1, end - start - 1))):
            found.append(partial(_set, inputs, name, end - cut, end, False))
            found.append(partial(_set, inputs, name, start, start + cut, False))
    return found


def _overlaps(inputs: Inputs) -> list[Edit]:
    """Merges the presses of two neighbouring frames into one frame."""

    def merged(at: int) -> Inputs:
        (first, _), (second, dt) = inputs[at : at + 2]
        both = second._replace(held=first.held | second.held, events=first.events + second.events)
        return (*inputs[:at], (both, dt), *inputs[at + 2 :])

    pairs = enumerate(pairwise(controls.held for controls, _ in inputs))
    return [partial(merged, at) for at, (a, b) in pairs if a - b and b - a]


def _other_devices(inputs: Inputs) -> list[Edit]:
    """Holds the mouse, the sticks or an action still for a span, at its last or previous value."""
    found: list[Edit] = []
    size = len(inputs)
    while size:
        for at in range(0, len(inputs), size):
            before = inputs[at - 1][0] if at else Controls()
            for model in (inputs[at : at + size][-1][0], before):
                for change in (
                    {"mouse": model.mouse},
                    {"axes": model.axes},
                    {"data": model.data or inputs[at][0].data},
                ):
                    edit = partial(Controls._replace, **change)
                    found.append(partial(_changed, inputs, at, at + size, edit))
            found.append(partial(_changed, inputs, at, at + size, _without_events))
        size //= 2
    return found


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
