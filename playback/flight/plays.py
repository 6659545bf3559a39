"""The folder where a shipped game keeps its recordings, called plays, and their reports."""

import contextlib
import faulthandler
import itertools
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

from ...engine import UsageError
from ...engine.crash import Crash
from ..file.destination import write_error
from ..file.recording import Recording
from ..file.system import try_lock
from ..file.writer import append_crash
from ..model.paths import SUFFIX
from ..process import death
from ..tools.pack import pack

#: Marks a play that is running, or never ended. `faulthandler` writes a fatal stack into it.
_RUNNING = ".running"
_NEW_FILE = os.O_RDWR | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_PLAY = re.compile(rf"play-\d{{4}}-\d\d-\d\d-\d{{6}}(-\d+)?{SUFFIX}")
_WRITTEN = "save-files.txt"
_MOST_WRITTEN = 1000


class Plays:
    """Reserves this play's file name. Only files that are named like a play are ever removed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder = folder.expanduser().resolve()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self.path = next(
                path for path in _free_paths(folder, "play", SUFFIX) if self._claim(path)
            )
        except OSError as error:
            raise write_error(folder, error, flag="record_play") from None
        #: The files that any play has written.
        self.written: set[str] = set()
        with contextlib.suppress(OSError):
            self.written = {*(folder / _WRITTEN).read_text("utf-8", "replace").splitlines()}

    def _claim(self, path: Path) -> bool:
        try:
            self._running = os.open(path.with_suffix(_RUNNING), _NEW_FILE)
        except FileExistsError:
            return False
        self._process = os.getpid()
        try_lock(self._running)
        faulthandler.enable(self._running, all_threads=False)
        return True

    def finish(self) -> None:
        if self._process == os.getpid():  # not in a fork of the game, and not twice
            self._process = 0
            faulthandler.disable()
            with contextlib.suppress(OSError):
                os.close(self._running)
                self.path.with_suffix(_RUNNING).unlink()

    def note_written(self, name: str) -> None:
        if name not in self.written and len(self.written) < _MOST_WRITTEN:
            self.written.add(name)
            path = self._folder / _WRITTEN
            with contextlib.suppress(OSError, ValueError), path.open("a", encoding="utf-8") as file:
                file.write(f"{name}\n")

    def report(
        self, play: Path, is_live: bool = False, afterword: tuple[str, str] | None = None
    ) -> Path:
        out = next(_free_paths(self._folder, "report", ".zip"))
        pack(play, out, is_live=is_live, afterword=afterword)
        return out

    def report_unfinished(self) -> Path | None:
        """Packs each earlier play whose process died abruptly, and returns the last pack."""
        out = None
        for play in self._earlier():
            with contextlib.suppress(OSError, UsageError):
                marker = play.with_suffix(_RUNNING)
                with marker.open("r+b") as file:
                    if not try_lock(file.fileno()):
                        continue
                    dump = file.read().decode(errors="replace")
                if _append_death(play, dump):
                    out = self.report(play)
                marker.unlink()
        return out

    def prune(self, keep: int) -> None:
        """Deletes all but the newest `keep` plays, except those running or not yet packed."""
        for play in self._earlier()[::-1][keep - 1 :]:
            with contextlib.suppress(OSError):
                if not play.with_suffix(_RUNNING).exists():
                    play.unlink()

    def _earlier(self) -> list[Path]:
        """Returns the other plays, oldest first."""
        plays = (path for path in self._folder.iterdir() if _PLAY.fullmatch(path.name))
        return sorted({*plays} - {self.path}, key=lambda path: (path.stat().st_mtime, path.stem))


def _free_paths(folder: Path, word: str, suffix: str) -> Iterator[Path]:
    stem = time.strftime(f"{word}-%Y-%m-%d-%H%M%S")
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return (path for name in names if not (path := folder / f"{name}{suffix}").exists())


def _append_death(play: Path, dump: str) -> bool:
    """Appends `dump`'s crash to the recording. Returns False if there is nothing to report."""
    try:
        recording = Recording(play)
    except UsageError:
        return False
    with contextlib.closing(recording):
        own = tuple(f"/{name}" for name in recording.logic)

        def is_own(file: str) -> bool:
            return file.replace("\\", "/").endswith(own)

        crash = death.crash_from_dump(recording.inputs, dump, is_own)
        if crash and (failure := death.tool_failure(dump, is_own)):
            crash = Crash(crash.frame, crash.type, failure)
    if crash and not (recording.crash or recording.ending):
        append_crash(play, recording.whole_until, crash)
    return recording.ending in (None, "crashed")
