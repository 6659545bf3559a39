"""Writes a frame's sketch: the journal's length in one byte, the journal, and then syndromes."""

from typing import NamedTuple

import numpy as np

from ....statediff import Snapshot
from ....statediff.compare.segments import split
from ..format import SKETCH_ROOM, SLIM, STATE_HEAD
from . import journal
from .syndromes import MOST, WORD, Coder, Numbers

_SPARE = 16  # syndromes, for the words that straddle the ends of segments


class Sketch(NamedTuple):
    hash: int
    #: The snapshot's size in bytes.
    size: int
    #: Empty if `thinned` dropped it.
    journal: bytes
    syndromes: Numbers

    @classmethod
    def read(cls, payload: bytes) -> "Sketch":
        recorded_hash, _, size = STATE_HEAD.unpack_from(payload)
        body = payload[STATE_HEAD.size :]
        end = 1 + body[0] if body else 0
        words = np.frombuffer(body[end:], "<u4", min(MOST, len(body[end:]) // WORD))
        return cls(recorded_hash, size, body[1:end], words.astype(np.uint64))


class Sketcher:
    def __init__(self) -> None:
        self._coder, self._segments, self._data = Coder(), list[bytes](), b""

    def encode(self, snapshot: Snapshot) -> bytes:
        data, old = snapshot.data, self._segments
        if data != self._data:
            self._data, self._segments = data, split(data)
        written, changed = journal.write(old, self._segments)
        room = (SKETCH_ROOM - 1 - len(written)) // WORD
        words = b""
        if changed:
            wanted = min(room, 2 * changed // WORD + _SPARE)
            words = self._coder.syndromes(data)[:wanted].astype("<u4").tobytes()
        head = STATE_HEAD.pack(snapshot.hash, SLIM, len(data))
        return head + bytes((len(written),)) + written + words


def thinned(payload: bytes, room: int) -> bytes:
    """Fits a sketch in `room` by dropping syndromes, and then the journal. The hash stays."""
    head, body = payload[: STATE_HEAD.size], payload[STATE_HEAD.size :]
    end = 1 + body[0] if body else 0
    return head + body[: end + (room - end) // WORD * WORD] if end <= room else head
