"""Commands that a person is to paste."""

import re
import shlex
import sys
from collections.abc import Iterable

_PLAIN = re.compile(r"[\w+=:./\\-]+")
_BEFORE_QUOTE = re.compile(r'(\\*)("|\Z)')


def command_line(words: Iterable[str]) -> str:
    """To the shell of Windows a single quote is a letter like any other."""
    return " ".join(map(_for_windows, words)) if sys.platform == "win32" else shlex.join(words)


def _for_windows(word: str) -> str:
    if _PLAIN.fullmatch(word):
        return word
    return '"' + _BEFORE_QUOTE.sub(lambda found: found[1] * 2 + found[2] * 2, word) + '"'
