"""Notes the files that the game asks for, and sets the order of its listings."""

import random
import sys
from pathlib import Path
from typing import Any

from .....engine.shims.files.disk import Disk, FileUse
from ..call_sites import CallSiteRecorder
from ..run_conditions import STILL

_GO_BETWEENS = (
    *("os", "posixpath", "ntpath", "genericpath", "pathlib", "glob", "shutil", "codecs"),
    *("shelve", "dbm", "configparser", "gzip", "zipfile", "contextlib", "xml", "fileinput"),
    *("bz2", "lzma", "tarfile"),
)
REVERSED, SHUFFLED = 1, 2


class FileWatcher:
    def __init__(
        self, listings: CallSiteRecorder, files: CallSiteRecorder, setting: int | None
    ) -> None:
        self._listings, self._files, self._setting = listings, files, setting

    def disk(self, folder: Path, spared: Path) -> Disk:
        return Disk(folder, spared, self._order, self._on_file)

    def _order(self, names: list[Any]) -> list[Any]:
        if not self._listings.note(sys._getframe(), _GO_BETWEENS) or self._setting is None:
            return names
        setting = self._setting if self._listings.is_chosen else STILL
        ordered = sorted(names, reverse=setting == REVERSED)
        if setting >= SHUFFLED:
            random.Random(setting).shuffle(ordered)
        return ordered

    def _on_file(self, file: FileUse) -> None:
        self._files.note(sys._getframe(), _GO_BETWEENS, file)
