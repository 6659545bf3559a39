"""From what was asked for to a night's plan."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from ...engine import UsageError, seeds
from ...engine.errors import nearest
from ...engine.paths import shown_path
from ...engine.spec import GameSpec
from ...playback import surroundings
from ...playback.kept import kept_in
from ...playback.settings import check_whole
from ..jobs.fingerprint import fingerprints
from ..jobs.process import run_task
from ..jobs.values import Job, Level, Target, Task
from ..steps.setting import settings_of
from .plan import Plan

SEEDS, FRAMES, RESTARTS, RESTART_FRAMES = 5, 2000, 100, 100


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    """None takes the default."""

    target: Target
    out: Path
    golden: Path
    #: Those that are configured, and the names of the ones to play.
    levels: tuple[Level, ...] = ()
    only: tuple[str, ...] = ()
    seed: int | None = None
    seeds: int | None = None
    frames: int | None = None
    restarts: int | None = None
    restart_frames: int | None = None
    #: Seconds after which no further seed is begun.
    budget: float | None = None
    jobs: int | None = None
    scheduler: str | None = None
    resume: bool = False

    def __post_init__(self) -> None:
        for name in ("seed", "seeds", "restarts"):
            check_whole(name, getattr(self, name), 0)
        for name in ("frames", "restart_frames", "jobs"):
            check_whole(name.replace("_", "-"), getattr(self, name), 1)
        if self.jobs and self.scheduler:
            raise UsageError("-jobs is for this machine. With -scheduler, leave it out.")
        budget = self.target.frame_budget
        if budget is not None and not 0 < budget < 1e9:
            raise UsageError(f"-frame-budget must be milliseconds above 0, and is {budget:g}.")
        settings_of(self.target)  # which checks the rest


def make_plan(request: Request) -> Plan:
    target, is_script = request.target, GameSpec.parse(request.target.game).is_script
    if is_script and request.restarts:
        raise UsageError("-restarts is for a class game: a script runs once in a process.")
    levels = _chosen(request, is_script)
    declared, data = _probe(target, levels[0] if levels else Level())
    frames = request.frames or FRAMES
    return Plan(
        target=target,
        levels=levels or tuple(map(Level, declared)) or (Level(),),
        seed=seeds.new_seed() if request.seed is None else request.seed,
        seeds=SEEDS if request.seeds is None and not request.budget else request.seeds,
        budget=request.budget,
        frames=frames,
        restarts=RESTARTS * (not is_script) if request.restarts is None else request.restarts,
        restart_frames=request.restart_frames or min(RESTART_FRAMES, frames),
        golden=tuple(map(shown_path, kept_in(request.golden))),
        started=surroundings.now(),
        fingerprints=fingerprints(target.game, data),
        data=data,
    )


def _chosen(request: Request, is_script: bool) -> tuple[Level, ...]:
    known = {level.name: level for level in request.levels}
    for level in request.levels:
        if level.arguments and not is_script:
            raise UsageError(
                f"The level {level.name!r} has arguments, and a class game takes none."
            )
        if level.playback and not Path(level.playback).is_file():
            raise UsageError(
                f"The level {level.name!r} needs {level.playback}, which is not there."
            )
    for name in request.only:
        if is_script and name not in known:
            like = nearest(name, filter(None, known)) or " Name it in [tool.sim.nightly.levels]."
            raise UsageError(f"The script has no level {name!r}.{like}")
    chosen = (known.get(name, Level(name)) for name in request.only)
    return tuple(dict.fromkeys(chosen)) or tuple(known.values())


def _probe(target: Target, level: Level) -> tuple[list[str], tuple[str, ...]]:
    """A game that cannot even be loaded is a wrong call, and no night's result."""
    job = Job(kind="probe", level=Level() if level.playback else replace(level, playback=None))
    reply = run_task(Task("probe", job, target))
    for failure in reply.outcome.failures:
        raise UsageError(f"{failure.title}\n{failure.details}".strip())
    found = json.loads(reply.files["probe"])
    return [*dict.fromkeys(found.get("levels", ()))], tuple(found.get("data", ()))
