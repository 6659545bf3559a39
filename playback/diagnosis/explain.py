"""`sim explain`: the line and the cause of a recording's divergence."""

from dataclasses import dataclass

from ..model.results import Result, StatusCallback, Verdict
from ..model.settings import Settings
from ..run.preparation import prepare
from . import provocation
from .causes import Cause
from .experiments.lab import opened
from .failures import is_crash_in_draw
from .verdict import diagnose


@dataclass(frozen=True, slots=True)
class Explained:
    #: The replay that failed.
    replay: Result
    #: The condition under which it failed, if a plain playback does not fail.
    condition: str | None = None
    #: None for a crash that comes on every replay.
    cause: Cause | None = None

    @property
    def result(self) -> Verdict:
        return "diverged" if self.cause else self.replay.result


def explain(settings: Settings, on_status: StatusCallback) -> Explained:
    settings = prepare(settings)
    with opened(settings, on_status) as lab:
        given = provocation.as_in_playback(lab)
        unchanged = provocation.replay_unchanged(lab, given)
        rows = provocation.provoke_until_failure(lab, given, unchanged)
        plain, row = unchanged.result, provocation.first_failure(rows)
        if row is None and plain.crash:
            return Explained(plain)
        if row is None or row.failed is None:
            raise provocation.nothing_fails(plain, rows, "explain")
        if is_crash_in_draw(row.failed, settings.game.abilities):
            return Explained(row.failed, row.condition)
        return Explained(row.failed, row.condition, diagnose(lab, row)[0])
