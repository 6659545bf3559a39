"""Plans a night's jobs. The plan is stored, so that an interrupted night can be resumed."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ...engine.seeds import MAX_SEED
from ..jobs.values import Job, Level, Target


@dataclass(frozen=True, slots=True)
class Known:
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
    #: Hashes of all the game's source, and of the `data` files that it was seen to read.
    fingerprints: dict[str, str] = field(default_factory=dict)
    data: tuple[str, ...] = ()
    #: The previous night's bugs, or None if this is the folder's first night.
    known: tuple[Known, ...] | None = None

    def due(self) -> list[Job]:
        """Returns the jobs that run whatever the budget."""
        restart = Job(
            kind="restarts", seed=self.seed, frames=self.restart_frames, restarts=self.restarts
        )
        restarts = [replace(restart, level=level) for level in self.levels if self.restarts]
        first = self._round(0) if self.seeds != 0 else []
        golden = [Job(kind="golden", recording=path) for path in self.golden]
        golden += (Job(kind="test", recording=path) for path in self.tests)
        bots = [
            Job(kind="bot", level=level, seed=(self.seed + number) % MAX_SEED)
            for level in self.bot_levels
            for number in range(self.bots)
        ]
        jobs = [Job(kind="canary"), *first, *golden, *bots, *restarts]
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
        if job.seed is None or job.seed == self.seed:
            return True
        number = (job.seed - self.seed) % MAX_SEED
        return number < {"monkey": self.seeds or 10**6, "bot": self.bots}.get(job.kind, 0)

    def _round(self, number: int) -> list[Job]:
        seed = (self.seed + number) % MAX_SEED
        return [Job(kind="monkey", level=x, seed=seed, frames=self.frames) for x in self.levels]
