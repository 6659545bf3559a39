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


def project_folders(folder: Path) -> list[str]:
    """A game's folder, and those above it that move with it: its packages, and a `src` layout."""
    found = [folder]
    for parent in folder.parents:
        is_inside = (found[-1] / "__init__.py").is_file() or "src" in (found[-1].name, parent.name)
        if not is_inside or parent.name in _INSTALLED:
            break
        found.append(parent)
    return [str(folder) for folder in found if folder.name]
