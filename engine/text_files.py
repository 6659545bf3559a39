"""Reads the text files that people write, however their editor has saved them."""

import codecs
import os
import re
import unicodedata
from pathlib import Path
from typing import Any

from .errors import UsageError
from .wording import shown_path

MAX_BYTES = 4 << 20
CURLY_QUOTES = "\u2018\u2019\u201a\u201c\u201d\u201e"

_PLACE = re.compile(r"\(at line (\d+), column (\d+)\)$")


def is_text(value: object) -> bool:
    """Whether a value read from a file is a usable name or path."""
    return type(value) is str and bool(value.strip()) and "\0" not in value


def read_text(path: str | os.PathLike[str]) -> str:
    """Reads UTF-8, UTF-16 with a byte-order mark, or Windows-1252. Each line ends in a line feed.

    Raises UsageError if the file is missing, is over 4 MB, or is not text.
    """
    path = Path(path)
    name = shown_path(path)
    try:
        if not path.is_file():  # opening a pipe would wait for ever
            raise UsageError(f"There is no file {name}. Check its name.")
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {name}: {error.strerror}. Check its permissions.") from None
    if len(data) > MAX_BYTES:
        raise UsageError(f"{name} is over {MAX_BYTES >> 20} MB. Is it the right file?")
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError:
        text = "\0" if is_wide else data.decode("cp1252", errors="replace")
    if "\0" in text:
        raise UsageError(f"{name} is not UTF-8 text. Save it as UTF-8.")
    return re.sub("\r\n?", "\n", text)


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    import tomllib  # which a game's process has no need of

    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause = _describe_look_alike(text, str(error))
        if cause is None:
            cause = f"{error}." + " In a path, write / for each backslash." * ("\\" in text)
        raise UsageError(f"{shown_path(path)} is not valid TOML: {cause}") from None
    except (RecursionError, ValueError):
        raise UsageError(
            f"{shown_path(path)} has a value too large to read. Is it the right file?"
        ) from None


def _describe_look_alike(text: str, error: str) -> str | None:
    """Describes the pasted character that broke a line which looks right, if there is one."""
    lines, place = text.split("\n"), _PLACE.search(error)
    number, column = map(int, place.groups()) if place else (len(lines), len(lines[-1]) + 1)
    line = lines[number - 1]
    # A string that a curly quote fails to close is noticed only at the end of its line.
    found = line[column - 1 : column] or next((c for c in line[::-1] if c in CURLY_QUOTES), "")
    if found.isascii() or found.isalnum():
        return None
    kind = unicodedata.category(found)
    if kind == "Zs":
        is_no_break = "NO-BREAK" in unicodedata.name(found)
        what = "a non-breaking space" if is_no_break else "a special space"
        advice = "Type a plain space in its place."
    elif found in CURLY_QUOTES:
        what, advice = "a curly quote", 'Type a straight " in its place.'
    elif kind[0] in "CZ":
        what, advice = "an invisible character", "Delete it, or type the line again."
    else:
        what, advice = f"the character {found!r}", "Type the plain one in its place."
    column = line.rindex(found, 0, column) + 1
    return f"line {number} has {what} (U+{ord(found):04X}) in column {column}. {advice}"
