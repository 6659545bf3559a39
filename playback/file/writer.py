"""Appends records to a recording. Each call has reached the operating system when it returns."""

import contextlib
import os
from _thread import RLock
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import BinaryIO

import zstandard

from ...engine import UsageError
from ...engine.crash import Crash
from ...engine.input.events import InputEvent
from ...engine.input.exchanges import Exchange
from ...engine.input.inputs import Controls
from ...engine.messages import Message
from ...statediff import Snapshot
from ...statediff.errors import MAX_SNAPSHOT
from ..model.documents import End, Header, Note, dump
from . import destination
from .exchanges import exchange_payload
from .format import (
    COMPRESSED,
    FULL,
    INPUT,
    LEAST_OUTSIDE,
    MAGIC,
    MAX_FRAMES,
    MAX_OUTSIDE,
    MAX_TEXT_RECORD,
    PREAMBLE,
    STATE,
    STATE_HEAD,
    Kind,
    pack_record,
)
from .input_changes import InputChanges
from .state_changes import changes
from .system import sync_file

_LEVEL = -1
# A full frame is due after this many, once the changes since the last outweigh it; and always after
# the second figure, which bounds the cost of seeking in a large world that seldom changes.
_FULL_EVERY = (256, 4096)
# Moving floats hardly compress. Where that is all there is, zstandard is tried only now and then.
_POOR_FROM, _POOR_RATIO, _POOR_FRAMES = 4096, 0.6, 120


class StateEncoder:
    def __init__(self) -> None:
        self._zstd = zstandard.ZstdCompressor(_LEVEL)
        self._stream = self._zstd.compressobj()
        self._last: list[bytes] | None = None
        self._frames = self._bytes = self._full_bytes = self._uncompressed_left = 0

    def encode(self, snapshot: Snapshot) -> bytes:
        if snapshot.size >= MAX_SNAPSHOT:
            raise UsageError("The state is too large to record: over 1 GiB a frame. Ignore some.")
        self._frames += 1
        is_due = self._frames >= _FULL_EVERY[self._bytes < self._full_bytes]
        flags = 0
        if self._last is None or is_due:
            flags, self._last, self._stream = FULL, [], self._zstd.compressobj()
        body = changed = changes(self._last, snapshot.parts)
        self._last = snapshot.parts
        if self._uncompressed_left and not flags:
            self._uncompressed_left -= 1
        else:
            body = self._stream.compress(changed) + self._stream.flush(
                zstandard.COMPRESSOBJ_FLUSH_BLOCK
            )
            flags |= COMPRESSED
            if len(changed) >= _POOR_FROM and len(body) > _POOR_RATIO * len(changed):
                self._uncompressed_left = _POOR_FRAMES
        self._bytes += len(body)
        if flags & FULL:
            self._frames, self._bytes, self._full_bytes = 0, 0, len(body)
        return STATE_HEAD.pack(snapshot.hash, flags, len(changed)) + body


def state_encoder(is_slim: bool) -> Callable[[Snapshot], bytes]:
    if not is_slim:
        return StateEncoder().encode
    from .slim.sketch import Sketcher

    return Sketcher().encode


def messages_payload(messages: Iterable[Message]) -> bytes:
    return dump([(m.type, m.entity, m.associated, *m.setting * any(m.setting)) for m in messages])


def save_payload(name: str, contents: bytes | None) -> bytes:
    return dump(name) + (b"" if contents is None else b"\0" + contents)


class Writer:
    """The file appears on `create`. Until then an earlier one of that name is left as it is."""

    def __init__(self, path: Path, header: Header, sync: bool = False) -> None:
        self._path, self._sync = path, sync and not path.is_char_device()
        self._file: BinaryIO | None = None
        self._inputs, self._encode = InputChanges(header.timestep), state_encoder(header.slim)
        self._pending = [PREAMBLE.pack(MAGIC, header.format)]
        self._offset, self._frames, self._outside = PREAMBLE.size, -1, 0
        self._failed = False
        #: A thread of the game's may meet a save file while a frame is being written.
        self._lock = RLock()
        self._write(Kind.HEADER, dump(header))

    def input(self, controls: Controls, dt: float) -> None:
        if self._frames >= MAX_FRAMES:
            raise UsageError(f"A recording holds at most {MAX_FRAMES:,} frames. This one is whole.")
        if len(changes := self._inputs.write(controls, dt)) > MAX_TEXT_RECORD:
            raise UsageError("A frame's input is too large to record: over 16 MiB.")
        self._write(INPUT, changes)

    def state(self, snapshot: Snapshot, messages: tuple[Message, ...]) -> None:
        if messages:
            if len(payload := messages_payload(messages)) > MAX_TEXT_RECORD:
                raise UsageError("A frame's messages are too large to record: over 16 MiB.")
            self._write(Kind.MESSAGES, payload)
        self._write(STATE, self._encode(snapshot))
        self._frames += 1

    def note(self, note: Note) -> None:
        self._write(Kind.NOTE, dump(note))

    def late_input(self, event: InputEvent) -> None:
        self._write(Kind.LATE, dump((event[0], dict(event[1]))))

    def exchange(self, exchange: Exchange) -> None:
        payload = exchange_payload(exchange)
        self._outside += max(len(payload), LEAST_OUTSIDE)
        if self._outside > MAX_OUTSIDE:
            raise UsageError(
                f"A recording holds at most {MAX_OUTSIDE >> 20:,} MiB of traffic. "
                "This one is whole."
            )
        self._write(Kind.OUTSIDE, payload)

    def save(self, name: str, contents: bytes | None) -> None:
        self._write(Kind.SAVE, save_payload(name, contents))

    def create(self, keeps_previous: bool) -> None:
        try:
            with self._lock:
                beginning = b"".join(self._pending)
                self._file = destination.create(self._path, beginning, keeps_previous, self._sync)
        except OSError as error:
            raise destination.write_error(self._path, error) from None
        self._pending.clear()

    def close(self, crash: Crash | None, end: End) -> None:
        with self._file or contextlib.nullcontext():
            if crash:
                self._write(Kind.CRASH, dump(crash))
            self._write(Kind.END, dump(end))

    def _write(self, kind: int, payload: bytes) -> None:
        with self._lock:
            data = pack_record(kind, payload, self._offset)
            self._offset += len(data)
            if self._file is None:
                self._pending.append(data)
            # Nothing may follow a record that is only partly written: a cut would become damage.
            elif not self._failed:
                self._failed = True
                try:
                    while (written := self._file.write(data)) < len(data):
                        data = data[written:]
                    if self._sync:
                        sync_file(self._file.fileno())
                except OSError as error:
                    raise self._write_error(error) from None
                self._failed = False

    def _write_error(self, error: OSError) -> UsageError:
        kept = f" It holds the first {self._frames:,} frames."
        if clean := destination.last_clean(self._path):
            kept += f" The last one that ended cleanly is now {clean}."
        return destination.write_error(self._path, error, kept)


def append_crash(path: Path, whole_until: int, crash: Crash) -> None:
    """Adds how the game died to the file of a process that could not say so itself."""
    with path.open("r+b") as file:
        file.truncate(whole_until)
        file.seek(0, os.SEEK_END)
        file.write(pack_record(Kind.CRASH, dump(crash), whole_until))
