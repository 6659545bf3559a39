"""Looks over each frame for what the user should be told, match or no match."""

from collections.abc import Callable

from ..engine.run import Frame, Listener
from ..statediff.capture import Capture
from ..statediff.difference import Uncompared
from ..statediff.survey import Survey
from .documents import Note

_SMALL = 4096  # bytes; a larger snapshot has fields for certain


class Inspector(Listener):
    """`code` is the fingerprints of the game's files, which grows as it imports more."""

    def __init__(
        self, capture: Capture, code: dict[str, str], tell: Callable[[Note], None]
    ) -> None:
        self._capture, self._code, self._tell = capture, code, tell
        self._files_told = 0
        self._is_finite = True
        self.warnings: list[str] = []
        self.uncompared: dict[tuple[str, str], Uncompared] = {}

    def after(self, frame: Frame) -> None:
        capture = self._capture
        if frame.number == 0:
            self._files_told = len(self._code)
            self._check_not_empty(frame)
        if self._is_finite and not capture.bodies_are_finite():
            self._is_finite = False
            if found := Survey(frame.snapshot.data).first_not_finite():
                what = "NaN" if found[1] != found[1] else "infinite"
                self._warn(f"{found[0]} is {what} on frame {frame.number}.")
        if capture.found_opaque():
            listed = Survey(frame.snapshot.data).uncompared(capture.walker.dropped_weak)
            self.uncompared |= {(item.field, item.what): item for item in listed}
            self._tell(Note(uncompared=tuple(listed)))
        if len(self._code) != self._files_told:
            self._tell(Note(code=dict([*self._code.items()][self._files_told :])))
            self._files_told = len(self._code)

    def finish(self) -> None:
        for pattern in self._capture.patterns.unmatched():
            self._warn(f"The ignore pattern {pattern!r} matched no field.")

    def _check_not_empty(self, frame: Frame) -> None:
        if len(frame.snapshot.data) < _SMALL and Survey(frame.snapshot.data).is_empty():
            self._warn(
                "The state has no fields, so a match would mean nothing. "
                "Keep it on the game object, or return it from state()."
            )

    def _warn(self, warning: str) -> None:
        self.warnings.append(warning)
        self._tell(Note(warnings=(warning,)))
