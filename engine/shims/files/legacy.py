"""The file shims of rules 1, for replaying recordings of the first release.

That release replaced file functions by name, with shims that a snapshot may hold. Any other call
saw the real disk, unsorted. It still does, but its writes now go to the overlay.
"""

import contextlib
import importlib
import os
import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from ...patches import FunctionShim, Patches, when_imported
from .disk import Access, Disk
from .listings import Scan
from .overlay import Overlay
from .saves import Saves

_IN_CLASS_GAMES = {"builtins": "open", "io": "open", "pygame.image": "load"}
_IN_SCRIPTS = _IN_CLASS_GAMES | {
    "os": "open stat lstat access remove unlink rmdir chmod utime truncate mkdir rename replace "
    "symlink link listdir scandir",
    "os.path": "exists lexists isfile isdir",
    "shutil": "rmtree",
    "sqlite3": "connect",
    **dict.fromkeys(("dbm.gnu", "dbm.ndbm", "dbm.sqlite3"), "open"),
    "pygame.image": "save save_extended load",
}


class _ThisCall(threading.local):
    is_by_name = False


_this_call = _ThisCall()


class LegacyOverlay(Overlay):
    def __init__(self, disk: Disk, saves: Saves) -> None:
        super().__init__(disk, saves)
        #: The files that went to the real disk, where every call saw them.
        self._were_real: set[str] = set()

    def resolve(
        self, given: str, access: Access, follows: bool = True, folder: int | None = None
    ) -> str:
        if not _this_call.is_by_name:
            path = self._locate(given, follows, folder)
            if access.is_write:
                self._were_real.add(path)
            elif path not in self._were_real:
                return given
        return super().resolve(given, access, follows, folder)

    def resolve_import(self, given: str, access: Access) -> str | None:
        return super().resolve_import(given, access) if access.is_write else None

    def listing(
        self, given: str, folder: int | None = None, is_import: bool = False
    ) -> dict[str, str] | None:
        return super().listing(given, folder, is_import) if _this_call.is_by_name else None

    def _restore_parent(self, path: str) -> None:
        """Skips a stored parent: one that was removed and remade is wrongly stored as absent."""
        if self._saves.key(path) not in self._saves.stored:
            self._restore(path)


class _Scan(Scan):
    pass


class _Entry:
    def __init__(self, entry: os.DirEntry[Any]) -> None:
        self._entry = entry

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_entry"), name)

    def __fspath__(self) -> Any:
        return self._entry.path


# Recordings hold these names.
_Scan.__module__ = _Entry.__module__ = __package__


def install(patches: Patches, is_script: bool) -> None:
    def replace(module: str, names: str) -> None:
        holder = sys.modules[module]
        found = vars(holder)
        patches.set(holder, **{n: _by_name(found[n]) for n in names.split() if n in found})

    for module, names in (_IN_SCRIPTS if is_script else _IN_CLASS_GAMES).items():
        if is_script:
            with contextlib.suppress(ImportError):
                importlib.import_module(module)
        patches.stack.enter_context(when_imported(module, partial(replace, module, names)))


def _by_name(function: Callable[..., Any]) -> FunctionShim:
    def call(*arguments: Any, **options: Any) -> Any:
        before, _this_call.is_by_name = _this_call.is_by_name, True
        try:
            result = function(*arguments, **options)
        finally:
            _this_call.is_by_name = before
        return _Scan(map(_Entry, result)) if type(result) is Scan else result

    return FunctionShim(call)
