"""Paths as the user would type them."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

_starts: list[Path] = []


@contextlib.contextmanager
def working_folder(folder: Path | None) -> Iterator[None]:
    """Runs in a folder, and comes back. Paths are still shown from where the user is."""
    _starts.append(Path.cwd())
    try:
        with contextlib.chdir(folder or Path.cwd()):
            yield
    finally:
        _starts.pop()


def shown_path(path: Path | str) -> str:
    """Relative to the user's folder if it is inside it."""
    start, whole = _starts[0] if _starts else Path.cwd(), Path(os.path.abspath(path))
    return whole.relative_to(start).as_posix() if whole.is_relative_to(start) else str(path)
