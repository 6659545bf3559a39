"""A script's state: its own modules' globals, their classes, and the running functions' locals."""

import builtins
import dis
import enum
import functools
import gc
import importlib.util
import inspect
import itertools
import os
import sys
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from ....statediff.layout import ATOMS
from ....statediff.readers import add_reader
from ....statediff.readers.namespaces import Namespace, Variables
from ....statediff.readers.running import frame_locals
from ...in_place import original
from ...loading.importer import OwnCode, OwnLoader
from ...patches import Patches
from .main_module import run_as_main

_STAR = ("*",)
_MISSING = object()
_FIXED = (enum.Enum, frozenset, tuple, ModuleType)
_CACHED = type(functools.cache(int))


def _cached_results(function: Any) -> list[Any]:
    """Returns the results in a `functools.cache`. For a `get_game()` that is the whole state."""
    seen = gc.get_referents(function)
    if function.cache_parameters()["maxsize"] is None:
        return [x for x in seen if type(x) is dict and x is not vars(function)]
    entries = itertools.takewhile(lambda x: x is not function.__wrapped__, seen)
    return [x for x in entries if not isinstance(x, type)]


add_reader(_CACHED, lambda function: {"<cache>": _cached_results(function)})


class ScriptState:
    def __init__(self, code: OwnCode, patches: Patches, main_name: str) -> None:
        self._code, self._patches = code, patches
        # Keep the name the same in a locale that cannot encode it.
        self._main_name = os.fsencode(main_name).decode(errors="surrogateescape")
        self._spaces: dict[str, Namespace] = {}
        self._dicts: list[dict[str, Any]] = []
        self._sizes: list[int] = []
        self._shown: dict[str, Namespace] = {}
        self._starred: list[list[str]] = []
        self._classes: dict[tuple[int, str], type] = {}
        self._running: dict[str, Variables] = {}
        self._root = Variables()

    def gather(self, frame: FrameType | None) -> Variables:
        """Returns the state. It reuses its containers, so that the capture plan stays valid."""
        if [len(self._code.loaded), *map(len, self._dicts)] != self._sizes:
            self._find_namespaces()
        self._root.update(self._shown)
        stack = []
        # Stop at our entry: if the script called `record_play`, its first start is further out.
        while frame and frame.f_code is not run_as_main.__code__:
            code = frame.f_code
            if code.co_flags & inspect.CO_OPTIMIZED and self._patches.owns(code.co_filename):
                stack.append(frame)
            frame = frame.f_back
        for frame in reversed(stack):
            label = name = "." + frame.f_code.co_qualname.replace(".<locals>", "") + "()"
            while label in self._root:
                label = f"{name}#{sum(known.startswith(name) for known in self._root) + 1}"
            self._root[label] = variables = self._running.setdefault(label, Variables())
            variables.update({f".{key}": value for key, value in frame_locals(frame).items()})
        return self._root

    def close(self) -> None:
        """Drops the gathered variables, so that we keep none of the game's objects alive."""
        for variables in (self._root, *self._running.values()):
            variables.clear()

    def install(self) -> None:
        """Hooks class creation, and the loading of modules by file path."""
        build = original(builtins.__build_class__)
        from_file = importlib.util.spec_from_file_location

        def build_class(body: Any, *arguments: Any, **options: Any) -> Any:
            made = build(body, *arguments, **options)
            if isinstance(made, type) and self._patches.owns(body.__code__.co_filename):
                self._classes[id(body.__globals__), made.__qualname__] = made
                self._sizes = []
            return made

        def spec_from_file(name: str, location: Any = None, **options: Any) -> Any:
            file = os.path.abspath(location or "")
            if file.endswith(".py") and self._patches.owns(file):
                options.setdefault("loader", OwnLoader(name, file, self._code))
            return from_file(name, location, **options)

        self._patches.set(builtins, __build_class__=build_class)
        self._patches.set(importlib.util, spec_from_file_location=spec_from_file)

    def _find_namespaces(self) -> None:
        self._dicts, self._shown = [], {}
        for name, module in self._code.loaded.items():
            label, variables = f".{self._main_name if name == '__main__' else name}", vars(module)
            self._add(label, variables, module)
            for (home, path), made in self._classes.items():
                if home != id(variables) or issubclass(made, enum.Enum | tuple):
                    continue
                # A decorator such as `dataclass(slots=True)` puts another class in its place.
                found = variables.get(path)
                kind = found if isinstance(found, type) and found.__name__ == path else made
                self._add(f"{label}.{path}", gc.get_referents(vars(kind))[0], None)
        for name in self._code.bare_packages():
            if (package := sys.modules.get(name)) and not getattr(package, "__file__", None):
                self._add(f".{name}", vars(package), package)
        self._sizes = [len(self._code.loaded), *map(len, self._dicts)]

    def _add(self, label: str, variables: dict[str, Any], module: ModuleType | None) -> None:
        space = self._spaces.get(label)
        if space is None or space.variables is not variables:
            space = self._spaces[label] = Namespace.of(
                variables, lambda key, value: self._is_state(key, value, module)
            )
        self._dicts.append(variables)
        if getattr(module, "__file__", None) or any(
            space.is_state(key, value) for key, value in variables.items()
        ):
            self._shown[label] = space

    def _is_state(self, key: str, value: Any, module: ModuleType | None) -> bool:
        """Definitions and imports are code. A variable that holds a function is state."""
        if not isinstance(key, str) or key == "_abc_impl" or key[:2] == key[-2:] == "__":
            return False
        kind = type(value)
        if kind is FunctionType:
            return _has_state(value, self._patches) or (
                value.__name__ != key
                and module is not None
                and self._patches.owns(value.__code__.co_filename)
            )
        if kind is _CACHED:
            code = getattr(value.__wrapped__, "__code__", None)
            return self._patches.owns(getattr(code, "co_filename", "<>"))
        if kind in (staticmethod, classmethod):
            return self._is_state(key, value.__func__, None)
        if module is None:
            return not hasattr(kind, "__get__")
        if issubclass(kind, ModuleType) or kind.__module__ in ("typing", "__future__"):
            return False
        if callable(value) and getattr(value, "__name__", None) == key:
            return False
        is_constant = key.isupper() or key.startswith(("K_", "KSCAN_")) or callable(value)
        return not (
            is_constant and any(getattr(lib, key, _MISSING) is value for lib in self._libraries())
        )

    def _libraries(self) -> list[ModuleType]:
        """Returns the libraries that the game imports `*` from. Their constants are not state."""
        self._starred += map(_starred, self._code.compiled[len(self._starred) :])
        names = {name for names in self._starred for name in names} - {*self._code.loaded}
        return [sys.modules[name] for name in names if name in sys.modules]


def _starred(module: CodeType) -> list[str]:
    """Finds a module's `*` imports in its bytecode, since a packaged build has no source."""
    steps = dis.get_instructions(module) if _STAR in module.co_consts else ()
    pairs = itertools.pairwise(step for step in steps if step.opname != "EXTENDED_ARG")
    return [b.argval for a, b in pairs if b.opname == "IMPORT_NAME" and a.argval == _STAR]


def _has_state(function: FunctionType, patches: Patches) -> bool:
    """Whether a function of the game's has a closure, attributes, or a mutable default."""
    if not patches.owns(function.__code__.co_filename):
        return False
    defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    is_closure = bool({*function.__code__.co_freevars} - {"__class__"})
    return is_closure or bool(vars(function)) or any(map(_can_change, defaults))


def _can_change(value: object) -> bool:
    if type(value) is tuple:
        return any(map(_can_change, value))
    kind = type(value)
    return not (kind in (*ATOMS, object) or callable(value) or issubclass(kind, _FIXED))
