"""Turns the name of a recording into its path, and back."""

import os
from pathlib import Path

from ...engine import UsageError

FOLDER = "recordings"
SUFFIX = ".simrec"

Name = str | os.PathLike[str]


def recording_path(name: Name, base: Path | None = None) -> Path:
    """A bare name means `recordings/NAME.simrec`. One with a folder or a suffix is a path."""
    text = os.fspath(name)
    if not text.strip() or "\0" in text:
        raise UsageError("A recording needs a name, as in -record=run or -playback=run.")
    path = Path(text)
    is_bare = not path.suffix and text == path.name and text != ".."
    named = Path(FOLDER, text + SUFFIX) if is_bare else os.path.expanduser(text)
    return Path(os.path.abspath(Path(base or "", named)))


def previous_path(path: Path) -> Path:
    return path.with_name(f"{path.stem}.previous{path.suffix}")


def crashed_path(path: Path) -> Path:
    """Where an earlier run that died is kept, so that it does not replace a finished one."""
    return previous_path(path.with_name(f"{path.stem}.crashed{path.suffix}"))


def short_name(shown: str) -> str:
    """The shortest name that means this path."""
    stem = Path(shown).stem
    return stem if stem.strip() and recording_path(stem) == Path(os.path.abspath(shown)) else shown
