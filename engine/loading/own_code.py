"""Tracks the game's own modules, and compiles them from the very source that is fingerprinted.

Python trusts a `.pyc` by file size and time, so a quick edit can leave a stale one in use, and
the old code would then match its recording.
"""

import contextlib
import copy
import sys
import traceback
from collections.abc import Callable, Sequence
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from ...statediff.origins import nested_code, pinned, without_source
from ...statediff.relocation import KnownPaths
from ..crash import Owns
from ..tool_work import shims
from . import packages
from .fingerprints import fingerprint, logic_fingerprint
from .line_marks import LineMarks
from .loop_steps import THREAD_NAMES, step_edits
from .name_clashes import ALWAYS_LOADED
from .own_files import TOOL, name_in_package, name_within, owns
from .recompiling import Edit, recompiled
from .user_folders import user_folders

HAVE_EXAMPLES = (TOOL, "pygame", "pymunk")  # their examples count as games


def names_used(module: CodeType) -> set[str]:
    """Returns the globals and attributes that a module names, and the packages that it imports."""
    codes = module, *nested_code(module)
    return {name.partition(".")[0] for code in codes for name in code.co_names}


@pinned("importer.OwnCode")
class OwnCode:
    """Finds and tracks the game's own modules: those in its folder, and in the packages `into`."""

    def __init__(self, folder: Path, into: Sequence[ModuleSpec] = ()) -> None:
        self.folder, self.packages = folder, packages.located(into)
        self._into = {spec.name: spec for spec in into}
        #: The fingerprint of each file loaded so far, by its path within the folder.
        self.files: dict[str, str] = {}
        self.paths = KnownPaths(user_folders())
        self.logic: dict[str, str] = {}
        self.loaded: dict[str, ModuleType] = {}
        self.sources: dict[str, bytes] = {}
        self.compiled: list[CodeType] = []
        #: Called with each module's code before it runs.
        self.on_compiled: Callable[[CodeType], None] = lambda _: None
        #: The installed libraries that the game's own code has asked for.
        self.libraries: list[str] = []
        self.owns: Owns = cache(self._owns)
        #: Whether loops are compiled to count their steps.
        self.counts_steps = False
        #: If it is set, each line is compiled to note there that it has run.
        self.line_marks: LineMarks | None = None
        self._names: set[str] = set()
        self._named_modules = 0

    def names_any(self, *names: str) -> bool:
        """Whether the code loaded so far uses one of these, as a variable or an attribute."""
        self._names.update(*map(names_used, self.compiled[self._named_modules :]))
        self._named_modules = len(self.compiled)
        return not self._names.isdisjoint(names)

    def spells(self, name: str) -> bool:
        """Whether a string in the code loaded so far names this folder, ignoring case."""
        codes = (code for module in self.compiled for code in (module, *nested_code(module)))
        texts = (x for code in codes for x in code.co_consts if type(x) is str)
        parts = (part for text in texts for part in text.replace("\\", "/").split("/"))
        return any(part.lstrip(".").lower() == name.lower() for part in parts)

    def has_threads(self, module: CodeType) -> bool:
        """Whether this module or an earlier one names threads. Call it for each as it is loaded."""
        self._names.update(names_used(module))
        return not self._names.isdisjoint(THREAD_NAMES)

    def edits_for(self, module: CodeType, source: bytes) -> list[Edit]:
        marks = [self.line_marks.edit(module.co_filename, source)] if self.line_marks else []
        return marks + (step_edits(source, self.has_threads(module)) if self.counts_steps else [])

    def _owns(self, file: str) -> bool:
        with shims(on=False):  # or the folders in its path would be noted as used by the game
            return owns(self.folder, file, self.packages)

    def without_packages(self) -> "OwnCode":
        """Returns a view of this code in which the packages of -into count as libraries."""
        view = copy.copy(self)
        view.packages, view.owns = (), cache(view._owns)
        return view

    def note(self, file: str, source: bytes, compiled: CodeType | None = None) -> None:
        with shims(on=False):
            name = name_in_package(self.packages, file) or name_within(self.folder, file) or file
        self.files[name], self.sources[name] = fingerprint(source), source
        with contextlib.suppress(ValueError):  # a constant with more digits than Python prints
            self.logic |= {name: logic_fingerprint(compiled)} if compiled else {}

    def note_imported_packages(self) -> None:
        for name, module in [*sys.modules.items()]:
            file = vars(module).get("__file__") if name.partition(".")[0] in self._into else None
            if isinstance(file, str) and file.endswith(".py"):
                with contextlib.suppress(OSError):
                    self.note(file, Path(file).read_bytes())

    def add_code(self, file: str, compiled: CodeType) -> CodeType:
        self.compiled.append(compiled)
        # A capture cannot read the source of a packaged module, or of one in the overlay.
        without_source[file] = compiled
        self.on_compiled(compiled)
        return compiled

    def bare_packages(self) -> list[str]:
        """The names of the game's folders that have no `__init__.py`."""
        parents = (
            name.rsplit(".", up + 1)[0] for name in self.loaded for up in range(name.count("."))
        )
        others = {*self.loaded, *HAVE_EXAMPLES}
        return [name for name in dict.fromkeys(parents) if name not in others]

    def main_loader(self, file: str) -> "OwnLoader":
        return OwnLoader("__main__", file, self)

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name in sys.builtin_module_names or name in ALWAYS_LOADED:
            return None
        spec = PathFinder.find_spec(name, path)
        if not (spec and spec.origin) and (editable := self._into.get(name)) and editable.origin:
            spec = copy.copy(editable)  # which only its own finder knows of
        file = spec.origin if spec and type(spec.loader) is SourceFileLoader else None
        if spec and file and self.owns(file):
            spec.loader = OwnLoader(name, file, self)
            return spec
        if path is None and name not in sys.stdlib_module_names and self._is_imported_by_game():
            self.libraries.append(name)
        return None

    def _is_imported_by_game(self) -> bool:
        files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe(2)))
        return self.owns(next((file for file in files if "importlib" not in file), "<>"))


@pinned("importer.OwnLoader")
class OwnLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, code: OwnCode) -> None:
        super().__init__(name, path)
        self._code = code

    def exec_module(self, module: ModuleType) -> None:
        self._code.loaded[self.name] = module
        super().exec_module(module)

    def get_code(self, fullname: str) -> CodeType:
        source = self.get_data(self.path)
        compiled = compile(source, self.path, "exec", dont_inherit=True)
        if self._code.owns(self.path):
            self._code.note(self.path, source, compiled)
            compiled = recompiled(compiled, source, self._code.edits_for(compiled, source))
        return self._code.add_code(self.path, compiled)
