"""Sends the calls that touch files through the overlay. It is not a sandbox."""

import builtins
import contextlib
import importlib
import io
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from ..import_hook import when_imported
from ..tool_work import shims, this_thread
from .in_place import original
from .overlay import Disk, Overlay
from .patches import Patches, Stand
from .saves import Saves

_WRITING_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
#: What the wrapped functions call their arguments up to the last path, in order.
_PATH_KEYWORDS = ("surface", "file", "path", "database", "src", "dst")


class _Entry:
    """As `os.DirEntry`, of a file that may be in the overlay."""

    def __init__(self, folder: Any, name: str) -> None:
        self.name, self.path = name, os.path.join(folder, name)

    def __fspath__(self) -> str:
        return self.path

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return os.path.isdir(self.path) and (follow_symlinks or not self.is_symlink())

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return os.path.isfile(self.path) and (follow_symlinks or not self.is_symlink())

    def is_symlink(self) -> bool:
        return os.path.islink(self.path)

    def is_junction(self) -> bool:
        return False

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return os.stat(self.path, follow_symlinks=follow_symlinks)

    def inode(self) -> int:
        return self.stat().st_ino


class _Scan(contextlib.AbstractContextManager["_Scan"]):
    def __init__(self, entries: list[_Entry]) -> None:
        self._entries = iter(entries)

    def __iter__(self) -> Iterator[_Entry]:
        return self

    def __next__(self) -> _Entry:
        return next(self._entries)

    def __exit__(self, *_: object) -> None:
        pass

    def close(self) -> None:
        pass


def _text(path: Any) -> str | None:
    """None for what is not a path, such as a descriptor or an open file."""
    text = os.fsdecode(path) if isinstance(path, str | bytes | os.PathLike) else ""
    if text.startswith((":memory:", "file:")) or "\0" in text:
        return None
    return text or None


class Files:
    def __init__(self, patches: Patches, disk: Disk, saves: Saves, sorts_listings: bool) -> None:
        self._patches, self._overlay = patches, (overlay := Overlay(disk, saves))
        real_listdir, real_scandir, real_unlink = (
            original(os.listdir),
            original(os.scandir),
            os.unlink,
        )

        def order(names: list[Any]) -> list[Any]:
            return disk.order(sorted(names) if sorts_listings else names)

        def listdir(path: Any = ".") -> Any:
            is_games = not this_thread.are_shims_off
            with shims(on=False):
                text = _text(path) if is_games else None
                if not text:
                    return order(real_listdir(path)) if is_games else real_listdir(path)
                names = order(overlay.listing(text))
                return [*map(os.fsencode, names)] if isinstance(path, bytes) else names

        def scandir(path: Any = ".") -> Any:
            if this_thread.are_shims_off or not _text(path):
                return real_scandir(path)
            return _Scan([_Entry(path, name) for name in listdir(path)])

        def opens(file: Any, mode: str = "r", *_: Any, **__: Any) -> bool:
            return bool({*"wax+"} & {*mode})

        for module in (builtins, io):
            self._wrap(module, "open", opens, is_read=True)
        self._wrap(
            os, "open", lambda path, flags, *_, **__: bool(flags & _WRITING_FLAGS), is_read=True
        )
        self._wrap(os, "stat lstat access", False)
        self._wrap(os.path, "exists lexists isfile isdir", False)
        self._wrap(os, "remove unlink rmdir chmod utime truncate", True)
        # To write a folder that is there is to copy all that it holds.
        self._wrap(os, "mkdir", lambda path, *_, **__: not os.path.isdir(path))
        self._reach_tempfile(real_unlink)
        self._wrap(shutil, "rmtree", True)
        self._wrap(os, "rename replace", True, places=(0, 1))
        self._wrap(os, "symlink link", True, places=(1,))
        self._wrap(sqlite3, "connect", True)
        patches.set(sqlite3, connect=self._with_uris(original(sqlite3.connect)))
        for name in ("gnu", "ndbm", "sqlite3"):  # behind `shelve`; each opens its files from C
            with contextlib.suppress(ImportError):
                self._wrap(importlib.import_module(f"dbm.{name}"), "open", self._opens_dbm)
        patches.stack.enter_context(when_imported("pygame", self._wrap_pygame))
        patches.set(os, listdir=Stand(listdir), scandir=Stand(scandir))

    def _reach_tempfile(self, real_unlink: object) -> None:
        """It took `os.unlink` as a default argument, and would not find its file to remove it."""
        for method in vars(getattr(tempfile, "_TemporaryFileCloser", object)).values():
            if real_unlink in (defaults := getattr(method, "__defaults__", None) or ()):
                ours = tuple(os.unlink if each is real_unlink else each for each in defaults)
                self._patches.set(method, __defaults__=ours)

    def _wrap_pygame(self) -> None:
        import pygame

        self._wrap(pygame.image, "save save_extended", True, places=(1,))
        self._wrap(pygame.image, "load", False, is_read=True)

    def _with_uris(self, connect: Callable[..., Any]) -> Callable[..., Any]:
        def call(database: Any, *arguments: Any, **options: Any) -> Any:
            if options.get("uri") and not this_thread.are_shims_off:
                parts = urlsplit(str(database))
                if _text(parts.path) and "mode=memory" not in parts.query:
                    with shims(on=False):
                        actual = self._overlay.resolve(unquote(parts.path), is_write=True)
                    database = f"{Path(actual).absolute().as_uri()}?{parts.query}"
            return connect(database, *arguments, **options)

        return Stand(call)

    def _opens_dbm(self, file: Any, *_: Any, **__: Any) -> bool:
        for suffix in (".db", ".pag", ".dir"):
            self._overlay.resolve(os.fsdecode(file) + suffix, is_write=True)
        return True

    def _wrap(
        self,
        module: Any,
        names: str,
        writes: bool | Callable[..., bool],
        places: tuple[int, ...] = (0,),
        is_read: bool = False,
    ) -> None:
        for name in names.split():
            if hasattr(module, name):
                wrapper = self._wrapper(original(getattr(module, name)), writes, places, is_read)
                self._patches.set(module, **{name: Stand(wrapper)})

    def _wrapper(
        self, real: Any, writes: bool | Callable[..., bool], places: tuple[int, ...], is_read: bool
    ) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            # An opener opens for itself, and tempfile's is given a whole folder as its file.
            is_passed = options.get("opener") or options.get("dir_fd") is not None
            if this_thread.are_shims_off or is_passed:
                return real(*arguments, **options)
            given = [*arguments, *(options.pop(key) for key in _PATH_KEYWORDS if key in options)]
            asked = [*given]
            with shims(on=False):
                is_write = (
                    writes(*given, **options) if callable(writes) and given else writes is True
                )
                for place in places:
                    if place < len(given) and (text := _text(given[place])):
                        actual = self._overlay.resolve(text, is_write, is_read)
                        given[place] = given[place] if actual == text else actual
            try:
                with shims(on=False):
                    return real(*given, **options)
            except OSError as error:
                # The game may keep the error's text, and must not find our folder in it.
                for ours, theirs in zip(given, asked, strict=True):
                    if ours is not theirs and error.filename == ours:
                        error.filename = os.fspath(theirs)
                    if ours is not theirs and error.filename2 == ours:
                        error.filename2 = os.fspath(theirs)
                raise

        return call
