"""Makes a shipped game's reports, and tells the player where they are."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from ...engine.crash import crash_from, is_clean_exit, is_interrupt
from ...engine.display.headless import environment
from . import say
from .plays import Plays

Notify = Callable[[Path], object]

_SEND = "Please send this file with your bug report:"
_LATE = "The game crashed after its recording had stopped, so a replay does not get that far:"
_CAUGHT = "The game exited by itself as it was handling this error:"


class Reporter:
    """`notify` is the game's own callback, which replaces our notices on the screen."""

    def __init__(self, plays: Plays, notify: Notify | None) -> None:
        self._plays, self._notify = plays, notify

    def install(self, stack: contextlib.ExitStack) -> None:
        with environment(PYGAME_HIDE_SUPPORT_PROMPT="1"):
            from .notices import Banner

        self._banner = Banner()
        self._banner.install(stack)

    def report_unfinished(self) -> None:
        if earlier := self._plays.report_unfinished():
            self._announce(f"The game did not end normally last time. {_SEND}", earlier)

    def report_now(self) -> None:
        try:
            out = self._plays.report(self._plays.path, is_live=True)
            self._announce(f"A report was saved. {_SEND}", out)
        except Exception as error:
            say(f"No report could be made. {error}")

    def report_end(self, error: BaseException, is_late: bool) -> None:
        """Reports what the script raised, if it is a crash. `is_late` if recording had stopped."""
        from .notices import show_window

        try:
            if not (is_clean_exit(error) or is_interrupt(error)):
                late = _afterword(_LATE, error) if is_late else None
                out = self._plays.report(self._plays.path, afterword=late)
                self._plays.finish()
                self._announce(f"The game has crashed. {_SEND}", out, show_window)
            elif isinstance(error.__context__, Exception):
                # The game may always exit this way, so the player is shown no notice.
                caught = _afterword(_CAUGHT, error.__context__)
                say(f"A report was saved: {self._plays.report(self._plays.path, afterword=caught)}")
        except Exception as failure:
            say(f"No report could be made. {failure}")

    def _announce(
        self, text: str, path: Path, show: Callable[[str, Path], None] | None = None
    ) -> None:
        say(f"{text} {path}")
        if self._notify:
            self._notify(path)
        else:
            (show or self._banner.show)(text, path)


def _afterword(sentence: str, error: BaseException) -> tuple[str, str]:
    return sentence, crash_from(error, 0, lambda _: True).traceback
