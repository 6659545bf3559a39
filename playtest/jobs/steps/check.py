"""Replays a monkey run, unchanged and under each of `sim check`'s conditions."""

from dataclasses import replace
from pathlib import Path

from ....playback.diagnosis.check import check
from ....playback.diagnosis.provocation import UNCHANGED
from ....playback.tools.golden import judge_foreign
from ..values import Outcome, Reply, Task
from .failures import of_replay
from .golden import reply_for
from .settings import playing, untold


def check_step(task: Task, folder: Path) -> Reply:
    """Replays a run under `sim check`'s conditions, up to any crash, which is already reported."""
    settings = replace(playing(task, folder), frames=task.job.frames)
    found = check(settings, task.target.skip, untold)
    row = found.first_failure
    replays = sum(each.replays for each in found.rows)
    outcome = Outcome(frames_played=replays * found.run.frames)
    if not (row and row.failed):
        return Reply(outcome)
    if row.name == UNCHANGED and row.failed.divergence and row.failed.foreign:
        return reply_for(judge_foreign(settings, row.failed, folder), settings)
    failure = of_replay(row.failed, found.cause, None if row.name == UNCHANGED else row.name)
    return Reply(replace(outcome, status="failed", failures=(failure,)))
