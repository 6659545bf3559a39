"""Asks the game for its levels and the files that it reads. Only a child ever imports it."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ...engine.class_host import ClassHost
from ...playback.kept import run_sheltered
from ...playback.rig import Sheltered, Stage
from ..jobs.values import Outcome, Reply, Task
from .setting import on_level, settings_of


class _Probe(Sheltered):
    def __init__(self, path: Path) -> None:
        self._path = path

    def play(self, stage: Stage) -> bool:
        self._write(stage)
        try:
            return super().play(stage)
        finally:
            self._write(stage)

    def _write(self, stage: Stage) -> None:
        code = stage.host.code
        data = [name for name in code.files if name not in code.sources and name[0] not in "/~"]
        kind = stage.host.kind if isinstance(stage.host, ClassHost) else None
        moves, entities = getattr(kind, "moves", None), getattr(kind, "entities", None)
        has_bots = isinstance(moves, Mapping) and callable(entities)
        found = {"levels": stage.host.levels, "data": data, "has_bots": has_bots}
        self._path.write_text(json.dumps(found))


def perform(task: Task, folder: Path) -> Reply:
    """If the game dies as it sets up, that is for the night's jobs to report."""
    path, level = folder / "probe.json", task.job.level
    settings = replace(settings_of(task.target), frames=1, seed=1, render="no")
    run_sheltered(on_level(settings, level), folder, _Probe(path))
    return Reply(Outcome(), {"probe": path.read_bytes() if path.exists() else b"{}"})
