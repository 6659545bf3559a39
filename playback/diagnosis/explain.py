"""`sim explain`: the line and the cause of a recording's divergence."""

from dataclasses import dataclass

from ..model.results import Result, Tell, Verdict
from ..model.settings import Settings
from ..run.preparation import prepare
from .causes import Cause
from .experiments.lab import opened
from .failures import is_crash_in_draw
from .provocation import (
    as_in_playback,
    first_failure,
    nothing_fails,
    provoke_until_failure,
    replay_unchanged,
)
from .verdict import diagnose


@dataclass(frozen=True, slots=True)
class Explained:
    #: The replay that failed.
    replay: Result
    #: The condition under which it did, if a plain playback does not.
    condition: str | None = None
    #: None for a crash that comes on every replay.
    cause: Cause | None = None

    @property
    def result(self) -> Verdict:
        return "diverged" if self.cause else self.replay.result


def explain(settings: Settings, tell: Tell) -> Explained:
    settings = prepare(settings)
    with opened(settings, tell) as lab:
        given = as_in_playback(lab)
        unchanged = replay_unchanged(lab, given)
        rows = provoke_until_failure(lab, given, unchanged)
        plain, row = unchanged.result, first_failure(rows)
        if row is None and plain.crash:
            return Explained(plain)
        if row is None or row.failed is None or row.under is None:
            raise nothing_fails(plain, rows, "explain")
        if is_crash_in_draw(row.failed, settings.game.abilities):
            return Explained(row.failed, row.condition)
        diagnosis = diagnose(lab, row.failed, row.under, is_provoked=row.condition is not None)
        return Explained(row.failed, row.condition, diagnosis.cause)
