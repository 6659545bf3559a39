"""Puts a game with a planted desync through a night's steps. If they miss it, they are broken."""

from dataclasses import replace
from pathlib import Path

from ....playback.diagnosis.conditions import CONDITIONS
from ..values import Job, Outcome, Reply, Task, failed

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


def canary_step(task: Task, folder: Path) -> Reply:
    """Checks that the monkey steps catch a planted desync.

    It keeps the game's ignore patterns, since one that covers every field would hide all desyncs.
    """
    (folder / "canary.py").write_text(_CANARY_GAME, "utf-8")
    target = replace(
        task.target,
        game=f"{folder / 'canary.py'}:Canary",
        cwd=None,
        keys=None,
        frame_budget=None,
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
