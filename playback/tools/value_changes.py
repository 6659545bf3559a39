"""Compares two recordings of one input whose games may have gained, lost or renamed fields."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ...statediff import Comparison, Difference
from ...statediff.compare.comparison import compare_graphs
from ...statediff.compare.schema import Migration, Schema
from ..file.frames import RecordedFrame
from ..file.recording import Recording
from ..file.values import Values
from ..model.results import Divergence, StatusCallback
from ..run.comparer import MOST_DIFFERENCES, divergence, ignores_messages, with_messages

_SAMPLES = 24  # frames

#: The old recording's fields, and the new one's.
Schemas = tuple[Schema, Schema]


class ValueComparison:
    """Both must have values.

    With `names`, which are known new names, it is lenient as `Migration` says, and lists the fields
    of only a few frames. A frame with its hash in `unchanged` is known to have the same values.
    `schemas` are those of an earlier comparison of the same two, and spare listing them again.
    """

    def __init__(
        self,
        old: Recording,
        new: Recording,
        on_status: StatusCallback,
        names: Mapping[str, str] | None = None,
        unchanged: Sequence[int | None] = (),
        schemas: Schemas | None = None,
    ) -> None:
        self._old, self._new, self._on_status = old, new, on_status
        self._names, self._is_lenient, self._unchanged = names, names is not None, unchanged
        self._ignore, self._last = new.header.ignore, min(old.frames, new.frames)
        self._values = Values(old), Values(new)
        self.schemas = schemas or (Schema(self._ignore), Schema(self._ignore))
        self._kinds = old.messages.keys() & new.messages.keys()
        self._sample_every = self._last // _SAMPLES + 1
        stride = self._sample_every if self._is_lenient else 1
        frames = {*range(0, self._last, stride), min(1, self._last), self._last}
        self._list_fields(() if schemas else sorted(frames))

    @property
    def added(self) -> tuple[str, ...]:
        kinds = (kind for kind in self._new.messages if kind not in self._kinds)
        return *self.migration.added, *(f"emit({kind!r})" for kind in kinds)

    def _list_fields(self, frames: Iterable[int]) -> None:
        for number in frames:
            self._announce("listing the fields", number)
            for schema, side in zip(self.schemas, self._values, strict=True):
                schema.take(side[number].data)
        self.migration = Migration(*self.schemas, self._ignore, self._names)

    def _announce(self, doing: str, number: int) -> None:
        self._on_status(f"{doing}: frame {number:,} of {self._last:,}", 0, 0)

    def first_change(self) -> Divergence | None:
        return next(self._changes(1), None)

    def sampled_change(self) -> Divergence | None:
        """Looks at only a few frames, which is enough for a change that lasts."""
        return next(self._changes(self._sample_every), None)

    def _changes(self, stride: int) -> Iterator[Divergence]:
        old, new, seconds = self._old, self._new, 0.0
        for number, ours, theirs in zip(range(self._last + 1), old, new, strict=False):
            seconds += ours.dt
            if number % stride and number != self._last:
                continue
            self._announce("comparing the values", number)
            changed = self._compare(number, ours, theirs)
            if changed and self._is_lenient:  # a field may have come since the last sample
                self._list_fields([number])
                changed = self._compare(number, ours, theirs)
            if number == self._last and not changed and _ends(old) != _ends(new):
                changed = Comparison(1, (Difference("done", _ends(old), _ends(new)),))
            if changed:
                yield divergence(number, seconds, changed, ours)

    def _compare(self, number: int, ours: RecordedFrame, theirs: RecordedFrame) -> Comparison:
        changed = Comparison(0, ())
        if theirs.hash not in (ours.hash, *self._unchanged[number : number + 1]):
            graphs = self.migration.graphs(*(side[number].data for side in self._values))
            changed = compare_graphs(*graphs, self._ignore, MOST_DIFFERENCES)
        if ignores_messages(self._ignore):
            return changed
        sent = tuple(message for message in theirs.messages if message.type in self._kinds)
        return with_messages(changed, ours.messages, sent, MOST_DIFFERENCES)


def _ends(recording: Recording) -> str:
    return f"on frame {recording.frames}" if recording.ending == "done" else "never"
