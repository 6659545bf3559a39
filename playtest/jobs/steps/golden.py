"""Replays a golden recording."""

import contextlib
import time
from dataclasses import replace
from pathlib import Path

from ....engine import UsageError
from ....playback.diagnosis.experiments.lab import DeadlineError
from ....playback.diagnosis.explain import explain
from ....playback.model.results import Result
from ....playback.model.settings import Settings
from ....playback.tools.bisect import bisect
from ....playback.tools.golden import GoldenResult, replay_golden
from ..values import Failure, Outcome, Reply, Task, no_progress, playback_settings
from .failures import of_crash, of_replay

_IF_MEANT = "If the change was meant, run sim update; if not, undo it."
_EDITS = ("code-changed", "outside-file")
_BISECT_SHARE = 1 / 4  # of a job's time


def golden_step(task: Task, folder: Path) -> Reply:
    settings = playback_settings(task, folder)
    reply = golden_reply(replay_golden(settings), settings)
    failures = tuple(_with_commit(each, task, settings) for each in reply.outcome.failures)
    return replace(reply, outcome=replace(reply.outcome, failures=failures))


def _with_commit(failure: Failure, task: Task, settings: Settings) -> Failure:
    """Adds the commit that changed the run, unless the game differs from itself."""
    if failure.kind == "desync" and not (failure.cause or "").startswith(_EDITS):
        return failure
    deadline = time.monotonic() + task.target.job_timeout * _BISECT_SHARE

    def stop_if_late(*_: object) -> None:
        if time.monotonic() > deadline:
            raise DeadlineError

    try:
        found = bisect(settings, None, "HEAD", stop_if_late, Path(task.job.recording or ""))
    except (DeadlineError, UsageError):  # above all, there is no history to search
        return failure
    if not found.culprit:
        return failure
    commit, doubt = found.culprit.commit, ", or one just before it" * bool(found.doubtful)
    marks = (f"commit {commit.id}",) if failure.marks == ("code-changed",) else failure.marks
    return replace(failure, commit=(commit.id, commit.subject + doubt), marks=marks)


def golden_reply(golden: GoldenResult, settings: Settings) -> Reply:
    run, path = golden.run, settings.playback
    notes = (golden.note,) if golden.note else ()
    outcome = Outcome(
        status=golden.status, frames=run.frames, frames_played=run.frames, notes=notes
    )
    if golden.status != "failed":
        return Reply(outcome)
    assert path
    if golden.fresh:
        path.write_bytes(golden.fresh)
    settings = replace(settings, unstored=golden.unstored)
    failure = of_crash(run.crash) if run.crash else explained(settings, run)
    if failure.marks == ("code-changed",):
        failure = replace(failure, advice=_IF_MEANT)
    return Reply(replace(outcome, failures=(failure,)), {"recording": path.read_bytes()})


def explained(settings: Settings, diverged: Result) -> Failure:
    """Searches for the divergence's cause. The failure has none if it does not recur."""
    with contextlib.suppress(UsageError):
        found = explain(settings, no_progress)
        if found.cause:
            return of_replay(found.replay, found.cause, found.condition)
    return replace(of_replay(diverged, None, None), needs_job=True)
