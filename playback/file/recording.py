"""A recording, opened: its header, what a first pass found, and its frames."""

from __future__ import annotations

import contextlib
import copy
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from ...engine import UsageError
from ...engine.crash import Crash
from ...engine.input.exchanges import Exchange
from ...engine.input.inputs import Controls
from ...statediff.difference import Uncompared
from ...statediff.errors import MAX_SNAPSHOT
from ..model.documents import End, Ending, Header, Note, load
from .exchanges import read_exchange
from .format import (
    FULL,
    INPUT,
    LEAST_OUTSIDE,
    MAX_FRAMES,
    MAX_OUTSIDE,
    SKETCH_ROOM,
    SLIM,
    STATE,
    STATE_HEAD,
    Kind,
)
from .frames import FrameReader, RecordedFrame, read_messages
from .input_changes import InputChanges
from .records import DamageError, RecordFile
from .redaction import unredacted, unredacted_exchange

# The check on opening caches the first frames, up to this many and this much of their text.
_CACHED_FRAMES, _CACHED_TEXT = 10_000, 1 << 19
_LATE = (Kind.LAG, Kind.LATE)


def _header(file: RecordFile) -> tuple[Header, int]:
    for kind, payload, _, end in file.records():
        if kind != Kind.HEADER:
            raise DamageError("it does not start with a header")
        header = load(Header, payload)
        arguments = tuple(map(unredacted, header.arguments))
        level = header.level and unredacted(header.level)
        return replace(header, arguments=arguments, level=level, format=file.version), end
    raise _cut_short(file)


def _cut_short(file: RecordFile) -> UsageError:
    return UsageError(
        f"{file.name} is cut off before its first frame. Record it, or copy it, again."
    )


def damaged(name: str, error: Exception, whole_frames: int = 0) -> UsageError:
    rest = f", or at playback pass -frames={whole_frames} to play those before it" * (
        whole_frames > 0
    )
    return UsageError(f"{name} is damaged: {error}.\nGet a fresh copy{rest}.")


def read_header(path: Path) -> Header:
    with contextlib.closing(RecordFile(path)) as file:
        try:
            return _header(file)[0]
        except (DamageError, ValueError) as error:
            raise damaged(file.name, error) from None


