"""Tells a game's own files from the libraries that it uses."""

import os
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...statediff.relocation import HOME

#: The name that the tool is installed under.
TOOL = __name__.partition(".")[0]
INSTALLED = ("site-packages", "dist-packages")
_PACKAGES = ("cli", "engine", "playback", "playtest", "statediff")
#: The tool's packages, by module name and by folder. The sample game is not among them.
TOOL_PACKAGES = tuple(f"{TOOL}.{name}" for name in _PACKAGES)
TOOL_FOLDERS = tuple(Path(__file__).resolve().parents[2] / name for name in _PACKAGES)
#: The standard library's folder.
PYTHON_FOLDER = Path(sysconfig.get_path("stdlib")).resolve()


class Package(NamedTuple):
    """An installed package that counts as the game's own code."""

    name: str
    #: Its folder, or its one file.
    path: Path


def is_installed(path: Path | str) -> bool:
    return any(part in INSTALLED for part in Path(path).parts)


def name_in_package(packages: Sequence[Package], file: str) -> str | None:
    """Returns a name such as `esper/__init__.py`, which is the same wherever it is installed."""
    for name, root in () if file.startswith("<") else packages:
        if (path := Path(file).resolve()) == root:
            return f"{name}.py"
        if path.is_relative_to(root):
            return f"{name}/{path.relative_to(root).as_posix()}"
    return None


def owns(folder: Path, file: str, packages: Sequence[Package] = ()) -> bool:
    """Whether a file is the game's own. A venv, a Python or the tool in its folder is not."""
    if name_in_package(packages, file):
        return True
    name = None if file.startswith("<") else name_within(folder, file)
    if name is None:
        return False
    path = os.path.realpath(file)
    if any(_relative(path, tool) for tool in TOOL_FOLDERS):
        return False
    in_python = _relative(path, PYTHON_FOLDER) and not _relative(str(folder), PYTHON_FOLDER)
    parts = name.split("/") if _relative(path, folder) else path.split(os.sep)
    return not in_python and not any(part in INSTALLED for part in parts)


def _relative(path: str, folder: Path) -> str | None:
    """`Path.relative_to`, or None. That is slow enough to show in a game's start-up."""
    root = os.path.join(folder, "")
    if not os.path.normcase(path + os.sep).startswith(os.path.normcase(root)):
        return None
    return path[len(root) :].replace(os.sep, "/") or "."


class OwnFiles:
    """`owns` for one game. It holds only text: pickle would import a game's own `pathlib.py`."""

    def __init__(self, folder: Path, packages: Sequence[Package] = ()) -> None:
        self._folder, self._packages = str(folder), [(name, str(path)) for name, path in packages]

    def __call__(self, file: str) -> bool:
        packages = [Package(name, Path(path)) for name, path in self._packages]
        return owns(Path(self._folder), file, packages)


def name_within(folder: Path, file: str) -> str | None:
    """Returns a file's path within the folder, or None. A module symlinked into it counts."""
    paths = [os.path.realpath(file), *[os.path.abspath(file)] * file.endswith(".py")]
    return next(filter(None, (_relative(path, folder) for path in paths)), None)


def home_folder() -> str | None:
    """Returns the user's home folder, or None if there is none or it is the root of a disk."""
    home = Path(os.path.expanduser("~"))
    return str(home) if home.is_absolute() and home.name else None


def is_general(folder: Path) -> bool:
    """Whether a folder is too broad to be a game's: the home folder, or one above it."""
    return not folder.name or Path(home_folder() or folder.anchor).resolve().is_relative_to(folder)


def places(folder: Path, also: Iterable[Path] = ()) -> dict[str, str]:
    """Maps each folder whose path differs between machines to its placeholder in a snapshot.

    `also` lists other folders that count as the game's folder in a packaged build.
    """
    home = home_folder()
    found = dict.fromkeys([home, str(Path(home).resolve())] if home else [], HOME)
    found |= {str(each): "<game>" for each in also if not is_general(each)}
    return found | {each: "<game>" + "/.." * up for up, each in enumerate(_project_folders(folder))}


def _project_folders(folder: Path) -> list[str]:
    """A game's folder, and those above it that move with it: its packages, and a `src` layout."""
    found = [folder]
    for parent in folder.parents:
        is_inside = (found[-1] / "__init__.py").is_file() or "src" in (found[-1].name, parent.name)
        if not is_inside or parent.name in INSTALLED or is_general(parent):
            break
        found.append(parent)
    return [str(folder) for folder in found if folder.name]


def project_files(folder: Path, made: Sequence[Path] = ()) -> Iterator[Path]:
    """Yields a project's files, except hidden and installed ones, and those under `made`."""
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(
            name
            for name in folders
            if not (name.startswith(".") or name in (*INSTALLED, "__pycache__", "node_modules"))
            and not Path(parent, name, "pyvenv.cfg").exists()
            and Path(parent, name) not in made
        )
        paths = (Path(parent, name) for name in sorted(files) if not name.startswith("."))
        yield from filter(Path.is_file, paths)
