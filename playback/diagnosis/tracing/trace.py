"""What the tracer is asked for, and what it returns. A step is one traced line, call or return."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ....statediff import Difference, Snapshot
from ....statediff.compare.comparison import compare
from .places import Place

#: Steps are counted from here once the frame itself begins, so that a `draw` does not shift them.
UPDATE = 1 << 40
_FUNCTION = re.compile(r"[\w.]+\(\)(#\d+)?")


@dataclass(frozen=True, slots=True)
class TraceRequest:
    frame: int
    #: The steps at which to take a snapshot. By default all, for as long as time allows.
    window: range | None = None
    #: A script's functions whose variables count, as `main()`. The rest come and go.
    functions: frozenset[str] = frozenset()
    #: Installed packages to trace as well. That does not make their globals state.
    packages: frozenset[str] = frozenset()


def functions_of(fields: Iterable[str]) -> frozenset[str]:
    """The running functions whose variables these fields are."""
    return frozenset(call[0] for name in fields if (call := _FUNCTION.match(name)))


class Spot(NamedTuple):
    """Where in its code the game is."""

    #: Its own lines, the innermost first.
    stack: tuple[Place, ...]
    #: Whether the innermost line is waiting for `space.step`, or was called back by it.
    is_in_step: bool = False
    is_in_callback: bool = False
    is_in_thread: bool = False


@dataclass(frozen=True, slots=True)
class Moment:
    """The state changed after step `since`, and by `step` it was this."""

    since: int
    step: int
    spot: Spot | None
    hash: int
    parts: list[bytes] = field(repr=False)

    @property
    def is_exact(self) -> bool:
        """Whether just one line ran in between, which then made the change."""
        return self.step - self.since <= 1

    @property
    def is_in_draw(self) -> bool:
        return self.step < UPDATE

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot.of(b"".join(self.parts))

    def differences(self, other: "Moment", limit: int = 1_000_000) -> Sequence[Difference]:
        return compare(self.snapshot.data, other.snapshot.data, limit=limit).differences


@dataclass(frozen=True, slots=True)
class SeenSet:
    """A set that a line used in a way that could show its order."""

    step: int
    place: Place
    text: str
    #: A digest of its order, or None if the line had yet to make it.
    order: int | None
    #: What its members are hashed by: `hash-seed`, `serial` (an address that is held), `address`.
    hashed_by: frozenset[str]


@dataclass(frozen=True, slots=True)
class Touch:
    """A line that acted on a physics space, or on what is in one."""

    place: Place
    call: str
    is_in_callback: bool


@dataclass(frozen=True, slots=True)
class Shared:
    """Something that threads change, and a line that does so."""

    text: str
    place: Place
    is_generator: bool
    threads: frozenset[int] = frozenset()


@dataclass(slots=True)
class Trace:
    moments: list[Moment]
    #: All of a class game's state, compared or not: during `draw`, and as the frame began.
    loose: list[Moment]
    #: The names of the modules and classes in `loose`.
    namespaces: tuple[str, ...] = ()
    #: The lines that ran, by step.
    lines: dict[int, Place] = field(default_factory=dict)
    #: Each line of the frame, and of the `draw` before it, followed by its callers.
    stacks: dict[Place, tuple[Place, ...]] = field(default_factory=dict)
    draw_stacks: dict[Place, tuple[Place, ...]] = field(default_factory=dict)
    #: The installed packages that were traced, and by file those that ran untraced.
    packages: frozenset[str] = frozenset()
    libraries: dict[str, str] = field(default_factory=dict)
    shared: list[Shared] = field(default_factory=list)
    sets: list[SeenSet] = field(default_factory=list)
    touches: dict[Touch, None] = field(default_factory=dict)
    #: The frame's hash, from the run's capture. None if the frame did not finish.
    hash: int | None = None
