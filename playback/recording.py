"""A recording, opened: its header, what a first pass found, and its frames."""

from __future__ import annotations

import contextlib
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ..engine import UsageError, happenings
from ..engine.crash import Crash
from ..engine.happenings import Happening
from ..engine.inputs import Controls
from ..engine.messages import Message, Setting
from ..statediff.difference import Uncompared
from .documents import End, Ending, Header, Note, load, parse
from .format import (
    FULL,
    INPUT,
    MAX_FRAMES,
    MAX_SNAPSHOT,
    SKETCH_ROOM,
    SLIM,
    STATE,
    STATE_HEAD,
    Kind,
)
from .homes import at_our_home
from .input_changes import InputChanges
from .records import DamageError, RecordFile

_BATCH_FRAMES, _BATCH_BYTES = 256, 4 << 20


class RecordedFrame(NamedTuple):
    #: None for frame 0.
    input: tuple[Controls, float] | None
    #: None if the run died on this frame.
    hash: int | None
    messages: tuple[Message, ...]
    #: Its state record, if that is a sketch.
    state: bytes = b""

    @property
    def dt(self) -> float:
        return self.input[1] if self.input else 0.0

    def is_like(self, state_hash: int | None, messages: tuple[Message, ...]) -> bool:
        return self.hash == state_hash and self.messages == messages


def _header(file: RecordFile) -> tuple[Header, int]:
    for kind, payload, _, end in file.records():
        if kind != Kind.HEADER:
            raise DamageError("it does not start with a header")
        header = load(Header, payload)
        arguments = tuple(map(at_our_home, header.arguments))
        level = header.level and at_our_home(header.level)
        return replace(header, arguments=arguments, level=level), end
    raise _cut_short(file)


def _cut_short(file: RecordFile) -> UsageError:
    return UsageError(
        f"{file.name} is cut off before its first frame. Record it, or copy it, again."
    )


def damaged(name: str, error: Exception, whole_frames: int = 0) -> UsageError:
    rest = f", or pass -frames={whole_frames} to play the frames before it" * (whole_frames > 0)
    return UsageError(f"{name} is damaged: {error}.\nGet a fresh copy{rest}.")


def read_header(path: Path) -> Header:
    with contextlib.closing(RecordFile(path)) as file:
        try:
            return _header(file)[0]
        except (DamageError, ValueError) as error:
            raise damaged(file.name, error) from None


def _are_names(*values: Any) -> bool:
    return all(value is None or type(value) is str for value in values)


def _message(kind: Any, entity: Any = None, associated: Any = None, *rest: Any) -> Message:
    if type(kind) is not str or not _are_names(entity, associated):
        raise TypeError
    if not rest:
        return Message(kind, entity, associated)
    *types, position, is_placed = Setting(*rest)
    x, y = position or (0.0, 0.0)
    is_point = type(x) is type(y) is float and math.isfinite(x + y)
    if not (is_point and type(is_placed) is bool and _are_names(*types)):
        raise TypeError
    setting = Setting(rest[0] or None, rest[1] or None, (x, y) if position else None, is_placed)
    return Message(kind, entity, associated, setting)


def _messages(payload: bytes) -> tuple[Message, ...]:
    listed = parse(payload)
    try:
        found = tuple(_message(*parts) for parts in listed if type(parts) is list)
    except (TypeError, IndexError):
        raise ValueError("a message has the wrong form") from None
    if type(listed) is not list or len(found) != len(listed):
        raise ValueError("a message has the wrong form")
    return found


def _lag(payload: bytes) -> Happening:
    read, by = load(tuple[int, ...], payload)
    if not happenings.is_valid(happenings.LAGGED, {"read": read, "by": by}):
        raise ValueError("an input is out of range")
    return happenings.happening(happenings.LAGGED, read=read, by=by)


