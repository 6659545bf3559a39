"""What a search is asked for, and what it gives back."""

from dataclasses import dataclass, field
from pathlib import Path

from ...engine.crash import Crash
from ...engine.wording import step_lines
from ...playback.diagnosis.shrinking.actions import Action
from ...playback.model.settings import check_whole
from .in_game.expressions import Expression
from .reach import Tally
from .screens import Screen

DEFAULT_BUDGET = 300.0  # seconds
_MOST_STEPS = 200


@dataclass(frozen=True, slots=True, kw_only=True)
class ExploreOptions:
    out: Path
    #: In seconds. Shrinking what was found comes on top.
    budget: float = DEFAULT_BUDGET
    jobs: int | None = None
    #: It stops after so many.
    failures: int | None = None
    expressions: tuple[Expression, ...] = ()
    #: How many of the deepest runs to record.
    deepest: int = 1

    def __post_init__(self) -> None:
        check_whole("jobs", self.jobs, 1)
        check_whole("failures", self.failures, 1)

    @property
    def until(self) -> Expression | None:
        return next((each for each in self.expressions if each.kind == "until"), None)


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """A failure, or the way to the goal. A plain playback of its recording has shown it."""

    #: crash, hang, thread, nan, assert or until.
    kind: str
    title: str
    frame: int
    recording: Path
    crash: Crash | None = None
    #: The values of the fields, a thread's traceback, or a note on a crash.
    details: str = ""
    steps: tuple[Action, ...] = ()
    #: Its frames before shrinking, and the search's seconds when it was found.
    first_frames: int = 0
    seconds: float = 0.0
    #: Whether shrinking ran until no edit helped.
    is_simplest: bool = False
    pack: Path | None = None
    #: A PNG file of the last frame that was drawn.
    picture: bytes = field(default=b"", repr=False)

    def step_lines(self) -> list[str]:
        return step_lines(self.steps, _MOST_STEPS)


@dataclass(frozen=True, slots=True)
class PlaceMap:
    #: The names of the position's fields.
    fields: str
    #: The side of a place, in the position's own units.
    unit: float
    #: Each place, with the frame by which the shortest path to it got there.
    places: dict[tuple[int, ...], int]


@dataclass(frozen=True, slots=True, kw_only=True)
class Exploration:
    options: ExploreOptions
    game: str
    level: str | None
    seed: int
    frames: int
    seconds: float
    failures: tuple[Finding, ...]
    reached: Finding | None
    functions: Tally
    lines: Tally
    #: The search's seconds, with the functions and lines that were reached by then.
    history: tuple[tuple[float, int, int], ...]
    #: The line and name of each function that never ran, by file.
    unreached: dict[str, tuple[tuple[int, str], ...]]
    #: The lines that never ran in the functions that did, or outside any, by file.
    unreached_lines: dict[str, tuple[int, ...]]
    screens: tuple[Screen, ...] = field(repr=False)
    map: PlaceMap | None = field(repr=False)
    deepest: tuple[Path, ...]
    #: How many inputs it took from the last search in its folder, and how many of them still led
    #: to something.
    resumed: tuple[int, int]
    quitting_keys: tuple[str, ...]
    warnings: tuple[str, ...]
    is_interrupted: bool

    @property
    def result(self) -> str:
        kinds = {each.kind for each in self.failures}
        if kinds & {"crash", "hang"}:
            return "crashed" if "crash" in kinds else "hung"
        if kinds:
            return "failed"
        if self.is_interrupted and not self.reached:
            return "interrupted"
        return "failed" if self.options.until and not self.reached else "ok"
