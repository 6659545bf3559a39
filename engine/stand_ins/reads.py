"""Fingerprints the files that a class game reads, so that a playback can tell which has changed."""

import os
import sys

from ..crash import innermost_own
from ..loading import OwnCode
from .saves import Saves


class Reads(Saves):
    """A class game's recording stores no files, so every file that it reads is an asset."""

    def __init__(self, code: OwnCode) -> None:
        super().__init__(code.folder, {}, lambda *_: None, code.files)
        self._owns = code.owns

    def meet(self, path: str, actual: str, is_write: bool, is_read: bool) -> None:
        if is_read and os.path.isfile(actual) and innermost_own(sys._getframe(), self._owns):
            self.note_asset(path, actual)
