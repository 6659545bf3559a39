"""The kinds of cause, each with its cure, and what is known of one that was found."""

from dataclasses import dataclass
from typing import NamedTuple

from ...engine.wording import shown_path
from .tracing.places import Place


class CauseKind(NamedTuple):
    meaning: str
    advice: str


KINDS = {
    "wall-clock": CauseKind(
        "the state depends on a real clock",
        "Count game time by adding up dt, and keep real clocks out of the state.",
    ),
    "unseeded-random": CauseKind(
        "the state depends on chance that the run did not seed",
        "Draw from setup.rng or the global random, or seed your own generator from one of them.",
    ),
    "hash-order": CauseKind(
        "the state depends on the hash seed, which sets the order of a set of strings",
        "Sort the set before you loop over it, or use a dict or a list, and never keep a hash().",
    ),
    "address-order": CauseKind(
        "the state depends on where objects lie in memory, which sets the order of a set of them",
        "Keep the objects in a list or a dict, or sort them by a number of your own and not id().",
    ),
    "draw-changes-state": CauseKind(
        "drawing changes the simulation",
        "Let draw() only read the state: give it a generator of its own, and put in `ignore` "
        "what serves drawing alone.",
    ),
    "leftover-state": CauseKind(
        "a game starts with what an earlier game in the same process left behind",
        "Move the value from its class, module or default argument into __init__.",
    ),
    "file-order": CauseKind(
        "the state depends on the order in which a folder is listed",
        "Wrap the listing in sorted().",
    ),
    "outside-file": CauseKind(
        "the state depends on a file that is not the same for every run",
        "Keep files that change out of the simulation, or put back the one that was recorded with.",
    ),
    "threads": CauseKind(
        "the state depends on when threads happen to run",
        "Wait for the threads on a fixed frame, and take their results in a fixed order.",
    ),
    "gc-timing": CauseKind(
        "the state depends on when garbage is collected",
        "Remove dead objects yourself, and let no weak reference or __del__ decide anything.",
    ),
    "code-changed": CauseKind(
        "the game's code is not what it was when the recording was made",
        "If the change was meant, record again; if not, undo it.",
    ),
    "library-changed": CauseKind(
        "Python, a library or the platform is not what it was when the recording was made",
        "Install the recorded versions, or record again with these.",
    ),
    "unknown": CauseKind(
        "no experiment showed why",
        "Look for input that sim cannot hold still, such as the environment, a socket or another "
        "process.",
    ),
}
#: In place of the kinds' own, where the write is inside `space.step`.
IN_STEP_ADVICE = {
    "address-order": "Add and remove bodies after the step, or in a post-step callback, "
    "since pymunk keeps those of a collision callback in a set.",
    "threads": "Leave space.threads at 1.",
}


@dataclass(frozen=True, slots=True)
class SourceLine:
    file: str
    line: int
    function: str
    source: str

    @classmethod
    def at(cls, place: Place) -> "SourceLine":
        return cls(shown_path(place.file), place.line, place.function, place.text)


@dataclass(frozen=True, slots=True)
class Remark:
    """A line, and what it has to do with the divergence."""

    what: str
    at: SourceLine


@dataclass(frozen=True, slots=True)
class Write:
    """The first write of a differing value."""

    frame: int
    #: The line itself, and then its callers.
    stack: tuple[SourceLine, ...]
    fields: tuple[str, ...] = ()
    is_in_draw: bool = False
    is_in_step: bool = False
    is_in_thread: bool = False
    #: False if the frame was too long to look after every line, and it is only near this one.
    is_exact: bool = True
    #: False if no second run could be traced beside it. An earlier write may then differ too.
    is_compared: bool = True


@dataclass(frozen=True, slots=True, kw_only=True)
class Cause:
    kind: str
    advice: str
    #: The line to mend, where there is one.
    file: str | None = None
    line: int | None = None
    write: Write | None = None
    #: Where the value came from, and the line after which two runs went different ways.
    origins: tuple[Remark, ...] = ()
    #: Those earlier writes.
    writers: tuple[Remark, ...] = ()
    #: The lines that drew from a generator that differs, and that touched a space that does.
    draws: tuple[Remark, ...] = ()
    touches: tuple[Remark, ...] = ()
    #: What was tried, and what came of it.
    evidence: tuple[str, ...] = ()
