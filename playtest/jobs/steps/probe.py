"""Asks the game for its levels and the files that it reads. Only a child ever imports it."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ....engine.hosts.class_game import ClassHost
from ....playback.process.launch import launch
from ....playback.process.supervisor import ChildProcess
from ....playback.run.driver import OverlayDriver, RunContext
from ..values import Outcome, Reply, Task
from .settings import on_level, settings_of


class _Probe(OverlayDriver[dict[str, object]]):
    def play(self, context: RunContext) -> bool:
        self._answer(context)
        try:
            return super().play(context)
        finally:
            self._answer(context)

    def _answer(self, context: RunContext) -> None:
        code = context.host.code
        data = [name for name in code.files if name not in code.sources and name[0] not in "/~"]
        kind = context.host.kind if isinstance(context.host, ClassHost) else None
        moves, entities = getattr(kind, "moves", None), getattr(kind, "entities", None)
        has_bots = isinstance(moves, Mapping) and callable(entities)
        found = {"levels": context.host.levels, "data": data, "has_bots": has_bots}
        context.answer(found)


def perform(task: Task, folder: Path) -> Reply:
    """If the game dies as it sets up, that is for the night's jobs to report."""
    settings = replace(settings_of(task.target), frames=1, seed=1, render="no")
    run = launch(on_level(settings, task.job.level), _Probe(), ChildProcess(within=folder))
    return Reply(Outcome(), {"probe": json.dumps(run.answer or {}).encode()})
