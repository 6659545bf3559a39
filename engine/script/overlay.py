"""A scratch folder laid over the disk: what the game writes goes there, and it reads that back."""

import contextlib
import os
import shutil
from pathlib import Path

from .saves import Saves

_SYSTEM = ("/dev/", "/proc/", "/sys/")


class Overlay:
    """With no scratch folder the game's files are the real ones, and only its saves are noted.

    Paths are always the game's own. A recording gives only the contents that one starts with.
    """

    def __init__(self, scratch: Path | None, saves: Saves) -> None:
        self._scratch, self._saves = scratch and str(scratch), saves
        #: The paths whose truth is in the scratch folder, even when there is nothing there.
        self._taken: set[str] = set()

    def _mirror(self, path: str) -> str:
        return f"{self._scratch}{os.sep}{path.replace(':', '').lstrip(os.sep)}"

    def _is_taken(self, path: str) -> bool:
        return path in self._taken or any(
            str(folder) in self._taken for folder in Path(path).parents
        )

    def resolve(self, given: str, is_write: bool = False, is_read: bool = False) -> str:
        path = os.path.realpath(given)
        if path.startswith(_SYSTEM) or (self._scratch and path.startswith(self._scratch)):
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
        if key in stored and not self._is_taken(path):
            self._taken.add(path)
            if (contents := stored[key]) is not None or os.path.isdir(os.path.dirname(path)):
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
        if os.path.isdir(path):
            os.makedirs(mirror, exist_ok=True)
            for name in self.listing(path):
                self.resolve(os.path.join(path, name), is_write=True)
        elif os.path.exists(path):
            shutil.copyfile(path, mirror)
        self._taken.add(path)

    def listing(self, given: str) -> list[str]:
        """Sorted, since the order on disk differs between machines."""
        path, actual = os.path.realpath(given), self.resolve(given)
        names = set(os.listdir(actual))
        if not self._scratch or (actual != given and self._is_taken(path)):
            return sorted(names)
        with contextlib.suppress(OSError):
            names |= set(os.listdir(self._mirror(path)))
        prefix = f"{key}/" if (key := self._saves.key(path).rstrip("/")) else ""
        below = (name[len(prefix) :] for name in self._saves.stored if name.startswith(prefix))
        names |= {name.partition("/")[0] for name in below} - {"", ".", "..", "~"}
        return sorted(
            name for name in names if os.path.lexists(self.resolve(os.path.join(given, name)))
        )
