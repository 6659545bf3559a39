"""index.html. It has no script and loads nothing, so it works from a file or an attachment."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from ....engine.wording import duration
from ...markup import (
    Html,
    Series,
    badge,
    command_block,
    document,
    header,
    image,
    line_plot,
    steps_block,
    tag,
)
from ..summary import Bug, LevelRow, Night
from . import words

_LINKS = {"bug.zip": "pack", "shrunk.simrec": "shrunk recording", "recording": "whole recording"}
_MAX_LINES = 8
_MIN_SPAN = 4.0  # MB, so that noise does not fill a plot
_RUN = "from a run's first frame to its last"


def page(night: Night, folder: Path) -> str:
    game, headline = night.plan.target.game, words.headline(night)
    above = "sim nightly · ", tag("code", game), f" · {night.plan.started}"
    main = tag(
        "main", (tag("p.warning", each) for each in night.warnings), _sections(night, folder)
    )
    body = tag("body", header(night.result, above, headline, words.overview(night)), main)
    return document(f"{headline} · {game}", body, "data:")


def _sections(night: Night, folder: Path) -> Iterator[Html]:
    if night.plan.known is not None:
        yield tag("section", tag("h2", "Since last night"), _changes(night), id="changes")
    if night.bugs:
        cards = (_bug(number, bug, folder) for number, bug in enumerate(night.bugs, 1))
        yield tag("section", tag("h2", "Failures"), cards, id="failures")
    for kind, (title, head) in words.TABLES.items():
        if rows := [row for row in night.rows if row.kind == kind]:
            heads = tag("tr", (tag("th", each) for each in (head, *words.COLUMNS)))
            table = tag("table.rows", heads, (_row(night, row) for row in rows))
            maps = (_image(folder, row.shown.picture, f"The map of {row.name}") for row in rows)
            yield tag("section", tag("h2", title), table, tag("div.maps", maps), id=kind)
    levels = dict.fromkeys(row.name for row in night.rows if row.kind in ("monkey", "restarts"))
    if plots := [*filter(None, (_plots(night, level) for level in levels))]:
        yield tag("section", tag("h2", "Frame time and memory"), plots, id="plots")


def _changes(night: Night) -> Html:
    found = [
        tag("li", badge("new"), tag("a", bug.failure.title, href=f"#failure-{number}"))
        for number, bug in enumerate(night.bugs, 1)
        if bug.is_new
    ]
    found += (tag("li", badge("fixed"), known.title) for known in night.fixed)
    found += (tag("li", badge("not run"), known.title) for known in night.untried)
    return tag("ul.changes", found) if found else tag("p", "Nothing is new, and nothing is fixed.")


def _bug(number: int, bug: Bug, folder: Path) -> Html:
    failure = bug.failure
    facts = {"in": words.jobs(bug), **words.facts(failure)}
    terms = [
        (tag("dt", name), tag("dd", tag("code", text) if name in ("line", "from") else text))
        for name, text in facts.items()
    ]
    head, *rows = failure.table or [()]
    cells = [tag("tr", (tag("td", each) for each in row)) for row in rows]
    table = tag("table.values", tag("tr", (tag("th", each) for each in head)), cells)
    present = (name for name in _LINKS if name in bug.files)
    names = _LINKS | ({"recording": "shrunk recording"} if failure.steps else {})
    links = (tag("a", names[name], href=quote(bug.files[name])) for name in present)
    is_open = "" if failure.kind in ("bot", "test", "assert", "nan") else None
    details = tag("details", tag("summary", "Details"), tag("pre", failure.details), open=is_open)
    steps = steps_block(failure.steps) if failure.steps else None
    parts = [tag("dl", terms), table if rows else None, steps]
    parts += [details] * bool(failure.details)
    return tag(
        "article.failure",
        tag("h3", badge(failure.kind), badge("new") if bug.is_new else None, failure.title),
        tag(
            "div.beside",
            tag("div", parts),
            _image(folder, bug.files.get("frame.png"), "Where it fails"),
        ),
        command_block(bug.command),
        tag("p.links", links, (tag("span", note) for note in bug.notes)),
        id=f"failure-{number}",
    )


def _image(folder: Path, name: str | None, description: str) -> Html | None:
    with contextlib.suppress(OSError):
        return image((folder / name).read_bytes(), "png", description) if name else None
    return None


def _row(night: Night, row: LevelRow) -> Html:
    jobs = {done.job for done in row.results}
    links = (
        tag("a", bug.failure.kind, href=f"#failure-{number}")
        for number, bug in enumerate(night.bugs, 1)
        if not jobs.isdisjoint(bug.jobs)
    )
    search = words.search_page(row.shown)
    name = tag("a", row.name, href=quote(search)) if search else row.name
    return tag(
        "tr",
        tag("td", name, (tag("small", note) for note in words.notes(row)[:3])),
        tag("td", f"{row.passed}/{len(row.results)}"),
        tag("td", badge(row.status), links),
        tag("td", f"{row.frames:,}"),
        tag("td", duration(row.seconds)),
    )


def _plots(night: Night, level: str) -> Html | None:
    results = {row.kind: row.results for row in night.rows if row.name == level}
    played = [done.outcome for done in results.get("monkey", ())]
    soak = [done.outcome for done in results.get("restarts", ())]
    found = [
        _time_plot([each.frame_times for each in played], night.plan.target.frame_budget),
        _memory_plot([each.memory for each in played]),
        _memory_plot([each.memory for each in soak], f"over {night.plan.restarts:,} restarts"),
    ]
    return tag("div.level", tag("h3", level), tag("div.plots", found)) if any(found) else None


def _time_plot(series: Series, budget: float | None) -> Html | None:
    """Plots frame times, with a line for the budget if that is near."""
    if not (lines := _highest(series)):
        return None
    peak = max(lines[0])
    limit = budget if budget and budget < 3 * peak else None
    extent = f"at most {peak:,.{1 if peak >= 1 else 2}f} ms"
    return line_plot(
        "Frame time", extent, _RUN, lines, (0, 1.1 * max(peak, limit or 0) or 1), limit
    )


def _memory_plot(series: Series, across: str = _RUN) -> Html | None:
    """The axis does not start at zero, where Python's own size would hide a leak."""
    if not (lines := _highest(series)):
        return None
    low, high = min(map(min, lines)), max(lines[0])
    span = max(high - low, _MIN_SPAN)
    extent = f"{low:,.1f} to {high:,.1f} MB"
    return line_plot("Memory", extent, across, lines, (low - span / 10, low + 1.1 * span))


def _highest(series: Series) -> Series:
    return sorted((line for line in series if line[1:]), key=max, reverse=True)[:_MAX_LINES]
