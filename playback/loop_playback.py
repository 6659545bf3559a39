"""Replays a recording in a user's own loop."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

from ..engine import UsageError, plain_data
from .own_loop import OwnLoop
from .paths import Name, recording_path
from .recording import Recording
from .results import Divergence
from .settings import as_patterns, check_patterns

_FIELDS_TOLD = 5


class DivergedError(Exception):
    """A replayed frame is not the recorded one."""

    def __init__(self, divergence: Divergence) -> None:
        lines = [f"The replay leaves its recording on frame {divergence.frame}."]
        lines += (
            f"  {each.field}: recorded {each.recorded!r}, replayed {each.replayed!r}"
            for each in divergence.differences[:_FIELDS_TOLD]
        )
        if not divergence.is_complete:
            among = ", ".join(each.field for each in divergence.suspects[:_FIELDS_TOLD])
            hint = f" Look among: {among}" if among else ""
            lines.append(f"  More differs than a slim recording can name.{hint}")
        super().__init__("\n".join(lines))
        self.divergence = divergence

    def __reduce__(self) -> tuple[Any, ...]:
        return DivergedError, (self.divergence,)


class LoopPlayback(OwnLoop):
    """Iterate over it for each frame's recorded input, and call `end_frame` after each update.

    `state` is frame 0. The first frame that differs raises DivergedError.
    """

    def __init__(self, name: Name, state: object, *, ignore: Iterable[str] = ()) -> None:
        from .comparer import FrameComparer
        from .verifier import Verifier

        ignored = as_patterns(ignore)
        check_patterns("ignore", ignored)
        with contextlib.ExitStack() as stack:
            recording = stack.enter_context(contextlib.closing(Recording(recording_path(name))))
            header = recording.header
            if not header.is_own_loop:
                raise UsageError(
                    f"{recording.file.name} was recorded by sim, and not by a LoopRecorder.\n"
                    "Replay it with sim -playback."
                )
            recording.check_has_frames()
            super().__init__(state, header.ignore, [header.game_stem])
            comparer = FrameComparer(recording, header.ignore + ignored)
            self._verifier = Verifier(recording, comparer, lambda: None)
            self._start(state, self._verifier.source(), self._verifier)
            self._stack = stack.pop_all()

    def __iter__(self) -> Iterator[Any]:
        while True:
            self._expect(False, f"Frame {self.frame} was not compared. Call end_frame(state).")
            step = self._run.begin_frame()
            if step is None:
                return self.close()
            self._is_in_frame = True
            yield plain_data.from_json(step.inputs.controls.data or "null")

    def end_frame(self, state: object) -> str:
        """Call it after each update. It gives the frame's hash, or raises DivergedError."""
        found = super().end_frame(state)
        if self._verifier.divergence:
            raise DivergedError(self._verifier.divergence)
        return found

    def close(self) -> None:
        self._is_open = False
        self._stack.close()

    def __exit__(self, kind: object, *_: object) -> None:
        is_dropped = self._is_open and self._is_in_frame and kind is None
        self.close()
        if is_dropped:
            raise UsageError(f"Frame {self.frame} was not compared. Call end_frame(state).")
