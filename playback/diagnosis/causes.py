"""A cause that was found, with the lines and the evidence behind it."""

from dataclasses import dataclass, replace

from ...engine.wording import shown_path
from .tracing.places import Place
from .tracing.trace import Moment


@dataclass(frozen=True, slots=True)
class SourceLine:
    file: str
    line: int
    function: str
    source: str

    @property
    def place(self) -> Place:
        return Place(self.file, self.line, self.function)

    @classmethod
    def at(cls, place: Place) -> "SourceLine":
        return cls(shown_path(place.file), place.line, place.function, place.text)


@dataclass(frozen=True, slots=True)
class Remark:
    """A line, and what it has to do with the divergence."""

    what: str
    at: SourceLine
    #: The lines of installed packages that lead from there to the source, which is the first.
    library: tuple[SourceLine, ...] = ()
    #: The package that the source is in.
    package: str | None = None
    #: The expression that is meant, if it is a set.
    subject: str = ""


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
    #: False if the frame was too long to snapshot after every line, so the write is only nearby.
    is_exact: bool = True
    #: False if no second run could be traced beside it. An earlier write may then differ too.
    is_compared: bool = True

    @classmethod
    def of(cls, frame: int, moment: Moment) -> "Write | None":
        """None if no line of the game's was running."""
        if not (spot := moment.spot):
            return None
        return cls(
            frame,
            tuple(map(SourceLine.at, spot.stack)),
            is_in_draw=moment.is_in_draw,
            is_in_step=spot.is_in_step,
            is_in_thread=spot.is_in_thread,
            is_exact=moment.is_exact,
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Cause:
    kind: str
    meaning: str
    advice: str
    #: The line to fix, where there is one.
    file: str | None = None
    line: int | None = None
    write: Write | None = None
    #: Where the value came from, and the line after which two runs went different ways.
    origins: tuple[Remark, ...] = ()
    #: If no second run was traced, the earlier lines that wrote the same field.
    writers: tuple[Remark, ...] = ()
    #: The lines that drew from a generator that differs, and that touched a space that does.
    draws: tuple[Remark, ...] = ()
    touches: tuple[Remark, ...] = ()
    #: For `platform-math`, the functions to blame.
    functions: tuple[str, ...] = ()
    #: What was tried, and what came of it.
    evidence: tuple[str, ...] = ()

    def pointing_at(self, at: SourceLine) -> "Cause":
        return replace(self, file=at.file, line=at.line)
