"""What is asked of a worker, and what comes back. Nothing here names a path of one machine."""

import re
from dataclasses import dataclass, field
from typing import Literal

import xxhash

from ..bots.report import Report
from ..bots.settings import Limits

Status = Literal["passed", "failed", "not comparable", "skipped"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Target:
    """The game, and all that is the same for every job. Paths are from the working folder."""

    game: str
    cwd: str | None = None
    ignore: tuple[str, ...] = ()
    keys: tuple[str, ...] | None = None
    never: tuple[str, ...] = ()
    #: The causes whose conditions are left out.
    skip: tuple[str, ...] = ()
    #: In seconds: for a frame, for one step of a job, and for shrinking a failure.
    timeout: float
    job_timeout: float
    shrink_budget: float
    #: In MB.
    memory: int
    #: In milliseconds.
    frame_budget: float | None = None
    #: For bots. With no goal it is EXIT, on the levels that have an exit.
    goal: str | None = None
    limits: Limits = field(default_factory=Limits)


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
    #: Or a gameplay test's file.
    recording: str | None = None

    @property
    def name(self) -> str:
        """No other job of a night has it."""
        seed = None if self.seed is None else f"seed {self.seed}"
        return " ".join(filter(None, (self.kind, self.level.name, self.recording, seed)))


@dataclass(frozen=True, slots=True)
class FailurePlace:
    file: str
    line: int
    source: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Failure:
    #: desync, crash, hang, memory, leak, slow, time, error, canary, level, bot or test.
    kind: str
    title: str
    #: Failures that share a mark are one bug. One with no `marks` goes by its `weak_marks`.
    marks: tuple[str, ...] = ()
    weak_marks: tuple[str, ...] = ()
    frame: int | None = None
    #: Of what differs, leaks or is slow. The first row is its head.
    table: tuple[tuple[str, ...], ...] = ()
    cause: str | None = None
    advice: str | None = None
    place: FailurePlace | None = None
    #: Where the value that is written there comes from.
    origin: FailurePlace | None = None
    #: A traceback, or the evidence.
    details: str = ""
    #: What it needs besides a plain playback.
    condition: str | None = None
    #: Whether only its whole job shows it, and no recording does.
    needs_job: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcome:
    """Of one step, or of a whole job."""

    status: Status = "passed"
    failures: tuple[Failure, ...] = ()
    frames: int = 0
    #: With those of every replay.
    frames_played: int = 0
    seconds: float = 0.0
    notes: tuple[str, ...] = ()
    #: For plots: the slowest frame in milliseconds, and the memory in MB, of each stretch.
    frame_times: tuple[float, ...] = ()
    memory: tuple[float, ...] = ()
    workers: tuple[str, ...] = ()
    bot: Report | None = None
    #: Whether it is of a gameplay test that names no game, and so played the night's.
    borrows_game: bool = False


@dataclass(frozen=True, slots=True)
class Task:
    """One step of a job."""

    step: str
    job: Job
    target: Target
    recording: bytes | None = field(default=None, repr=False)
    failure: Failure | None = None
    #: Of a gameplay test's file.
    text: str | None = None


@dataclass(frozen=True, slots=True)
class Reply:
    outcome: Outcome
    #: By name. `recording` is the run that was made, or that shows the failures.
    files: dict[str, bytes] = field(default_factory=dict, repr=False)


def file_name(name: str) -> str:
    """A level's name may be anything, so only its plainest letters go into a path."""
    plain = "-".join(re.findall(r"[A-Za-z0-9]+", name))[:60]
    return f"{plain}-{xxhash.xxh32_hexdigest(ascii(name).encode())[:6]}"
