"""A frame's input as the JSON of what changed since the last. No change is no bytes."""

import re
from collections.abc import Callable
from typing import Any

from ...engine.input import events, keys, plain_data
from ...engine.input.events import InputEvent, input_event
from ...engine.input.inputs import Controls
from ..model.documents import dump, parse
from .redaction import unredacted

_FARTHEST_MOUSE = 2**31
_LONGEST_DT = 1e12  # a script may sleep for as long as it likes
# Most changes are of the mouse alone, and JSON's own writer and reader cost five times as much.
_MOVE = b'{"mouse":[%d,%d]}'
_is_move = re.compile(rb'{"mouse":\[(0|[1-9]\d{0,8}),(0|[1-9]\d{0,8})\]}').fullmatch


class InputChanges:
    """Remembers the last input, so one object can either write or read one recording."""

    def __init__(self, timestep: float | None) -> None:
        self._controls, self._dt = Controls(), timestep

    def write(self, controls: Controls, dt: float) -> bytes:
        before = self._controls
        if controls is before and dt == self._dt and not controls.events:
            return b""
        changes: dict[str, Any] = {}
        if controls.held != before.held:
            changes["held"] = sorted(controls.held)
        if controls.axes != before.axes:
            changes["axes"] = dict(controls.axes)
        if controls.mouse != before.mouse:
            changes["mouse"] = controls.mouse
        if controls.events:
            changes["events"] = [(kind, dict(fields)) for kind, fields in controls.events]
        if controls.data != before.data:
            changes["data"] = parse(controls.data.encode())
        if dt != self._dt:
            changes["dt"] = dt
        self._controls, self._dt = controls, dt
        if len(changes) == 1 and "mouse" in changes:
            return _MOVE % controls.mouse
        return dump(changes) if changes else b""

    def read(self, payload: bytes) -> tuple[Controls, float]:
        """Raises ValueError."""
        if self._controls.events:
            self._controls = self._controls._replace(events=())
        if payload and (moved := _is_move(payload)):
            held, axes, _, _, data = self._controls
            self._controls = Controls(held, axes, (int(moved[1]), int(moved[2])), (), data)
        elif payload:
            self._apply(parse(payload))
        if self._dt is None:
            raise ValueError("a frame has no dt")
        return self._controls, self._dt

    def _apply(self, changes: Any) -> None:
        held, axes, mouse, events, data = self._controls
        try:
            if type(changes) is not dict or type(changes.get("held", [])) is not list:
                raise TypeError
            if "held" in changes:
                held = frozenset(
                    _require(changes["held"], all(map(keys.is_button, changes["held"])))
                )
            if "axes" in changes:
                axes = tuple(sorted(changes["axes"].items()))
                _require(axes, all(keys.is_axis(name) and -1 <= value <= 1 for name, value in axes))
            if "mouse" in changes:
                x, y = mouse = tuple(changes["mouse"])
                _require(mouse, all(type(n) is int and abs(n) < _FARTHEST_MOUSE for n in (x, y)))
            if "events" in changes:
                events = tuple(map(read_event, changes["events"]))
            if "data" in changes:
                plain_data.from_json(data := unredacted(dump(changes["data"]).decode()))
            if "dt" in changes:
                self._dt = float(_require(changes["dt"], 0 < changes["dt"] <= _LONGEST_DT))
        except (TypeError, AttributeError):
            raise ValueError("an input has the wrong type") from None
        self._controls = Controls(held, axes, mouse, events, data)


def read_event(written: Any) -> InputEvent:
    """Raises ValueError."""
    try:
        kind, fields = written
        _require(fields, events.is_valid(kind, fields))
    except (TypeError, AttributeError):
        raise ValueError("an input has the wrong type") from None
    return with_texts(input_event(kind, **fields), unredacted)


def with_texts(event: InputEvent, change: Callable[[str], str]) -> InputEvent:
    """Changes each text in an event, such as the path of a dropped file."""
    return event[0], tuple((name, change(x) if type(x) is str else x) for name, x in event[1])


def _require(value: Any, is_good: bool) -> Any:
    if not is_good:
        raise ValueError("an input is out of range")
    return value
