"""One-off input events, as opposed to the state of the devices. Only scripts get them."""

import math
from typing import Any

from . import keys, plain_data

#: A kind, and its fields as sorted pairs.
InputEvent = tuple[str, tuple[tuple[str, Any], ...]]

STARTED, PLUGGED, UNPLUGGED = "STARTED", "JOYDEVICEADDED", "JOYDEVICEREMOVED"
CHANGED = "CHANGED"
ZONE, LAGGED, ANSWER, MOVED, TOUCHED = "ZONE", "LAGGED", "ANSWER", "MOVED", "TOUCHED"

_PLACE: dict[str, type] = {"x": int, "y": int}
#: The kinds of event that the tool acts on, with the type of each field.
KINDS: dict[str, dict[str, type]] = {
    STARTED: {"epoch": float, "w": int, "h": int},  # the time, and the desktop's size
    ZONE: {"ahead": int},  # seconds ahead of UTC
    LAGGED: {"read": int, "by": int},  # the clock jumped by so many microseconds at that read
    ANSWER: {"question": str, "asked": int, "answer": str},  # see shims/answers.py
    MOVED: _PLACE,  # how far the mouse moved, where its position does not show that
    # A button went down or up, with the mouse at x, y after moving by dx, dy. It is recorded only
    # if the order of a frame's changes cannot be inferred from the devices' final state.
    CHANGED: {"name": str, "is_down": bool, **_PLACE, "dx": int, "dy": int},
    TOUCHED: {},  # the mouse's events of this frame come from a touch screen
    # The rest are pygame's events.
    PLUGGED: {"joy": int, "name": str, "axes": int, "buttons": int, "hats": int},
    UNPLUGGED: {"joy": int},
    "TEXTINPUT": {"text": str},
    "VIDEORESIZE": {"w": int, "h": int},
    **{f"WINDOW{name}": _PLACE for name in ("MOVED", "RESIZED", "SIZECHANGED")},
}
#: Name prefixes of the pygame events that are passed on with whatever plain fields they have.
PASSED_ON = (
    *("QUIT", "ACTIVEEVENT", "VIDEOEXPOSE", "WINDOW", "APP_", "RENDER_", "AUDIODEVICE"),
    *("FINGER", "MULTIGESTURE", "DROP", "CONTROLLER", "JOYBALLMOTION", "MOUSEWHEEL"),
    *("TEXTEDITING", "KEYMAPCHANGED", "CLIPBOARDUPDATE", "LOCALECHANGED"),
)
_MOST_FIELDS = 32


def input_event(kind: str, **fields: Any) -> InputEvent:
    return kind, tuple(sorted(fields.items()))


def plugging_in(joystick: int) -> InputEvent:
    """For the made-up joystick that generated input uses."""
    return input_event(PLUGGED, joy=joystick, name="Monkey", axes=6, buttons=16, hats=1)


def is_plain(value: object) -> bool:
    if type(value) is float:
        return math.isfinite(value)
    return abs(value) <= 2**64 if type(value) is int else type(value) in (str, bool, type(None))


def is_valid(kind: Any, fields: dict[str, Any]) -> bool:
    """An invalid event may also raise ValueError, TypeError or AttributeError."""
    if kind not in KINDS:
        names_fit = len(fields) <= _MOST_FIELDS and not {"kind", "type"} & {*fields}
        return kind.startswith(PASSED_ON) and names_fit and all(map(is_plain, fields.values()))
    if KINDS[kind] != {name: type(value) for name, value in fields.items()}:
        return False
    if kind == CHANGED and not keys.is_button(fields["name"]):
        return False
    if kind == ANSWER:
        plain_data.from_json(fields["answer"])
    return all(abs(value) < 2**33 for value in fields.values() if not isinstance(value, str))
