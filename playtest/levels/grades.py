"""A level's grade, from what its job has found."""

import json
from dataclasses import dataclass, field
from typing import Literal

from ..bots.measures import Value
from ..bots.report import Report
from ..jobs.values import Failure, Reply

Rating = Literal["Passed", "Check", "Failed"]
RATINGS: tuple[Rating, ...] = ("Failed", "Check", "Passed")

_PREFIXES = {
    "level": "did not generate",
    "FAILED_UNREACHABLE": "cannot be finished",
    "FAILED_STUCK": "not proved, as the bot is stuck",
    "FAILED_TIMEOUT": "not proved in time",
    "desync": "its recording does not replay",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Grade:
    level: str
    result: Rating
    reasons: tuple[str, ...] = ()
    bot: Report | None = None
    measures: dict[str, Value] = field(default_factory=dict)
    #: Paths within the output folder.
    picture: str | None = None
    recording: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Grades:
    game: str
    folder: str
    levels: tuple[Grade, ...]
    seconds: float
    is_finished: bool

    @property
    def result(self) -> Literal["passed", "failed", "unfinished"]:
        has_failed = any(grade.result == "Failed" for grade in self.levels)
        return "failed" if has_failed else "passed" if self.is_finished else "unfinished"

    def count(self, rating: Rating) -> int:
        return sum(grade.result == rating for grade in self.levels)


def grade(level: str, reply: Reply) -> Grade:
    own, report = json.loads(reply.files.get("measures", b"{}")), reply.outcome.bot
    failed = [*own.get("failed", ()), *(_reason(each, report) for each in reply.outcome.failures)]
    to_check = own.get("check", ())
    return Grade(
        level=level,
        result="Failed" if failed else "Check" if to_check else "Passed",
        reasons=(*failed, *to_check),
        bot=report,
        measures=own.get("values", {}),
    )


def _reason(failure: Failure, report: Report | None) -> str:
    if failure.kind == "bot" and report:
        first, *rest = failure.details.splitlines()
        return f"{_PREFIXES[report.status]}: {'; '.join([*rest, first])}"
    place = f", at {failure.place.file}:{failure.place.line}" if failure.place else ""
    is_set_up = failure.frame == 0 and failure.kind != "desync"
    prefix = _PREFIXES.get("level" if is_set_up else failure.kind, failure.kind)
    return f"{prefix}: {failure.title}{place}"
