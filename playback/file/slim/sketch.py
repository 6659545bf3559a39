"""Writes a frame's sketch: the journal's length in one byte, the journal, and then syndromes."""

import struct
from typing import NamedTuple

from ....statediff import Snapshot
from ....statediff.compare.segments import split
from ..encoder import compiled
from ..format import MOST_SYNDROMES, SKETCH_ROOM, SLIM, STATE_HEAD, WORD
from . import journal

_SPARE = 16  # syndromes, for the words that straddle the ends of segments


class Sketch(NamedTuple):
    hash: int
    #: The snapshot's size in bytes.
    size: int
    #: Empty if `thinned` dropped it.
    journal: bytes
    syndromes: tuple[int, ...]

    @classmethod
    def read(cls, payload: bytes) -> "Sketch":
        recorded_hash, _, size = STATE_HEAD.unpack_from(payload)
        body = payload[STATE_HEAD.size :]
        end = 1 + body[0] if body else 0
        words = struct.unpack_from(f"<{min(MOST_SYNDROMES, len(body[end:]) // WORD)}I", body[end:])
        return cls(recorded_hash, size, body[1:end], words)


class Sketcher:
    def __init__(self) -> None:
        self._segments: list[bytes] = []
        self._syndromes = compiled.Coder().syndromes if compiled else _plain_syndromes

    def encode(self, snapshot: Snapshot) -> bytes:
        old, segments = self._segments, snapshot.parts
        self._segments = segments = segments if segments[1:] else split(snapshot.data)
        written, changed = journal.write(old, segments)
        wanted = min(SKETCH_ROOM - 1 - len(written), 2 * changed + _SPARE * WORD) // WORD
        words = self._syndromes(segments)[: wanted * WORD] if changed else b""
        head = STATE_HEAD.pack(snapshot.hash, SLIM, snapshot.size)
        return head + bytes((len(written),)) + written + words


def _plain_syndromes(segments: list[bytes]) -> bytes:
    from .syndromes import syndromes  # which loads numpy

    return syndromes(b"".join(segments)).astype("<u4").tobytes()


def thinned(payload: bytes, room: int) -> bytes:
    """Fits a sketch in `room` by dropping syndromes, and then the journal. The hash stays."""
    head, body = payload[: STATE_HEAD.size], payload[STATE_HEAD.size :]
    end = 1 + body[0] if body else 0
    return head + body[: end + (room - end) // WORD * WORD] if end <= room else head
