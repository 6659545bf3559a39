"""What the player is doing on one frame."""

from typing import Any, NamedTuple

from ...statediff.origins import pinned
from . import keys, plain_data
from .events import InputEvent

#: The `data` of a frame on which an environment gets no action, or its most neutral one.
NO_ACTION = "null"
_ACTION = '{"$action":'


@pinned("inputs.Controls")
class Controls(NamedTuple):
    """The state of the input devices, as recorded. Presses are found by comparing two frames."""

    held: frozenset[str] = frozenset()
    #: The sticks that are off centre, sorted by name.
    axes: tuple[tuple[str, float], ...] = ()
    mouse: tuple[int, int] = (0, 0)
    #: The one-off events of this frame.
    events: tuple[InputEvent, ...] = ()
    #: In a user's own loop, the frame's input as JSON. For an environment, its action.
    data: str = ""

    def shown(self) -> tuple[str, ...]:
        """The buttons that are held, the sticks that are off centre, and any other input."""
        if (action := self.action()) is not None:
            return (f"action={action!r:.200}",)
        if self.data not in ("", NO_ACTION):
            return (f"{self.loop_input()!r:.200}",)
        return *sorted(self.held), *(f"{name}={value:g}" for name, value in self.axes)

    def loop_input(self) -> Any:
        """What an own loop gave to `begin_frame`."""
        return plain_data.from_json(self.data or NO_ACTION)

    def action(self) -> Any:
        """An environment's action as plain data, or None."""
        return plain_data.from_json(self.data)["$action"] if self.data.startswith(_ACTION) else None


def action_controls(action: object) -> Controls:
    """No input of an own loop looks like this, since its keys that start with `$` are escaped."""
    data = NO_ACTION if action is None else f"{_ACTION}{plain_data.to_json(action)}}}"
    return Controls(data=data)


@pinned("inputs.Inputs")
class Inputs:
    """A game's view of one frame's input. Each method is true if any of the names is."""

    __slots__ = ("_before", "controls")

    def __init__(self, controls: Controls, before: frozenset[str] = frozenset()) -> None:
        self.controls, self._before = controls, before

    def held(self, *names: str) -> bool:
        return not self.controls.held.isdisjoint(_checked(names))

    def pressed(self, *names: str) -> bool:
        """Whether any of these went down on this frame."""
        return not (self.controls.held - self._before).isdisjoint(_checked(names))

    def released(self, *names: str) -> bool:
        """Whether any of these came up on this frame."""
        return not (self._before - self.controls.held).isdisjoint(_checked(names))

    def axis(self, name: str) -> float:
        """Returns a stick's position, from -1 to 1."""
        if type(name) is not str or name not in keys.axes:
            keys.check_axis(name)
        return dict(self.controls.axes).get(name, 0.0)

    @property
    def mouse(self) -> tuple[int, int]:
        return self.controls.mouse

    def __repr__(self) -> str:
        held, axes, mouse, *_ = self.controls
        return f"Inputs(held={sorted(held)}, axes={dict(axes)}, mouse={mouse})"


def _checked(names: tuple[str, ...]) -> tuple[str, ...]:
    try:
        if keys.buttons.issuperset(names):
            return names
    except TypeError:
        pass
    for name in names:
        keys.check_button(name)
    return names
