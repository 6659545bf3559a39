"""Reads the versions of installed packages. `importlib.metadata` takes 30 ms to do the same."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator

_VERSION = re.compile(rb"^Version: *(\S+)", re.MULTILINE | re.IGNORECASE)
_HEAD = 4096  # bytes; the version is among the first lines


def version(name: str) -> str | None:
    """Returns the version of the first distribution of that name on the path."""
    for path in _metadata_files(_normal(name)):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            if found := _VERSION.search(file.read(_HEAD)):
                return found[1].decode(errors="replace")
    return None


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def _metadata_files(name: str) -> Iterator[str]:
    for folder in map(str, sys.path):
        if folder.endswith(".egg") and _is_named(os.path.basename(folder), name):
            yield os.path.join(folder, "EGG-INFO", "PKG-INFO")
        with contextlib.suppress(OSError, ValueError):
            for entry in os.listdir(folder or "."):
                if entry.endswith((".dist-info", ".egg-info")) and _is_named(entry, name):
                    path = os.path.join(folder, entry)
                    yield from (f"{path}/METADATA", f"{path}/PKG-INFO", path)


def _is_named(entry: str, name: str) -> bool:
    return _normal(entry.rpartition(".")[0].partition("-")[0]) == name
