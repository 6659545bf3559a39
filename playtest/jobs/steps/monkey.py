"""The steps of a monkey job, which records a run and checks it, and the canary that tests them."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ....playback.diagnosis.check import CheckOptions, check, record_monkey
from ....playback.diagnosis.conditions import CONDITIONS
from ....playback.diagnosis.experiments import lab as labs
from ....playback.diagnosis.experiments.experiment import ExperimentPlan
from ....playback.diagnosis.provocation import UNCHANGED
from ....playback.diagnosis.rates.rate_test import RateOptions
from ....playback.diagnosis.restoring.sync_test import SyncOptions
from ....playback.diagnosis.run_conditions import RunConditions
from ....playback.file.recording import Recording
from ....playback.model.results import Result
from ....playback.model.settings import Settings
from ....playback.run.preparation import prepare
from ....playback.tools.golden import judge_foreign
from ..values import (
    Failure,
    Job,
    Outcome,
    Reply,
    Task,
    failed,
    no_progress,
    on_level,
    playback_settings,
    settings_of,
)
from .failures import of_crash, of_replay
from .golden import golden_reply

_POINTS = 100  # in a plot
_CONFIRMATIONS = 2  # replays: a frame that is slow only once was slowed by the machine
_SLOWEST = 10
_CANARY_FRAME, _CANARY_FIELD = 17, "canary_feather"
_CANARY_GAME = f"""
import random


class Canary:
    def __init__(self, setup):
        self.canary_age, self.{_CANARY_FIELD} = 0, 0.0

    def update(self, inputs, dt):
        self.canary_age += 1
        if self.canary_age == {_CANARY_FRAME}:
            self.{_CANARY_FIELD} = random.SystemRandom().random()
"""


def record_step(task: Task, folder: Path) -> Reply:
    settings = prepare(monkey_settings(task, folder))
    with labs.opened(settings, no_progress) as lab:
        made = record_monkey(lab, is_metered=True)
        run, costs = made.result, made.findings.costs
        set_up = settings.game.abilities.set_up_frames
        seconds = [0.0] * set_up + [*costs.seconds[set_up:]]
        failures = _faults(run)
        if not run.divergence and (budget := task.target.frame_budget):
            failures += _slow(lab, made, seconds, budget)
        if run.divergence:  # in the recording that leads through the menus
            return Reply(Outcome().with_failures(failures), {"recording": task.recording or b""})
        outcome = Outcome(
            frames=run.frames,
            frames_played=run.frames,
            notes=run.warnings,
            frame_times=plotted(seconds, 1e3),
            memory=plotted(costs.memory, 1e-6),
        ).with_failures(failures)
        is_there = made.recording.exists()
        return Reply(outcome, {"recording": made.recording.read_bytes()} if is_there else {})


def monkey_settings(task: Task, folder: Path) -> Settings:
    job, level = task.job, task.job.level
    if level.playback:
        settings = playback_settings(task, folder)
        assert settings.playback and job.frames
        with contextlib.closing(Recording(settings.playback)) as way:
            frames = way.inputs + job.frames
        steering = replace(settings.steering, seed=job.seed)
        return replace(settings, monkey=True, frames=frames, steering=steering)
    settings = replace(settings_of(task.target), monkey=True, frames=job.frames, seed=job.seed)
    return on_level(settings, level)


def plotted(values: Sequence[float], scale: float) -> tuple[float, ...]:
    span = len(values) // _POINTS + 1
    spans = (values[at : at + span] for at in range(0, len(values), span))
    return tuple(round(max(each) * scale, 3) for each in spans)


def _faults(run: Result) -> list[Failure]:
    if run.divergence:
        advice = "The recorded way through the menus no longer matches. See sim update."
        return [replace(of_replay(run, None, None), advice=advice)]
    return [of_crash(run.crash)] if run.crash else []


def _slow(
    lab: labs.Lab, made: labs.ExperimentOutcome, seconds: list[float], budget: float
) -> list[Failure]:
    given = RunConditions(hash_seed=lab.hash_seed)
    settings = replace(lab.settings, monkey=False, frames=len(seconds) or None)
    for _ in range(_CONFIRMATIONS):
        if max(seconds, default=0) * 1e3 > budget:
            plan = ExperimentPlan(given, playback=made.recording, compare=False, is_metered=True)
            seconds = [*map(min, seconds, lab.run_one(plan, settings).findings.costs.seconds)]
    slow = sorted((-each, n) for n, each in enumerate(seconds, 1) if each * 1e3 > budget)
    if not slow:
        return []
    rows = ((str(frame), f"{-1e3 * each:.1f}") for each, frame in slow[:_SLOWEST])
    return [
        Failure(
            kind="slow",
            title=f"Frames take up to {-1e3 * slow[0][0]:.1f} ms, and the budget is {budget:g} ms",
            marks=("slow",),
            frame=slow[0][1],
            table=(("frame", "ms"), *rows),
            details=f"{len(slow):,} of {len(seconds):,} frames were over it in each of three runs.",
        )
    ]


def check_step(task: Task, folder: Path) -> Reply:
    """Replays a run under `sim check`'s conditions, up to any crash, which is already reported."""
    settings = replace(playback_settings(task, folder), frames=task.job.frames)
    target = task.target
    found = check(settings, CheckOptions(target.skip, target.sync, target.rates), no_progress)
    row = found.first_failure
    outcome = Outcome(frames_played=found.replays * found.run.frames)
    if not (row and row.failed):
        return Reply(outcome)
    if row.name == UNCHANGED and row.failed.divergence and row.failed.foreign:
        return golden_reply(judge_foreign(settings, row.failed, folder), settings)
    failure = of_replay(row.failed, found.cause, None if row.name == UNCHANGED else row.name)
    failure = replace(failure, needs_job=row.under is None)  # no plain replay shows it
    return Reply(outcome.with_failures([failure]))


def canary_step(task: Task, folder: Path) -> Reply:
    """Checks that the monkey steps catch a planted desync.

    It keeps the game's ignore patterns, since one that covers every field would hide all desyncs.
    """
    (folder / "canary.py").write_text(_CANARY_GAME, "utf-8")
    target = replace(
        task.target,
        game=f"{folder / 'canary.py'}:Canary",
        is_environment=False,
        cwd=None,
        keys=None,
        frame_budget=None,
        sync=SyncOptions(),
        rates=RateOptions(),
        skip=tuple(condition.kind for condition in CONDITIONS),
    )
    job = Job(kind="monkey", seed=1, frames=_CANARY_FRAME + 3)
    recording = record_step(Task("record", job, target), folder).files.get("recording")
    found = check_step(Task("check", job, target, recording), folder) if recording else None
    failures = found.outcome.failures if found else ()
    caught = [(each.frame, each.table[1:] and each.table[1][0]) for each in failures]
    if caught == [(_CANARY_FRAME, _CANARY_FIELD)]:
        return Reply(Outcome())
    details = (
        f"{_CANARY_FIELD} differs on frame {_CANARY_FRAME}, and what was found is "
        f"{caught or 'nothing'}.\n"
        "No pass of this night can be trusted. See that `ignore` does not cover every field."
    )
    return failed("canary", "The canary's planted desync was not caught", details)
