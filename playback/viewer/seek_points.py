"""Checkpoints that the scan leaves on its way, so that a seek need not replay from the start."""

import contextlib
from bisect import bisect_left
from dataclasses import dataclass
from typing import NamedTuple

import psutil

from ..file.temporary import temporary_folder
from ..process.checkpoints import Checkpoint, CheckpointTarget

_MOST = 160  # each is a process, which keeps the pages that the game has changed since
_SPARED_MEMORY = 1 << 30  # bytes


class CheckpointOffer(NamedTuple):
    """From the scan: it could leave a checkpoint after this frame. A target is the answer."""

    frame: int


@dataclass(frozen=True, slots=True)
class SeekPoint:
    frame: int
    checkpoint: Checkpoint


class SeekPoints:
    def __init__(self, frames: int) -> None:
        self._stack = contextlib.ExitStack()
        #: For the scan's overlay too, which must outlast the scan.
        self.folder = self._stack.enter_context(temporary_folder())
        #: The fewest frames between two.
        self.spacing = frames // _MOST + 1
        self._points: list[SeekPoint] = []

    def take(self, offer: CheckpointOffer) -> CheckpointTarget | None:
        if psutil.virtual_memory().available < _SPARED_MEMORY:
            return None
        checkpoint = self._stack.enter_context(contextlib.closing(Checkpoint()))
        self._points.append(SeekPoint(offer.frame, checkpoint))
        return CheckpointTarget(checkpoint.address, self.folder / str(offer.frame))

    def before(self, frame: int) -> SeekPoint | None:
        """Call it once the scan has ended."""
        earlier = self._points[: bisect_left(self._points, frame, key=lambda point: point.frame)]
        return next((point for point in reversed(earlier) if point.checkpoint.is_there()), None)

    def close(self) -> None:
        self._points.clear()
        self._stack.close()
