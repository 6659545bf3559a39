"""Formats counts, lists, durations and paths for messages."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

# XML cannot represent these characters, and a terminal would act on them.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]"
)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def some(names: Sequence[str], most: int = 8) -> str:
    more = len(names) - most
    return ", ".join(names[:most]) + f" and {more} more" * (more > 0)


def step_lines(steps: Sequence[object], most: int, about_the_rest: str = "") -> list[str]:
    """The steps that a person takes to get to a failure."""
    lines, more = [*map(str, steps[:most])] or ["It needs no input at all."], len(steps) - most
    return lines + [f"and {count(more, 'more step')}{about_the_rest}"] * (more > 0)


_starts: list[Path] = []


@contextlib.contextmanager
def working_folder(folder: Path | None) -> Iterator[None]:
    """Changes the working folder for a block. Paths are still shown from the user's folder."""
    _starts.append(Path.cwd())
    try:
        with contextlib.chdir(folder or Path.cwd()):
            yield
    finally:
        _starts.pop()


def shown_path(path: Path | str) -> str:
    """Returns a path relative to the user's folder if it is inside it, or else unchanged."""
    start, whole = _starts[0] if _starts else Path.cwd(), Path(os.path.abspath(path))
    return whole.relative_to(start).as_posix() if whole.is_relative_to(start) else str(path)


def duration(seconds: float) -> str:
    minutes, hours = round(seconds) // 60, round(seconds) // 3600
    if hours:
        return f"{hours} h {minutes % 60} min"
    return f"{minutes} min {round(seconds) % 60} s" if minutes else f"{seconds:.1f} s"
