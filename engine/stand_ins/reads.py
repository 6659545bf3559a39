"""Fingerprints the files that a class game reads, so that a playback can tell which has changed."""

import builtins
import io
import os
import sys
from types import FrameType
from typing import Any

from .patches import Patches
from .saves import Saves


def install(patches: Patches, saves: Saves) -> None:
    real = builtins.open

    def is_for_game(frame: FrameType | None) -> bool:
        while frame and not patches.owns(frame.f_code.co_filename):
            frame = frame.f_back
        return frame is not None

    def noting_open(file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
        opened = real(file, mode, *arguments, **options)
        if "r" in mode and isinstance(file, str | os.PathLike) and is_for_game(sys._getframe()):
            saves.note_asset(os.path.realpath(file), str(opened.name))
        return opened

    for module in (builtins, io):
        patches.set(module, open=noting_open)
