"""A copy-on-write overlay: the game's writes go to a scratch folder, and it reads them back.

A file is copied into the overlay before its first change, and is then "taken": only the overlay is
consulted for that path and all below it, even if it is deleted. Other folders show both layers.
"""

import contextlib
import json
import os
import shutil
import stat
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote, unquote

from ...loading.own_files import INSTALLED
from ...tool_work import ToolWork
from .disk import Access, Disk, is_device, kind_of, path_of, real_path
from .real_disk import RealDisk
from .saves import Saves, lock
from .windows import IS_WINDOWS, JUNCTION, folded, in_case_of, usable, with_prefix, without_prefix

_TAKEN, _FILES = "taken", "files"
_MOST_LINKS = 40
_STDLIB = sysconfig.get_path("stdlib")
_OPENINGS = (Access.UPDATE, Access.WRITE, Access.OVERWRITE)


def take_over(folder: Path, paths: Iterable[str]) -> None:
    """Marks these paths as taken by an overlay. Any that it lacks then appear not to exist."""
    folder.mkdir(parents=True, exist_ok=True)
    _append_to_log(folder / _TAKEN, paths)


def copy_changes(source: Path, copy: Path) -> None:
    """Replaces the changes in the overlay folder `copy` with those in `source`."""
    if (source / _FILES).exists() or (copy / _FILES).exists() or not copy.exists():
        shutil.rmtree(copy / _FILES, ignore_errors=True)
        copy.mkdir(exist_ok=True)
        with contextlib.suppress(FileNotFoundError):
            shutil.copytree(source / _FILES, copy / _FILES, symlinks=True)
    if (taken := (source / _TAKEN).read_bytes()) != _log_of(copy):
        (copy / _TAKEN).write_bytes(taken)


def _log_of(folder: Path) -> bytes | None:
    return (folder / _TAKEN).read_bytes() if (folder / _TAKEN).exists() else None


def _append_to_log(file: Path, entries: Iterable[str | list[str]]) -> None:
    """An entry is a path that was taken or, in a list, one that was restored from the recording."""
    with file.open("a") as log:
        log.writelines(f"{json.dumps(entry)}\n" for entry in entries)


def _is_library(path: str) -> bool:
    return any(name in path for name in INSTALLED) or path.startswith(_STDLIB)


def _copy_link(path: str, copy: str) -> None:
    if sys.platform == "win32" and os.lstat(path).st_reparse_tag == JUNCTION:
        import _winapi  # a symlink would need a privilege

        _winapi.CreateJunction(without_prefix(os.readlink(path)), copy)
    else:
        os.symlink(os.readlink(path), copy, os.path.isdir(path))


