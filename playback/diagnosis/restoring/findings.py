"""What a run of the sync test is given, and what it finds."""

from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from ....engine.crash import Crash
from ...model.results import Divergence
from ..tracing.places import Place
from ..tracing.trace import Trace
from .physics import StepLog


class Fault(Enum):
    #: Straight after the load, a field still has the value that it had before it.
    LEFT_OUT = auto()
    #: Straight after the load, a field has some other wrong value.
    ALTERED = auto()
    #: The saved data changed while the game played on.
    SHARED = auto()
    #: All was restored, and the game went another way.
    LATER = auto()
    SAVE_CHANGES_GAME = auto()
    PHYSICS = auto()


@dataclass(frozen=True, slots=True)
class Finding:
    fault: Fault
    #: The frame whose save was last loaded or, before any load, last made.
    saved: int
    #: The frame that the game had reached when it was loaded.
    loaded_at: int
    #: How many frames the run had played, counting those that it played twice.
    played: int
    divergence: Divergence | None = None
    crash: Crash | None = None
    #: For `SHARED`, the parts of the saved data that changed.
    shared: tuple[str, ...] = ()

    @property
    def frame(self) -> int:
        found = self.divergence or self.crash
        return found.frame if found else self.saved


@dataclass(frozen=True, slots=True)
class SentSave:
    """All that a late joiner gets from the original."""

    frame: int
    #: The first frame on which the save, and the names that it uses, were defined.
    defined_at: int
    data: bytes
    #: The state that it must have once it has loaded.
    snapshot: bytes
    #: For a script: where in its code it was, and its pickled clocks and input devices.
    stack: tuple[Place, ...]
    bookmark: bytes
    #: The files that the original had written by then.
    files: Path


@dataclass(slots=True)
class Observed:
    finding: Finding | None = None
    loads: int = 0
    #: Where the game's save and its load are defined.
    save_at: Place | None = None
    load_at: Place | None = None
    #: A script's variables that are not compared.
    scratch: tuple[str, ...] = ()
    #: The parts of the saved data that the load made part of the game.
    kept: tuple[str, ...] = ()
    saves: list[SentSave] = field(default_factory=list)
    steps: StepLog = field(default_factory=dict)
    trace: Trace | None = None
