"""The steps of a monkey job, which records a run and checks it, and the canary that tests them."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ....playback.diagnosis.check import record_monkey
from ....playback.diagnosis.experiments import lab as labs
from ....playback.diagnosis.experiments.experiment import ExperimentPlan
from ....playback.diagnosis.experiments.run_conditions import RunConditions
from ....playback.file.recording import Recording
from ....playback.model.results import Result
from ....playback.model.settings import Settings
from ....playback.run.preparation import prepare
from ..values import Failure, Outcome, Reply, Task
from .failures import of_crash, of_replay
from .settings import on_level, playing, settings_of, untold

_POINTS = 100  # in a plot
_CONFIRMATIONS = 2  # replays: a frame that is slow only once was slowed by the machine
_SLOWEST = 10


def record_step(task: Task, folder: Path) -> Reply:
    settings = prepare(monkey_settings(task, folder))
    with labs.opened(settings, untold) as lab:
        made = record_monkey(lab, is_metered=True)
        run, costs = made.result, made.findings.costs
        set_up = settings.game.abilities.set_up_frames
        seconds = [0.0] * set_up + [*costs.seconds[set_up:]]
        failures = [*_faults(run)]
        if not run.divergence and (budget := task.target.frame_budget):
            failures += _slow(lab, made, seconds, budget)
        if run.divergence:  # in the recording that leads through the menus
            outcome = Outcome(status="failed", failures=tuple(failures))
            return Reply(outcome, {"recording": task.recording or b""})
        outcome = Outcome(
            status="failed" if failures else "passed",
            failures=tuple(failures),
            frames=run.frames,
            frames_played=run.frames,
            notes=run.warnings,
            frame_times=plotted(seconds, 1e3),
            memory=plotted(costs.memory, 1e-6),
        )
        is_there = made.recording.exists()
        return Reply(outcome, {"recording": made.recording.read_bytes()} if is_there else {})


def monkey_settings(task: Task, folder: Path) -> Settings:
    job, level = task.job, task.job.level
    if level.playback:
        settings = playing(task, folder)
        assert settings.playback and job.frames
        with contextlib.closing(Recording(settings.playback)) as way:
            frames = way.inputs + job.frames
        steering = replace(settings.steering, seed=job.seed)
        return replace(settings, monkey=True, frames=frames, steering=steering)
    settings = replace(settings_of(task.target), monkey=True, frames=job.frames, seed=job.seed)
    return on_level(settings, level)


def plotted(values: Sequence[float], scale: float) -> tuple[float, ...]:
    stretch = len(values) // _POINTS + 1
    stretches = (values[at : at + stretch] for at in range(0, len(values), stretch))
    return tuple(round(max(each) * scale, 3) for each in stretches)


def _faults(run: Result) -> list[Failure]:
    if run.divergence:
        advice = "The recorded way through the menus no longer matches. See sim update."
        return [replace(of_replay(run, None, None), advice=advice)]
    return [of_crash(run.crash)] if run.crash else []


def _slow(
    lab: labs.Lab, made: labs.ExperimentOutcome, seconds: list[float], budget: float
) -> list[Failure]:
    plan = ExperimentPlan(conditions=RunConditions(hash_seed=lab.hash_seed), is_metered=True)
    settings = replace(lab.settings, monkey=False, frames=len(seconds) or None)
    for _ in range(_CONFIRMATIONS):
        if max(seconds, default=0) * 1e3 > budget:
            job = labs.ExperimentJob(plan=plan, playback=made.recording, compare=False)
            seconds = [*map(min, seconds, lab.run_one(job, settings).findings.costs.seconds)]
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
