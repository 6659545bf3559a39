"""Keeps a game's text as text in Markdown."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def _fence(text: str, least: int) -> str:
    """Returns more backticks than any run in the text, so that a game's text stays text."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def code(text: str) -> str:
    fence, padding = _fence(text, 1), " " * ("`" in text)
    return f"{fence}{padding}{_CONTROL.sub('?', ' '.join(text.splitlines()))}{padding}{fence}"


def block(text: str) -> str:
    return f"{_fence(text, 3)}\n{_CONTROL.sub('?', text.rstrip())}\n{_fence(text, 3)}"


def cell(text: str) -> str:
    return code(text).replace("|", "\\|")
