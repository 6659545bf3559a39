"""Asks a game what jobs need to know of it."""

import json
from dataclasses import dataclass

from ...engine import UsageError
from .process import run_task
from .values import Job, Level, Target, Task


@dataclass(frozen=True, slots=True)
class Probed:
    levels: tuple[str, ...]
    #: The files that it was seen to read.
    data: tuple[str, ...]
    has_bots: bool


def probe(target: Target, level: Level) -> Probed:
    """A game that cannot even be loaded is a wrong call, and no job's result."""
    job = Job(kind="probe", level=Level() if level.playback else level)
    reply = run_task(Task("probe", job, target))
    for failure in reply.outcome.failures:
        raise UsageError(f"{failure.title}\n{failure.details}".strip())
    found = json.loads(reply.files["probe"])
    levels = tuple(dict.fromkeys(found.get("levels", ())))
    return Probed(levels, tuple(found.get("data", ())), found.get("has_bots", False))
