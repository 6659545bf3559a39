"""Tells apart classes and functions that share a name, by nothing that an innocent edit changes."""

import contextlib
import linecache
import sys
import warnings
import weakref
from collections.abc import Callable, Iterator
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any, TypeVar

_Class = TypeVar("_Class", bound=type)

# Their classes move between modules from one version to the next.
_LIBRARIES = {*sys.stdlib_module_names, "numpy", "pygame", "pymunk"}
_pinned: weakref.WeakKeyDictionary[type, tuple[str, str]] = weakref.WeakKeyDictionary()
_homes = ["__main__", "__mp_main__"]  # the second is the script in a process that it spawned
#: The code of each of the game's files that a packaged build has no source of.
without_source: dict[str, CodeType] = {}


@contextlib.contextmanager
def at_home(module: str) -> Iterator[None]:
    """Leaves this module's name out of its classes' names, so that its file can be renamed."""
    _homes.append(module)
    try:
        yield
    finally:
        _homes.pop()


def module_of(thing: Any) -> str:
    """The last part of the name of a class's or function's module, where that tells anything."""
    module = str(getattr(thing, "__module__", None) or "builtins")
    is_plain = module in _homes or module.partition(".")[0] in _LIBRARIES
    return "" if is_plain else module.rpartition(".")[2]


def pinned(name: str) -> Callable[[_Class], _Class]:
    """Fixes a class's `module.Name` in snapshots, so that recordings survive its being moved."""

    def pin(kind: _Class) -> _Class:
        module, _, qualified_name = name.partition(".")
        _pinned[kind] = qualified_name, module
        return kind

    return pin


def name_and_module(kind: type) -> tuple[str, str]:
    return _pinned.get(kind) or disguised.get(kind) or (kind.__qualname__, module_of(kind))


def class_name(kind: type) -> str:
    return "{1}.{0}".format(*name_and_module(kind)).removeprefix(".")


def function_name(function: FunctionType) -> str:
    """Of several with one name, as lambdas are, the later ones in the file are numbered."""
    module, code = module_of(function), function.__code__
    number = _number(code, code.co_filename)
    return f"{module}.{function.__qualname__}".removeprefix(".") + f"#{number + 1}" * bool(number)


def _place(code: CodeType) -> tuple[int, int]:
    columns = (start or 0 for _, _, start, end in code.co_positions() if end)
    return code.co_firstlineno, max(columns, default=0)


@lru_cache(maxsize=4096)
def _number(code: CodeType, file: str) -> int:
    linecache.checkcache(file)
    module = without_source.get(file) or "".join(linecache.getlines(file))
    places = _places(module).get(code.co_qualname, [])
    return sum(place < _place(code) for place in places) if places[1:] else 0


@lru_cache(maxsize=64)
def _places(module: str | CodeType) -> dict[str, list[tuple[int, int]]]:
    found: dict[str, list[tuple[int, int]]] = {}
    with contextlib.suppress(SyntaxError, ValueError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if isinstance(module, str):
            module = compile(module, "", "exec", dont_inherit=True)
        for code in nested_code(module):
            found.setdefault(code.co_qualname, []).append(_place(code))
    return found


def nested_code(code: CodeType) -> list[CodeType]:
    found = [code]
    for outer in found:
        found += (inner for inner in outer.co_consts if type(inner) is CodeType)
    return found[1:]


#: Packages of the tool's own. A game may hold their objects, but that is no way into their state.
left_out: list[str] = []
#: Shims that bear a library's names, each with the name and module that it has in a snapshot.
disguised: weakref.WeakKeyDictionary[type, tuple[str, str]] = weakref.WeakKeyDictionary()


def is_left_out(module: object) -> bool:
    return str(module).startswith(tuple(left_out))
