"""Compares frames with those of a recording. The values are read only if the hashes differ."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import filterfalse
from typing import TYPE_CHECKING

from ...engine.crash import Owns
from ...engine.loading.spec import is_environment
from ...engine.messages import Message
from ...engine.run import Frame
from ...engine.shims.outside.recorded import SENT_FIELD
from ...statediff import Comparison, Difference, Snapshot
from ...statediff.errors import SnapshotError
from ...statediff.graph import Text
from ...statediff.ignore import Patterns
from ..file.frames import RecordedFrame
from ..file.recording import Recording, damaged
from ..file.redaction import redacted_message
from ..file.values import Values
from ..model.results import Divergence, LibraryFields
from .output_hashes import OUTPUT_HASH, output_hash

if TYPE_CHECKING:
    from ..file.slim.matching import Match

MESSAGES_FIELD = "emit()"
MOST_DIFFERENCES = 50


class _SlimValues:
    """A slim recording's values, which can be rebuilt while the replay stays close to them."""

    def __init__(self) -> None:
        self.known: dict[int, Snapshot] = {-1: Snapshot.of(b"")}
        #: The number of the last frame that could not be rebuilt, and what its journal showed.
        self.missed: tuple[int, list[Match]] = (-1, [])

    def keep(self, number: int, snapshot: Snapshot) -> None:
        before = self.known.get(number - 1)
        self.known = {number: snapshot} | ({number - 1: before} if before else {})

    def get(self, recorded: RecordedFrame, frame: Frame) -> Snapshot | None:
        from ..file.slim import matching, repair, sketch

        number, data = frame.number, frame.snapshot.data
        if number not in self.known and number != self.missed[0]:
            sketched, before = sketch.Sketch.read(recorded.state), self.known.get(number - 1)
            matches = matching.match(sketched, data, before.data if before else None)
            if found := repair.repair(sketched, matches, data):
                self.keep(number, found)
            else:
                self.missed = number, matches
        return self.known.get(number)