class _Decoys:
    """Paths in the scratch folder on which a real call fails, with the system's own error."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "file").touch()
        with contextlib.suppress(OSError):
            (folder / "loop").symlink_to("loop")
        self.full_folder, self.loop = str(folder), str(folder / "loop" / "x")
        self.missing, self.below_file = str(folder / "missing" / "x"), str(folder / "file" / "x")


class Overlay(RealDisk):
    """Paths always come from the game. A recording supplies only the files' initial contents."""

    def __init__(self, disk: Disk, saves: Saves) -> None:
        assert disk.folder
        super().__init__(disk, saves)
        folder = Path(real_path(str(disk.folder), True))
        self._scratch, self._log = str(folder / _FILES), folder / _TAKEN
        self._decoys = _Decoys(folder / "decoys")
        #: This and the next two hold `folded` paths.
        self._taken: set[str] = set()
        #: The files that still hold what the recording gave them.
        self._restored: set[str] = set()
        #: Folders that are not taken, but whose mode and times come from the overlay.
        self._altered: set[str] = set()
        #: Whether a library's file is taken. Until one is, libraries are imported from the disk.
        self._has_library = False
        self._log.touch()
        #: How many bytes of the log have been read.
        self._logged = 0
        self._read_log(is_this_run=False)

    def resolve(
        self, given: str, access: Access, follows: bool = True, folder: int | None = None
    ) -> str:
        if IS_WINDOWS and is_device(given):
            return given
        given = self._as_on_windows(given, folder)
        path, is_plain = self._walk(given, follows, folder)
        if self.is_spared(path):
            return usable(path)
        is_changed = self._use(path, access)
        actual, kind = self._find(path)
        if is_changed and access in (Access.OVERWRITE, Access.REMOVE):
            self._restored.discard(folded(path))
        elif access.is_write and not is_changed and kind == stat.S_IFDIR:
            actual = self._for_folder(path, access)
        if actual == path and is_plain and not access.is_write:
            return given
        if kind is None and self._find(os.path.dirname(path))[1] == stat.S_IFREG:
            actual = self._decoys.below_file
        elif kind is None and not (access.is_write or os.path.isabs(given)) and folder is None:
            try:
                actual = os.path.relpath(actual)  # pygame's error differs for an absolute path
            except ValueError:  # on another drive
                actual = f"{given}.not-in-the-overlay"
        # After a name, a slash or a dot changes what the call does.
        actual = in_case_of(actual, last := os.path.basename(given))
        return os.path.join(actual, last[:1]) if last in ("", os.curdir, os.pardir) else actual

    def resolve_import(self, given: str, access: Access) -> str | None:
        if _is_library(given) and not self._has_library:
            return None
        if access.is_write:  # bytecode, which Python does without if it cannot be written
            return self._decoys.missing
        path = self._walk(given, True, None)[0]
        actual, kind = self._find(path)
        if kind == stat.S_IFDIR and os.path.isdir(self._mirror(path)):
            return self._mirror(path)  # a finder lists a folder again only when its time changes
        # A recording must never choose code to run.
        return path if folded(path) in self._restored and kind == stat.S_IFREG else actual

    def as_seen(self, actual: str) -> str:
        """Converts a real path, which may be in the scratch folder, to the one the game sees."""
        plain = without_prefix(actual)
        if not f"{plain}{os.sep}".startswith(self._scratch + os.sep):
            return actual
        rest = plain[len(self._scratch) + 1 :]
        drive, _, rest = rest.partition(os.sep) if IS_WINDOWS else ("", "", rest)
        seen = f"{unquote(drive)}{os.sep}{rest}"
        return seen if plain == actual else with_prefix(seen)

    def _mirror(self, path: str) -> str:
        """Returns the place in the scratch folder for this absolute path."""
        drive, rest = os.path.splitdrive(path)
        return usable(self._scratch + (os.sep + quote(drive, safe="") if drive else "") + rest)

    def _is_taken(self, path: str) -> bool:
        path = folded(path)
        while path and path not in self._taken:
            path = path.rpartition(os.sep)[0]
        return bool(path)

    def _find(self, path: str) -> tuple[str, int | None]:
        if not (self._is_taken(path) or folded(path) in self._altered):
            if kind := kind_of(path):
                return path, kind
            if kind_of(self._mirror(path)) is None:
                return path, None
        return self._mirror(path), kind_of(self._mirror(path))

    def _locate(self, given: str, follows: bool = True, folder: int | None = None) -> str:
        return self._walk(given, follows, folder)[0]

    def _walk(self, given: str, follows: bool, folder: int | None) -> tuple[str, bool]:
        """Returns the resolved absolute path, and whether the real disk resolves it the same.

        The system must never follow a symlink in the overlay, since that would lead out of it.
        """
        self._read_log()
        try:
            start: str | None = ""
            if not (os.path.isabs(given) and (os.path.splitdrive(given)[0] or not IS_WINDOWS)):
                start = os.getcwd() if folder is None else path_of(folder)
        except OSError:
            start = None
        if start is None:
            return self._decoys.missing, False
        whole, is_plain = os.path.join(self.as_seen(start), given), self.as_seen(start) == start
        if IS_WINDOWS:  # only the system knows its short names and the real disk's links
            whole = real_path(whole, follows)
        path, rest = os.path.splitdrive(whole)
        names, links = rest.split(os.sep)[::-1], 0
        kind: int | None = stat.S_IFDIR
        while names:
            if (name := names.pop()) in ("", os.curdir):
                continue
            if name == os.pardir:
                if kind != stat.S_IFDIR:
                    return self._decoys.below_file if kind else self._decoys.missing, False
                path = path.rpartition(os.sep)[0]
                continue
            path += os.sep + name
            (self._restore_parent if any(names) else self._restore)(path)
            if IS_WINDOWS and names and not self._is_taken(path):
                continue  # it is no link, and each look at the disk is slow there
            actual, kind = self._find(path)
            is_plain = is_plain and actual == path
            is_followed = (follows or names) and not (IS_WINDOWS and actual == path)
            if kind == stat.S_IFLNK and is_followed and not is_device(path):
                if (links := links + 1) > _MOST_LINKS:
                    return self._decoys.loop, False
                target = os.readlink(actual)
                if IS_WINDOWS:
                    target = os.path.join(os.path.dirname(path), target, *names[::-1])
                    path, target = os.path.splitdrive(real_path(target, follows))
                    names = []
                else:
                    path = "" if os.path.isabs(target) else path.rpartition(os.sep)[0]
                names += target.split(os.sep)[::-1]
                kind = stat.S_IFDIR
        return path if os.sep in path else path + os.sep, is_plain

    def _children(self, path: str) -> dict[str, str]:
        """Lists a folder in the disk's own order, followed by what only the overlay has."""
        is_real = not self._is_taken(path) and os.path.isdir(path)
        names = os.listdir(path) if is_real else []
        for name in names + self._saves.stored_in(path):
            self._restore(os.path.join(path, name))
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            names += sorted(os.listdir(self._mirror(path)))
        found = {}
        for name in {folded(name): name for name in names}.values():
            actual, kind = self._find(os.path.join(path, name))
            if kind:
                found[name] = actual
        return found

    def _note_folder(self, path: str) -> None:
        if not self._is_taken(path):
            super()._note_folder(path)

    def _use(self, path: str, access: Access) -> bool:
        is_changed = super()._use(path, access)
        if is_changed and not self._is_taken(path):
            kind = kind_of(path)
            if access in _OPENINGS and kind not in (None, stat.S_IFREG, stat.S_IFLNK):
                return False  # a pipe or a device holds nothing to harm
            with ToolWork():
                self._take(path, kind)
        return is_changed

    def _for_folder(self, path: str, access: Access) -> str:
        """Returns the path for a call on a folder itself, without copying its contents."""
        if self._is_taken(path):
            return self._mirror(path)
        if access is not Access.ALTER:
            return self._decoys.full_folder
        os.makedirs(self._mirror(path), exist_ok=True)
        self._altered.add(folded(path))
        return self._mirror(path)

    def _take(self, path: str, kind: int | None) -> None:
        """Copies what is at this path into the overlay, and logs the path as taken."""
        mirror, parent = self._mirror(path), os.path.dirname(path)
        with lock:
            if self._is_taken(path):  # by another thread
                return
            if os.path.isdir(parent):
                os.makedirs(self._mirror(parent), exist_ok=True)
            if kind == stat.S_IFDIR:
                os.makedirs(mirror, exist_ok=True)
            elif kind == stat.S_IFLNK:
                Path(mirror).unlink(missing_ok=True)
                _copy_link(path, mirror)
            elif kind == stat.S_IFREG:
                found = os.stat(path)
                shutil.copyfile(path, mirror)
                os.utime(mirror, ns=(found.st_atime_ns, found.st_mtime_ns))
                # A restored save can be written, so this must be too, or the replay would differ.
                os.chmod(mirror, stat.S_IMODE(found.st_mode) | stat.S_IWUSR)
            elif kind:
                Path(mirror).touch()
            _append_to_log(self._log, [path])
            self._read_log()

    def _restore_parent(self, path: str) -> None:
        """Restores a folder on the way to a file. `LegacyOverlay` overrides it."""
        self._restore(path)

    def _restore(self, path: str) -> None:
        """Puts a save file, or a folder that held some, back as the recording found it."""
        saves = self._saves
        if not saves.stored or self._is_taken(path):
            return
        key = saves.key(path)
        if key in saves.stored or saves.lacked(path):
            contents, name = saves.stored.get(key), saves.as_recorded(key).rpartition("/")[2]
            mirror = Path(in_case_of(self._mirror(path), name))
            with lock, ToolWork():
                if self._is_taken(path):
                    return
                saves.note_restored(path)
                with contextlib.suppress(FileExistsError, NotADirectoryError, IsADirectoryError):
                    if contents is not None or os.path.isdir(os.path.dirname(path)):
                        mirror.parent.mkdir(parents=True, exist_ok=True)
                    if contents is not None:
                        mirror.write_bytes(contents)
                _append_to_log(self._log, [[path]])
                self._read_log()
        elif saves.had_folder(path) and not os.path.lexists(path):
            with contextlib.suppress(FileExistsError, NotADirectoryError):
                os.makedirs(self._mirror(path), exist_ok=True)

    def _read_log(self, is_this_run: bool = True) -> None:
        """Reads the log's new entries, which forks may add. Skips an earlier run's restores."""
        with contextlib.suppress(FileNotFoundError), lock:
            if os.stat(self._log).st_size == self._logged:
                return
            with self._log.open("rb") as log:
                log.seek(self._logged)
                lines = [line for line in log if line.endswith(b"\n")]
            self._logged += sum(map(len, lines))
            for entry in map(json.loads, lines):
                if isinstance(entry, str):
                    self._taken.add(folded(entry))
                    self._has_library = self._has_library or _is_library(entry)
                elif is_this_run:
                    self._taken.update(map(folded, entry))
                    self._restored.update(map(folded, entry))
