"""Ways to make input simpler. Each pass lists the edits to try, the largest first."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, groupby, islice, pairwise

from ....engine.input.events import PLUGGED, STARTED
from ....engine.input.inputs import NO_ACTION, Controls
from ..experiments.experiment import Inputs
from .actions import has_action, holds, presses

Edit = Callable[[], Inputs]
Pass = Callable[[Inputs], list[Edit]]

_NEEDED = (STARTED, PLUGGED)


def cost(inputs: Inputs) -> tuple[int, ...]:
    """Of two inputs the one with the lower cost is the simpler."""
    frames = [controls for controls, _ in inputs]
    moves = sum(
        (a.axes != b.axes) + (a.mouse != b.mouse) for a, b in pairwise([Controls(), *frames])
    )
    events = sum(len(controls.events) for controls in frames)
    pressed = sum(len(each.held) + has_action(each) for each in frames)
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
