"""The values that the game's process and the viewer send to each other."""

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
class Screenshot:
    """One frame's picture and state. The bytes stay compressed, since few shots are examined."""

    frame: int
    hash: str = ""
    dt: float = 0.0
    #: RGB. Empty if the game shows nothing.
    picture: bytes = b""
    size: tuple[int, int] = (0, 0)
    #: The replayed and the recorded snapshot, if they differ. With no picture, always the first.
    state: bytes = b""
    recorded: bytes = b""
    ignored: tuple[str, ...] = ()
    #: Their differences, if only the game's process can work them out.
    comparison: Comparison | None = None
    #: The camera, or the error from the game's `screen_position`.
    camera: Camera | str = ""
    #: The name and value of each field that was asked for.
    fields: tuple[tuple[str, str], ...] = ()


class FrameRange(NamedTuple):
    """Play until this frame, and send a shot of each from `first` on."""

    first: int
    until: int
