"""Declares flags, and reads their values."""

import re
from collections.abc import Callable
from functools import reduce
from typing import Any

import click

from ..engine.errors import UsageError

ANSWERS = {
    **dict.fromkeys(("yes", "true", "on", "1"), True),
    **dict.fromkeys(("no", "false", "off", "0"), False),
}
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600}
#: The Python argument of each flag that cannot use its own name.
_ARGUMENTS = {"assert": "assertions", "break": "break_at", "from": "first", "json": "as_json"}
A_DURATION = "a time above 0, such as 90, 90s, 5m or 1h"


class YesNo(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """Converts to a bool. With `other` it also accepts that word, and converts to "yes" or "no"."""

    def __init__(self, other: str | None = None) -> None:
        self.name, self._other = "|".join(filter(None, ("yes", "no", other))), other

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        word = str(value).lower()
        if word in ANSWERS:
            return ("yes" if ANSWERS[word] else "no") if self._other else ANSWERS[word]
        if word != self._other:
            raise UsageError(f"-{flag_name(param)} takes {self.name}, and not {value!r}.")
        return word


class NumberType(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """A float may be written as a fraction. `word` is accepted in place of a number."""

    def __init__(self, kind: type, word: str | None = None) -> None:
        self.name, self._kind, self._word = kind.__name__, kind, word

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        if value == self._word:
            return value
        try:
            top, slash, bottom = str(value).partition("/")
            is_fraction = slash and self._kind is float
            return float(top) / float(bottom) if is_fraction else self._kind(value)
        except (ValueError, ZeroDivisionError):
            wanted = "a whole number" if self._kind is int else "a number"
            wanted += " of seconds" * (param.metavar == "SECONDS")
            also = f", or {self._word}" * bool(self._word)
            raise UsageError(
                f"-{flag_name(param)} takes {wanted}{also}, and not {value!r}."
            ) from None


class Duration(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    name = "time"

    def convert(self, value: Any, param: Any, ctx: Any) -> float:
        if (seconds := duration(value)) is None:
            raise UsageError(f"-{flag_name(param)} takes {A_DURATION}, and not {value!r}.")
        return seconds


INT, FLOAT, TIME = NumberType(int), NumberType(float), Duration()


def duration(value: object) -> float | None:
    found = re.fullmatch(r"(\d+\.?\d*|\.\d+) *([smh]?)", str(value).strip())
    return (float(found[1]) * _UNITS[found[2]] or None) if found else None


class _Flag(click.Option):
    """Shown in the help as it is usually typed: -name=VALUE."""

    def get_help_record(self, ctx: click.Context) -> tuple[str, str]:
        return f"-{flag_name(self)}" + f"={self.metavar}" * bool(self.metavar), self.help or ""


def flag(name: str, metavar: str | None, text: str, **more: Any) -> Callable[[Any], Any]:
    """A decorator that adds a flag. With no `metavar` it is a yes/no switch, off by default."""
    argument = _ARGUMENTS.get(name, name.replace("-", "_"))
    more = more if metavar else {"type": YesNo(), "default": "no"}
    return click.option(f"--{name}", argument, cls=_Flag, metavar=metavar, help=text, **more)


def flag_name(param: click.Parameter) -> str:
    return param.opts[0].lstrip("-")


def key_list(text: str) -> tuple[str, ...]:
    """The comma key is written `comma`, and a space in a name may be an underscore."""
    names = (name.strip() for name in text.split(",") if name.strip())
    return tuple("," if name == "comma" else name[0] + name[1:].replace("_", " ") for name in names)


def rectangle(text: str) -> tuple[int, int, int, int]:
    try:
        x, y, width, height = map(int, text.split(","))
        if min(x, y) >= 0 and min(width, height) > 0 and max(x + width, y + height) < 2**15:
            return x, y, width, height
    except ValueError:
        pass
    raise UsageError(
        f"-mouse-area takes X,Y,WIDTH,HEIGHT in pixels, as 0,0,640,400, and not {text!r}."
    )


def together(*flags: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Combines several flags into one decorator."""
    return lambda command: reduce(lambda so_far, each: each(so_far), reversed(flags), command)
