"""Feeds a run the recorded input, and compares each frame with the recorded one."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ...engine.crash import Owns
from ...engine.run import Frame, Listener, Source
from ...statediff import Comparison, Difference
from ..file.recording import Recording
from ..model.results import Divergence, Spread
from .comparer import FrameComparer, divergence

# A divergence is measured on each of its first 100 frames, and then at gaps of 1/25 of its age.
_EVERY_FRAME_FOR, _THEN_EVERY = 100, 25
_FIELDS_NAMED = 5
_MOST_MEASURED = 100_000  # differences


class Verifier(Listener):
    """With no `comparer` it only plays the input. `on_divergence` is called at once."""

    def __init__(
        self,
        recording: Recording,
        comparer: FrameComparer | None,
        on_divergence: Callable[[], None],
        keeps_going: bool = False,
        sent_differences: Callable[[], list[Difference]] = list,
        owns: Owns | None = None,
    ) -> None:
        self._spread = SpreadTracker() if keeps_going else None
        self._recording, self._comparer, self._on_divergence = recording, comparer, on_divergence
        self._sent_differences, self._owns = sent_differences, owns
        self._frames = iter(recording)
        self._recorded = next(self._frames)
        self._frame, self._seconds = 0, 0.0
        self.compared: int | None = None
        self.divergence: Divergence | None = None

    def source(self) -> Source:
        # A bug must stay reachable, so a recording of a crash is played on past a divergence.
        past_divergence = self._recording.may_end_in_crash or self._spread
        for recorded in self._frames:
            if recorded.input is None or (self.divergence and not past_divergence):
                return
            self._recorded = recorded
            self._seconds += recorded.input[1]
            yield recorded.input

    def after(self, frame: Frame) -> None:
        recorded, self._frame = self._recorded, frame.number
        sent = self._sent_differences()
        if self._comparer is None or recorded.hash is None:
            return
        is_same = self._comparer.is_same(recorded, frame) and not sent
        if self.divergence is None:
            self.compared = frame.number
            if is_same:
                return
        compare = partial(self._comparer.compare, recorded, frame, sent=sent)
        if not self.divergence:
            self._note(compare(), frame)
        if self.divergence and self._spread:
            self._spread.take(frame.number, is_same, compare)

    def spread(self) -> tuple[Spread, ...]:
        return self._spread.rows() if self._spread else ()

    def retire(self) -> None:
        """The recording is over, and the run goes on without it."""
        self._comparer = None

    def finish(self, is_done: bool) -> None:
        """A game that ends on another frame has diverged, even if its state does not show it."""
        recording = self._recording
        if self._comparer and not self.divergence:
            recording.check_has_frames()
        if self._comparer is None or self.divergence or self._frame > recording.frames:
            return
        is_last = self._frame == recording.frames and not recording.has_last_input
        # A recording that was cut, or that died while drawing, does not say if the game was done.
        if is_last and recording.ending in (None, "crashed", "error"):
            return
        was_done = is_last and recording.ending == "done"
        if is_done != was_done:
            self._note(Comparison(1, (Difference("done", was_done, is_done),)))

    def _note(self, found: Comparison, frame: Frame | None = None) -> None:
        if found:
            self.divergence = divergence(self._frame, self._seconds, found, self._recorded)
            if frame and self._comparer and self._owns:
                libraries = self._comparer.libraries(self._recorded, frame, found, self._owns)
                self.divergence = replace(self.divergence, libraries=libraries)
            self._on_divergence()


Compare = Callable[[int], Comparison]


class SpreadTracker:
    """Follows a divergence until it heals. Naming fields is slow, so it does so ever less often."""

    def __init__(self) -> None:
        self._rows: list[Spread] = []
        self._began = self._due = 0
        self._skipped: tuple[int, Compare] | None = None

    def take(self, frame: int, is_same: bool, compare: Compare) -> None:
        is_diverged = bool(self._rows and self._rows[-1].count)
        if is_same:
            if is_diverged:
                self._rows = [*self.rows(), Spread(frame, 0)]
            self._skipped = None
        elif is_diverged and frame < self._due:
            self._skipped = frame, compare
        else:
            row, self._skipped = _measure(frame, compare), None
            self._rows += [row] * bool(row.count or is_diverged)
            self._began = self._began if is_diverged else frame
            since = frame - self._began
            self._due = frame + (since // _THEN_EVERY if since >= _EVERY_FRAME_FOR else 1)

    def rows(self) -> tuple[Spread, ...]:
        """The rows end with the last frame taken, unless the divergence healed before it."""
        return (*self._rows, *([_measure(*self._skipped)] if self._skipped else []))


def _measure(frame: int, compare: Compare) -> Spread:
    found = compare(_MOST_MEASURED)
    errors = [(each.field, error) for each in found.differences if (error := _error(each))]
    fields = tuple(each.field for each in found.differences[:_FIELDS_NAMED])
    largest = max(errors, key=lambda e: e[1], default=None)
    return Spread(frame, max(found.count, bool(found)), fields, largest, found.is_complete)


def _error(found: Difference) -> float | None:
    a, b = found.recorded, found.replayed
    if type(a) is int and type(b) is int and (a - b).bit_length() < 1000:
        return float(abs(a - b))
    return found.distance
