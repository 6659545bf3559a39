"""Passes the game's file calls to the real disk, and notes each use. `Overlay` extends it."""

import contextlib
import os
import stat

from ...wording import shown_path
from .disk import Access, Disk, FileUse, is_device, kind_of, path_of, real_path
from .saves import Saves
from .windows import IS_WINDOWS


class RealDisk:
    """Call it with the shims off."""

    def __init__(self, disk: Disk, saves: Saves) -> None:
        self._saves, self._on_file, self._warn = saves, disk.on_file, disk.on_warning
        saves.on_served, saves.on_stale = disk.on_served, disk.on_stale
        spared = (real_path(str(each), True) for each in (disk.folder, disk.spared) if each)
        self._spared = tuple(f"{folder}{os.sep}" for folder in spared)
        self._databases: set[str] = set()

    def resolve(
        self, given: str, access: Access, follows: bool = True, folder: int | None = None
    ) -> str:
        """Notes a call, and returns the path to make it on. `folder` is its `dir_fd`."""
        if IS_WINDOWS and is_device(given):
            return given
        # A write must not be led to another of the user's files than the one that it names.
        given = given if access.is_write else self._as_on_windows(given, folder)
        path = self._locate(given, follows, folder)
        if path and not self.is_spared(path):
            self._use(path, access)
        return given

    def resolve_database(self, given: str, journals: tuple[str, ...]) -> str:
        """`journals` are the suffixes of its journal files, which are noted if they exist."""
        path, saves = self._locate(given), self._saves
        if path and path not in self._databases:
            self._databases.add(path)
            # A journal on this disk does not belong to a database from the recording.
            is_stored = saves.key(path) in saves.stored
            for journal in (path + suffix for suffix in journals):
                if saves.key(journal) in saves.stored if is_stored else self._find(journal)[1]:
                    self.resolve(journal, Access.WRITE)
        return self.resolve(given, Access.WRITE)

    def resolve_import(self, given: str, access: Access) -> str | None:
        """Resolves a path for the import system, without noting it. None means the real disk."""
        return None

    def listing(
        self, given: str, folder: int | None = None, is_import: bool = False
    ) -> dict[str, str] | None:
        """Maps each name in a folder to its real path. None means to make the real call."""
        path = self._locate(
            given if is_import else self._as_on_windows(given, folder), True, folder
        )
        if not path or self.is_spared(path) or self._find(path)[1] != stat.S_IFDIR:
            return None
        try:
            found = self._children(path)
        except OSError:
            return None
        if not is_import:
            self._use(path, Access.LOOK)
            self._note_folder(path)
            for name in found:
                self._use(os.path.join(path, name), Access.LOOK)
        return found

    def is_spared(self, path: str) -> bool:
        return f"{path}{os.sep}".startswith(self._spared)

    def _as_on_windows(self, given: str, folder: int | None) -> str:
        """Finds the file that a recording's Windows found, whatever the case and the slashes."""
        if not self._saves.is_from_windows or folder is not None:
            return given
        found = self._respelt(given)
        is_same = os.path.normpath(found) == os.path.normpath(given)
        if is_same or not self._is_there(os.path.dirname(found)):
            return given
        self._warn(
            f"The game asks for {shown_path(given)}, which is {shown_path(found)} on Windows only. "
            "This replay of a Windows recording used that file, and a plain run here would not. "
            "Give the name in its own case, and with forward slashes."
        )
        return found

    def _respelt(self, given: str) -> str:
        """Returns the path with forward slashes, and each name in its case on this disk."""
        if self._is_there(given):
            return given
        parent, name = os.path.split(given.replace("\\", "/"))
        parent = self._respelt(parent)
        if not self._is_there(os.path.join(parent, name)):
            with contextlib.suppress(OSError):
                names = sorted(self._children(self._locate(parent or os.curdir) or ""))
                name = next((each for each in names if each.lower() == name.lower()), name)
        return os.path.join(parent, name)

    def _is_there(self, given: str) -> bool:
        path = given.strip("/") and self._locate(given, follows=False)
        return not path or self._find(path)[1] is not None

    def _locate(self, given: str, follows: bool = True, folder: int | None = None) -> str | None:
        """Returns the absolute path with symlinks resolved, or None if the call must fail."""
        try:
            start = "" if folder is None or os.path.isabs(given) else path_of(folder)
            path = None if start is None else real_path(os.path.join(start, given), follows)
        except OSError:  # the working folder is gone
            return None
        if path and not os.path.isabs(given):
            self._saves.note_relative(path)
        return path

    def _find(self, path: str) -> tuple[str, int | None]:
        """Returns a file's real path and its type."""
        return path, kind_of(path)

    def _children(self, path: str) -> dict[str, str]:
        return {name: os.path.join(path, name) for name in os.listdir(path)}

    def _note_folder(self, path: str) -> None:
        self._saves.note_folder(path)

    def _use(self, path: str, access: Access) -> bool:
        """Returns whether the call may change what is at this path, or put something there."""
        actual, kind = self._find(path)
        is_folder = kind == stat.S_IFDIR
        is_write = access.is_write and not (is_folder and access is Access.CREATE)
        self._on_file(FileUse(path, self._saves.key(path), is_write))
        if is_device(path):
            return False
        if is_folder:
            return access in (Access.MOVE, Access.REMOVE) and self._use_folder(path, access)
        if kind != stat.S_IFLNK:
            self._saves.note_file(path, actual, is_write, access.is_read)
        return is_write

    def _use_folder(self, path: str, access: Access) -> bool:
        """Stores a folder and its contents before it is moved or removed."""
        try:
            names = self._children(path)
        except OSError:
            return False
        if names and access is Access.REMOVE:
            return False
        for name in names:
            self._use(os.path.join(path, name), Access.MOVE)
        self._saves.note_folder(path, is_removed=True)
        return True
