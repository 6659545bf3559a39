"""A loop that `sim` cannot drive, such as a server's: the user begins and ends its frames."""

import contextlib
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from ..engine import UsageError
from ..engine.own_files import places
from ..engine.run import Listener, Run, Source
from ..statediff import Snapshot, StateError
from ..statediff.origins import at_home


def main_file() -> Path | None:
    file = getattr(sys.modules["__main__"], "__file__", None)
    return Path(file).resolve() if file else None


class OwnLoop:
    """What recording and playback share: one `Run`, and the order in which it may be called."""

    def __init__(self, state: object, ignore: tuple[str, ...], homes: Iterable[str]) -> None:
        from ..statediff.capture import Capture

        main = main_file()
        self._folder = main.parent if main else Path.cwd()
        self._capturer = Capture(ignore=ignore, places=places(self._folder))
        # The same classes are the script's own in one program, and imported in another.
        self._homes = [type(state).__module__, *homes]
        self._stack = contextlib.ExitStack()
        self._is_open, self._is_in_frame = True, True
        self._last = Snapshot.of([])

    def _start(self, state: object, source: Source, listener: Listener) -> None:
        self._run = Run(source, self._capture, [listener])
        self.end_frame(state)

    def _capture(self, state: object) -> Snapshot:
        with contextlib.ExitStack() as stack:
            for module in self._homes:
                stack.enter_context(at_home(module))
            try:
                self._last = self._capturer(state)
            except StateError as error:
                raise UsageError(str(error)) from None
        return self._last

    @property
    def frame(self) -> int:
        """The number of the frame under way, or of the one last finished."""
        return self._run.frame

    @property
    def hash(self) -> str:
        """Of the last finished frame's state."""
        return f"{self._last.hash:016x}"

    def _expect(self, in_frame: bool, wrong: str) -> None:
        if not self._is_open:
            raise UsageError("The recording has been closed.")
        if self._is_in_frame != in_frame:
            raise UsageError(wrong)

    def end_frame(self, state: object) -> str:
        """Call it after each update. It gives the frame's hash."""
        self._expect(True, "end_frame() was called twice for one frame. Begin the next one first.")
        self._run.end_frame(state)
        self._is_in_frame = False
        return self.hash

    def __enter__(self) -> Self:
        return self
