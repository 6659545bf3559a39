"""One line of progress on standard error."""

import contextlib
import shutil
import sys
import time
from collections.abc import Callable, Iterator

_QUIET_START = 0.3  # seconds: a short run shows no bar
_WIDEST = 30
_LOG_EVERY = 5.0  # seconds


class _Bar:
    def __init__(self, is_shown: bool) -> None:
        self._is_shown = is_shown
        self._first: tuple[float, int] | None = None
        self._frames = self._width = 0

    def show(self, frames: int, total: int | None) -> None:
        """It is redrawn only when there is progress, so it keeps off a debugger's prompt."""
        if not self._is_shown or frames == self._frames:
            return
        self._frames, self._first = frames, self._first or (time.monotonic(), frames)
        passed = time.monotonic() - self._first[0]
        if passed < _QUIET_START:
            return
        text = f"frame {frames:,}"
        if total:
            filled = _WIDEST * frames // total
            bar = ("#" * filled).ljust(_WIDEST, "-")
            text = f"[{bar}] {100 * frames // total:3}% {text} of {total:,}"
        self.write(f"{text}, {(frames - self._first[1]) / passed:,.0f} a second")

    def close(self) -> None:
        if self._width:
            self.write("")

    def write(self, text: str) -> None:
        text = text[: shutil.get_terminal_size().columns - 1]
        sys.stderr.write(f"{text.ljust(self._width)}\r")
        sys.stderr.flush()
        self._width = len(text)


@contextlib.contextmanager
def progress_bar(is_wanted: bool = True) -> Iterator[Callable[[int, int | None], None]]:
    """Shows how many frames are done, if a person is watching."""
    with contextlib.closing(_Bar(is_wanted and sys.stderr.isatty())) as bar:
        yield bar.show


@contextlib.contextmanager
def status_line(logs: bool = False) -> Iterator[Callable[[str, int, int], None]]:
    """Shows what is being done. With `logs`, a file or a pipe gets a line of it now and then."""
    bar, due = _Bar(True), time.monotonic() + _LOG_EVERY

    def tell(doing: str, done: int, total: int) -> None:
        nonlocal due
        text = doing + f" ({done} of {total} runs)" * (total > 2)
        if sys.stderr.isatty():
            bar.write(text)
        elif logs and time.monotonic() > due:
            due = time.monotonic() + _LOG_EVERY
            print(text, file=sys.stderr, flush=True)

    with contextlib.closing(bar):
        yield tell
