"""Which files are save files, and what they held when the run first met them."""

import contextlib
import os
import re
import sys
from _thread import RLock
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from ...crash import innermost_own
from ...loading.fingerprints import fingerprint
from ...loading.importer import OwnCode
from ...loading.own_files import home_folder, is_general
from ...tool_work import ToolWork

#: A file's bytes, or None if there was no such file.
Contents = bytes | None

#: The fingerprint of a file that the game tried to read, and did not find.
ABSENT = "absent"
LARGEST_SAVE = 4 << 20
_LARGEST_ASSET = 64 << 20
_DEEPEST = 64  # folders
# Not "config" or "settings": were the game's tuning stored, an edit of it would still match.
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


class Saves:
    """A save is a file that the run writes, one named like a save, or one in the user's home.

    Any other file is an asset. It is fingerprinted and not stored, so that a replay reads an edited
    level, and diverges. Call it with the shims off.
    """

    def __init__(
        self,
        folder: Path,
        stored: Mapping[str, Contents],
        on_save: Callable[[str, Contents], None],
        fingerprints: dict[str, str],
    ) -> None:
        self._folder, self._start = f"{folder}{os.sep}", os.path.join(Path.cwd().resolve(), "")
        self._roots = [(self._folder, "")]
        self._roots += [(self._start, "")] * (not is_general(Path(self._start)))
        self._roots += [
            (f"{Path(home).resolve()}{os.sep}", "~/") for home in [home_folder()] if home
        ]
        # In a packaged build Python's folder is the game's.
        pythons = {f"{Path(root).resolve()}{os.sep}" for root in (sys.prefix, sys.base_prefix)}
        self._pythons = tuple(pythons - {self._folder})
        self.stored, self._on_save, self._fingerprints = stored, on_save, fingerprints
        self._process = os.getpid()
        self.warn: Callable[[str], None] = lambda _: None
        #: The folders that the recording found, each with a slash, and the names stored in them.
        self._folders: dict[str, set[str]] = {}
        for key in (key for key, contents in stored.items() if contents is not None):
            names = key.split("/")
            for depth, name in enumerate(names[:_DEEPEST]):
                self._folders.setdefault("/".join([*names[:depth], ""]), set()).add(name)
        self._is_save: Callable[[str, str], bool] = lambda *_: False
        self._met: set[str] = set()
        #: The folders that were stored whole. Any other file that turns up in one is the run's own.
        self._gone: tuple[str, ...] = ()
        #: The files that were asked for by a relative path, if that is to be told.
        self._relative: set[str] | None = None

    def widen(self, folders: Iterable[Path], is_save: Callable[[str, str], bool]) -> None:
        """For a player's copy, which may be started from anywhere, even the home folder."""
        self._roots[1:1] = [(f"{each}{os.sep}", "") for each in folders if not is_general(each)]
        self._is_save, self._relative = is_save, set()

    def note_relative(self, path: str) -> None:
        if self._relative is not None:
            self._relative.add(path)

    def key(self, path: str) -> str:
        """A name that is the same on another machine."""
        roots = self._roots
        if self._relative and path in self._relative:
            roots = [roots[0], (self._start, ""), *roots]
        for root, prefix in roots:
            if f"{path}{os.sep}".startswith(root):
                return prefix + path[len(root) :].replace(os.sep, "/")
        return path.replace(os.sep, "/")

    def meet(self, path: str, actual: str, is_write: bool, is_read: bool) -> None:
        """`actual` is where the file at `path` really is."""
        key = self.key(path)
        if key in self._met:
            return
        if not is_write and MEDIA.search(key) and key not in self.stored:
            if is_read:
                self.note_asset(path, actual)
            return
        is_outside = os.path.isabs(key) or "site-packages" in key or path.startswith(self._pythons)
        is_named = not is_outside and (_LIKE_A_SAVE.search(key) or self._is_save(key, actual))
        is_named = is_named or key in self.stored  # a recording made of a replay needs it too
        is_at_home = key.startswith("~/") and not is_outside and is_read
        if is_write or is_named or is_at_home:
            is_there = os.path.isfile(actual)
            # That it cannot be read is for the game to find.
            with lock, ToolWork(), contextlib.suppress(OSError):
                if not self._is_first(key):
                    return
                if is_there and os.path.getsize(actual) > LARGEST_SAVE:
                    self.warn(
                        f"The save file {key} is over {LARGEST_SAVE >> 20} MiB, and is not stored. "
                        "A replay reads it as it is then, and may differ."
                    )
                else:
                    self._on_save(key, Path(actual).read_bytes() if is_there else None)
        elif is_read:
            self.note_asset(path, actual)

    def meet_folder(self, path: str, is_going: bool = False) -> None:
        """A folder of saves that is listed is stored as its name and a slash: it held no others.

        So is any folder that the run removes or moves, unless the run made it.
        """
        key = self._folder_key(path)
        if self._is_first(key[:-1]) if is_going else _LIKE_A_SAVE.search(key):
            with lock, ToolWork():
                if (is_going or not os.path.isabs(key)) and self._is_first(key):
                    self._on_save(key, b"")
                self._gone += (key,) * (is_going and bool(key))

    def _is_first(self, key: str) -> bool:
        """Never in a fork of the game's, whose records would damage the recording."""
        is_new = key not in self._met and not key.startswith(self._gone)
        self._met.add(key)
        return is_new and os.getpid() == self._process

    def _folder_key(self, path: str) -> str:
        key = self.key(path)
        return key and key.rstrip("/") + "/"

    def had_folder(self, path: str) -> bool:
        return self._folder_key(path) in self._folders

    def stored_in(self, path: str) -> list[str]:
        names = self._folders.get(self._folder_key(path), set())
        return sorted(name for name in names - {"", ".", "..", "~"} if "\0" not in name)

    def lacked(self, path: str) -> bool:
        """Whether the recording found a folder of saves without this file in it."""
        key = self.key(path)
        is_listed = f"{key.rpartition('/')[0]}/" in self.stored and key not in self.stored
        is_storable = os.path.isfile(path) and os.path.getsize(path) <= LARGEST_SAVE
        return is_listed and is_storable and not MEDIA.search(key)

    def note_asset(self, path: str, actual: str) -> None:
        key = self.key(path)
        is_pythons = path.startswith(self._pythons) and not path.startswith(self._folder)
        if key in self._fingerprints or is_pythons or "site-packages" in key or _CODE.search(key):
            return
        with ToolWork(), contextlib.suppress(OSError):
            if not (os.path.exists(actual) or os.path.isabs(key)):
                self._fingerprints[key] = ABSENT
            elif os.path.isfile(actual) and os.path.getsize(actual) <= _LARGEST_ASSET:
                self._fingerprints[key] = fingerprint(Path(actual).read_bytes())


class Reads(Saves):
    """A class game's recording stores no files, so every file that it reads is an asset."""

    def __init__(self, code: OwnCode) -> None:
        super().__init__(code.folder, {}, lambda *_: None, code.files)
        self._owns = code.owns

    def meet(self, path: str, actual: str, is_write: bool, is_read: bool) -> None:
        if is_read and os.path.isfile(actual) and innermost_own(sys._getframe(), self._owns):
            self.note_asset(path, actual)
