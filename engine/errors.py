"""Errors that the caller must fix, as opposed to crashes of the game."""

import difflib
from collections.abc import Iterable


class UsageError(Exception):
    """The call or an input file is wrong. The message names the cause and the next step."""


class LevelError(UsageError):
    """Raised by a game that cannot build the level asked for: bad input, and not a crash."""


def nearest(word: str, known: Iterable[str]) -> str:
    """Returns a "Did you mean" sentence for the nearest known word, or "" if none is near."""
    by_lower = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word.lower(), by_lower, n=1, cutoff=0.5)
    return f" Did you mean {by_lower[close[0]]!r}?" if close else ""
