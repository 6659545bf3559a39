"""`sim show`: prints, plots or exports the values of fields over a range of frames."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...engine.errors import UsageError
from ...engine.wording import count, shown_path
from ...playback.model.paths import recording_path
from ...statediff.graph import ABSENT, Text
from .. import json_view, options
from ..failure_text import short_value
from ..flags import INT, flag
from ..terminal import print_result, progress_bar

if TYPE_CHECKING:
    from ...playback.tools.show import Shown

_MOST_COLUMNS, _MOST_LINES = 6, 80


@flag("field", "PATTERN", "The fields to show. May be repeated.", multiple=True)
@flag("from", "FRAME", "Default 0.", type=INT)
@flag("to", "FRAME", "Default: the last.", type=INT)
@flag("out", "FILE", "A .csv with every frame, or a plot as a .png.")
@options.game
@options.recording
def run(
    field: tuple[str, ...],
    first: int | None,
    to: int | None,
    out: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Show the values of fields over time. Only a slim recording needs the game."""
    from ...playback.tools.show import RecordedValues

    source = recording_path(options.take_recording(flags))
    path = None if out is None else options.out_path(out, "", "a file's name, such as health.csv")
    if path and path.suffix.lower() not in (".csv", ".png"):
        raise UsageError(f"-out must end in .csv or .png, and is {out!r}.")
    settings = partial(options.settings, **flags)
    with progress_bar() as bar, contextlib.closing(RecordedValues(source, settings, bar)) as values:
        shown = values.show(field, first, to)
    if path:
        _export(shown, source, path)
    print_result(to_json(shown, path) if as_json else to_text(shown, path), is_compact=not path)


def _export(shown: Shown, source: Path, path: Path) -> None:
    from ...playback.file.destination import exported
    from ...playback.tools.plot import plot
    from ...playback.tools.spreadsheet import spreadsheet

    rows = ([frame, *(_cell(values, x) for x in shown.fields)] for frame, values in shown.rows)
    is_plot = path.suffix.lower() == ".png"
    data = plot(shown) if is_plot else spreadsheet(["frame", *shown.fields], rows)
    with exported(source, path) as draft:
        draft.write_bytes(data)


def _cell(values: dict[str, object], field: str) -> object:
    """Only an absent field gets an empty cell."""
    value = values.get(field, "")
    return "None" if value is None else json_view.value(value)


def to_text(shown: Shown, path: Path | None) -> str:
    fields, first, last = shown.fields, shown.rows[0].frame, shown.rows[-1].frame
    what = f"{count(len(fields), 'field')} of {shown.recording}, frames {first} to {last}"
    if path:
        return f"Wrote {what}, to {shown_path(path)}"
    head, *rows = (_by_frame if len(fields) <= _MOST_COLUMNS else _by_change)(shown)
    hidden, half = max(0, len(rows) - _MOST_LINES), _MOST_LINES // 2
    lines = [*_aligned([head, *rows[:half], *rows[half + hidden :]])]
    if hidden:
        more = f"{hidden:,} more, which -from and -to, -out=FILE.csv or -json will show"
        lines.insert(half + 1, f"  ... {more}")
    return "\n".join([f"Changes to {what}", *lines])


def _by_frame(shown: Shown) -> Iterator[Sequence[object]]:
    from ...playback.tools.show import changes

    yield "frame", *shown.fields
    first = shown.rows[0].frame
    for frame in (first, *(n for n, _ in groupby(changes(shown.rows), attrgetter("frame")))):
        values = shown.rows[frame - first].values
        yield frame, *(values.get(field, ABSENT) for field in shown.fields)


def _by_change(shown: Shown) -> Iterator[Sequence[object]]:
    from ...playback.tools.show import changes

    yield "frame", "field", "value"
    frame, values = shown.rows[0]
    yield from ((frame, Text(x), values[x]) for x in shown.fields if x in values)
    yield from ((each.frame, Text(each.field), each.after) for each in changes(shown.rows))


def _aligned(rows: list[Sequence[object]]) -> Iterator[str]:
    texts = [[*map(str, rows[0])], *([*map(short_value, row)] for row in rows[1:])]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    for frame, *cells in texts:
        rest = (cell.ljust(width) for cell, width in zip(cells, widths[1:], strict=True))
        yield f"  {frame.rjust(widths[0])}   {'   '.join(rest)}".rstrip()


def to_json(shown: Shown, path: Path | None) -> dict[str, Any]:
    found = {"result": "ok", "game": shown.game, "recording": shown.recording}
    span = {"from": shown.rows[0].frame, "to": shown.rows[-1].frame, "fields": shown.fields}
    if path:
        return found | span | {"out": shown_path(path)}
    rows = [
        {"frame": frame, "values": {name: json_view.value(each) for name, each in values.items()}}
        for frame, values in shown.rows
    ]
    return found | span | {"rows": rows}
