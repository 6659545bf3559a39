"""The result of a run, and its progress. The terminal and JSON are two views of these values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from ...engine.crash import Crash
from ...engine.input.variables import VariableRead
from ...engine.maths import Math
from ...statediff import Difference
from ...statediff.difference import Suspect, Uncompared
from .documents import Ending

Verdict = Literal["ok", "match", "diverged", "crashed", "hung"]


@dataclass(frozen=True, slots=True)
class LibraryFields:
    """A library whose private state differs, and the patterns that leave that state out."""

    library: str
    ignore: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Divergence:
    """The first frame on which a replay left its recording."""

    frame: int
    #: The game time at that frame.
    seconds: float
    count: int
    #: Up to 50 of `count`, likeliest origin first.
    differences: tuple[Difference, ...]
    #: The buttons held on that frame, and the sticks that were off centre.
    input: tuple[str, ...] = ()
    #: False if more differ than a slim recording can name. The rest are among the `suspects`.
    is_complete: bool = True
    suspects: tuple[Suspect, ...] = ()
    libraries: tuple[LibraryFields, ...] = ()


@dataclass(frozen=True, slots=True)
class Spread:
    """How far a replay is from its recording on one frame. With a count of 0 it has healed."""

    frame: int
    count: int
    #: The first few, likeliest origin first.
    fields: tuple[str, ...] = ()
    #: The field whose two numbers are farthest apart, and how far.
    largest: tuple[str, float] | None = None
    #: False if `count` is only a lower bound.
    is_complete: bool = True


@dataclass(frozen=True, slots=True)
class Result:
    result: Verdict
    game: str
    #: The number of finished updates, and the hash of the last frame.
    frames: int = 0
    hash: str | None = None
    level: str | None = None
    seed: int | None = None
    #: None if the process had a random one.
    hash_seed: int | None = None
    #: Seconds of game time.
    seconds: float = 0.0
    ending: Ending | None = None
    drawn: bool = False
    recording: str | None = None
    math: Math | None = None
    #: Whether the recording has no end record.
    truncated: bool | None = None
    #: If the recording did not end cleanly, where the last one of its name that did is kept.
    last_clean: str | None = None
    divergence: Divergence | None = None
    crash: Crash | None = None
    ignored: tuple[str, ...] = ()
    uncompared: tuple[Uncompared, ...] = ()
    warnings: tuple[str, ...] = ()
    #: With coverage, the game's functions that were never called, and how many it has in all.
    unreached: tuple[str, ...] | None = None
    functions: int = 0
    #: The keys and clicks that the monkey avoids, since they make the script quit.
    avoided: tuple[str, ...] = ()
    #: The last buttons to change, each with the mouse's place.
    suspects: tuple[tuple[str, tuple[int, int]], ...] = ()
    #: Whether it used the network, a program or standard input, which a second run must not repeat.
    has_reached_out: bool = False

    # The rest are set only by a playback.
    recorded_frames: int | None = None
    #: The save files that were read as the recording found them.
    saves: tuple[str, ...] = ()
    #: Those that now differ on the disk; and of these, the ones in the game's folder that the game
    #: does not write.
    stale_saves: tuple[str, ...] = ()
    stale_assets: tuple[str, ...] = ()
    #: Those that the recording holds, and the game did not ask for.
    unread_saves: tuple[str, ...] = ()
    #: The real files that a class game wrote, made or removed.
    changed_files: tuple[str, ...] = ()
    recorded_drawn: bool | None = None
    #: The last frame that was compared with the recording.
    compared: int | None = None
    recorded_crash: Crash | None = None
    #: What became of the recorded crash, if the playback got that far or died first.
    crash_outcome: Literal["same", "different", "survived"] | None = None
    #: What has changed since the recording was made: code, libraries, platform.
    changes: tuple[str, ...] = ()
    #: The lines that read an environment variable that has changed. The latest is first.
    variable_reads: tuple[VariableRead, ...] = ()
    #: Whether the game's files have changed; and the changes of Python, a library or the platform.
    is_edited: bool = False
    foreign: tuple[str, ...] = ()
    #: With `keep_going`, from the divergent frame on.
    spread: tuple[Spread, ...] = ()


#: Called with the number of frames finished, and the total if that is known.
Progress = Callable[[int, int | None], None]
#: Called with the name of the current step, the number of runs finished, and the total.
StatusCallback = Callable[[str, int, int], None]
