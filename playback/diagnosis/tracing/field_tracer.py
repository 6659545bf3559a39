"""Traces a frame for the lines that change some chosen fields."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from types import FrameType

from ....engine.host import Host
from ....statediff import Snapshot
from ....statediff.compare.fields import FieldReader, Fields
from ....statediff.labels import words_in
from .places import Place, place_of
from .syntax import names
from .trace import Moment, Spot, TraceRequest, functions_of
from .tracer import Sampler, Tracer

#: The stride doubles with each half second of looking. Past this, even named lines are sampled.
_MOST_STRIDE = 1 << 20


@dataclass(frozen=True, slots=True)
class Reading:
    """The fields' values, from this moment until the next reading."""

    moment: Moment
    values: Fields


class FieldTracer(Tracer):
    """A long frame is only sampled, but always on both sides of a line that names a field."""

    def __init__(
        self,
        frame: int,
        pattern: str,
        fields: tuple[str, ...],
        host: Host,
        ignored: tuple[str, ...],
        capture: Callable[[object], Snapshot],
    ) -> None:
        super().__init__(
            TraceRequest(frame, None, functions_of(fields)), host, ignored, None, capture
        )
        words = {word for field in fields for word in words_in(field)[-2:]}
        self._names_field = cache(lambda place: not words.isdisjoint(names(place)))
        self._timeline = self._readings = _FieldSampler(self._look, FieldReader([pattern]))
        self._was_named = False

    @property
    def readings(self) -> list[Reading]:
        return self._readings.readings

    def _advance(self, frame: FrameType, event: str) -> None:
        running = frame.f_back if event == "return" and frame.f_back else frame
        is_own = self._owns(running.f_code.co_filename)
        is_named = not is_own or self._names_field(place_of(running))  # or it is `space.step`
        self._readings.is_wanted, self._was_named = is_named or self._was_named, is_named
        super()._advance(frame, event)

    def _note_line(self, place: Place, frame: FrameType, is_due: bool) -> None:
        """The sets that a line uses are of no interest here."""


class _FieldSampler(Sampler):
    def __init__(self, look: Callable[[FrameType], Snapshot], reader: FieldReader) -> None:
        super().__init__(look, None)
        self._reader, self.is_wanted = reader, False
        self.readings: list[Reading] = []

    def is_due(self, step: int) -> bool:
        return (self.is_wanted and self._stride <= _MOST_STRIDE) or super().is_due(step)

    def add(self, step: int, spot: Spot | None, snapshot: Snapshot) -> None:
        values = self._reader.read(snapshot.data)
        if not self.readings or values is not self.readings[-1].values:
            self.moments[:] = [Moment(self._since, step, spot, snapshot.hash, [])]
            self.readings.append(Reading(self.moments[0], values))
        self._since = step
