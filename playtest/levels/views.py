"""Grades as a table, a contact sheet, JSON and plain lines."""

import contextlib
from pathlib import Path
from typing import Any

from PIL import Image

from ...engine.wording import duration, printable, some
from ...playback.tools.spreadsheet import spreadsheet
from ..bots import views as bots
from ..markup import Html, badge, document, header, tag
from .grades import RATINGS, Grade, Grades

TABLE, PAGE = "levels.csv", "index.html"
_MAX_CARDS = 2000  # for each result
_NAMED = 20


def _columns(grade: Grade) -> dict[str, object]:
    bot = grade.bot
    own: dict[str, object] = {
        "level": grade.level,
        "result": grade.result,
        "reason": "; ".join(grade.reasons),
        "status": bot and bot.status,
        "progress": bot and bot.progress,
        "seconds": bot and bot.seconds,
        "jumps": bot and bot.jumps,
        "difficulty": bot and bot.difficulty,
        "planning_seconds": bot and bot.planning and bot.planning.seconds,
        "picture": grade.picture,
        "recording": grade.recording,
    }
    return own | {f"game_{k}" if k in own else k: v for k, v in grade.measures.items()}


def table(grades: Grades) -> bytes:
    rows = [*map(_columns, grades.levels)]
    heads = [*dict.fromkeys(key for row in rows for key in row)] or ["level", "result"]
    cells = (map(_on_one_line, map(row.get, heads)) for row in rows)
    return spreadsheet(map(_on_one_line, heads), cells)


def _on_one_line(value: Any) -> Any:
    return " ".join(printable(value).split()) if isinstance(value, str) else value


def tally(grades: Grades) -> str:
    counts = ", ".join(f"{grades.count(rating)} {rating}" for rating in reversed(RATINGS))
    return counts + ", and not finished" * (not grades.is_finished)


def sheet(grades: Grades, folder: Path) -> str:
    link = tag("a", TABLE, href=TABLE)
    about = f"{len(grades.levels):,} levels", duration(grades.seconds), link
    top = header(grades.result, ("sim levels · ", tag("code", grades.game)), tally(grades), about)
    style, sections = f"--card-width: {_card_width(grades, folder)}px", []
    for rating in RATINGS:
        if chosen := [grade for grade in grades.levels if grade.result == rating]:
            cards = tag("div.sheet", map(_card, chosen[:_MAX_CARDS]), style=style)
            rest = tag("p", f"The rest are in {TABLE}.") if chosen[_MAX_CARDS:] else None
            sections.append(tag("section", tag("h2", rating), cards, rest, id=rating.lower()))
    body = tag("body", top, tag("main", sections))
    return document(f"{tally(grades)} · {grades.game}", body, "'self' file:")


def _card_width(grades: Grades, folder: Path) -> int:
    """A side-scroller's picture is long and low."""
    name = next((grade.picture for grade in grades.levels if grade.picture), "")
    with contextlib.suppress(OSError), Image.open(folder / name) as picture:
        return 480 if picture.width > 2 * picture.height else 200
    return 200


def _card(grade: Grade) -> Html:
    picture = tag("img", src=grade.picture, alt=f"The map of {grade.level}", loading="lazy")
    bot, facts = grade.bot, list[Html | str]()
    if bot and bot.difficulty is not None:
        facts.append(f"{bot.seconds:.1f} s · difficulty {bot.difficulty} · ")
    if grade.recording:
        facts.append(tag("a", "recording", href=grade.recording))
    reasons = (tag("p", reason) for reason in grade.reasons)
    words = tag("div", tag("h3", badge(grade.result), grade.level), reasons, tag("small", facts))
    return tag("article", tag("a", picture, href=grade.picture) if grade.picture else None, words)


def data(grades: Grades) -> dict[str, Any]:
    return {
        "result": grades.result,
        "game": grades.game,
        "out": grades.folder,
        "seconds": grades.seconds,
        "counts": {rating: grades.count(rating) for rating in reversed(RATINGS)},
        "levels": [*map(_level, grades.levels)],
    }


def _level(grade: Grade) -> dict[str, Any]:
    found: dict[str, Any] = {"level": grade.level, "result": grade.result, "reasons": grade.reasons}
    more = {"measures": grade.measures, "picture": grade.picture, "recording": grade.recording}
    found |= {key: value for key, value in more.items() if value}
    return found | (bots.data(grade.bot) if grade.bot else {})


def line(grade: Grade) -> str:
    reasons = f": {'; '.join(grade.reasons)}" if grade.reasons else ""
    return f"  {grade.result:6} {grade.level}{reasons}"


def summary(grades: Grades) -> str:
    failed = tuple(grade.level for grade in grades.levels if grade.result == "Failed")
    lines = [f"{grades.result.upper()} {tally(grades)}, in {duration(grades.seconds)}"]
    lines += [f"  Failed: {some(failed, _NAMED)}"] * bool(failed)
    return "\n".join([*lines, f"report: {grades.folder}/{PAGE} and {TABLE}"])
