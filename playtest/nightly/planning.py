"""From what was asked for to a night's plan."""

from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from ...engine import UsageError, seeds
from ...engine.errors import nearest
from ...engine.loading.spec import GameSpec
from ...engine.wording import shown_path
from ...playback.model.settings import check_whole
from ...playback.run import environment
from ...playback.tools.golden import golden_in
from ..jobs.fingerprint import fingerprints
from ..jobs.level_names import expanded
from ..jobs.local import Probed, probe
from ..jobs.steps.settings import settings_of
from ..jobs.values import Level, Target
from .plan import NightPlan

SEEDS, FRAMES, RESTARTS, RESTART_FRAMES = 5, 2000, 100, 100


@dataclass(frozen=True, slots=True, kw_only=True)
class NightRequest:
    """None means the default."""

    target: Target
    out: Path
    golden: Path
    tests: tuple[str, ...] = ()
    #: The configured levels, and the names of the ones to play.
    levels: tuple[Level, ...] = ()
    only: tuple[str, ...] = ()
    seed: int | None = None
    seeds: int | None = None
    frames: int | None = None
    restarts: int | None = None
    restart_frames: int | None = None
    #: Bot runs for each level, and the levels to run them on if not all.
    bots: int | None = None
    bot_levels: tuple[str, ...] | None = None
    #: Seconds after which no further seed is begun.
    budget: float | None = None
    jobs: int | None = None
    scheduler: str | None = None
    resume: bool = False

    def __post_init__(self) -> None:
        for name in ("seed", "seeds", "restarts", "bots"):
            check_whole(name, getattr(self, name), 0)
        for name in ("frames", "restart_frames", "jobs"):
            check_whole(name.replace("_", "-"), getattr(self, name), 1)
        budget = self.target.frame_budget
        if budget is not None and not 0 < budget < 1e9:
            raise UsageError(f"-frame-budget must be milliseconds above 0, and is {budget:g}.")
        settings_of(self.target)  # validates the remaining settings


def make_plan(request: NightRequest) -> NightPlan:
    target, abilities = request.target, GameSpec.parse(request.target.game).abilities
    if not abilities.can_restart and request.restarts:
        raise UsageError("-restarts is for a class game: a script runs once in a process.")
    levels = _chosen(request, abilities.has_levels)
    found = probe(target, levels[0] if levels else Level())
    levels, data = levels or tuple(map(Level, found.levels)) or (Level(),), found.data
    frames = request.frames or FRAMES
    return NightPlan(
        target=target,
        levels=levels,
        bots=1 if request.bots is None else request.bots,
        bot_levels=_bot_levels(request, found, levels),
        seed=seeds.new_seed() if request.seed is None else request.seed,
        seeds=SEEDS if request.seeds is None and not request.budget else request.seeds,
        budget=request.budget,
        frames=frames,
        restarts=RESTARTS * abilities.can_restart if request.restarts is None else request.restarts,
        restart_frames=request.restart_frames or min(RESTART_FRAMES, frames),
        golden=tuple(map(shown_path, golden_in(request.golden))),
        tests=request.tests,
        started=environment.now(),
        fingerprints=fingerprints(target.game, data),
        data=data,
    )


def _chosen(request: NightRequest, has_levels: bool) -> tuple[Level, ...]:
    known = {level.name: level for level in request.levels}
    for level in request.levels:
        lead = f"The level {level.name!r}"
        if level.arguments and has_levels:
            raise UsageError(f"{lead} has arguments, and a class game takes none.")
        if level.playback and not Path(level.playback).is_file():
            raise UsageError(f"{lead} needs {level.playback}, which is not there.")
    for name in request.only:
        if not has_levels and name not in known:
            like = nearest(name, filter(None, known)) or " Name it in [tool.sim.nightly.levels]."
            raise UsageError(f"The script has no level {name!r}.{like}")
    names = chain(*([name] if name in known else expanded([name]) for name in request.only))
    chosen = (known.get(name, Level(name)) for name in names)
    return tuple(dict.fromkeys(chosen)) or tuple(known.values())


def _bot_levels(
    request: NightRequest, found: Probed, levels: tuple[Level, ...]
) -> tuple[Level, ...]:
    if request.bots and not found.has_bots:
        raise UsageError("-bots needs a class game with moves and entities(). See sim bot.")
    if not found.has_bots or request.bot_levels is None:
        return levels * found.has_bots
    wanted = map(Level, expanded(request.bot_levels))
    return tuple(level for level in wanted if level in levels or not request.only)
