"""Puts our maths functions in place of the C library's, in Python, pygame and pymunk.

Each of those calls `sin` and its kin through a table of addresses, which is all that is changed.
So every Python object stays what it was, and `**` and a physics step are reached too.
"""

import contextlib
import ctypes
import sys
import warnings
from collections.abc import Iterator
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec
from typing import Any, Self

from ..tool_work import shims
from . import Math
from .fingerprints import PORTABLE_FINGERPRINT, REACHED, combined, fingerprint

#: The compiled modules that call maths functions, by package.
_MODULES = {
    "": ("math", "cmath"),
    "pygame": ("math", "transform", "draw", "mask", "color", "gfxdraw", "geometry"),
    "pymunk": ("_chipmunk",),
}
#: A library that imports none of its names here has its own functions, which cannot be replaced.
_NEEDED = {
    "Python": {"pow"},
    "pygame.math": {"cos", "sincos"},
    "pymunk._chipmunk": {"cos", "sincos"},
}

#: While the portable functions are in place, what each slot held before.
_native: dict[int, int] = {}


class UnavailableError(Exception):
    pass


def current() -> Math:
    return "portable" if _native else "native"


def current_fingerprint(function: str) -> str:
    """Computes it once in a process for the native function, and once for the portable one."""
    return _cached_fingerprint(function, current())


@cache
def _cached_fingerprint(function: str, _: Math) -> str:
    return fingerprint(function)


class portable_math:
    """Gives this process the same `sin`, `pow` and so on as every other system that calls it.

    It lasts until the process ends or, in a `with`, until the block does. Where it cannot be put
    in place it gives a RuntimeWarning, and its value is false.
    """

    def __init__(self) -> None:
        self._before = current()
        if why_not := _choose("portable"):
            warnings.warn(why_not, RuntimeWarning, stacklevel=2)

    def __bool__(self) -> bool:
        return bool(_native)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        _choose(self._before)


@contextlib.contextmanager
def chosen(math: Math) -> Iterator[str | None]:
    """Yields a warning if the block gets the native functions though it asked for ours."""
    before = current()
    try:
        yield _choose(math)
    finally:
        _choose(before)


@contextlib.contextmanager
def nudged(function: str) -> Iterator[None]:
    """Makes one of `REACHED` wrong in its last bit, as another machine's may be."""
    names = (function, "sincos") if function in ("sin", "cos") else (function,)
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(UnavailableError, OSError):
            swap, functions = _extension().swap, _extension().functions()
            for slot, name in _slots().items():
                if name in names:
                    stack.callback(swap, slot, swap(slot, functions[name][1]))
        yield


def _choose(math: Math) -> str | None:
    if math == "native":
        while _native:
            _extension().swap(*_native.popitem())
    elif not _native:
        try:
            _install()
        except (UnavailableError, OSError) as error:
            _choose("native")
            return f"Portable maths is not in use, since {error}. Other systems may not agree."
    return None


def _install() -> None:
    swap, functions = _extension().swap, _extension().functions()
    for slot, name in _slots().items():
        _native[slot] = swap(slot, functions[name][0])
    if combined(REACHED, current_fingerprint) != PORTABLE_FINGERPRINT:
        raise UnavailableError("it does not give the right results in this Python")


@cache
def _extension() -> Any:
    try:
        with shims(on=False):
            from . import _portable
    except ImportError as error:
        raise UnavailableError(f"its C extension cannot be loaded ({error})") from None
    return _portable


@cache
def _slots() -> dict[int, str]:
    """The name of the function in each slot that is to be changed."""
    found: dict[int, str] = {}
    functions = _extension().functions()
    with shims(on=False):
        libraries = {"Python": ctypes.pythonapi["PyNumber_Power"], **dict(_entry_points())}
    for library, inside in libraries.items():
        imports = _extension().imports(ctypes.cast(inside, ctypes.c_void_p).value)
        # With -ffast-math, `pow` is called as `__pow_finite`. Windows has `_hypot`.
        names = {at: x.decode().lstrip("_").removesuffix("_finite") for x, at in imports}
        if not names:
            raise UnavailableError("it has not been made for this system")
        if library in _NEEDED and _NEEDED[library].isdisjoint(names.values()):
            raise UnavailableError(f"{library} has maths functions of its own")
        found |= {slot: name for slot, name in names.items() if name in functions}
    return found


def _entry_points() -> Iterator[tuple[str, Any]]:
    """Loads each module's file without running it. A later import gets the same copy."""
    for package, modules in _MODULES.items():
        parent = find_spec(package) if package else None
        if package and not parent:
            continue
        path = parent.submodule_search_locations if parent else None
        for module in modules:
            name = f"{package}.{module}".lstrip(".")
            specs = (finder.find_spec(name, path) for finder in sys.meta_path)
            spec = getattr(sys.modules.get(name), "__spec__", None) or next(
                filter(None, specs), None
            )
            if spec and str(spec.origin).endswith(tuple(EXTENSION_SUFFIXES)):
                yield name, ctypes.CDLL(spec.origin)[f"PyInit_{module}"]
