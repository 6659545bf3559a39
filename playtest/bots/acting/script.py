"""Reads a bot's script. docs/bots.md lists its commands."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ....engine import UsageError
from ....engine.errors import nearest
from ....engine.text_files import read_text
from ....engine.wording import shown_path
from ...errors import error_location
from ..settings import Goal

_NUMBER = r"[-+]?(?:[0-9]{1,9}\.?[0-9]{0,20}|\.[0-9]{1,20})"
_POINT = re.compile(rf"\(? ?({_NUMBER}) ?[, ] ?({_NUMBER}) ?\)?")
_MAX_LINE, _MOST = 500, 100_000


@dataclass(frozen=True, slots=True)
class Command:
    line: int
    text: str
    #: The name of a method of BotCommands, and its keyword arguments.
    method: str
    arguments: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Script:
    name: str
    level: str | None
    commands: tuple[Command, ...]

    def place(self, command: Command) -> str:
        return f"{self.name}, line {command.line}"


def _amount(text: str) -> float:
    found = re.fullmatch(rf"({_NUMBER}) ?(s|secs?|seconds?)?", text)
    if not found or not 0 <= float(found[1]) <= _MOST:
        raise UsageError(f"{text!r} is not a number from 0 to {_MOST:,}.")
    return float(found[1])


def _where(text: str) -> str | tuple[float, float]:
    if found := _POINT.fullmatch(text):
        return float(found[1]), float(found[2])
    if re.fullmatch(r"[-+0-9.,() ]+", text) and not text.isdigit():
        raise UsageError(f"{text!r} is not a point. Write it as X, Y.")
    return text


def _goal(text: str) -> Goal:
    return Goal.parse(text if ":" in text else text.replace(" ", ":", 1))


_READERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("seconds", "within"), _amount),
    "where": _where,
    "goal": _goal,
    "times": lambda text: int(_amount(text)),
}
_WITHIN, _TIMEOUT = r"(?: within (?P<within>.+?))?", r"(?:,? time-?out (?P<seconds>.+))?"
#: For each command: its first words, its method, a pattern for the rest, and its usage.
_COMMANDS = (
    ("level", "level", r"(?P<name>.+)", "level NAME"),
    ("go to", "go_to", r"(?P<where>.+?)" + _WITHIN, "go to NAME, or go to X, Y"),
    (
        "wait until near",
        "wait_until_near",
        r"(?P<where>.+?)" + _WITHIN + _TIMEOUT,
        "wait until near NAME timeout SECONDS",
    ),
    ("wait", "wait", r"(?P<seconds>[^a-zA-Z].*)", "wait SECONDS, or wait until near NAME"),
    ("do", "do", r"(?P<name>.+?)(?: (?P<times>[0-9]+) times?)?", "do MOVE, or do MOVE 3 times"),
    ("achieve", "achieve", r"(?P<goal>.+)", "achieve TYPE ENTITY"),
    ("expect no", "expect_none", r"(?P<goal>.+)", "expect no TYPE ENTITY"),
    ("expect", "expect", r"(?P<goal>.+?)" + _TIMEOUT, "expect TYPE ENTITY timeout SECONDS"),
)


def read_script(path: Path) -> Script:
    return parse_script(read_text(path), shown_path(path))


def parse_script(text: str, name: str) -> Script:
    commands = []
    for number, whole in enumerate(unicodedata.normalize("NFC", text).split("\n"), 1):
        # A name may hold a #, as Coin#2 does, so a comment begins a line or follows a space.
        if line := " ".join(re.split(r"(?:^|\s)#", whole, maxsplit=1)[0].split()):
            with error_location(f"{name}, line {number}"):
                commands.append(Command(number, line, *_command(line)))
                if commands[-1].method == "level" and len(commands) > 1:
                    raise UsageError("level must be the first command, and come once.")
    has_level = commands and commands[0].method == "level"
    level = commands.pop(0).arguments["name"] if has_level else None
    if not commands:
        raise UsageError(f"{name} has no commands. Add one, such as: go to Exit")
    return Script(name, level, tuple(commands))


def _command(line: str) -> tuple[str, dict[str, Any]]:
    if len(line) > _MAX_LINE:
        raise UsageError(f"it has more than {_MAX_LINE} letters. Is this a script?")
    for words, method, pattern, usage in _COMMANDS:
        if f"{line.lower()} ".startswith(f"{words} "):
            found = re.fullmatch(pattern, line[len(words) + 1 :], re.IGNORECASE)
            if not found:
                raise UsageError(f"cannot read {line!r}. Write it as: {usage}")
            given = {key: text for key, text in found.groupdict().items() if text is not None}
            return method, {key: _READERS.get(key, str)(text) for key, text in given.items()}
    known, first = [words for words, *_ in _COMMANDS], line.split()[0]
    like = nearest(first, known) or f" There are: {', '.join(known)}."
    raise UsageError(f"there is no command {first!r}.{like}")
