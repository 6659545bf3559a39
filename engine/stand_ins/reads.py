"""Fingerprints the files that a class game reads, so that a playback can tell which has changed."""

import builtins
import io
import os
import sys
from types import FrameType
from typing import Any

from ..import_hook import when_imported
from .in_place import original
from .patches import Patches
from .saves import Saves


def install(patches: Patches, saves: Saves) -> None:
    real = original(builtins.open)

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

    def note_images() -> None:
        import pygame

        real_load = original(pygame.image.load)

        def load(file: Any, *arguments: Any, **options: Any) -> Any:
            image = real_load(file, *arguments, **options)
            if isinstance(file, str | os.PathLike):
                path = os.path.realpath(file)
                saves.note_asset(path, path)
            return image

        patches.set(pygame.image, load=load)

    patches.stack.enter_context(when_imported("pygame", note_images))
