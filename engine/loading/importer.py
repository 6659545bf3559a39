"""Finds and imports the game that a spec names, and unloads it afterwards."""

import contextlib
import importlib
import importlib.util
import os
import sys
from collections.abc import Callable, Iterator
from functools import reduce
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

from ...statediff.origins import without_source
from ..crash import describe_error
from ..errors import UsageError, nearest
from . import packages
from .name_clashes import ALWAYS_LOADED, NameClashes
from .own_code import HAVE_EXAMPLES, OwnCode, OwnLoader
from .own_files import TOOL, is_installed
from .spec import GameSpec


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
        found = importlib.util.find_spec(".".join(parts[: 2 if parts[0] in HAVE_EXAMPLES else 1]))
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
