"""Writes a CSV file in which a game's text stays text."""

import csv
import io
from collections.abc import Iterable

from ...engine.wording import printable

#: A spreadsheet takes a cell that begins with one of these for a formula.
_FORMULA = tuple("=+-@")


def spreadsheet(heads: Iterable[str], rows: Iterable[Iterable[object]]) -> bytes:
    """Excel misreads accents with no byte-order mark, and may split unquoted text at a `;`."""
    heads, text = [*heads], io.StringIO()
    is_split = any(";" in head for head in heads)
    csv.writer(text, quoting=csv.QUOTE_ALL if is_split else csv.QUOTE_MINIMAL).writerow(
        map(_cell, heads)
    )
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode("utf-8" if text.getvalue().isascii() else "utf-8-sig")


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA) or text[:1] == "\t" else text
