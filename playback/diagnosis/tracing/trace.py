"""What the tracer is asked for, and what it brings back."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ....statediff import Snapshot
from .places import Place

#: Steps are counted from here once the frame itself begins, so that a `draw` does not shift them.
UPDATE = 1 << 40


@dataclass(frozen=True, slots=True)
class TraceRequest:
    frame: int
    #: The steps at which to look at the state. By default all, for as long as time allows.
    window: range | None = None
    #: A script's functions whose variables count, as `main()`. The rest come and go.
    functions: frozenset[str] = frozenset()


class Spot(NamedTuple):
    """Where the game is."""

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
        return Snapshot.of(self.parts)


@dataclass(frozen=True, slots=True)
class SeenSet:
    """A set that a line had in hand, for more than a look inside."""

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
class Trace:
    moments: list[Moment]
    #: The lines that ran, by step.
    lines: dict[int, Place]
    sets: list[SeenSet]
    touches: list[Touch]
    #: All that a class game holds, compared or not: as `draw` changed it, and as the frame began.
    loose: list[Moment]
    #: The names of the modules and classes in that.
    namespaces: tuple[str, ...]
    #: Of the frame, as a recording would have it. None if the frame did not finish.
    hash: int | None
