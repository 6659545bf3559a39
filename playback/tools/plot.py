"""Draws fields against frames, each in a panel of its own."""

import io
import math
from itertools import groupby

from PIL import Image, ImageDraw, ImageFont

from ...engine import UsageError
from ...statediff.graph import ABSENT
from ...statediff.labels import value_text
from .show import Shown

_MOST_FIELDS, _MOST_LEVELS = 16, 9
_WIDTH, _LEFT, _RIGHT = 1000, 110, 30
_TITLE, _PLOT, _AXIS = 30, 130, 26  # the heights of a panel's parts
_LONGEST_LABEL = 16
_INK, _GRID, _LINE = "#222222", "#e2e2e2", "#1f6fc4"


def plot(shown: Shown) -> bytes:
    """Returns a PNG."""
    if len(shown.fields) > _MOST_FIELDS:
        raise UsageError(
            f"A plot holds {_MOST_FIELDS} fields, and that covers {len(shown.fields)}. "
            "Name fewer, or write a .csv."
        )
    height = _TITLE + _PLOT + _AXIS
    picture = Image.new("RGB", (_WIDTH, height * len(shown.fields) + 6), "white")
    pen = ImageDraw.Draw(picture)
    pen.font = ImageFont.load_default()
    for index, field in enumerate(shown.fields):
        _panel(pen, shown, field, index * height + _TITLE)
    picture.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _panel(pen: ImageDraw.ImageDraw, shown: Shown, field: str, top: int) -> None:
    first, last = shown.rows[0].frame, shown.rows[-1].frame
    heights, marks = _scaled([row.values.get(field, ABSENT) for row in shown.rows])

    def x(frame: float) -> int:
        return round(_LEFT + (_WIDTH - _LEFT - _RIGHT) * (frame - first) / (last - first or 1))

    def y(share: float) -> int:
        return round(top + _PLOT - 6 - (_PLOT - 12) * share)

    _write(pen, _LEFT, top - 20, field, 0)
    _write(pen, _LEFT - 30, top + _PLOT + 6, "frame", 1)
    for frame in _round_numbers(first, last, 8, least=1):
        pen.line([x(frame), top, x(frame), top + _PLOT], _GRID)
        _write(pen, x(frame), top + _PLOT + 6, f"{frame:,.0f}", 0.5)
    for share, text in marks:
        pen.line([_LEFT, y(share), _WIDTH - _RIGHT, y(share)], _GRID)
        _write(pen, _LEFT - 8, y(share) - 6, text[:_LONGEST_LABEL], 1)
    for is_gap, run in groupby(enumerate(heights, first), key=lambda each: each[1] is None):
        points: list[tuple[int, int]] = []
        for frame, height in () if is_gap else run:  # a value holds until the next frame
            points += (x(frame), y(height or 0)), (x(min(frame + 1, last)), y(height or 0))
        if points:
            pen.line([point for point, _ in groupby(points)] + points[-1:], _LINE, 2)


def _scaled(values: list[object]) -> tuple[list[float | None], list[tuple[float, str]]]:
    """Returns each value's height from 0 to 1, or None for a gap, and the marks of the axis."""
    numbers = [_number(value) for value in values]
    if known := [number for number in numbers if number is not None]:
        low, high = min(known), max(known)
        if low == high:
            return [None if x is None else 0.5 for x in numbers], [(0.5, f"{low:g}")]
        span = high / 2 - low / 2 or 1
        least = 1 if all(number.is_integer() for number in known) else 0
        marks = [
            ((x / 2 - low / 2) / span, f"{x:.8g}") for x in _round_numbers(low, high, 5, least)
        ]
        return [None if x is None else (x / 2 - low / 2) / span for x in numbers], marks
    texts = [None if value is ABSENT else value_text(value) for value in values]
    levels = sorted({text for text in texts if text is not None})
    shares = {text: index / (len(levels) - 1 or 1) for index, text in enumerate(levels)}
    named = levels[:: len(levels) // _MOST_LEVELS + 1]
    return [None if x is None else shares[x] for x in texts], [(shares[x], x) for x in named]


def _number(value: object) -> float | None:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return float(value) if is_number and abs(value) < 1e300 else None  # type: ignore[arg-type]


def _round_numbers(low: float, high: float, about: int, least: float) -> list[float]:
    wanted = max((high - low) / about, least, 1e-300)
    power = 10.0 ** math.floor(math.log10(wanted))
    step = next(power * times for times in (1, 2, 5, 10, 20) if power * times >= wanted)
    return [step * n for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _write(pen: ImageDraw.ImageDraw, x: float, y: float, text: str, align: float) -> None:
    text = text.encode("ascii", "backslashreplace").decode().replace("\n", " ")
    pen.text((x - align * pen.textlength(text), y), text, _INK)
