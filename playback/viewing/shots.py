"""What passes between the game's process and the one that shows it."""

from dataclasses import dataclass
from typing import NamedTuple

Point = tuple[float, float]
#: Closed lines.
Outlines = tuple[tuple[Point, ...], ...]


class Ghost(NamedTuple):
    """A body, or a Rect, that is elsewhere in the recording. The replay may lack it."""

    name: str
    recorded: Outlines
    replayed: Outlines


@dataclass(frozen=True, slots=True)
class Shot:
    frame: int
    hash: str = ""
    dt: float = 0.0
    #: RGB, compressed. Empty if the game shows nothing.
    picture: bytes = b""
    size: tuple[int, int] = (0, 0)
    #: For a game that draws nothing: all of its bodies, and those of them that never move.
    bodies: Outlines = ()
    scenery: Outlines = ()
    #: As they are in the world, and the same ones as they are in the picture.
    ghosts: tuple[Ghost, ...] = ()
    ghosts_on_screen: tuple[Ghost, ...] = ()
    #: The first few fields that differ, in words. Empty while the replay matches.
    differences: tuple[str, ...] = ()


class Want(NamedTuple):
    """Play until this frame, and send a shot of each from `first` on."""

    first: int
    until: int
