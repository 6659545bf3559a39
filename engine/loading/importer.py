"""Imports a game. Its own modules are compiled from the very source that is fingerprinted.

Python trusts a `.pyc` by file size and time, so a quick edit can leave a stale one in use, and
the old code would then match its recording.
"""

import contextlib
import copy
import importlib
import importlib.util
import os
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from functools import cache, reduce
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from ...statediff.origins import nested_code, without_source
from ...statediff.relocation import KnownPaths
from ..crash import Owns, describe_error
from ..errors import UsageError, nearest
from ..tool_work import shims
from . import packages
from .fingerprints import fingerprint, logic_fingerprint
from .line_marks import LineMarks
from .loop_steps import THREAD_NAMES, step_edits
from .name_clashes import ALWAYS_LOADED, NameClashes
from .own_files import TOOL, is_installed, name_in_package, name_within, owns
from .recompiling import Edit, recompiled
from .spec import GameSpec
from .user_folders import user_folders

_HAVE_EXAMPLES = (TOOL, "pygame", "pymunk")  # their examples count as games


def names_used(module: CodeType) -> set[str]:
    """Returns the globals and attributes that a module names, and the packages that it imports."""
    codes = module, *nested_code(module)
    return {name.partition(".")[0] for code in codes for name in code.co_names}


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
        others = {*self.loaded, *_HAVE_EXAMPLES}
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


@contextlib.contextmanager
def imported(spec: GameSpec, before: Callable[[OwnCode], None]) -> Iterator[tuple[type, OwnCode]]:
    """Imports a class game and yields its class. `before` is called ahead of the import."""
    if spec.loaded:
        code = OwnCode(spec.base, _into(spec))
        code.note_imported_packages()  # the class holds these, so they cannot be loaded afresh
        if spec.path:
            code.note(str(spec.path), spec.path.read_bytes())
        before(code)
        yield spec.loaded, code
        return
    with imported_module(spec, before) as (module, code):
        assert module
        yield _find_class(spec, module), code


@contextlib.contextmanager
def imported_module(
    spec: GameSpec, before: Callable[[OwnCode], None]
) -> Iterator[tuple[ModuleType | None, OwnCode]]:
    """The module is None for an environment that is named by its ID alone."""
    with importable(spec) as code:
        before(code)
        yield _import(spec, _module_and_folders(spec)[0], code) if spec.module else None, code


@contextlib.contextmanager
def importable(spec: GameSpec) -> Iterator[OwnCode]:
    """Makes the game importable, and unloads its modules afterwards for a clean next run."""
    with packages.unloaded(spec.into), _on_path(spec) as code:
        yield code


@contextlib.contextmanager
def _on_path(spec: GameSpec) -> Iterator[OwnCode]:
    folders = _module_and_folders(spec)[1]
    path_before, sys.path[:0] = sys.path.copy(), map(str, folders)
    _forget_folders()
    code = OwnCode(own_folder(spec), _into(spec))
    clashes = NameClashes(folders, spec.module)
    sys.meta_path[:0] = code, clashes
    try:
        yield code
    finally:
        sys.meta_path.remove(code)
        sys.meta_path.remove(clashes)
        sys.path[:] = path_before
        for own in {*code.loaded, *code.bare_packages()} - ALWAYS_LOADED:
            sys.modules.pop(own, None)
        clashes.restore()
        for compiled in code.compiled:
            without_source.pop(compiled.co_filename, None)


def check_into(spec: GameSpec) -> None:
    packages.check_installed(spec.into, _module_and_folders(spec)[1])


def _into(spec: GameSpec) -> list[ModuleSpec]:
    folders = _module_and_folders(spec)[1]
    return [found for name in spec.into if (found := packages.find(name, folders))]


def own_folder(spec: GameSpec) -> Path:
    if spec.path or not spec.module:
        return _module_and_folders(spec)[1][-1]
    folder = _package_folder(spec)
    # The package may be Gymnasium itself, so an installed one counts only with -into.
    return spec.base if spec.environment and is_installed(folder) else folder


def _module_and_folders(spec: GameSpec) -> tuple[str, list[Path]]:
    """A file in a package is imported as part of it, so that its relative imports work."""
    if spec.path is None:
        return spec.module, [spec.base]
    name, folder = spec.path.stem, spec.path.parent
    while not spec.is_script and (folder / "__init__.py").is_file() and folder.name.isidentifier():
        name, folder = f"{folder.name}.{name}", folder.parent
    return name.removesuffix(".__init__"), [*dict.fromkeys([spec.path.parent, folder])]


def _package_folder(spec: GameSpec) -> Path:
    """The game's own folder: where it was started or, if it is installed, its top package."""
    parts = spec.module.split(".")
    if PathFinder.find_spec(parts[0], [str(spec.base)]) and parts[0] != TOOL:
        return spec.base
    with contextlib.suppress(ImportError, ValueError):
        found = importlib.util.find_spec(".".join(parts[: 2 if parts[0] in _HAVE_EXAMPLES else 1]))
        if found and found.submodule_search_locations:
            return Path(next(iter(found.submodule_search_locations))).resolve()
        if found and found.origin:
            return Path(found.origin).resolve().parent
    return spec.base


def _import(spec: GameSpec, name: str, code: OwnCode) -> ModuleType:
    try:
        if spec.path is None or name != spec.path.stem:
            return importlib.import_module(name)
        # Load it by path, since its name may be invalid for a module, or be a built-in's.
        name = name if name not in sys.modules and "." not in name else f"_game_{len(name)}"
        loader = OwnLoader(name, str(spec.path), code)
        found = importlib.util.spec_from_file_location(name, spec.path, loader=loader)
        assert found is not None
        module = sys.modules[name] = importlib.util.module_from_spec(found)
        loader.exec_module(module)
        return module
    except UsageError:
        raise
    except (Exception, SystemExit) as error:
        raise import_error(spec, error, code) from None


def import_error(spec: GameSpec, error: BaseException, code: OwnCode) -> UsageError:
    package, flag = spec.module.partition(".")[0], "-env" if spec.environment else "-game"
    if not isinstance(error, ModuleNotFoundError):
        advice = "Fix that, and run it again."
    elif f"{spec.module}.".startswith(f"{error.name}."):
        advice = f"Check {flag}, or run sim from the folder that holds {package}."
        advice += " If it is a library, install it." * bool(spec.environment)
    else:
        advice = f"Install {error.name} where sim is installed ({os.path.dirname(sys.executable)})."
    cause = describe_error(error, code.owns)
    return UsageError(f"{spec.name} cannot be imported: {cause}\n{advice}")


def _find_class(spec: GameSpec, module: ModuleType) -> type:
    try:
        found: object = reduce(getattr, spec.class_name.split("."), module)
    except AttributeError:
        classes = [name for name, value in vars(module).items() if isinstance(value, type)]
        games = [name for name in classes if hasattr(vars(module)[name], "update")]
        known = f" Its classes with an update method: {', '.join(games)}." if games else ""
        like = nearest(spec.class_name, classes) or known or " Check the name in -game."
        raise UsageError(f"{spec.location} has no class {spec.class_name}.{like}") from None
    if not isinstance(found, type):
        raise UsageError(f"{spec.name} is not a class. Name the class that has update(inputs, dt).")
    return found


def _forget_folders() -> None:
    """Not `importlib.invalidate_caches`, which from Python 3.11.9 imports `importlib.metadata`."""
    for path, finder in [*sys.path_importer_cache.items()]:
        if finder is None or not os.path.isabs(path):
            del sys.path_importer_cache[path]
        elif hasattr(finder, "invalidate_caches"):
            finder.invalidate_caches()
