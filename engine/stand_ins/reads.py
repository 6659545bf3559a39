"""Fingerprints the files that a class game reads, so that a playback can tell which has changed."""

import builtins
import io
import os
import sys
import traceback
from typing import Any

from .patches import Patches
from .saves import Saves


def install(patches: Patches, saves: Saves) -> None:
    real = builtins.open

    def noting_open(file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
        opened = real(file, mode, *arguments, **options)
        is_named = isinstance(file, str | os.PathLike)
        callers = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe()))
        if "r" in mode and is_named and any(map(patches.owns, callers)):
            saves.note_asset(os.path.realpath(file), str(opened.name))
        return opened

    for module in (builtins, io):
        patches.set(module, open=noting_open)
