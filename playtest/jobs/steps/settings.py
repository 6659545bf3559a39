"""From a task to the settings of a run."""

from dataclasses import replace
from pathlib import Path

from ....engine.loading.spec import GameSpec
from ....engine.monkey import Steering
from ....playback.model.settings import Settings
from ..values import Level, Target, Task


def untold(doing: str, done: int, total: int) -> None:
    """Ignores progress, since nobody watches a step."""


def settings_of(target: Target) -> Settings:
    return Settings(
        game=GameSpec.parse(target.game),
        cwd=Path(target.cwd).resolve() if target.cwd else None,
        ignore=target.ignore,
        timeout=target.timeout,
        memory=target.memory,
        steering=Steering(keys=target.keys, never=target.never),
    )


def on_level(settings: Settings, level: Level) -> Settings:
    if settings.game.abilities.has_levels:
        return replace(settings, level=level.name)
    return replace(settings, arguments=level.arguments)


def playing(task: Task, folder: Path) -> Settings:
    """Writes the task's recording under its original name, and returns settings that play it."""
    assert task.recording is not None
    path = folder / Path(task.job.recording or task.job.level.playback or "run.simrec").name
    path.write_bytes(task.recording)
    return replace(settings_of(task.target), playback=path)
