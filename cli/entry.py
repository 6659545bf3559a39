"""Reads the command line, runs the command, and turns any error into one message and code 2."""

import contextlib
import itertools
import sys
from collections.abc import Sequence

import click

from ..engine.errors import UsageError, nearest
from ..playback.file.destination import is_full
from ..playback.file.temporary import no_room
from . import exit_codes
from .commands import COMMANDS, load
from .commands.root import sim
from .flags import ANSWERS, YesNo, flag_name
from .guess import loose_flags
from .terminal import print_result, print_text


def run(arguments: Sequence[str] | None = None, is_interrupted: bool = False) -> int:
    given = list(sys.argv[1:] if arguments is None else arguments)
    for_script = None
    if "--" in given:
        given, for_script = given[: given.index("--")], tuple(given[given.index("--") + 1 :])
    code = exit_codes.USAGE
    try:
        if is_interrupted:
            raise KeyboardInterrupt
        ended = sim.main(_normalise(given), "sim", standalone_mode=False, obj=for_script)
        return ended if isinstance(ended, int) else exit_codes.OK
    except click.ClickException as error:
        message = f"{error.format_message()} See sim --help."
    except UsageError as error:
        message = str(error)
    except (click.Abort, KeyboardInterrupt):
        message, code = exit_codes.INTERRUPTED_MESSAGE, exit_codes.INTERRUPTED
    except OSError as error:
        if not is_full(error):
            raise
        message = str(no_room(error))  # errors in a user's file are reported by its writer
    # The error may be that one of these streams cannot be written.
    with contextlib.suppress(UsageError):
        if _wants_json(given):
            print_result({"result": "error", "message": message})
    with contextlib.suppress(UsageError):
        print_text(f"Error: {message}", sys.stderr)
    return code


def _flags_of(command: click.Command) -> dict[str, click.Option]:
    return {flag_name(param): param for param in command.params if isinstance(param, click.Option)}


def _normalise(arguments: list[str]) -> list[str]:
    """Rewrites flags with one dash or two, and `=` or a space, as click's `--name=value`."""
    words, flags = _split(arguments)
    if words and words[0] not in COMMANDS:
        like = nearest(words[0], COMMANDS) or f" There are: {', '.join(COMMANDS)}."
        raise UsageError(f"sim has no command {words[0]!r}.{like}")
    known = _flags_of(load(words[0]) if words else sim)
    for name, value in flags:
        if name not in known and name != "help":
            where = f"sim {words[0]}" if words else "sim"
            like = nearest(f"-{name}", [f"-{flag}" for flag in known]) or f" See {where} --help."
            raise UsageError(f"{where} has no flag -{name}.{like}")
        if value is None and name != "help" and not known[name].is_flag:
            raise UsageError(f"-{name} needs a value: -{name}={known[name].metavar}.")
    written = [f"--{name}" if value is None else f"--{name}={value}" for name, value in flags]
    return [*words[:1], *written, *(["--", *words[1:]] if words[1:] else [])]


def _find_flag(name: str, arguments: list[str]) -> click.Option | None:
    """Looks in every command, but first in those that `arguments` name, so as to import few."""
    commands = map(load, sorted(COMMANDS, key=lambda command: command not in arguments))
    tables = map(_flags_of, itertools.chain([sim], () if name in ("h", "help") else commands))
    return next((table[name] for table in tables if name in table), None)


def _split(arguments: list[str]) -> tuple[list[str], list[tuple[str, str | None]]]:
    """Returns the positional words, and each flag's name and value."""
    words: list[str] = []
    flags: list[tuple[str, str | None]] = []
    rest = arguments[::-1]
    while rest:
        argument = rest.pop()
        if not argument.startswith("-"):
            words.append(argument)
            continue
        name, equals, given = argument.removeprefix("-").removeprefix("-").partition("=")
        value, option = (given, None) if equals else (None, _find_flag(name, arguments))
        if option and isinstance(option.type, YesNo):
            value = rest.pop() if rest and rest[-1].lower() in (*ANSWERS, "offscreen") else "yes"
        elif option and not option.is_flag and rest:
            following = rest[-1].lstrip("-").partition("=")[0]
            is_flag = rest[-1].startswith("-") and _find_flag(following, arguments)
            value = None if is_flag else rest.pop()
        flags.append(("help" if name == "h" else name, value))
    return words, flags


def _wants_json(arguments: list[str]) -> bool:
    """Works on arguments that could not be parsed, so that their error can be JSON too."""
    return ANSWERS.get(loose_flags(arguments).get("json", "no").lower(), True)
