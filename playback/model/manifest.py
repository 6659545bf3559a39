"""What a packaged build must know of its source folder. It is written as PyInstaller builds."""

import sys
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from .documents import load

FILE = "simreplay-build.json"


@dataclass(frozen=True, slots=True)
class Manifest:
    #: By its path in the build, each module's source file and that file's two fingerprints.
    sources: dict[str, tuple[str, ...]] = field(default_factory=dict)
    #: The fingerprint of each data file. One that differs in a player's copy is a save file.
    data: dict[str, str] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    commit: str | None = None


def bundle_folder() -> Path | None:
    folder = getattr(sys, "_MEIPASS", None)
    return Path(folder) if folder else None


@cache
def read() -> Manifest:
    """Returns an empty manifest outside a packaged build."""
    folder = bundle_folder()
    is_there = folder and (folder / FILE).is_file()
    return load(Manifest, (folder / FILE).read_bytes()) if folder and is_there else Manifest()
