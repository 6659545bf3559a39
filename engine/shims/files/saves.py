"""Decides which files are save files, and records their contents on first use."""

import contextlib
import os
import re
import sys
from _thread import RLock
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path, PurePath
from types import FrameType

from ....statediff.insides import frame_locals
from ...crash import innermost_own
from ...input.machine import Machine
from ...loading.fingerprints import fingerprint
from ...loading.own_code import OwnCode
from ...loading.own_files import home_folder, is_general
from ...loading.user_folders import name_on_any_system
from ...loading.written_names import is_written
from ...tool_work import ToolWork, shims
from ..callers import module_name
from .other_names import OtherNames
from .windows import IS_WINDOWS, folded, is_name

#: A file's bytes, or None if there was no such file.
Contents = bytes | None
_OnSave = Callable[[str, Contents], None]
_NOT_LIBRARIES = frozenset({*sys.stdlib_module_names, "simreplay"})

#: The fingerprint of a file that the game tried to read, and did not find.
ABSENT = "absent"
LARGEST_SAVE = 4 << 20
_LARGEST_ASSET = 64 << 20
_DEEPEST = 64  # folders
_MOST_PATHS = 16  # in a list that is passed to a library
# Not "config" or "settings": if the game's tuning were stored, an edit of it would still match.
_LIKE_A_SAVE = re.compile(r"save|\.sav|score|profile|progress", re.I)
_CODE = re.compile(r"\.(py[cwd]?|so)$", re.I)
MEDIA = re.compile(
    r"(^|/)(sounds|images|music|fonts)/|\.(py[cwd]?|so|png|jpe?g|gif|bmp|webp|svg|ogg|wav|mp3|flac|ttf|otf)$",
    re.I,
)
#: Held while a file is stored, restored or taken, which the game's threads may do at once.
lock = RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lock._at_fork_reinit)  # type: ignore[attr-defined]


def _leads_to(path: str, *folders: str) -> bool:
    """Whether the path is one of these folders, or above one."""
    return any(f"{folder}{os.sep}".startswith(f"{path}{os.sep}") for folder in folders)


def _contents(path: str) -> Contents:
    if os.path.isfile(path):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            return file.read(LARGEST_SAVE + 1)
    return None


