"""Reads the values of any frame of a recording, from the nearest full frame before it."""

from bisect import bisect_right
from collections.abc import Iterator

import zstandard

from ...engine import UsageError
from ...statediff import Snapshot
from .format import COMPRESSED, FULL, MAX_CHANGES, STATE, STATE_HEAD
from .recording import Recording, damaged
from .records import DamageError
from .state_changes import apply

# zstandard has no cap on its output, and this much input can make at most 32 MiB of it.
_FEED = 1024
_UNREADABLE = (DamageError, ValueError, StopIteration, zstandard.ZstdError)


class Values:
    """Indexed by frame. Reading in order is cheapest: each frame's changes are applied once."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._states: Iterator[tuple[int, bytes]] = iter(())
        self._frame = -1
        self._last: dict[int, tuple[int, bytes]] = {}

    def __getitem__(self, frame: int) -> Snapshot:
        try:
            if frame not in self._last:
                self._advance(frame)
            recorded_hash, data = self._last[frame]
            snapshot = Snapshot.of(data)
            if snapshot.hash != recorded_hash:
                raise DamageError("its values do not give its hash")
        except _UNREADABLE as error:
            raise self._damaged(frame, error) from None
        return snapshot

    def stream(self, first: int, last: int) -> Iterator[bytes]:
        """The bytes of these frames. Their records' checksums are checked, but not their hashes."""
        frame, offset = self._full_frame(first)
        states = self._read(offset)
        try:
            while frame <= last:
                data = next(states)[1]
                if frame >= first:
                    yield data
                frame += 1
        except _UNREADABLE as error:
            raise self._damaged(frame, error) from None

    def _damaged(self, frame: int, error: Exception) -> UsageError:
        problem = DamageError(f"frame {frame} cannot be read ({error})")
        return damaged(self._recording.file.name, problem)

    def _full_frame(self, frame: int) -> tuple[int, int]:
        full_frames = self._recording.full_frames
        return full_frames[bisect_right(full_frames, frame, key=lambda f: f[0]) - 1]

    def _advance(self, frame: int) -> None:
        full, offset = self._full_frame(frame)
        if self._frame < 0 or not full - 1 <= self._frame < frame:
            self._states, self._frame, self._last = self._read(offset), full - 1, {}
        while self._frame < frame:
            self._frame += 1
            self._last[self._frame] = next(self._states)
            self._last.pop(self._frame - 2, None)

    def _read(self, offset: int) -> Iterator[tuple[int, bytes]]:
        data, stream = b"", zstandard.ZstdDecompressor().decompressobj()
        for kind, payload, _, _ in self._recording.file.records(offset):
            if kind != STATE:
                continue
            recorded_hash, flags, size = STATE_HEAD.unpack_from(payload)
            if flags & FULL:
                data, stream = b"", zstandard.ZstdDecompressor().decompressobj()
            changes = payload[STATE_HEAD.size :]
            data = apply(data, _inflate(stream, changes, size) if flags & COMPRESSED else changes)
            yield recorded_hash, data


def _inflate(stream: "zstandard.ZstdDecompressionObj", packed: bytes, size: int) -> bytes:
    if size > MAX_CHANGES:
        raise DamageError("its changes are too large")
    pieces, room = [], size
    for start in range(0, len(packed), _FEED):
        pieces.append(stream.decompress(packed[start : start + _FEED]))
        room -= len(pieces[-1])
        if room < 0:
            break
    if room:
        raise DamageError("its changes are not of the size that it states")
    return b"".join(pieces)
