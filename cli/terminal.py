"""All printing: text, JSON, and the progress line on standard error."""

import contextlib
import json
import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, TextIO

import click

from ..engine import UsageError
from ..playback.process.spawn import SHOWN, TO_STDERR, Output

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
#: By the first word of a line.
_COLOURS = {
    **dict.fromkeys(("MATCH", "PASSED", "PASS", "REACHED", "SHRUNK", "UPDATED"), "green"),
    **dict.fromkeys(("CHANGED", "DESYNC", "FAILED", "CRASH", "HANG", "Error:"), "red"),
    **dict.fromkeys(("FAILED_UNREACHABLE", "FAILED_STUCK", "FAILED_TIMEOUT"), "red"),
    **dict.fromkeys(("CAUSE", "Warning:"), "yellow"),
}
_QUIET_START = 0.3  # seconds: a short run shows no bar
_BAR_WIDTH = 30
_LOG_EVERY = 5.0  # seconds


def escape_controls(text: str) -> str:
    """Text may come from an untrusted recording, which must not control the terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def print_text(text: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    text = escape_controls(text).encode(encoding, "backslashreplace").decode(encoding)
    for line in text.split("\n"):
        word, space, rest = line.partition(" ")
        if word in _COLOURS:
            word = click.style(word, fg=_COLOURS[word], bold=True)
        _echo(word + space + rest, stream)


def _echo(line: str, stream: TextIO) -> None:
    """On a closed pipe, click alone would exit silently with the exit code of a desync."""
    try:
        click.echo(line, stream)
    except OSError as error:
        # Otherwise Python would report the error again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise UsageError(
            f"Cannot print the output: {error.strerror}.\n"
            "Send it to a program that reads it all, or to a disk with room."
        ) from None


def print_result(value: str | dict[str, Any], is_compact: bool = False) -> None:
    """Prints a command's text, or its JSON object. Compact JSON is far quicker to write."""
    if isinstance(value, str):
        print_text(value)
    else:
        _echo(json.dumps(value, indent=None if is_compact else 2, allow_nan=False), sys.stdout)


def game_output(as_json: bool) -> Output:
    """With -json the game prints to standard error, so that standard output is only JSON."""
    return TO_STDERR if as_json else SHOWN


def hide_pygame_banner() -> None:
    """Call it before importing pygame, whose greeting would spoil the output of -json."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")


class _Bar:
    def __init__(self, is_shown: bool) -> None:
        self._is_shown = is_shown
        self._first: tuple[float, int] | None = None
        self._frames = self._width = 0

    def show(self, frames: int, total: int | None) -> None:
        """Redraws only when there is progress, so as not to overwrite a debugger's prompt."""
        if not self._is_shown or frames == self._frames:
            return
        self._frames, self._first = frames, self._first or (time.monotonic(), frames)
        passed = time.monotonic() - self._first[0]
        if passed < _QUIET_START:
            return
        text = f"frame {frames:,}"
        if total:
            filled = _BAR_WIDTH * frames // total
            bar = ("#" * filled).ljust(_BAR_WIDTH, "-")
            text = f"[{bar}] {100 * frames // total:3}% {text} of {total:,}"
        self.write(f"{text}, {(frames - self._first[1]) / passed:,.0f} a second")

    def close(self) -> None:
        if self._width:
            self.write("")

    def write(self, text: str) -> None:
        text = text[: shutil.get_terminal_size().columns - 1]
        sys.stderr.write(f"{text.ljust(self._width)}\r")
        sys.stderr.flush()
        self._width = len(text)


@contextlib.contextmanager
def progress_bar(is_wanted: bool = True) -> Iterator[Callable[[int, int | None], None]]:
    """Shows how many frames are done, if standard error is a terminal."""
    with contextlib.closing(_Bar(is_wanted and sys.stderr.isatty())) as bar:
        yield bar.show


@contextlib.contextmanager
def status_line(logs: bool = False) -> Iterator[Callable[[str, int, int], None]]:
    """Shows the current step. With `logs`, a file or a pipe gets a line every few seconds."""
    bar, due = _Bar(True), time.monotonic() + _LOG_EVERY

    def show(doing: str, done: int, total: int) -> None:
        nonlocal due
        text = doing + f" ({done} of {total} runs)" * (total > 2)
        if sys.stderr.isatty():
            bar.write(text)
        elif logs and time.monotonic() > due:
            due = time.monotonic() + _LOG_EVERY
            print(text, file=sys.stderr, flush=True)

    with contextlib.closing(bar):
        yield show
