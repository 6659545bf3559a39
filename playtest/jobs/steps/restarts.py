"""Builds and plays one level many times in one process."""

from dataclasses import replace
from pathlib import Path

from ....playback.model.settings import Settings
from ....playback.process.launch import launch
from ....playback.process.supervisor import ChildProcess
from ....playback.tools.golden import run_with_overlay
from ..soak.leaks import Leak
from ..soak.restarts import Restarts, SoakResult
from ..values import Failure, Outcome, Reply, Task
from .failures import mark, of_crash, place_of
from .golden import explained
from .monkey import monkey_settings, plotted


def restarts_step(task: Task, folder: Path) -> Reply:
    """Records a run and repeats its input. If it crashes, the repeats stop a frame earlier."""
    path, count = folder / "run.simrec", task.job.restarts or 1
    settings = replace(monkey_settings(task, folder), render="no")
    first = run_with_overlay(replace(settings, record=path), folder)
    failures = [of_crash(first.crash)] if first.crash else []
    outcome = Outcome(frames=first.frames, frames_played=first.frames)
    if path.exists() and first.frames:
        replay = replace(settings, playback=path, monkey=False, frames=first.frames)
        found, soak = _soak(replay, count, folder)
        failures += found
        frames = first.frames * soak.runs
        outcome = Outcome(frames=frames, frames_played=frames, memory=plotted(soak.memory, 1e-6))
    files = {"recording": path.read_bytes()} if path.exists() else {}
    return Reply(outcome.with_failures(failures), files)


def _soak(settings: Settings, count: int, folder: Path) -> tuple[list[Failure], SoakResult]:
    child, uncompared = ChildProcess(within=folder), replace(settings, compare=False)
    launched = launch(uncompared, Restarts(count), child)
    if launched.result.crash and not launched.answer:  # another level hung or aborted first
        launched = launch(uncompared, Restarts(count, plays_others=False), child)
    run, soak, failures = launched.result, launched.answer or SoakResult(), []
    if run.crash:
        failure = of_crash(run.crash)
        details = f"It came in run {soak.runs:,} in one process.\n{failure.details}"
        failures.append(replace(failure, details=details, needs_job=True))
    if soak.divergence:
        failure = explained(settings, replace(run, divergence=soak.divergence, crash=None))
        lead = f"Run {soak.diverged_in:,} in one process differs from a run in a new one."
        failures.append(replace(failure, details=f"{lead}\n{failure.details}"))
    return failures + ([_leak(soak.leak)] if soak.leak else []), soak


def _leak(leak: Leak) -> Failure:
    places = [place_of(file, line) for file, line, _ in leak.lines]
    rows = [(f"{file}:{line}", f"{size:,.0f} bytes") for file, line, size in leak.lines]
    rows += [(name, f"{count:,g} object{'s' * (count != 1)}") for name, count in leak.types]
    size = f"{leak.size / 1e3:,.1f} kB" if leak.size >= 1e3 else f"{leak.size:.0f} bytes"
    return Failure(
        kind="leak",
        title=f"Memory grows by {size} with each restart",
        marks=tuple(f"leak {mark(place)}" for place in places) or ("leak",),
        table=(("line or type", "each restart"), *rows) if rows else (),
        place=places[0] if places else None,
        advice="Look for a class, a module or a cache that still holds what these lines made."
        if places
        else "No line of Python made it, so look at what the game asks of C libraries.",
        needs_job=True,
    )
