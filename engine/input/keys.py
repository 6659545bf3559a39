"""The names of inputs. They are pygame's, listed here so that a headless run need not load it."""

import re
import string

from ..errors import UsageError, nearest

_WORDS = (
    "left,right,up,down,space,return,enter,escape,tab,backspace,delete,insert,home,end,page up,"
    "page down,left shift,right shift,left ctrl,right ctrl,left alt,right alt,left meta,right meta,"
    "alt gr,caps lock,numlock,scroll lock,print screen,sys req,break,pause,menu,compose,help,clear,"
    "power,euro,equals"
)
_LISTED = frozenset(
    [
        *_WORDS.split(","),
        *string.ascii_lowercase + string.digits + string.punctuation,
        *(f"f{number}" for number in range(1, 25)),
        *(f"[{key}]" for key in string.digits + "+-*/."),
        *(f"mouse{number}" for number in range(1, 10)),
    ]
)
_JOYSTICK_BUTTON = re.compile(r"joy\d\.(button\d\d?|hat\d\.(left|right|up|down))")
_AXIS = re.compile(r"joy\d\.axis\d\d?")
_EXAMPLES = ("joy0.button0", "joy0.hat0.left")

#: The names that have passed the check, so that checking one again is a single look-up.
buttons = set(_LISTED)
axes: set[str] = set()


def is_button(name: str) -> bool:
    """Keys of other layouts, such as `é`, are named by their character."""
    is_character = len(name) == 1 and name.isprintable() and name == name.lower().strip()
    return name in _LISTED or is_character or bool(_JOYSTICK_BUTTON.fullmatch(name))


def is_axis(name: str) -> bool:
    return bool(_AXIS.fullmatch(name))


def check_button(name: object) -> None:
    if not isinstance(name, str):
        raise UsageError(f"Inputs go by name, such as 'left' or 'space', and {name!r} is not one.")
    if is_axis(name):
        raise UsageError(f"{name!r} is an axis, not a button. Read it with inputs.axis().")
    if not is_button(name):
        like = nearest(name.removeprefix("K_").replace("_", " "), sorted([*_LISTED, *_EXAMPLES]))
        raise UsageError(
            f"Unknown input {name!r}.{like} Names are pygame's key names, mouse1, or joy0.button0."
        )
    buttons.add(name)


def check_axis(name: object) -> None:
    if not isinstance(name, str) or not is_axis(name):
        digits = [*re.findall(r"\d", str(name))[-2:]] or ["0"]
        like = f"joy{digits[0] if digits[1:] else 0}.axis{digits[-1]}"
        raise UsageError(f"Unknown axis {name!r}. Did you mean {like!r}?")
    axes.add(name)
