"""`sim explain`: the line and the cause of a recording's divergence."""

import contextlib
from dataclasses import dataclass

from ...engine import UsageError
from ..experiments.circumstances import Circumstances
from ..experiments.lab import Lab, opened
from ..preparation import prepare
from ..progress import Tell
from ..recording import Recording
from ..results import Result, Verdict
from ..settings import Settings
from .causes import Cause
from .failures import failure_of, is_crash_in_draw
from .provocation import UNCHANGED, Row, provoke_until_failure, replay_unchanged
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
    settings, hash_seed = prepare(settings)
    with opened(settings, hash_seed, tell) as lab:
        plain, rows = find_failure(lab)
        row = next((row for row in rows if row.result == "failed"), None)
        if row is None and plain.crash:
            return Explained(plain)
        if row is None or row.failed is None or row.under is None:
            raise nothing_fails(plain, rows, "explain")
        condition = None if row.name == UNCHANGED else row.name
        if is_crash_in_draw(row.failed, settings.game.is_script):
            return Explained(row.failed, condition)
        verdict = diagnose(lab, row.failed, row.under, is_provoked=condition is not None)
        return Explained(row.failed, condition, verdict.cause)


def as_in_playback(lab: Lab) -> Circumstances:
    assert lab.settings.playback
    with contextlib.closing(Recording(lab.settings.playback, lab.settings.frames)) as recording:
        drawn = recording.header.drawn and (
            recording.may_end_in_crash or lab.settings.game.is_script
        )
    return Circumstances(hash_seed=lab.hash_seed, drawn=drawn)


def find_failure(lab: Lab) -> tuple[Result, list[Row]]:
    """A plain playback and, only if that does not fail, one under each condition."""
    given = as_in_playback(lab)
    plain = replay_unchanged(lab, given)
    if failure_of(plain.result):
        return plain.result, [Row(UNCHANGED, "failed", None, 1, plain.result, given)]
    return plain.result, provoke_until_failure(lab, given, plain)


def nothing_fails(plain: Result, rows: list[Row], verb: str) -> UsageError:
    tried = ", ".join(row.name for row in rows[1:] if row.result == "passed")
    mended = " The crash that it ends in no longer happens." * (plain.crash_outcome == "survived")
    return UsageError(
        f"There is nothing to {verb}: {plain.recording} does not fail, and nothing in it diverges "
        f"under any condition.{mended}\n"
        f"It matches unchanged, and with each of these changed: {tried}."
    )
