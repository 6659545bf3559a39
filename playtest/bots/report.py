"""The result of a bot's run. The terminal, JSON and HTML output are views of it."""

from dataclasses import dataclass, field
from typing import Literal

from .entities import Point
from .measures import Measures

Status = Literal["PASS", "FAILED_UNREACHABLE", "FAILED_STUCK", "FAILED_TIMEOUT"]
StuckCause = Literal["entity gone", "unreachable", "out of time", "stuck", "died"]


@dataclass(frozen=True, slots=True)
class Nearest:
    position: Point
    #: None if the goal has no position.
    distance: float | None


@dataclass(frozen=True, slots=True)
class Area:
    """Places that can be entered, and from which there is no way back."""

    entry: Point
    places: tuple[Point, ...]
    #: Whether entering it can leave the game impossible to finish.
    is_trap: bool


@dataclass(frozen=True, slots=True)
class Heat:
    position: Point
    milliseconds: float


@dataclass(frozen=True, slots=True)
class WanderReport:
    reachable: int
    visited: int
    #: False if the budget ran out before every move had been tried.
    is_whole: bool
    one_way: tuple[Area, ...]
    #: The median frame time of each place, slowest first.
    heat: tuple[Heat, ...]


@dataclass(frozen=True, slots=True)
class Planning:
    seconds: float
    grid: float
    trials: int
    plans: int
    #: The size of the first search's graph.
    nodes: int
    layers: int
    #: Trials a second, the share of the time that each part took, and the size of a copy.
    rate: int = 0
    shares: dict[str, float] = field(default_factory=dict)
    copy_bytes: int = 0


@dataclass(frozen=True, slots=True)
class Segment:
    """A range of frames in a gameplay test, and who played them."""

    by: Literal["bot", "recording"]
    first: int
    last: int
    achieved: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class NetStatus:
    """How far a gameplay test got. Objectives are identified by their number in the net."""

    achieved: tuple[int, ...]
    stuck: int | None = None
    cause: StuckCause | None = None
    legs: tuple[Segment, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    status: Status
    #: In words, such as "EXIT" or "follow Guide".
    task: str
    reason: str = ""
    progress: float
    #: Game time.
    seconds: float
    moves: dict[str, int] = field(default_factory=dict)
    jumps: int = 0
    hurts: int = 0
    pickups_taken: int = 0
    pickups_present: int = 0
    difficulty: float | None = None
    #: Where the player went, a point for each place.
    path: tuple[Point, ...] = ()
    stuck_at: Point | None = None
    nearest: Nearest | None = None
    never_reached: tuple[str, ...] = ()
    #: The line of the script that failed.
    line: int | None = None
    tour: WanderReport | None = None
    standing: NetStatus | None = None
    planning: Planning | None = None
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Findings:
    """What the game's process sends back after a bot or a recording has played."""

    report: Report | None = None
    picture: bytes | None = None
    measures: Measures | None = None
    #: Why the bot did not play, if it did not.
    skipped: str | None = None