class Recording:
    """The whole file is checked on opening, so that no result can hide damage further on.

    With `needed`, damage after that frame is only a warning.
    """

    def __init__(self, path: Path, needed: int | None = None) -> None:
        self.file = RecordFile(path)
        #: The number of the last whole frame, and its hash.
        self.frames, self.hash = -1, 0
        self.seconds = 0.0
        #: Whether an input follows that frame, as when the run died in an update.
        self.has_last_input = False
        #: The frame and offset of each state that needs no earlier one.
        self.full_frames: list[tuple[int, int]] = []
        self.messages: Counter[str] = Counter()
        self.warnings: list[str] = []
        self.uncompared: dict[tuple[str, str], Uncompared] = {}
        #: Each save file as the run first found it. None stands for one that was not there.
        self.saves: dict[str, bytes | None] = {}
        self.exchanges: list[Exchange] = []
        self._outside = 0
        self.crash: Crash | None = None
        #: None if there is no end record.
        self.ending: Ending | None = None
        #: What is wrong with it past the frames that are needed.
        self.damage: str | None = None
        self._cached: list[RecordedFrame] = []
        #: Where the frames that are not cached begin, and how the input stands there.
        self._rest: tuple[int, InputChanges] | None = None
        self._unfinished: list[RecordedFrame] = []
        try:
            self._open(needed)
        except BaseException:
            self.close()
            raise

    @property
    def inputs(self) -> int:
        return self.frames + self.has_last_input

    @property
    def may_end_in_crash(self) -> bool:
        return self.crash is not None or (self.has_last_input and self.ending is None)

    def check_has_frames(self) -> None:
        """Refuses a file that is cut before frame 1, which would match whatever the game does."""
        if not (self.frames or self.ending or self.crash):
            raise UsageError(
                f"{self.file.name} is cut off before frame 1, so it has no play to compare.\n"
                "Record it, or copy it, again."
            )

    def close(self) -> None:
        self.file.close()

    def _open(self, needed: int | None) -> None:
        try:
            #: `start` is the offset of the record after the header.
            self.header, self.start = _header(self.file)
            #: The offset after the last whole record.
            self.whole_until = self.start
            self.code, self.logic = dict(self.header.code), dict(self.header.logic)
            #: The versions of the libraries that the game imports, other than the header's.
            self.libraries: dict[str, str] = {}
            self.math_fingerprints = dict(self.header.math_fingerprints)
            #: The fingerprint of each environment variable that the game read.
            self.variables: dict[str, str] = {}
            self._scan()
        except (DamageError, ValueError) as error:
            if needed is None or needed > self.frames:
                raise damaged(self.file.name, error, self.frames) from None
            self.damage = f"The recording is damaged after frame {self.frames}: {error}."
            self.has_last_input, self.file.size = False, self.whole_until
        if self.frames < 0:
            raise _cut_short(self.file)

    def _scan(self) -> None:
        reader = FrameReader(InputChanges(self.header.timestep))
        dt, is_slim, text = 0.0, self.header.slim, 0
        for kind, payload, start, end in self.file.records(self.start):
            if self.ending or (self.crash and kind != Kind.END):
                raise DamageError("it goes on after its end")
            in_frame = self.has_last_input or self.frames < 0
            if kind == INPUT and not in_frame:
                if self.frames >= MAX_FRAMES:
                    raise DamageError(f"it has more than {MAX_FRAMES:,} frames")
                reader.given = given = reader.inputs.read(payload)
                dt, self.has_last_input = given[1], True
            elif kind == STATE and in_frame and len(payload) >= STATE_HEAD.size:
                self.hash, flags, size = STATE_HEAD.unpack_from(payload)
                if flags & SLIM or is_slim:
                    self._check_sketch(flags, size, len(payload), start)
                self.frames, self.has_last_input = self.frames + 1, False
                self.seconds += dt
                if flags & (FULL | SLIM) == FULL:
                    self.full_frames.append((self.frames, start))
                elif not (self.frames or is_slim):
                    raise DamageError("its first frame is not a full one")
                if reader.messages:
                    self.messages.update(message.type for message in reader.messages)
                frame = reader.end_frame(self.hash, payload := payload * is_slim)
                if self._rest is None:
                    self._cached.append(frame)
                    if self.frames >= _CACHED_FRAMES or text >= _CACHED_TEXT:
                        self._rest = end, copy.copy(reader.inputs)
            elif kind == Kind.MESSAGES and in_frame and not reader.messages:
                reader.messages = read_messages(payload)
            elif kind in _LATE and self.has_last_input:
                reader.take_late(kind, payload)
            else:
                self._take(kind, payload, start)
            self.whole_until, text = end, text + len(payload)
        if self.ending and self.whole_until != self.file.size:
            raise DamageError("it goes on after its end")
        if self.has_last_input:
            self._unfinished.append(reader.end_frame(None)._replace(messages=()))

    def _check_sketch(self, flags: int, size: int, length: int, start: int) -> None:
        if not (flags & SLIM and self.header.slim):
            raise DamageError(f"the record at byte {start:,} is out of place")
        if size > MAX_SNAPSHOT or length > STATE_HEAD.size + SKETCH_ROOM:
            raise DamageError(f"the record at byte {start:,} is too large")

    def _take(self, kind: int, payload: bytes, start: int) -> None:
        if kind == Kind.NOTE:
            note = load(Note, payload)
            self.warnings += note.warnings
            self.uncompared |= {(item.field, item.what): item for item in note.uncompared}
            self.code |= note.code
            self.logic |= note.logic
            self.libraries |= note.versions
            self.math_fingerprints |= note.math_fingerprints
            self.variables |= note.variables
        elif kind == Kind.SAVE:
            name, is_there, contents = payload.partition(b"\0")
            self.saves.setdefault(load(str, name), unredacted(contents) if is_there else None)
        elif kind == Kind.OUTSIDE:
            self._outside += max(len(payload), LEAST_OUTSIDE)
            if self._outside > MAX_OUTSIDE:
                raise DamageError(f"it has more than {MAX_OUTSIDE >> 20:,} MiB of traffic")
            self.exchanges.append(unredacted_exchange(read_exchange(payload)))
        elif kind == Kind.CRASH:
            self.crash = load(Crash, payload)
        elif kind == Kind.END:
            self.ending = load(End, payload).reason
        else:
            raise DamageError(f"the record at byte {start:,} is out of place")

    def __iter__(self) -> Iterator[RecordedFrame]:
        """Frame 0 and those after it, and last the input that has no state, if there is one."""
        return chain(
            self._cached, self._read_from(*self._rest) if self._rest else (), self._unfinished
        )

    def each_input(self) -> Iterator[tuple[Controls, float]]:
        """The controls and the dt of frame 1 and those after it."""
        return (frame.input for frame in self if frame.input)

    def _read_from(self, offset: int, inputs: InputChanges) -> Iterator[RecordedFrame]:
        reader, is_slim = FrameReader(copy.copy(inputs)), self.header.slim
        try:
            for kind, payload, _, _ in self.file.records(offset, only_hashes=True):
                if kind == INPUT:
                    reader.given = reader.inputs.read(payload)
                elif kind == STATE:
                    yield reader.end_frame(STATE_HEAD.unpack_from(payload)[0], payload * is_slim)
                elif kind == Kind.MESSAGES:
                    reader.messages = read_messages(payload)
                elif kind in _LATE:
                    reader.take_late(kind, payload)
        except (DamageError, ValueError) as error:
            raise damaged(self.file.name, error) from None
