"""Replays a golden recording."""

import contextlib
from dataclasses import replace
from pathlib import Path

from ....engine import UsageError
from ....playback.diagnosis.explain import explain
from ....playback.model.results import Result
from ....playback.model.settings import Settings
from ....playback.tools.golden import GoldenResult, replay_golden
from ..values import Failure, Outcome, Reply, Task, no_progress, playback_settings
from .failures import of_crash, of_replay

_IF_MEANT = "If the change was meant, run sim update; if not, undo it."


def golden_step(task: Task, folder: Path) -> Reply:
    settings = playback_settings(task, folder)
    return golden_reply(replay_golden(settings), settings)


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
