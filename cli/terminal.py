"""All printing. Text may come from a stranger's recording, so control codes are escaped."""

import json
import re
import sys
from typing import Any, TextIO

import click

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
        click.echo(word + space + rest, stream)


def print_error(message: str) -> None:
    print_text(f"Error: {message}", sys.stderr)


def print_json(value: dict[str, Any]) -> None:
    click.echo(json.dumps(value, indent=2, allow_nan=False))