class FrameComparer:
    def __init__(
        self,
        recording: Recording,
        ignore: Sequence[str],
        is_excused: Callable[[Difference], bool] = lambda _: False,
        only: Sequence[str] = (),
        deciding: Callable[[bool], Sequence[str]] = lambda _: (),
    ) -> None:
        """`is_excused` picks out differences that do not count.

        `deciding` is the host's `deciding_fields`: if they all match, no other field counts.
        """
        self._is_environment = is_environment(recording.header.game_class)
        ignore = (*ignore, *[OUTPUT_HASH] * self._is_environment)
        self._deciding = partial(deciding, recording.header.drawn)
        self._name, self._ignore, self._is_excused = recording.file.name, ignore, is_excused
        self._values = Values(recording)
        self._rebuilt = _SlimValues() if recording.header.slim else None
        self._only, self._ignores_messages = only, ignores_messages(ignore, only)

    def is_same(self, recorded: RecordedFrame, frame: Frame) -> bool:
        """Call it for every frame, since a sketch is read beside the frame before it."""
        if self._rebuilt and frame.snapshot.hash == recorded.hash:
            self._rebuilt.keep(frame.number, frame.snapshot)
        return recorded.hash == frame.snapshot.hash and recorded.messages == frame.messages

    def follow(self, recorded: RecordedFrame, frame: Frame) -> None:
        """Call it for a frame that differs and is skipped, so that the next can be compared."""
        if self._rebuilt and frame.number - 1 in self._rebuilt.known:
            self.recorded(recorded, frame)

    def recorded(self, recorded: RecordedFrame, frame: Frame) -> Snapshot | None:
        """None if the recording is slim, and the replay is too far from it."""
        try:
            if self._rebuilt:
                return self._rebuilt.get(recorded, frame)
        except ValueError as error:
            raise damaged(self._name, error) from None
        return self._values[frame.number]

    def compare(
        self,
        recorded: RecordedFrame,
        frame: Frame,
        limit: int = MOST_DIFFERENCES,
        sent: Sequence[Difference] = (),
    ) -> Comparison:
        found = Comparison(0, ())
        if frame.snapshot.hash != recorded.hash:
            try:
                if not self._differs_harmlessly(recorded, frame):
                    found = self._states(recorded, frame, limit, self._only)
                if found.count > limit and any(map(self._is_excused, found.differences)):
                    # The rest may be excused too.
                    found = self._states(recorded, frame, found.count, self._only)
            except SnapshotError as error:
                raise damaged(self._name, error) from None
            kept = tuple(filterfalse(self._is_excused, found.differences))
            count = found.count - len(found.differences) + len(kept)
            found = replace(found, count=count, differences=kept[:limit])
        if sent and not _ignores(SENT_FIELD, self._ignore, self._only):
            listed = (*found.differences, *sent)[:limit]
            found = replace(found, count=found.count + len(sent), differences=listed)
        if self._ignores_messages:
            return found
        return with_messages(found, recorded.messages, frame.messages, limit)

    def libraries(
        self, recorded: RecordedFrame, frame: Frame, found: Comparison, owns: Owns
    ) -> tuple[LibraryFields, ...]:
        from .library_fields import find  # which a match never needs

        if self._is_environment:  # whose state is a library's as often as not
            return ()

        def compare_ignoring(more: Sequence[str]) -> Comparison:
            wider = copy.copy(self)
            wider._ignore = (*self._ignore, *more)
            return wider.compare(recorded, frame)

        return find(found, compare_ignoring, frame.snapshot.data, self._ignore, owns)

    def _differs_harmlessly(self, recorded: RecordedFrame, frame: Frame) -> bool:
        """Whether the host has deciding fields, and all of them match."""
        if not (deciding := self._deciding()):
            return False
        theirs = self.recorded(recorded, frame)
        if theirs and (found := output_hash(theirs)) and found == output_hash(frame.snapshot):
            return True
        return not self._states(recorded, frame, 1, deciding)

    def _states(
        self, recorded: RecordedFrame, frame: Frame, limit: int, only: Sequence[str]
    ) -> Comparison:
        number, rebuilt = frame.number, self._rebuilt
        before = None
        if number:
            before = rebuilt.known.get(number - 1) if rebuilt else self._values[number - 1]
        if theirs := self.recorded(recorded, frame):
            from ...statediff.compare.comparison import compare  # which a match never needs

            earlier = before.data if before else None
            return compare(theirs.data, frame.snapshot.data, self._ignore, limit, earlier, only)
        from ..file.slim.narrowing import narrow

        assert rebuilt
        return narrow(rebuilt.missed[1], frame.snapshot.data, self._ignore, limit, only)


def with_messages(
    found: Comparison, recorded: tuple[Message, ...], replayed: tuple[Message, ...], limit: int
) -> Comparison:
    if recorded == replayed or _redacted(recorded) == _redacted(replayed):
        return found
    sides = (Text(f"[{', '.join(map(str, side))}]") for side in (recorded, replayed))
    listed = (*found.differences, Difference(MESSAGES_FIELD, next(sides), next(sides)))
    return replace(found, count=found.count + 1, differences=listed[:limit])


def _redacted(messages: tuple[Message, ...]) -> list[Message]:
    return [*map(redacted_message, messages)]


def ignores_messages(ignore: Sequence[str], only: Sequence[str] = ()) -> bool:
    return _ignores(MESSAGES_FIELD, ignore, only)


def _ignores(field: str, ignore: Sequence[str], only: Sequence[str]) -> bool:
    is_ignored, is_wanted = (
        Patterns(each).root.step(f".{field}").ignored for each in (ignore, only or ["*"])
    )
    return is_ignored or not is_wanted


def divergence(
    frame: int, seconds: float, found: Comparison, recorded: RecordedFrame
) -> Divergence:
    shown = recorded.shown_input
    return Divergence(
        frame, seconds, found.count, found.differences, shown, found.is_complete, found.suspects
    )
