"""Lets flags be written with one dash or two, and with `=` or a space, and reads their values."""

import re
from typing import Any

import click

from ..engine.errors import UsageError, nearest

_ANSWERS = {
    **dict.fromkeys(("yes", "true", "on", "1"), True),
    **dict.fromkeys(("no", "false", "off", "0"), False),
}
_SHORT = {"h": "help"}
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600}
A_DURATION = "a time above 0, such as 90, 90s, 5m or 1h"


class YesNo(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """With `other`, it also takes that word, and gives words and not bools."""

    def __init__(self, other: str | None = None) -> None:
        self.name, self._other = "|".join(filter(None, ("yes", "no", other))), other

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        word = str(value).lower()
        if word in _ANSWERS:
            return ("yes" if _ANSWERS[word] else "no") if self._other else _ANSWERS[word]
        if word != self._other:
            raise UsageError(f"-{_name(param)} takes {self.name}, and not {value!r}.")
        return word


class NumberType(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    def __init__(self, kind: type, word: str | None = None) -> None:
        self.name, self._kind, self._word = kind.__name__, kind, word

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        if value == self._word:
            return value
        try:
            top, slash, bottom = str(value).partition("/")
            return (
                float(top) / float(bottom) if slash and self._kind is float else self._kind(value)
            )
        except (ValueError, ZeroDivisionError):
            wanted = "a whole number" if self._kind is int else "a number"
            wanted += " of seconds" * (param.metavar == "SECONDS")
            also = f", or {self._word}" * bool(self._word)
            raise UsageError(f"-{_name(param)} takes {wanted}{also}, and not {value!r}.") from None


class Duration(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    name = "time"

    def convert(self, value: Any, param: Any, ctx: Any) -> float:
        if (seconds := duration(value)) is None:
            raise UsageError(f"-{_name(param)} takes {A_DURATION}, and not {value!r}.")
        return seconds


def duration(value: object) -> float | None:
    found = re.fullmatch(r"(\d+\.?\d*|\.\d+) *([smh]?)", str(value).strip())
    return (float(found[1]) * _UNITS[found[2]] or None) if found else None


class Flag(click.Option):
    """Shown in the help as it is usually typed."""

    def get_help_record(self, ctx: click.Context) -> tuple[str, str]:
        value = self.metavar or (self.type.name if not self.is_flag else "")
        return f"-{_name(self)}" + f"={value}" * bool(value), self.help or ""


class Switch(Flag):
    """A yes/no flag that means yes when it stands alone."""

    def get_help_record(self, ctx: click.Context) -> tuple[str, str]:
        return f"-{_name(self)}", self.help or ""


def _name(param: click.Parameter) -> str:
    return param.opts[0].lstrip("-")


def normalise(arguments: list[str], group: click.Group) -> list[str]:
    """The arguments as click wants them: the command first, then `--name=value`."""
    words, flags = _split(arguments, [group, *group.commands.values()])
    command: click.Command = group
    if words:
        if words[0] not in group.commands:
            like = nearest(words[0], group.commands) or f" There are: {', '.join(group.commands)}."
            raise UsageError(f"sim has no command {words[0]!r}.{like}")
        command = group.commands[words[0]]
    known = {_name(param): param for param in command.params if isinstance(param, click.Option)}
    for name, value in flags:
        if name not in known and name != "help":
            where = f"sim {words[0]}" if words else "sim"
            like = nearest(f"-{name}", [f"-{flag}" for flag in known]) or f" See {where} --help."
            raise UsageError(f"{where} has no flag -{name}.{like}")
        if value is None and name != "help" and not known[name].is_flag:
            raise UsageError(f"-{name} needs a value: -{name}={known[name].metavar}.")
    written = [f"--{name}" if value is None else f"--{name}={value}" for name, value in flags]
    return [*words[:1], *written, *(["--", *words[1:]] if words[1:] else [])]


def _split(
    arguments: list[str], commands: list[click.Command]
) -> tuple[list[str], list[tuple[str, str | None]]]:
    options = {_name(p): p for c in commands for p in c.params if isinstance(p, click.Option)}
    words: list[str] = []
    flags: list[tuple[str, str | None]] = []
    rest = arguments[::-1]
    while rest:
        argument = rest.pop()
        if not argument.startswith("-"):
            words.append(argument)
            continue
        name, equals, value = argument.removeprefix("-").removeprefix("-").partition("=")
        name, option = _SHORT.get(name, name), options.get(name)
        following = rest[-1] if rest else None
        if equals:
            flags.append((name, value))
        elif option and isinstance(option.type, YesNo):
            has_answer = following is not None and following.lower() in (*_ANSWERS, "offscreen")
            flags.append((name, rest.pop() if has_answer else "yes"))
        else:
            has_value = following is not None and following.lstrip("-").partition("=")[0] not in (
                options if following.startswith("-") else ()
            )
            flags.append(
                (name, rest.pop() if option and not option.is_flag and has_value else None)
            )
    return words, flags


def wants_json(arguments: list[str]) -> bool:
    """Asked of arguments that could not be parsed, so that their error can be JSON too."""
    for argument, following in zip(arguments, [*arguments[1:], ""], strict=True):
        name, equals, value = argument.lstrip("-").partition("=")
        if name == "json" and argument.startswith("-"):
            return _ANSWERS.get((value if equals else following).lower(), True)
    return False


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
