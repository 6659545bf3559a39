"""Formats a command so that a person can paste it into their shell."""

import re
import shlex
import sys
from collections.abc import Iterable

_PLAIN = re.compile(r"[\w+=:./\\-]+")
_BEFORE_QUOTE = re.compile(r'(\\*)("|\Z)')


def command_line(words: Iterable[str]) -> str:
    """Quotes for this platform: the Windows shell takes a single quote as a plain character."""
    return " ".join(map(_for_windows, words)) if sys.platform == "win32" else shlex.join(words)


def _for_windows(word: str) -> str:
    if _PLAIN.fullmatch(word):
        return word
    return '"' + _BEFORE_QUOTE.sub(lambda found: found[1] * 2 + found[2] * 2, word) + '"'
