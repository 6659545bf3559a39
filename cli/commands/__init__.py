"""One module a command, with its flags, its text and its JSON. `root` is `sim` with no command.

A command's module defines `run`. Its decorators are the flags, its docstring is the help, and it
returns the exit code, or None for 0. Every command is given `-json`, as the argument `as_json`.
A module imports the code that does its work inside its functions, so that `-help` stays fast.
"""

import importlib
from functools import cache

import click

from .. import options

#: By task, as the help lists them. Each is the name of a module in this folder.
TASKS = {
    "Start here": ("demo",),
    "Replay a bug report": ("pack", "info", "view", "video", "show", "why", "bisect"),
    "Find a desync": ("check", "explain", "diff"),
    "Find a crash": ("explore", "shrink"),
    "Keep a game working": ("nightly", "update", "test", "bot", "levels"),
}
COMMANDS = tuple(name for names in TASKS.values() for name in names)


@cache
def load(name: str) -> click.Command:
    command = click.command(name)(importlib.import_module(f"{__name__}.{name}").run)
    options.json(command)
    return command


class LazyGroup(click.Group):
    """Imports a command's module only when that command is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return load(cmd_name) if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for task, names in TASKS.items():
            with formatter.section(task):
                formatter.write_dl([(name.ljust(width), load(name).help or "") for name in names])
