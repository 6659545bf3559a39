"""The page of a search. It has no script and loads nothing, so it works from a file."""

from collections.abc import Iterator
from urllib.parse import quote

from ...engine.wording import count, duration, shown_path
from ...playback.model.command_lines import command_line
from ..markup import (
    Html,
    badge,
    command_block,
    document,
    header,
    image,
    line_plot,
    steps_block,
    tag,
)
from .values import Exploration, Finding, PlaceMap

_POINTS = 120  # in a plot
_TALLEST_MAP = 560  # pixels
_LARGEST_PLACE = 28  # pixels


def headline(found: Exploration) -> str:
    parts = [count(len(found.failures), "failure")] * bool(found.failures)
    if until := found.options.until:
        parts.append(f"{'reached' if found.reached else 'did not reach'} {until.text}")
    return "; ".join(parts) or "no failure was found"


def page(found: Exploration, game_flag: str) -> str:
    level = f" · level {found.level}" * (found.level is not None)
    above = "sim explore · ", tag("code", found.game), f"{level} · seed {found.seed}"
    facts = (
        f"{found.frames:,} frames in {duration(found.seconds)}",
        f"functions: {found.functions}",
        f"lines: {found.lines}",
        *["interrupted"] * found.is_interrupted,
    )
    style = {"ok": "passed", "interrupted": "unsure"}.get(found.result, "failed")
    warnings = (tag("p.warning", each) for each in found.warnings)
    main = tag("main", warnings, _sections(found, game_flag))
    title = headline(found)
    title = title[0].upper() + title[1:]
    body = tag("body", header(style, above, title, facts), main)
    return document(f"{title} · {found.game}", body, "data:")


def _sections(found: Exploration, game_flag: str) -> Iterator[Html]:
    if found.failures:
        cards = (_finding(each, game_flag) for each in found.failures)
        yield tag("section", tag("h2", "Failures"), cards, id="failures")
    if found.reached:
        yield tag("section", tag("h2", "Goal"), _finding(found.reached, game_flag), id="goal")
    plots = tag("div.level", tag("div.plots", _plots(found)))
    yield tag("section", tag("h2", "Code reached"), plots, id="code")
    if found.map:
        yield tag("section", tag("h2", "Places visited"), _map(found.map), id="map")
    if found.screens:
        cards = (
            tag(
                "article",
                image(each.jpeg, "jpeg", f"The screen on frame {each.frame}"),
                tag("div", tag("small", f"frame {each.frame:,}, after {duration(each.seconds)}")),
            )
            for each in found.screens
        )
        sheet = tag("div.sheet", cards, style="--card-width: 200px")
        yield tag("section", tag("h2", "Distinct screens"), sheet, id="screens")
    if found.unreached or found.unreached_lines:
        yield tag("section", tag("h2", "Never reached"), _unreached(found), id="unreached")


def _finding(finding: Finding, game_flag: str) -> Html:
    crash, shrunk = finding.crash, f", shrunk from {finding.first_frames:,}"
    facts = {
        "frame": f"{finding.frame:,}" + shrunk * (finding.first_frames > finding.frame),
        "found": f"after {duration(finding.seconds)}",
        "line": crash and crash.file and f"{crash.file}:{crash.line}, in {crash.function}",
        "details": finding.details,
    }
    terms = ((tag("dt", name), tag("dd", text)) for name, text in facts.items() if text)
    parts = (
        tag("dl", terms),
        steps_block(finding.step_lines()),
        tag("details", tag("summary", "Traceback"), tag("pre", crash.traceback)) if crash else None,
    )
    files = {"recording": finding.recording, "pack": finding.pack}
    links = (tag("a", name, href=quote(path.name)) for name, path in files.items() if path)
    return tag(
        "article.failure",
        tag("h3", None if finding.kind == "until" else badge(finding.kind), finding.title),
        tag("div.beside", tag("div", parts), image(finding.picture, "png", "Its last frame")),
        command_block(command_line(["sim", "view", shown_path(finding.recording), game_flag])),
        tag("p.links", links),
    )


def _plots(found: Exploration) -> Iterator[Html]:
    moments = [found.seconds * step / _POINTS for step in range(_POINTS + 1)]
    across = f"over {duration(found.seconds)}; the dashed line is all that was loaded"
    for title, tally, column in ("Functions", found.functions, 1), ("Lines", found.lines, 2):
        rows = ([x for x in found.history if x[0] <= moment + 1e-6] for moment in moments)
        values = [earlier[-1][column] if earlier else 0 for earlier in rows]
        scale = 0, 1.05 * tally.total or 1
        yield line_plot(title, str(tally), across, [values], scale, tally.total)


def _map(found: PlaceMap) -> Html:
    points = {(*place, 0)[:2]: frame for place, frame in found.places.items()}
    (left, right), (top, bottom) = ((min(axis), max(axis)) for axis in zip(*points, strict=True))
    width, height, last = right - left + 1, bottom - top + 1, max(1, *points.values())
    squares = (
        tag("rect", x=x, y=y, width=1, height=1, fill=f"hsl({220 - 190 * frame // last} 75% 52%)")
        for (x, y), frame in points.items()
    )
    widest = min(_LARGEST_PLACE * width, _TALLEST_MAP * width // height)
    picture = tag(
        "svg.places",
        squares,
        viewBox=f"{left} {top} {width} {height}",
        style=f"max-width: {widest}px",
        shape_rendering="crispEdges",
        role="img",
        aria_label=count(len(points), "place"),
    )
    ranges = f"across, {left * found.unit:g} to {(right + 1) * found.unit:g}"
    ranges += f"; downwards, {top * found.unit:g} to {(bottom + 1) * found.unit:g}" * (height > 1)
    colours = f"Blue is reached at the start of a run, and orange by frame {last:,}."
    caption = tag("code", found.fields), f": {ranges}. {colours}"
    return tag("figure.plot level", picture, tag("figcaption", caption))


def _unreached(found: Exploration) -> Html:
    names = sorted(
        {*found.unreached, *found.unreached_lines},
        key=lambda file: (-len(found.unreached.get(file, ())), file),
    )

    def listing(file: str) -> Html:
        functions, lines = found.unreached.get(file, ()), found.unreached_lines.get(file, ())
        title = f": {count(len(functions), 'function')}, and {count(len(lines), 'other line')}"
        return tag(
            "details",
            tag("summary", tag("code", file), title),
            tag("pre", "\n".join(f"{line:>5}  {name}" for line, name in functions)),
            tag("pre", "lines " + ", ".join(map(str, lines))) if lines else None,
            open="" if len(names) <= 3 else None,
        )

    return tag("div.level", map(listing, names))
