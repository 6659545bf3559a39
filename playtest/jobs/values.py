"""The values sent to and from a worker, and the run settings made from them. Paths are relative."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import xxhash

from ...engine.loading.spec import GameSpec
from ...engine.maths import Math
from ...engine.monkey import Steering
from ...playback.diagnosis.rates.rate_test import RateOptions
from ...playback.diagnosis.restoring.sync_test import SyncOptions
from ...playback.model.settings import Settings
from ..bots.report import Report
from ..bots.settings import Limits

Status = Literal["passed", "failed", "not comparable", "skipped"]
#: Begins the name of each run that a search hands on to `sim check`, among its files.
TO_CHECK = "check-"


@dataclass(frozen=True, slots=True, kw_only=True)
class Target:
    """The game, and the settings that all jobs share. Paths are relative to the working folder."""

    game: str
    is_environment: bool = False
    cwd: str | None = None
    ignore: tuple[str, ...] = ()
    into: tuple[str, ...] = ()
    keys: tuple[str, ...] | None = None
    never: tuple[str, ...] = ()
    #: The causes whose conditions are left out.
    skip: tuple[str, ...] = ()
    sync: SyncOptions = field(default_factory=SyncOptions)
    rates: RateOptions = field(default_factory=RateOptions)
    #: In seconds: for a frame, for one step of a job, and for shrinking a failure.
    timeout: float
    job_timeout: float
    shrink_budget: float
    #: In MB.
    memory: int
    live: bool = False
    math: Math | None = None
    #: In milliseconds.
    frame_budget: float | None = None
    #: For bots. With no goal it is EXIT, on the levels that have an exit.
    goal: str | None = None
    limits: Limits = field(default_factory=Limits)
    #: For explore jobs: the seconds of each search, and what must hold on every frame.
    explore: float | None = None
    assertions: tuple[str, ...] = ()

    def spec(self) -> GameSpec:
        return (GameSpec.parse_environment if self.is_environment else GameSpec.parse)(self.game)


@dataclass(frozen=True, slots=True)
class Level:
    #: None for a game that has no levels.
    name: str | None = None
    #: A script's level is its arguments, or a recording of the way through its menus.
    arguments: tuple[str, ...] = ()
    playback: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    kind: str
    level: Level = Level()
    seed: int | None = None
    frames: int | None = None
    restarts: int | None = None
    #: The path of a golden recording, or of a gameplay test's file.
    recording: str | None = None

    @property
    def name(self) -> str:
        """The name is unique within a night. A search keeps its name from night to night."""
        seed = None if self.seed is None or self.kind == "explore" else f"seed {self.seed}"
        return " ".join(filter(None, (self.kind, self.level.name, self.recording, seed)))


@dataclass(frozen=True, slots=True)
class FailurePlace:
    file: str
    line: int
    source: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Failure:
    #: desync, crash, hang, memory, leak, slow, time, error, canary, level, bot, test,
    #: thread, assert or nan.
    kind: str
    title: str
    #: Failures that share a mark are one bug. `weak_marks` are used if there are no `marks`.
    marks: tuple[str, ...] = ()
    weak_marks: tuple[str, ...] = ()
    frame: int | None = None
    #: The fields that differ, lines that leak or frames that are slow. The first row is the header.
    table: tuple[tuple[str, ...], ...] = ()
    cause: str | None = None
    advice: str | None = None
    place: FailurePlace | None = None
    #: Where the value that is written at `place` comes from.
    origin: FailurePlace | None = None
    #: For a golden recording, the first commit that changes it: its id, and its subject.
    commit: tuple[str, str] | None = None
    #: A traceback, or the evidence.
    details: str = ""
    #: The condition of `sim check` that it needs, if a plain playback does not show it.
    condition: str | None = None
    #: Whether reproducing it takes the whole job, because no recording shows it.
    needs_job: bool = False
    #: What a person does to get there.
    steps: tuple[str, ...] = ()
    #: Its own `recording`, `bug.zip` and `frame.png`, each with its name in the reply's `files`.
    files: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Reach:
    """What a search reached, of how many."""

    seed: int
    functions: tuple[int, ...]
    lines: tuple[int, ...]
    #: How many of last night's inputs it played, and how many of those still led to something.
    taken: int
    resumed: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcome:
    """The result of one step, or of a whole job."""

    status: Status = "passed"
    failures: tuple[Failure, ...] = ()
    frames: int = 0
    #: Includes the frames of every replay.
    frames_played: int = 0
    seconds: float = 0.0
    notes: tuple[str, ...] = ()
    #: For plots: the slowest frame in milliseconds, and the memory in MB, of each interval.
    frame_times: tuple[float, ...] = ()
    memory: tuple[float, ...] = ()
    workers: tuple[str, ...] = ()
    bot: Report | None = None
    reach: Reach | None = None
    #: Whether this is a gameplay test that names no game, and so used the night's.
    borrows_game: bool = False

    def with_failures(self, failures: Iterable[Failure]) -> "Outcome":
        """Also sets the status: it has passed only if there are none."""
        found = tuple(failures)
        return replace(self, status="failed" if found else "passed", failures=found)


@dataclass(frozen=True, slots=True)
class Task:
    """One step of a job."""

    step: str
    job: Job
    target: Target
    recording: bytes | None = field(default=None, repr=False)
    failure: Failure | None = None
    #: The contents of a gameplay test's file.
    text: str | None = None
    #: Where the night will put a search's files.
    final_folder: str | None = None
    #: What the job's reply of last night asked to keep.
    kept: dict[str, bytes] = field(default_factory=dict, repr=False)


@dataclass(frozen=True, slots=True)
class Reply:
    outcome: Outcome
    #: By name. `recording` is the run that was made, or that shows the failures.
    files: dict[str, bytes] = field(default_factory=dict, repr=False)
    #: What the job needs on the next night. None leaves what was kept before.
    kept: dict[str, bytes] | None = field(default=None, repr=False)


def file_name(name: str) -> str:
    """Returns a safe, unique file name. A level's name may hold any character."""
    plain = "-".join(re.findall(r"[A-Za-z0-9]+", name))[:60]
    return f"{plain}-{xxhash.xxh32_hexdigest(ascii(name).encode())[:6]}"


def failed(kind: str, title: str, details: str = "") -> Reply:
    failure = Failure(kind=kind, title=title, marks=(title,), details=details, needs_job=True)
    return Reply(Outcome().with_failures([failure]))


def no_progress(doing: str, done: int, total: int) -> None:
    """Ignores progress, since nobody watches a step."""


def settings_of(target: Target) -> Settings:
    return Settings(
        game=target.spec(),
        cwd=Path(target.cwd).resolve() if target.cwd else None,
        ignore=target.ignore,
        into=target.into,
        timeout=target.timeout,
        memory=target.memory,
        live=target.live,
        math=target.math,
        steering=Steering(keys=target.keys, never=target.never),
    )


def on_level(settings: Settings, level: Level) -> Settings:
    if settings.game.abilities.has_levels:
        return replace(settings, level=level.name)
    return replace(settings, arguments=level.arguments)


def playback_settings(task: Task, folder: Path) -> Settings:
    """Writes the task's recording under its original name, and returns settings that play it."""
    assert task.recording is not None
    path = folder / Path(task.job.recording or task.job.level.playback or "run.simrec").name
    path.write_bytes(task.recording)
    return replace(settings_of(task.target), playback=path)
