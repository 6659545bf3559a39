"""Input that happens once, as opposed to how the devices stand. Only scripts are given it."""

from typing import Any

#: A kind, and its fields as sorted pairs.
Happening = tuple[str, tuple[tuple[str, Any], ...]]

STARTED, PLUGGED, UNPLUGGED = "STARTED", "JOYDEVICEADDED", "JOYDEVICEREMOVED"
ZONE, LAGGED = "ZONE", "LAGGED"

_PLACE: dict[str, type] = {"x": int, "y": int}
#: The kinds that there are, and the type of each one's fields. After the third they are pygame's.
KINDS: dict[str, dict[str, type]] = {
    STARTED: {"epoch": float, "w": int, "h": int},  # the time, and the desktop's size
    ZONE: {"ahead": int},  # of UTC, in seconds
    LAGGED: {"read": int, "by": int},  # the clock was put on by so many microseconds at that read
    PLUGGED: {"joy": int, "name": str, "axes": int, "buttons": int, "hats": int},
    UNPLUGGED: {"joy": int},
    "QUIT": {},
    "TEXTINPUT": {"text": str},
    "ACTIVEEVENT": {"gain": int, "state": int},
    "VIDEORESIZE": {"w": int, "h": int},
    "VIDEOEXPOSE": {},
    **{f"WINDOW{name}": _PLACE for name in ("MOVED", "RESIZED", "SIZECHANGED")},
    **{
        f"WINDOW{name}": {}
        for name in [
            "CLOSE",
            "ENTER",
            "LEAVE",
            "FOCUSGAINED",
            "FOCUSLOST",
            "MINIMIZED",
            "MAXIMIZED",
            "RESTORED",
            "EXPOSED",
        ]
    },
}


def happening(kind: str, **fields: Any) -> Happening:
    return kind, tuple(sorted(fields.items()))


def is_valid(kind: Any, fields: dict[str, Any]) -> bool:
    types = {name: type(value) for name, value in fields.items()}
    numbers = (value for value in fields.values() if not isinstance(value, str))
    return KINDS.get(kind) == types and all(abs(number) < 2**33 for number in numbers)
