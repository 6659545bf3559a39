"""Tells a game's own files from the libraries that it uses."""

import sysconfig
from pathlib import Path

_INSTALLED = ("site-packages", "dist-packages")


def owns(folder: Path, file: str) -> bool:
    """A virtual environment, or a whole Python, may lie inside the game's folder."""
    path = Path(file).resolve()
    if file.startswith("<") or not path.is_relative_to(folder):
        return False
    python = Path(sysconfig.get_path("stdlib")).resolve()
    in_python = path.is_relative_to(python) and not folder.is_relative_to(python)
    return not in_python and not any(part in _INSTALLED for part in path.relative_to(folder).parts)
