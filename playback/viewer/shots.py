"""What passes between the game's process and the one that shows it."""

from dataclasses import dataclass
from typing import NamedTuple

from ...statediff import Comparison

Point = tuple[float, float]


class Camera(NamedTuple):
    """Where the world's origin is in the picture, and how far one step along each axis goes."""

    origin: Point
    along_x: Point
    along_y: Point

    def place(self, point: Point) -> Point:
        (x, y), (left, top), a, b = point, *self
        return left + x * a[0] + y * b[0], top + x * a[1] + y * b[1]


@dataclass(frozen=True, slots=True, eq=False)
class Shot:
    """Its bytes are compressed. Few shots are ever looked at closely, so none is decoded yet."""

    frame: int
    hash: str = ""
    dt: float = 0.0
    #: RGB. Empty if the game shows nothing.
    picture: bytes = b""
    size: tuple[int, int] = (0, 0)
    #: The replay's snapshot, if there is no picture or it is not the recorded one; and that one.
    state: bytes = b""
    recorded: bytes = b""
    ignored: tuple[str, ...] = ()
    #: How they differ, where only the game's process can tell.
    comparison: Comparison | None = None
    #: Or what is wrong with the game's `screen_position`.
    camera: Camera | str = ""


class Want(NamedTuple):
    """Play until this frame, and send a shot of each from `first` on."""

    first: int
    until: int
