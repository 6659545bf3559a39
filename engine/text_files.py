"""Reads the text files that people write, however their editor has saved them."""

import codecs
import re
from pathlib import Path

from .errors import UsageError
from .paths import shown_path

MAX_BYTES = 4 << 20


def is_text(value: object) -> bool:
    """Whether a value from such a file will do for a name or a path."""
    return type(value) is str and bool(value.strip()) and "\0" not in value


def read_text(path: Path) -> str:
    """With every line ending as a line feed."""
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