def _with(
    given: tuple[Controls, float] | None, lags: list[Happening]
) -> tuple[Controls, float] | None:
    """To a replay they are part of the frame's input. It takes them from the list."""
    if given and lags:
        given = given[0]._replace(events=(*given[0].events, *lags)), given[1]
        lags.clear()
    return given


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
        self.crash: Crash | None = None
        #: None if there is no end record.
        self.ending: Ending | None = None
        #: What is wrong with it past the frames that are needed.
        self.damage: str | None = None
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

    def close(self) -> None:
        self.file.close()

    def _open(self, needed: int | None) -> None:
        try:
            self.header, self._start = _header(self.file)
            #: The offset after the last whole record.
            self.whole_until = self._start
            self.code, self.logic = dict(self.header.code), dict(self.header.logic)
            #: The versions of the libraries that the game imports, other than the header's.
            self.libraries: dict[str, str] = {}
            self._scan()
        except (DamageError, ValueError) as error:
            if needed is None or needed > self.frames:
                raise damaged(self.file.name, error, self.frames) from None
            self.damage = f"The recording is damaged after frame {self.frames}: {error}."
            self.has_last_input, self.file.size = False, self.whole_until
        if self.frames < 0:
            raise _cut_short(self.file)

    def _scan(self) -> None:
        inputs = InputChanges(self.header.timestep)
        messages: tuple[Message, ...] = ()
        dt = 0.0
        for kind, payload, start, end in self.file.records(self._start):
            if self.ending or (self.crash and kind != Kind.END):
                raise DamageError("it goes on after its end")
            in_frame = self.has_last_input or self.frames < 0
            if kind == INPUT and not in_frame:
                if self.frames >= MAX_FRAMES:
                    raise DamageError(f"it has more than {MAX_FRAMES:,} frames")
                dt = inputs.read(payload)[1]
                self.has_last_input = True
            elif kind == STATE and in_frame and len(payload) >= STATE_HEAD.size:
                self.hash, flags = self._state_head(payload, start)
                self.frames, self.has_last_input = self.frames + 1, False
                self.seconds += dt
                if flags & (FULL | SLIM) == FULL:
                    self.full_frames.append((self.frames, start))
                elif not (self.frames or self.header.slim):
                    raise DamageError("its first frame is not a full one")
                if messages:
                    self.messages.update(message.type for message in messages)
                    messages = ()
            elif kind == Kind.MESSAGES and in_frame and not messages:
                messages = _messages(payload)
            elif kind == Kind.LAG and self.has_last_input:
                _lag(payload)
            else:
                self._take(kind, payload, start)
            self.whole_until = end
        if self.ending and self.whole_until != self.file.size:
            raise DamageError("it goes on after its end")

    def _state_head(self, payload: bytes, start: int) -> tuple[int, int]:
        state_hash, flags, size = STATE_HEAD.unpack_from(payload)
        if bool(flags & SLIM) != self.header.slim:
            raise DamageError(f"the record at byte {start:,} is out of place")
        if flags & SLIM and (size > MAX_SNAPSHOT or len(payload) > STATE_HEAD.size + SKETCH_ROOM):
            raise DamageError(f"the record at byte {start:,} is too large")
        return state_hash, flags

    def _take(self, kind: int, payload: bytes, start: int) -> None:
        if kind == Kind.NOTE:
            note = load(Note, payload)
            self.warnings += note.warnings
            self.uncompared |= {(item.field, item.what): item for item in note.uncompared}
            self.code |= note.code
            self.logic |= note.logic
            self.libraries |= note.versions
        elif kind == Kind.SAVE:
            name, is_there, contents = payload.partition(b"\0")
            self.saves.setdefault(load(str, name), at_our_home(contents) if is_there else None)
        elif kind == Kind.CRASH:
            self.crash = load(Crash, payload)
        elif kind == Kind.END:
            self.ending = load(End, payload).reason
        else:
            raise DamageError(f"the record at byte {start:,} is out of place")

    def __iter__(self) -> Iterator[RecordedFrame]:
        """Frame 0 and those after it, and last the input that has no state, if there is one."""
        inputs = InputChanges(self.header.timestep)
        # Read between two updates, a frame costs twice what it does among others: caches are cold.
        batch: list[RecordedFrame] = []
        batch_end = self._start + _BATCH_BYTES
        given: tuple[Controls, float] | None = None
        lags: list[Happening] = []
        messages: tuple[Message, ...] = ()
        try:
            for kind, payload, _, end in self.file.records(self._start, only_hashes=True):
                if kind == INPUT:
                    given = inputs.read(payload)
                elif kind == STATE:
                    state_hash = STATE_HEAD.unpack_from(payload)[0]
                    given = _with(given, lags) if lags else given
                    batch.append(RecordedFrame(given, state_hash, messages, payload))
                    messages = ()
                    if end > batch_end or len(batch) == _BATCH_FRAMES:
                        yield from batch
                        batch, batch_end = [], end + _BATCH_BYTES
                elif kind == Kind.MESSAGES:
                    messages = _messages(payload)
                elif kind == Kind.LAG:
                    lags.append(_lag(payload))
        except (DamageError, ValueError) as error:
            raise damaged(self.file.name, error) from None
        yield from batch
        if self.has_last_input:
            yield RecordedFrame(_with(given, lags), None, ())
