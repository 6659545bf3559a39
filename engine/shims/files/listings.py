"""Shims for `os.listdir` and `os.scandir`, which show the overlay and keep one order."""

import contextlib
import ctypes
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

from ...in_place import add_reference, original
from ...patches import Patches
from ...tool_work import shims, this_thread
from .disk import Access, errors_naming
from .file_calls import is_import, path_text
from .real_disk import RealDisk

#: The first members of a `DirEntry` in C.
_MEMBERS = ("name", "path", "stat", "lstat")
_drop_reference = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("Py_DecRef", ctypes.pythonapi))


class Scan:
    """What `os.scandir` returns."""

    def __init__(self, entries: Iterable[Any]) -> None:
        self._entries = iter(entries)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        return next(self._entries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._entries = iter(())


class Listings:
    def __init__(
        self,
        patches: Patches,
        disk: RealDisk,
        order: Callable[[list[Any]], list[Any]],
        on_path: Callable[[str], None],
    ) -> None:
        self._disk, self._order, self._on_path = disk, order, on_path
        self._listdir, self._scandir = original(os.listdir), original(os.scandir)
        with self._scandir(os.path.dirname(sys.executable) or None) as real:
            patches.disguise(Scan, type(real))

    def listdir(self, /, *arguments: Any, **options: Any) -> Any:
        if this_thread.are_shims_off or (given := _folder(arguments, options)) is None:
            return self._listdir(*arguments, **options)
        with shims(on=False):
            if is_import(sys._getframe().f_back):
                uses_overlay = self._disk.resolve_import(given, Access.LOOK) is not None
                found = self._disk.listing(given, is_import=True) if uses_overlay else None
                return self._listdir(given) if found is None else [*found]
            if (found := self._listing(given)) is None:
                return self._real_listing(self._listdir, given)
            names = self._order([*found])
        return [*map(os.fsencode, names)] if isinstance(given, bytes) else names

    def scandir(self, /, *arguments: Any, **options: Any) -> Any:
        if this_thread.are_shims_off or (given := _folder(arguments, options)) is None:
            return self._scandir(*arguments, **options)
        with shims(on=False):
            if (found := self._listing(given)) is None:
                return self._real_listing(self._scandir, given)
            entries = dict(self._entries(given, found))
            return Scan([entries[name] for name in self._order([*found]) if name in entries])

    def _listing(self, given: str | bytes | int) -> dict[str, str] | None:
        if isinstance(given, int):
            return self._disk.listing(os.curdir, given)
        found = self._disk.listing(folder := os.fsdecode(given))
        for name in found or ():
            self._on_path(os.path.join(folder, name))
        return found

    def _real_listing(self, real: Any, given: str | bytes | int) -> Any:
        """Makes the real call: for the tool's own folders, or to raise the real error."""
        if isinstance(given, int):
            return real(given)
        actual = self._disk.resolve(os.fsdecode(given), Access.LOOK)
        with errors_naming(given):
            return real(os.fsencode(actual) if isinstance(given, bytes) else actual)

    def _entries(self, given: Any, found: dict[str, str]) -> Iterator[tuple[str, Any]]:
        """Yields real `DirEntry` objects, so that the overlay makes no difference to a snapshot."""
        descriptor = given if isinstance(given, int) else None
        start = os.curdir if descriptor is not None else os.fsdecode(given)
        is_plain = self._disk.resolve(start, Access.LOOK, True, descriptor) == start
        plain = os.path.realpath(start) if is_plain and descriptor is None else None
        for folder in {os.path.dirname(actual) for actual in found.values()}:
            where = os.fsencode(folder) if isinstance(given, bytes) else folder
            with self._scandir(given if folder == plain else where) as entries:
                for entry in entries:
                    name = os.fsdecode(entry.name)
                    if found.get(name) != os.path.join(folder, name):
                        continue
                    if entry.is_symlink():
                        path = os.path.join(start, name)
                        target = self._disk.resolve(path, Access.LOOK, True, descriptor)
                        with contextlib.suppress(OSError):
                            _set_member(entry, "stat", os.stat(target, dir_fd=descriptor))
                    if folder != plain:
                        seen = name if descriptor is not None else os.path.join(given, entry.name)
                        _set_path(entry, seen)
                    yield name, entry


def _folder(arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """A listing's path or descriptor. None for a call that the real function will refuse."""
    given = [*arguments, *options.values()] or [None]
    if len(given) > 1 or options.keys() - {"path"}:
        return None
    if given[0] is None:
        return os.curdir
    return given[0] if type(given[0]) is int else path_text(given[0])


def _set_path(entry: os.DirEntry[Any], path: str | bytes) -> None:
    """Sets an entry's path to the game's, after caching the stat results of the real one."""
    with contextlib.suppress(OSError):
        entry.stat(follow_symlinks=False)
        entry.inode()
    _set_member(entry, "path", path)


def _set_member(entry: os.DirEntry[Any], name: str, value: object) -> None:
    members = (ctypes.c_void_p * len(_MEMBERS)).from_address(id(entry) + object.__basicsize__)
    if members[:2] != [id(entry.name), id(entry.path)]:
        raise RuntimeError(f"simreplay does not know the DirEntry of Python {sys.version}.")
    add_reference(value)
    before, members[_MEMBERS.index(name)] = members[_MEMBERS.index(name)], id(value)
    _drop_reference(before)
