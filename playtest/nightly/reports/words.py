"""The wording that all the reports share."""

from ....engine.wording import count, duration, some
from ...bots.views import figures
from ...explore.folder import PAGE
from ...jobs.values import Failure
from ..ledger import Done, search_folder
from ..summary import Bug, LevelRow, Night

#: For each kind of row: its table's title, and the header of its first column.
TABLES = {
    "monkey": ("Levels", "level"),
    "explore": ("Searches", "level"),
    "golden": ("Golden recordings", "recording"),
    "test": ("Gameplay tests", "test"),
    "bot": ("Bots", "level"),
    "restarts": ("Restarts", "level"),
    "recheck": ("Last night's failures, run again", "job"),
}

COLUMNS = ("passes", "status", "frames", "duration")
_JOBS_NAMED = 3


def failures(night: Night) -> str:
    """How many there are, or nothing for none."""
    found = count(len(night.bugs), "failure") + " so far" * (not night.is_finished)
    return found if night.bugs else ""


def headline(night: Night) -> str:
    return ": ".join(filter(None, (night.result.capitalize(), failures(night))))


def seeds(night: Night) -> str:
    found = night.seeds or [night.plan.seed]
    return f"seeds {found[0]} to {found[-1]}" if found[1:] else f"seed {found[0]}"


def overview(night: Night) -> tuple[str, ...]:
    row = next((row for row in night.rows if row.kind == "canary"), None)
    canary = "canary " + ("not yet run" if row is None else "caught" if row.passed else "missed")
    return night.tally, f"{night.frames:,} frames", duration(night.seconds), seeds(night), canary


def jobs(bug: Bug) -> str:
    return some(tuple(job.name for job in bug.jobs), _JOBS_NAMED)


def notes(row: LevelRow) -> list[str]:
    report, reach = row.shown.outcome.bot, row.shown.outcome.reach
    if reach:
        functions, lines = (
            f"{part:,} of {total:,} {what} ({part / max(1, total):.0%})"
            for what, (part, total) in (("functions", reach.functions), ("lines", reach.lines))
        )
        resumed = f", from {count(reach.resumed, 'kept input')}" * bool(reach.resumed)
        return [f"reached {functions} and {lines} on seed {reach.seed}{resumed}", *row.notes]
    if report is None:
        return row.notes
    return [f"{report.status} after {report.seconds:.1f} s: {next(figures(report))}", *row.notes]


def search_page(done: Done) -> str | None:
    return f"{search_folder(done.job)}/{PAGE}" if done.outcome.reach else None


def facts(failure: Failure) -> dict[str, str]:
    place, origin = failure.place, failure.origin
    found = {
        "frame": None if failure.frame is None else str(failure.frame),
        "needs": failure.condition and f"one change from a plain playback: {failure.condition}",
        "commit": failure.commit and f"{failure.commit[0][:12]} {failure.commit[1]}",
        "cause": failure.cause,
        "line": place and f"{place.file}:{place.line}: {place.source}",
        "from": origin and f"{origin.file}:{origin.line}: {origin.source}",
        "cure": failure.advice,
    }
    return {name: text for name, text in found.items() if text}


def _table(failure: Failure) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*failure.table, strict=True)]
    return ["   ".join(map(str.ljust, row, widths)).rstrip() for row in failure.table]


def failure_lines(failure: Failure) -> list[str]:
    """Returns everything but the failure's title, as lines of text."""
    named = (f"{name}: {text}" for name, text in facts(failure).items())
    return [*_table(failure), *named, *failure.details.splitlines(), *failure.steps]
