from collections.abc import Callable

from ..ignore import Scope
from .parts import Attribute, Memory, Part
from .readings import Readings
from .ties import Ties

def probe(data: bytes, layouts: bytes, steps: bytes, /) -> tuple[bytes, list[bytes]] | None:
    """Returns what the steps met on their way, and the values. None if a step leads nowhere."""

class Walker:
    #: Set when a kind of field first leads to something opaque, until the caller clears it.
    found_opaque: bool
    found_not_finite: bool
    def __new__(
        cls,
        readings: Readings,
        root: Scope,
        make_ties: Callable[[Readings, Walker], Ties],
        folders: tuple[bytes, ...],
        paths_and_marks: tuple[dict[str, None], bytearray],
        relied_on: dict[int, dict[str, object]],
        limits: tuple[int, int, int],
        sources: tuple[type[Attribute], type[Memory]],
        wants_layout: bool,
        /,
    ) -> Walker: ...
    @property
    def rows_read(self) -> int:
        """How many rows it has read from their objects, and not copied."""
    @property
    def walks(self) -> int:
        """On how many frames it had no plan that fitted."""
    def walk(self, top: object, /) -> tuple[int, int, list[bytes]] | None:
        """Returns the hash, the size and the segments.

        After an error, or None for what it has kept being stale or too much, make a new walker.
        """
    def number_of(self, thing: object, /) -> int: ...
    def unread(self) -> list[tuple[object, Part]]: ...