class Saves:
    """A save is a file that the run writes, one named like a save, or one in the user's home.

    Any other file is an asset. It is fingerprinted and not stored, so that a replay reads an edited
    level, and diverges. Call it with the shims off.

    `machine` is the one on which the recording was made, and None under rules 1. The files
    named in `unstored` are read as they are now, whatever the recording says of them.
    """

    def __init__(
        self,
        code: OwnCode,
        stored: Mapping[str, Contents],
        on_save: _OnSave,
        machine: Machine | None,
        unstored: Collection[str] = (),
    ) -> None:
        self._folder = f"{code.folder}{os.sep}"
        self._start = os.path.join(Path.cwd().resolve(), "")
        #: The folders that a key is relative to, each with the prefix that such a key gets.
        self._roots = [(self._folder, "")]
        if not is_general(Path(self._start)):
            self._roots.append((self._start, ""))
        self._home = [(f"{Path(home).resolve()}{os.sep}", "~/")] if (home := home_folder()) else []
        self._user_folders = code.paths.user_folders if machine else {}
        self._is_foreign = bool(machine and machine.system != sys.platform)
        self.is_from_windows = bool(machine and machine.is_windows and not IS_WINDOWS)
        # In a packaged build Python's folder is the game's.
        pythons = {f"{Path(root).resolve()}{os.sep}" for root in (sys.prefix, sys.base_prefix)}
        self._python_folders = tuple(pythons - {self._folder})
        self.stored, self._on_save, self._fingerprints = dict(stored), on_save, code.files
        self._process, self._owns, self._spells = os.getpid(), code.owns, code.spells
        self.warn: Callable[[str], None] = lambda _: None
        self.on_served: Callable[[str], None] = lambda _: None
        self.on_stale: Callable[[str, bool], None] = lambda *_: None
        #: The keys of the restored files that differ from those on the disk.
        self._stale: set[str] = set()
        #: The real path of each stale file that was opened for update, as with `r+`.
        self._updated: dict[str, str] = {}
        self._unstored, self._sources = unstored, code.sources
        #: Maps each folder in the recording, with a trailing slash, to the names stored in it.
        self._folders: dict[str, set[str]] = {}
        for key in (key for key, contents in stored.items() if contents is not None):
            names = key.split("/")
            for depth, name in enumerate(names[:_DEEPEST]):
                self._folders.setdefault("/".join([*names[:depth], ""]), set()).add(name)
        self._other_names: OtherNames | None = None
        if stored and machine and (self._is_foreign or IS_WINDOWS):
            same_file = name_on_any_system if self._is_foreign else folded
            self._other_names = OtherNames(self.stored, self._folders, same_file)
        self._is_shipped_save: Callable[[str, str], bool] = lambda *_: False
        self._seen: set[str] = set()
        #: The game's own folders in the user's home that it has listed, as a menu of slots does.
        self._listed: set[str] = set()
        #: The folders that were stored whole. Any other file that turns up in one is the run's own.
        self._removed: tuple[str, ...] = ()
        #: The files opened by a relative path. Only a shipped game tracks them.
        self._relative: set[str] | None = None

    def widen(self, folders: Iterable[Path], is_save: Callable[[str, str], bool]) -> None:
        """Adds folders and save files for a shipped game, which may be started from anywhere."""
        self._roots[1:1] = [(f"{each}{os.sep}", "") for each in folders if not is_general(each)]
        self._is_shipped_save, self._relative = is_save, set()

    def note_relative(self, path: str) -> None:
        if self._relative is not None:
            self._relative.add(path)

    def key(self, path: str) -> str:
        """Returns the file's name in a recording, which is the same on another machine."""
        key = self._name(path)
        # A missing `%APPDATA%/Hero` in the recording must not hide a checkout in `~/hero`.
        if self._other_names and not _leads_to(path, self._folder, self._start, sys.prefix):
            self._other_names.adopt(key)
        return key

    def _name(self, path: str) -> str:
        roots = self._roots
        if self._relative and path in self._relative:
            roots = [roots[0], (self._start, ""), *roots]
        user_folders = [
            (f"{x}{os.sep}", name) for x, name in self._user_folders.items() if x in path
        ]
        inside = sorted((each for each in user_folders if path.startswith(each[0])), reverse=True)
        for root, prefix in (*roots, *inside, *self._home):
            if f"{path}{os.sep}".startswith(root):
                return prefix + path[len(root) :].replace(os.sep, "/")
        return path.replace(os.sep, "/")

    def note_file(self, path: str, actual: str, is_write: bool, is_read: bool) -> None:
        """Stores a save file or fingerprints an asset. `actual` is where the file really is."""
        key = self.key(path)
        if is_write and key in self._stale:
            if is_read:
                self._updated[key] = actual
            else:
                self.on_stale(self.as_recorded(key), False)
        if folded(key) in self._seen:
            return
        if is_read or not is_write:
            self._note_served(key)
        if not is_write and MEDIA.search(key) and key not in self.stored:
            if is_read:
                self._note_asset(path, actual)
            return
        if key.startswith("~/") and key not in self.stored and self._is_librarys_own(path):
            return  # such as `.netrc`, which holds passwords and must not travel with a bug report
        if is_write or self._is_save_file(key, path, actual, is_read):
            self._store(key, actual)
        elif is_read:
            self._note_asset(path, actual)

    def _is_save_file(self, key: str, path: str, actual: str, is_read: bool) -> bool:
        """Whether a file that the game has not written is a save all the same."""
        if key in self.stored:  # a recording made of a replay needs it too
            return True
        if os.path.isabs(key) or "site-packages" in key or path.startswith(self._python_folders):
            return False
        is_listed = f"{key.rpartition('/')[0]}/" in self._listed
        if is_listed or _LIKE_A_SAVE.search(key) or self._is_shipped_save(key, actual):
            return True
        return key.startswith("~/") and (is_read or self._is_missing_at_home(path, actual))

    def _store(self, key: str, actual: str) -> None:
        is_there = os.path.isfile(actual)
        # If it cannot be read, the game's own call will report that.
        with lock, ToolWork(), contextlib.suppress(OSError):
            if not self._is_first(key):
                return
            if is_there and os.path.getsize(actual) > LARGEST_SAVE:
                self.warn(
                    f"The save file {key} is over {LARGEST_SAVE >> 20} MiB, and is not stored. "
                    "A replay reads it as it is then, and may differ."
                )
            else:
                contents = Path(actual).read_bytes() if is_there else None
                self._on_save(self.as_recorded(key), contents)

    def _is_in_games_folder(self, key: str) -> bool:
        """Whether it is in a folder that the game names, and that is where programs keep data."""
        starts = (x for x in (*self._user_folders.values(), "~/.") if key.startswith(x))
        start = max(starts, key=len, default=None)
        if not (start and self._user_folders):
            return False
        name, slash, _ = key.removeprefix(start).partition("/")
        return bool(name and slash) and self._spells(name)

    def _is_missing_at_home(self, path: str, actual: str) -> bool:
        """A game that only looks for a file must not find the developer's own in a replay."""
        folders = self._user_folders
        return bool(folders) and not (os.path.lexists(actual) or _leads_to(path, *folders))

    def _is_librarys_own(self, path: str) -> bool:
        """Whether an installed library uses this file, and the game has not passed it the name."""
        frame: FrameType | None = sys._getframe()
        entry = None
        while frame and not self._owns(frame.f_code.co_filename):
            package = module_name(frame).partition(".")[0]
            if package not in _NOT_LIBRARIES:
                entry = frame
            frame = frame.f_back
        if entry is None:
            return False
        values = [*frame_locals(entry).values()]
        values += [item for x in values if type(x) in (list, tuple) for item in x[:_MOST_PATHS]]
        texts = (str(x) for x in values if issubclass(type(x), str | PurePath))
        name = os.path.basename(path)
        return not any(Path(text).name in (name, Path(name).stem) for text in texts)

    def note_folder(self, path: str, is_removed: bool = False) -> None:
        """Stores a listed folder of saves as "name/", which means that it held no other saves.

        The same goes for any folder that the run removes or moves, unless the run created it.
        """
        self._note_served(key := self._folder_key(path))
        if not is_removed and key not in self._listed and self._is_in_games_folder(key):
            self._listed.add(key)
        is_of_saves = key in self._listed or _LIKE_A_SAVE.search(key)
        if self._is_first(key[:-1]) if is_removed else is_of_saves:
            with lock, ToolWork():
                if (is_removed or not os.path.isabs(key)) and self._is_first(key):
                    self._on_save(self.as_recorded(key), b"")
                if is_removed and key:
                    self._removed += (folded(key),)

    def note_restored(self, path: str) -> None:
        """Reports a restored file as stale if it differs from the one on the disk."""
        if _contents(path) != self.stored.get(key := self.key(path)):
            self._stale.add(key)
            is_in_folder = not (key.startswith("~/") or os.path.isabs(key))
            is_asset = is_in_folder and not is_written(key, self._sources.values())
            self.on_stale(self.as_recorded(key), is_asset)

    def note_updates(self) -> None:
        """Call it after the run, when it is known which of the files were really written."""
        for key, actual in self._updated.items():
            with shims(on=False):
                if _contents(actual) != self.stored.get(key):
                    self.on_stale(self.as_recorded(key), False)

    def _note_served(self, key: str) -> None:
        if key in self.stored:
            self.on_served(self.as_recorded(key))

    def as_recorded(self, key: str) -> str:
        """Returns the recording's own name for a key, which a recording of the replay keeps."""
        return self._other_names.recorded.get(key, key) if self._other_names else key

    def _is_first(self, key: str) -> bool:
        """Whether this is a key's first use. False in a fork, which would corrupt the recording."""
        key = folded(key)
        is_new = key not in self._seen and not key.startswith(self._removed)
        self._seen.add(key)
        return is_new and os.getpid() == self._process

    def _folder_key(self, path: str) -> str:
        key = self.key(path)
        return key and key.rstrip("/") + "/"

    def had_folder(self, path: str) -> bool:
        is_expected = self._is_foreign and path in self._user_folders
        return is_expected or self._folder_key(path) in self._folders

    def stored_in(self, path: str) -> list[str]:
        names = self._folders.get(self._folder_key(path), set())
        return sorted(name for name in names - {"~"} if is_name(name))

    def lacked(self, path: str) -> bool:
        """Whether the recording found a folder of saves without this file in it."""
        key = self.key(path)
        is_listed = f"{key.rpartition('/')[0]}/" in self.stored and key not in self.stored
        is_storable = os.path.isfile(path) and os.path.getsize(path) <= LARGEST_SAVE
        return is_listed and is_storable and not (MEDIA.search(key) or key in self._unstored)

    def _note_asset(self, path: str, actual: str) -> None:
        key = self.key(path)
        is_in_python = path.startswith(self._python_folders) and not path.startswith(self._folder)
        if key in self._fingerprints or is_in_python or "site-packages" in key or _CODE.search(key):
            return
        with ToolWork(), contextlib.suppress(OSError):
            if not (os.path.exists(actual) or os.path.isabs(key)):
                self._fingerprints[key] = ABSENT
            elif os.path.isfile(actual) and os.path.getsize(actual) <= _LARGEST_ASSET:
                self._fingerprints[key] = fingerprint(Path(actual).read_bytes())


class Reads(Saves):
    """A class game's recording stores no files, so every file that it reads is an asset."""

    def __init__(self, code: OwnCode, machine: Machine | None) -> None:
        super().__init__(code, {}, lambda *_: None, machine)

    def note_file(self, path: str, actual: str, is_write: bool, is_read: bool) -> None:
        if is_read and os.path.isfile(actual) and innermost_own(sys._getframe(), self._owns):
            self._note_asset(path, actual)
