"""The installed packages that -into makes part of the game. Nothing here imports one.

Their names may come from a recording, which must never choose code to run.
"""

import contextlib
import importlib.util
import sys
from collections.abc import Iterable, Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import FunctionType, ModuleType

from ..errors import UsageError
from .own_files import TOOL, Package

_READ = "simreplay has its own shims and readers for it"
_USED = "simreplay itself uses it while the game runs"
#: Each would be loaded a second time, and the tool's own calls would change the game's state.
_REFUSED = {
    **dict.fromkeys(sys.stdlib_module_names, "it is part of the standard library"),
    **dict.fromkeys(("numpy", "pygame", "pymunk"), _READ),
    **dict.fromkeys(("PIL", "cffi", "psutil", "xxhash", "zstandard"), _USED),
    TOOL: "it is the recorder",
    "__main__": "it is no package",
}


def check_name(name: object) -> None:
    if not isinstance(name, str) or not name.isidentifier():
        like = str(name).partition(".")[0].replace("-", "_")
        raise UsageError(
            f"-into takes the name by which a top-level package is imported, and not {name!r:.80}."
            + f" Did you mean {like:.80}?" * (like.isidentifier() and isinstance(name, str))
        )
    if name in _REFUSED:
        raise UsageError(
            f"-into={name} cannot count as the game's code: {_REFUSED[name]}. Leave it out."
        )


def find(name: str, folders: Sequence[Path]) -> ModuleSpec | None:
    """Returns what an import would find, with `folders` first on the path."""
    found = PathFinder.find_spec(name, [*map(str, folders)])
    if found and found.origin:  # a mere folder of that name does not hide an installed package
        return found
    with contextlib.suppress(ImportError, ValueError):
        return importlib.util.find_spec(name) or found
    return found


def located(specs: Iterable[ModuleSpec]) -> tuple[Package, ...]:
    return tuple(
        Package(spec.name, Path(path).resolve())
        for spec in specs
        for path in spec.submodule_search_locations or [spec.origin or ""]
        if spec.submodule_search_locations or path.endswith(".py")
    )


def check_installed(names: Iterable[str], folders: Sequence[Path]) -> None:
    for name in names:
        if (spec := find(name, folders)) is None:
            raise UsageError(
                f"-into={name} names no installed package.\nGive the name that the game imports, "
                f"and install it where sim is installed ({Path(sys.executable).parent})."
            )
        if not located([spec]):
            raise UsageError(f"-into={name} names a module with no Python source. Leave it out.")


@contextlib.contextmanager
def unloaded(names: Sequence[str]) -> Iterator[None]:
    """Hides these packages if they are imported already, so that the game's import runs them."""
    hidden = _unload(names)
    try:
        yield
    finally:
        _unload(names)
        sys.modules.update(hidden)


def _unload(names: Sequence[str]) -> dict[str, ModuleType]:
    """Also unloads each library that has imported one of them, or it would keep the old copy."""
    stale, modules = set[str](), sys.modules.copy()
    more = {*names}
    while more:
        stale |= more
        more = {
            package
            for name, module in modules.items()
            if (package := name.partition(".")[0]) not in stale and package not in _REFUSED
            if not stale.isdisjoint(_packages_used(module))
        }
    return {name: sys.modules.pop(name) for name in modules if name.partition(".")[0] in stale}


def _packages_used(module: object) -> Iterator[str]:
    for value in [*vars(module).values()] if type(module) is ModuleType else ():
        if type(value) is ModuleType:
            yield str(vars(value).get("__name__")).partition(".")[0]
        elif issubclass(type(value), type | FunctionType):
            yield str(getattr(value, "__module__", "")).partition(".")[0]
