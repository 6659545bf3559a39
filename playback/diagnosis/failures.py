"""How a replay failed, in a form that can be compared with another replay's failure."""

import re
from dataclasses import dataclass
from enum import IntEnum

from ...engine.abilities import Abilities
from ...engine.crash import OUT_OF_MEMORY, Crash
from ..model.results import Result

_INDEX = re.compile(r"\[#?[\d.]+\]|\{#\d+\}")


class Likeness(IntEnum):
    """What two failures have in common."""

    NONE = 0
    FRAME = 1
    FIELD = 2
    BOTH = 3


@dataclass(frozen=True, slots=True)
class ReplayFailure:
    frame: int
    fields: tuple[str, ...] = ()
    crash: Crash | None = None
    #: The fields that may differ, if a slim recording cannot say which do.
    suspects: tuple[str, ...] = ()

    @property
    def marks(self) -> list[str]:
        """The crash, or the fields with their indexes removed, so that similar objects match."""
        if self.crash:
            return [crash_mark(self.crash)]
        return [_INDEX.sub("[*]", field) for field in self.fields + self.suspects]

    def likeness(self, other: "ReplayFailure") -> Likeness:
        shares = not {*self.marks}.isdisjoint(other.marks)
        return Likeness(Likeness.FRAME * (self.frame == other.frame) + Likeness.FIELD * shares)


def crash_mark(crash: Crash) -> str:
    """A hang is named by its function, since it may be stopped on any line of its loop."""
    if crash.type == OUT_OF_MEMORY:
        return crash.type
    return f"{crash.type} {crash.file} {crash.function if crash.is_hang else crash.line}"


def failure_of(result: Result) -> ReplayFailure | None:
    """Crashing as the recording did is not a failure. Surviving where it crashed is one."""
    if found := result.divergence:
        fields, suspects = (
            tuple(x.field for x in xs) for xs in (found.differences, found.suspects)
        )
        return ReplayFailure(found.frame, fields, suspects=suspects)
    if result.crash and result.crash_outcome != "same":
        return ReplayFailure(result.crash.frame, crash=result.crash)
    if result.recorded_crash and result.crash_outcome == "survived":
        return ReplayFailure(result.recorded_crash.frame, crash=result.recorded_crash)
    return None


def is_crash_in_draw(result: Result, abilities: Abilities) -> bool:
    """Whether it crashed in `draw()`. That is an ordinary bug, so no cause is searched for."""
    crash = None if result.divergence or not abilities.can_skip_drawing else result.crash
    return bool(crash and result.drawn and result.hash and crash.frame == result.frames)
