"""Feeds a run the recorded input, and holds each frame against the recorded one."""

from collections.abc import Callable
from functools import partial

from ..engine.run import Frame, Listener, Source
from ..statediff import Comparison, Difference
from .comparer import FrameComparer, divergence
from .recording import Recording
from .results import Divergence, Spread
from .spread import Follower


class Verifier(Listener):
    """With no `comparer` it only plays the input. `on_divergence` is told at once."""

    def __init__(
        self,
        recording: Recording,
        comparer: FrameComparer | None,
        on_divergence: Callable[[], None],
        keeps_going: bool = False,
    ) -> None:
        self._follower = Follower() if keeps_going else None
        self._recording, self._comparer, self._on_divergence = recording, comparer, on_divergence
        self._frames = iter(recording)
        self._recorded = next(self._frames)
        self._frame, self._seconds = 0, 0.0
        self.compared: int | None = None
        self.divergence: Divergence | None = None

    def source(self) -> Source:
        # A bug must stay reachable, so a recording of a crash is played on past a divergence.
        past_divergence = self._recording.may_end_in_crash or self._follower
        for recorded in self._frames:
            if recorded.input is None or (self.divergence and not past_divergence):
                return
            self._recorded = recorded
            self._seconds += recorded.input[1]
            yield recorded.input

    def after(self, frame: Frame) -> None:
        recorded, self._frame = self._recorded, frame.number
        if self._comparer is None or recorded.hash is None:
            return
        is_same = self._comparer.is_same(recorded, frame)
        if self.divergence is None:
            self.compared = frame.number
            if is_same:
                return
        compare = partial(self._comparer.compare, recorded, frame)
        if not self.divergence:
            self._note(compare())
        if self.divergence and self._follower:
            self._follower.take(frame.number, is_same, compare)

    def spread(self) -> tuple[Spread, ...]:
        return self._follower.rows() if self._follower else ()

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

    def _note(self, found: Comparison) -> None:
        if found:
            self.divergence = divergence(self._frame, self._seconds, found, self._recorded)
            self._on_divergence()
