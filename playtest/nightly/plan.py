"""Plans a night's jobs. The plan is stored, so that an interrupted night can be resumed."""

import contextlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...engine import UsageError
from ...engine.errors import nearest
from ...engine.seeds import MAX_SEED, new_seed
from ...engine.wording import shown_path
from ...playback.file.recording import read_header
from ...playback.model.settings import check_whole
from ...playback.run import environment
from ...playback.tools.golden import golden_in
from ..jobs.level_names import expanded
from ..jobs.probe import ProbeResult, fingerprints, probe
from ..jobs.values import Job, Level, Target, settings_of

SEEDS, FRAMES, RESTARTS, RESTART_FRAMES = 5, 2000, 100, 100
_MOST_ROUNDS = 10**6  # of seeds, that any budget is taken to allow


@dataclass(frozen=True, slots=True)
class KnownBug:
    """A bug from the previous night, and the job that showed it."""

    title: str
    marks: tuple[str, ...]
    job: Job


@dataclass(frozen=True, slots=True, kw_only=True)
class NightPlan:
    target: Target
    levels: tuple[Level, ...]
    #: The first of the night's seeds. The others count on from it.
    seed: int
    #: Seeds for each level. None means as many as the budget allows.
    seeds: int | None
    #: Seconds after which no further seed is begun.
    budget: float | None
    frames: int
    restarts: int
    restart_frames: int
    golden: tuple[str, ...]
    started: str
    tests: tuple[str, ...] = ()
    #: The number of bot runs on each of `bot_levels`.
    bots: int = 0
    bot_levels: tuple[Level, ...] = ()
    explored: tuple[Level, ...] = ()
    #: Hashes of all the game's source, and of the `data` files that it was seen to read.
    fingerprints: dict[str, str] = field(default_factory=dict)
    data: tuple[str, ...] = ()
    #: The previous night's bugs, or None if this is the folder's first night.
    known: tuple[KnownBug, ...] | None = None

    def due(self) -> list[Job]:
        """Returns the jobs that run whatever the budget."""
        restart = Job(
            kind="restarts", seed=self.seed, frames=self.restart_frames, restarts=self.restarts
        )
        restarts = [replace(restart, level=level) for level in self.levels if self.restarts]
        first = self._round(0) if self.seeds != 0 else []
        golden = [Job(kind="golden", recording=path) for path in self.golden]
        tests = [Job(kind="test", recording=path) for path in self.tests]
        bots = [
            Job(kind="bot", level=level, seed=(self.seed + number) % MAX_SEED)
            for level in self.bot_levels
            for number in range(self.bots)
        ]
        searches = [Job(kind="explore", level=level, seed=self.seed) for level in self.explored]
        jobs = [Job(kind="canary"), *first, *searches, *golden, *tests, *bots, *restarts]
        names = {job.name for job in jobs}
        return jobs + [job for job in self.rechecks() if job.name not in names]

    def rechecks(self) -> list[Job]:
        """Returns the jobs of last night's bugs. New seeds may miss a bug that is not fixed."""
        jobs = (known.job for known in self.known or ())
        levels = {
            "monkey": self.levels,
            "restarts": self.levels * bool(self.restarts),
            "bot": self.bot_levels * bool(self.bots),
        }
        found = {job.name: job for job in jobs if job.level in levels.get(job.kind, ())}
        return [*found.values()]

    def jobs(self) -> Iterator[Job]:
        due = self.due()
        names = {job.name for job in due}
        rounds = itertools.count(1) if self.seeds is None else range(1, self.seeds)
        later = (job for number in rounds for job in self._round(number))
        return itertools.chain(due, (job for job in later if job.name not in names))

    def is_tonights(self, job: Job) -> bool:
        """Returns False for a job that runs only as a recheck."""
        rounds = _MOST_ROUNDS if self.seeds is None else self.seeds
        seeds = {"monkey": rounds, "bot": self.bots}.get(job.kind, 1)
        return job.seed is None or (job.seed - self.seed) % MAX_SEED < seeds

    def _round(self, number: int) -> list[Job]:
        seed = (self.seed + number) % MAX_SEED
        return [Job(kind="monkey", level=x, seed=seed, frames=self.frames) for x in self.levels]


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
    target, abilities = request.target, request.target.spec().abilities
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
        explored=_explored(levels, abilities.has_levels) if target.explore else (),
        seed=new_seed() if request.seed is None else request.seed,
        seeds=SEEDS if request.seeds is None and not request.budget else request.seeds,
        budget=request.budget,
        frames=frames,
        restarts=RESTARTS * abilities.can_restart if request.restarts is None else request.restarts,
        restart_frames=request.restart_frames or min(RESTART_FRAMES, frames),
        golden=tuple(map(shown_path, golden_in(request.golden))),
        tests=request.tests,
        started=environment.now(),
        fingerprints=fingerprints(target, data),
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
    names = (x for name in request.only for x in ([name] if name in known else expanded([name])))
    chosen = (known.get(name, Level(name)) for name in names)
    return tuple(dict.fromkeys(chosen)) or tuple(known.values())


def _explored(levels: tuple[Level, ...], has_levels: bool) -> tuple[Level, ...]:
    """A search finds its own way through the menus, so levels that start alike are one."""
    starts: dict[object, Level] = {}
    for level in sorted(levels, key=lambda each: each.playback is not None):
        with contextlib.suppress(UsageError):  # which the level's monkey job reports
            if level.playback:
                header = read_header(Path(level.playback))
                level = Level(header.level) if has_levels else Level(level.name, header.arguments)
            starts.setdefault(level.name if has_levels else level.arguments, level)
    return tuple(starts.values())


def _bot_levels(
    request: NightRequest, found: ProbeResult, levels: tuple[Level, ...]
) -> tuple[Level, ...]:
    if request.bots and not found.has_bots:
        raise UsageError("-bots needs a class game with moves and entities(). See sim bot.")
    if not found.has_bots or request.bot_levels is None:
        return levels * found.has_bots
    wanted = map(Level, expanded(request.bot_levels))
    return tuple(level for level in wanted if level in levels or not request.only)
