"""Puts a game with a planted desync through a night's steps. If they miss it, they are broken."""

from dataclasses import replace
from pathlib import Path

from ....playback.diagnosis.conditions import CONDITIONS
from ..local import failed
from ..values import Job, Outcome, Reply, Task
from . import check, record

_FRAME, _FIELD = 17, "canary_feather"
_GAME = f"""
import random


class Canary:
    def __init__(self, setup):
        self.canary_age, self.{_FIELD} = 0, 0.0

    def update(self, inputs, dt):
        self.canary_age += 1
        if self.canary_age == {_FRAME}:
            self.{_FIELD} = random.SystemRandom().random()
"""


def perform(task: Task, folder: Path) -> Reply:
    """It keeps the game's ignore patterns, since one that covers everything blinds the night."""
    (folder / "canary.py").write_text(_GAME, "utf-8")
    target = replace(
        task.target,
        game=f"{folder / 'canary.py'}:Canary",
        cwd=None,
        keys=None,
        frame_budget=None,
        skip=tuple(condition.kind for condition in CONDITIONS),
    )
    job = Job(kind="monkey", seed=1, frames=_FRAME + 3)
    recording = record.perform(Task("record", job, target), folder).files.get("recording")
    found = check.perform(Task("check", job, target, recording), folder) if recording else None
    caught = (
        [(f.frame, f.table[1:] and f.table[1][0]) for f in found.outcome.failures] if found else []
    )
    if caught == [(_FRAME, _FIELD)]:
        return Reply(Outcome())
    details = f"{_FIELD} differs on frame {_FRAME}, and what was found is {caught or 'nothing'}."
    details += (
        "\nNo pass of this night can be trusted. See that `ignore` does not cover every field."
    )
    return failed("canary", "The canary's planted desync was not caught", details)
