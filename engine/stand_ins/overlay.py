"""A scratch folder laid over the disk: what the game writes goes there, and it reads that back."""

import contextlib
import json
import os
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from .saves import Saves

_SYSTEM = ("/dev/", "/proc/", "/sys/")
_TAKEN = "taken"


class FileUse(NamedTuple):
    path: str
    #: As a recording has it.
    name: str
    is_write: bool


@dataclass(frozen=True, slots=True)
class Disk:
    """Where a run's writes go, and who is to know of its files."""

    #: A later run can go on from a copy of this folder. None stands for the real disk.
    folder: Path | None
    #: The tool's own files are below this one, and are never laid over.
    spared: Path | None = None
    #: Is given each listing, and may put it in another order.
    order: Callable[[list[Any]], list[Any]] = list
    on_file: Callable[[FileUse], None] = lambda _: None


def take_over(folder: Path, paths: Iterable[str]) -> None:
    """Notes that an overlay has the truth of these files. If it lacks one, that is not there."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / _TAKEN).open("a") as file:
        file.writelines(f"{json.dumps(path)}\n" for path in paths)


class Overlay:
    """With no scratch folder the game's files are the real ones, and only its saves are noted.

    Paths are always the game's own. A recording gives only the contents that one starts with.
    """

    def __init__(self, disk: Disk, saves: Saves) -> None:
        self._saves, self._on_file = saves, disk.on_file
        self._scratch = disk.folder and str(disk.folder / "files")
        self._spared = tuple(f"{folder}{os.sep}" for folder in (disk.folder, disk.spared) if folder)
        #: The paths whose truth is in the scratch folder, even when there is nothing there.
        self._taken: set[str] = set()
        self._folder = disk.folder
        if disk.folder and (disk.folder / _TAKEN).exists():
            self._taken = {*map(json.loads, (disk.folder / _TAKEN).read_text().splitlines())}

    def _mirror(self, path: str) -> str:
        return f"{self._scratch}{os.sep}{path.replace(':', '').lstrip(os.sep)}"

    def _is_taken(self, path: str) -> bool:
        while path not in self._taken and (parent := os.path.dirname(path)) != path:
            path = parent
        return path in self._taken

    def resolve(self, given: str, is_write: bool = False, is_read: bool = False) -> str:
        path = self._saves.locate(given)
        if f"{path}{os.sep}".startswith(self._spared):
            return given
        self._on_file(FileUse(path, self._saves.key(path), is_write))
        if path.startswith(_SYSTEM):
            return given
        if self._scratch:
            self._restore(path)
        is_taken = self._is_taken(path)
        self._saves.meet(path, self._mirror(path) if is_taken else path, is_write, is_read)
        if self._scratch and is_write:
            self._take(path)
        elif self._scratch and not is_taken and not os.path.exists(path):
            return self._mirror(path) if os.path.isdir(self._mirror(path)) else given
        return self._mirror(path) if self._is_taken(path) else given

    def _restore(self, path: str) -> None:
        """Puts a save file, or a folder that held some, back as the recording found it."""
        key, stored = self._saves.key(path), self._saves.stored
        if not stored or path in self._taken:
            return
        mirror = Path(self._mirror(path))
        if (key in stored or self._saves.lacked(path)) and not self._is_taken(path):
            self._taken.add(path)
            if (contents := stored.get(key)) is not None or os.path.isdir(os.path.dirname(path)):
                mirror.parent.mkdir(parents=True, exist_ok=True)
            if contents is not None:
                mirror.write_bytes(contents)
        elif any(name.startswith(f"{key}/") and data is not None for name, data in stored.items()):
            mirror.mkdir(parents=True, exist_ok=True)

    def _take(self, path: str) -> None:
        mirror, parent = self._mirror(path), os.path.dirname(path)
        if self._is_taken(path):
            return
        if os.path.isdir(parent):
            os.makedirs(self._mirror(parent), exist_ok=True)
        if os.path.isdir(path) or os.path.isdir(mirror):
            os.makedirs(mirror, exist_ok=True)
            for name in self.listing(path):
                self.resolve(os.path.join(path, name), is_write=True)
        elif os.path.exists(path):
            shutil.copyfile(path, mirror)
        self._taken.add(path)
        if self._folder:
            take_over(self._folder, [path])

    def listing(self, given: str) -> list[str]:
        """In the disk's own order, and then what only the overlay has."""
        path, actual = os.path.realpath(given), self.resolve(given)
        names = os.listdir(actual)
        if not self._is_taken(path):
            self._saves.meet_folder(path)
        if not self._scratch:
            for name in names:
                self.resolve(os.path.join(given, name))
            return names
        if actual != given and self._is_taken(path):
            return sorted(names)
        with contextlib.suppress(OSError):
            names += sorted(os.listdir(self._mirror(path)))
        prefix = f"{key}/" if (key := self._saves.key(path).rstrip("/")) else ""
        below = (name[len(prefix) :] for name in self._saves.stored if name.startswith(prefix))
        names += sorted({name.partition("/")[0] for name in below} - {"", ".", "..", "~"})
        paths = {name: os.path.join(given, name) for name in names}
        return [name for name, path in paths.items() if os.path.lexists(self.resolve(path))]
