"""What a run gives. The terminal and JSON are two views of these values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from ...engine.crash import Crash
from ...statediff import Difference
from ...statediff.difference import Suspect, Uncompared
from .documents import Ending

Verdict = Literal["ok", "match", "diverged", "crashed", "hung"]


@dataclass(frozen=True, slots=True)
class Divergence:
    """The first frame on which a replay left its recording."""

    frame: int
    #: Of game time.
    seconds: float
    count: int
    #: Up to 50 of `count`, likeliest origin first.
    differences: tuple[Difference, ...]
    #: The buttons held on that frame, and the sticks that were off centre.
    input: tuple[str, ...] = ()
    #: False if more differ than a slim recording can name. The rest are among the `suspects`.
    is_complete: bool = True
    suspects: tuple[Suspect, ...] = ()


@dataclass(frozen=True, slots=True)
class Spread:
    """How far a replay is from its recording on one frame. With a count of 0 it has healed."""

    frame: int
    count: int
    #: The first few, likeliest origin first.
    fields: tuple[str, ...] = ()
    #: The field whose two numbers are farthest apart, and how far.
    largest: tuple[str, float] | None = None
    #: False if `count` is only the least that differ.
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
    #: None if it was not in our hands.
    hash_seed: int | None = None
    #: Seconds of game time.
    seconds: float = 0.0
    ending: Ending | None = None
    drawn: bool = False
    recording: str | None = None
    #: Whether the recording has no end record.
    truncated: bool | None = None
    #: If the recording did not end cleanly, where the last one of its name that did is kept.
    last_clean: str | None = None
    divergence: Divergence | None = None
    crash: Crash | None = None
    ignored: tuple[str, ...] = ()
    uncompared: tuple[Uncompared, ...] = ()
    warnings: tuple[str, ...] = ()
    #: With coverage, the game's functions that were never called.
    unreached: tuple[str, ...] | None = None
    #: What the monkey keeps off, having found that it makes the script quit.
    avoided: tuple[str, ...] = ()
    #: The last buttons to change, each with the mouse's place.
    suspects: tuple[tuple[str, tuple[int, int]], ...] = ()

    # Of a playback only.
    recorded_frames: int | None = None
    #: The save files that were read as the recording found them.
    saves: tuple[str, ...] = ()
    #: The real files that a class game wrote, made or removed.
    changed_files: tuple[str, ...] = ()
    recorded_drawn: bool | None = None
    #: The last frame that was held against the recording.
    compared: int | None = None
    recorded_crash: Crash | None = None
    #: What became of the recorded crash, if the playback got that far or died first.
    crash_outcome: Literal["same", "different", "survived"] | None = None
    #: What is not as it was when the recording was made: code, libraries, platform.
    changes: tuple[str, ...] = ()
    #: Whether the game's files are among those; and the ones of Python, a library or the platform.
    is_edited: bool = False
    foreign: tuple[str, ...] = ()
    #: With `keep_going`, from the divergent frame on.
    spread: tuple[Spread, ...] = ()


#: Is told the frames finished, and how many there will be if that is known.
Progress = Callable[[int, int | None], None]
#: Is told what is being done, the runs finished, and how many there will be.
Tell = Callable[[str, int, int], None]
