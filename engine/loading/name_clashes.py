"""Keeps a game's `random.py` or `platform.py` apart from Python's module of that name.

The game must get its own file. A part of the tool that is imported in mid-run must not.
"""

import pkgutil
import sys
from collections.abc import Collection, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from .own_files import TOOL, TOOL_PACKAGES

# Not the libraries that have readers: if the game has its own pymunk, that is the one to read.
_DEPENDENCIES = {"PIL", "psutil", "xxhash", "zstandard"}
#: The interpreter holds these before any script starts, so no game's file can take their place.
ALWAYS_LOADED = {"__main__", "abc", "codecs", "encodings", "io", "os", "site", "stat", TOOL}


def take_modules(names: Collection[str]) -> dict[str, ModuleType]:
    """Removes these from `sys.modules`, with their submodules."""
    prefixes = tuple(f"{name}." for name in names)
    found = [name for name in [*sys.modules] if name in names or name.startswith(prefixes)]
    return {name: sys.modules.pop(name) for name in found}


class NameClashes:
    """Hides loaded modules that would shadow the game's, and is the finder of the tool's own."""

    def __init__(self, folders: Sequence[Path], module: str) -> None:
        self._folders = [*map(str, folders)]
        own = {found.name for found in pkgutil.iter_modules(self._folders)}
        own -= {*ALWAYS_LOADED, *sys.builtin_module_names}
        self._names = own & {*sys.stdlib_module_names, *_DEPENDENCIES}
        self._is_loading_tool = False
        if module.startswith(f"{TOOL}."):
            self._names, own = set(), {".".join(module.split(".")[:2])}
        self._ours = take_modules(self._names)
        self._others = take_modules(own)

    def restore(self) -> None:
        sys.modules.update(self._others | self._ours)

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if not self._names or self._is_loading_tool or not name.startswith(TOOL_PACKAGES):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin and type(spec.loader) is SourceFileLoader:
            spec.loader = _ToolLoader(name, spec.origin, self)
        return spec

    def run_without_game(self, loader: SourceFileLoader, module: ModuleType) -> None:
        games, path, self._is_loading_tool = take_modules(self._names), sys.path.copy(), True
        sys.modules.update(self._ours)
        sys.path[:] = [folder for folder in path if folder not in self._folders]
        try:
            SourceFileLoader.exec_module(loader, module)
        finally:
            self._ours, sys.path[:], self._is_loading_tool = take_modules(self._names), path, False
            sys.modules.update(games)


class _ToolLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, clashes: NameClashes) -> None:
        super().__init__(name, path)
        self._clashes = clashes

    def exec_module(self, module: ModuleType) -> None:
        self._clashes.run_without_game(self, module)
