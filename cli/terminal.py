"""All printing. Text may come from a stranger's recording, so control codes are escaped."""

import json
import os
import re
import sys
from typing import Any, TextIO

import click

from ..engine import UsageError

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_COLOURS = {
    "MATCH": "green",
    "PASSED": "green",
    "PASS": "green",
    **dict.fromkeys(("FAILED_UNREACHABLE", "FAILED_STUCK", "FAILED_TIMEOUT"), "red"),
    "SHRUNK": "green",
    "UPDATED": "green",
    "CHANGED": "red",
    "DESYNC": "red",
    "FAILED": "red",
    "CAUSE": "yellow",
    "CRASH": "red",
    "HANG": "red",
    "Error:": "red",
    "Warning:": "yellow",
}


def harmless(text: str) -> str:
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def print_text(text: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    for line in harmless(text).encode(encoding, "backslashreplace").decode(encoding).split("\n"):
        word, space, rest = line.partition(" ")
        if word in _COLOURS:
            word = click.style(word, fg=_COLOURS[word], bold=True)
        _echo(word + space + rest, stream)


def _echo(line: str, stream: TextIO) -> None:
    """Left to click, a closed pipe would end `sim` in silence, with the exit code of a desync."""
    try:
        click.echo(line, stream)
    except OSError as error:
        # Or Python would complain again, as it flushes on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise UsageError(
            f"Cannot print the output: {error.strerror}.\n"
            "Send it to a program that reads it all, or to a disk with room."
        ) from None


def print_error(message: str) -> None:
    print_text(f"Error: {message}", sys.stderr)


def print_json(value: dict[str, Any]) -> None:
    _echo(json.dumps(value, indent=2, allow_nan=False), sys.stdout)
