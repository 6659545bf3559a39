"""Shims for `sqlite3` and `dbm`, which open their files from C."""

import contextlib
import importlib
import os
import re
import sys
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from ...in_place import original
from ...patches import Patches
from ...tool_work import shims, this_thread
from .disk import Access
from .file_calls import is_tools_call, path_text
from .real_disk import RealDisk

_JOURNALS = ("-wal", "-journal")
#: For each module behind `shelve`, the suffixes of the files that it may make.
_DBM = {"_gdbm": (), "_dbm": (".db", ".pag", ".dir")}
_RESOLVE = "simreplay_path"

_QUOTED = r"""'[^']*'|"[^"]*"|`[^`]*`|\[[^]]*]"""
_COMMENT = r"--[^\n]*|/\*.*?\*/"
_MAY_NAME_FILE = re.compile("attach|vacuum", re.I)
# Text and comments are matched only so that no statement is found inside them.
_NAMES_FILE = re.compile(
    rf"""(?P<head>(?:\A|;)(?:\s|{_COMMENT})*+
        (?:ATTACH\b(?:\s+DATABASE\b)?|VACUUM\s+(?:(?:\w+|{_QUOTED})\s+)?INTO\b))
        (?P<file>(?:{_QUOTED}|{_COMMENT}|(?!\bAS\b)[^;])++)
    |{_QUOTED}|{_COMMENT}""",
    re.I | re.S | re.X,
)


def file_of(database: str) -> str | None:
    """Returns the file that an SQLite database name refers to, or None if it is in memory."""
    if database.startswith("file:"):
        address = urlsplit(database)
        database = "" if "mode=memory" in address.query else unquote(address.path)
        database = re.sub(r"^/(?=\w:)", "", database) if os.sep == "\\" else database
    return None if database in ("", ":memory:") else database


def install(patches: Patches, disk: RealDisk) -> None:
    with contextlib.suppress(ImportError):
        _Sqlite(patches, disk, importlib.import_module("_sqlite3"))
    for name, suffixes in _DBM.items():
        with contextlib.suppress(ImportError):
            _install_dbm(patches, disk, importlib.import_module(name), suffixes)


def _install_dbm(patches: Patches, disk: RealDisk, module: Any, suffixes: tuple[str, ...]) -> None:
    real = original(module.open)

    def open_dbm(*arguments: Any, **options: Any) -> Any:
        text = path_text(arguments[0]) if arguments else None
        if not text or is_tools_call(sys._getframe().f_back, patches.owns):
            return real(*arguments, **options)
        with shims(on=False):
            for suffix in suffixes:
                disk.resolve(os.fsdecode(text) + suffix, Access.WRITE)
            actual = disk.resolve(os.fsdecode(text), Access.WRITE)
        try:
            return real(actual, *arguments[1:], **options)
        except OSError as error:
            if error.filename:
                error.filename = text
            raise

    patches.set(module, open=open_dbm)


class _Sqlite:
    def __init__(self, patches: Patches, disk: RealDisk, sqlite: Any) -> None:
        self._disk, self._cursor = disk, sqlite.Cursor
        real = sqlite.Connection.__init__

        def connect(connection: Any, /, *arguments: Any, **options: Any) -> None:
            given = arguments[0] if arguments else options.get("database")
            text = path_text(given)
            if text and not is_tools_call(sys._getframe().f_back, patches.owns):
                actual = self._resolve(os.fsdecode(text))
                if arguments:
                    arguments = (actual, *arguments[1:])
                else:
                    options["database"] = actual
            real(connection, *arguments, **options)

        patches.set(sqlite.Connection, __init__=connect)
        for kind in (sqlite.Connection, sqlite.Cursor):
            for name in ("execute", "executemany", "executescript"):
                patches.set(kind, **{name: self._executing(getattr(kind, name))})

    def _resolve(self, database: Any) -> Any:
        if not isinstance(database, str) or (file := file_of(database)) is None:
            return database
        with shims(on=False):
            actual = self._disk.resolve_database(file, _JOURNALS)
        if actual == file:
            return database
        is_address = database.startswith("file:")
        return f"{Path(actual).as_uri()}?{urlsplit(database).query}" if is_address else actual

    def _executing(self, real: Any) -> Any:
        """Wraps the file expression of `ATTACH` and `VACUUM INTO` in a call to `_resolve`."""

        def execute(holder: Any, /, *arguments: Any, **options: Any) -> Any:
            sql = arguments[0] if arguments and isinstance(arguments[0], str) else ""
            ours = _NAMES_FILE.sub(_wrap_file_name, sql) if _MAY_NAME_FILE.search(sql) else sql
            if ours != sql and not this_thread.are_shims_off:
                is_cursor = isinstance(holder, self._cursor)
                self._add_function(holder.connection if is_cursor else holder)
                arguments = (ours, *arguments[1:])
            return real(holder, *arguments, **options)

        return execute

    def _add_function(self, connection: Any) -> None:
        # Redefining it fails while a statement runs. The real call repeats any other error.
        with contextlib.suppress(connection.Error):
            connection.create_function(_RESOLVE, 1, self._resolve)


def _wrap_file_name(found: re.Match[str]) -> str:
    if not found["head"] or (file := found["file"].strip()).startswith(_RESOLVE):
        return found[0]
    # A bare or double-quoted name means a file here, but would mean a column inside a call.
    if name := re.fullmatch(r'"([^"]*)"|`([^`]*)`|\[([^]]*)]|(\w+)', file):
        file = "'{}'".format(name[name.lastindex or 0].replace("'", "''"))
    return f"{found['head']} {_RESOLVE}({file}\n) "
