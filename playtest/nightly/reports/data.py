"""results.json, which is also what `-json` prints."""

from dataclasses import asdict
from typing import Any

from ...bots.views import data as bot_data
from ...bots.views import non_empty
from ..ledger import Done
from ..summary import Bug, LevelRow, Night
from .words import search_page


def as_data(night: Night) -> dict[str, Any]:
    numbers: dict[str, list[int]] = {}
    for number, bug in enumerate(night.bugs):
        for job in bug.jobs:
            numbers.setdefault(job.name, []).append(number)
    return {
        "result": night.result,
        "game": night.plan.target.game,
        "frames": night.frames,
        "frames_played": sum(done.outcome.frames_played for done in night.results),
        "finished": night.is_finished,
        "started": night.plan.started,
        "seconds": night.seconds,
        "seed": night.plan.seed,
        "seeds": night.seeds,
        "out": night.folder,
        "failures": [*map(_bug, night.bugs)],
        "fixed": [known.title for known in night.fixed],
        "rows": [*map(_row, night.rows)],
        "jobs": [_job(done, numbers.get(done.job.name)) for done in night.results],
        **non_empty(warnings=night.warnings),
    }


def _bug(bug: Bug) -> dict[str, Any]:
    failure = bug.failure
    head, *rows = failure.table or [()]
    return non_empty(
        kind=failure.kind,
        title=failure.title,
        frame=failure.frame,
        condition=failure.condition,
        cause=failure.cause and failure.cause.partition(":")[0],
        commit=failure.commit and failure.commit[0],
        advice=failure.advice,
        **(asdict(failure.place) if failure.place else {}),
        origin=failure.origin and asdict(failure.origin),
        table=[dict(zip(head, row, strict=True)) for row in rows] or None,
        details=failure.details,
        steps=failure.steps,
        new=bug.is_new,
        jobs=[job.name for job in bug.jobs],
        command=bug.command,
        recording=bug.files.get("recording"),
        shrunk=bug.files.get("shrunk.simrec"),
        pack=bug.files.get("bug.zip"),
        picture=bug.files.get("frame.png"),
        notes=bug.notes,
    )


def _row(row: LevelRow) -> dict[str, Any]:
    return non_empty(
        kind=row.kind,
        name=row.name,
        status=row.status,
        passed=row.passed,
        jobs=len(row.results),
        frames=row.frames,
        seconds=row.seconds,
    )


def _job(done: Done, failures: list[int] | None) -> dict[str, Any]:
    job, outcome, reach = done.job, done.outcome, done.outcome.reach
    return non_empty(
        name=job.name,
        kind=job.kind,
        level=job.level.name,
        seed=reach.seed if reach else job.seed,
        status=outcome.status,
        frames=outcome.frames,
        seconds=outcome.seconds,
        failures=failures,
        notes=outcome.notes,
        workers=outcome.workers,
        bot=outcome.bot and bot_data(outcome.bot),
        picture=done.picture,
        coverage=reach and _tally(*reach.functions) | {"lines": _tally(*reach.lines)},
        resumed=reach and reach.resumed,
        report=search_page(done),
    )


def _tally(reached: int, total: int) -> dict[str, Any]:
    return {"reached": reached, "total": total}
