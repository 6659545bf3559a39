"""A script's state: its own modules' globals, their classes, and the running functions' locals."""

import builtins
import dis
import enum
import importlib.util
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterable, ValuesView
from functools import cache, partial
from itertools import chain, pairwise, starmap
from operator import is_not
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from ....statediff.capture.readers.definitions import is_made_class
from ....statediff.insides import class_dict, frame_locals, is_among
from ....statediff.layout import FORMAT
from ....statediff.namespaces import (
    CACHED,
    Namespace,
    Variables,
    cached_results,
    holds_variables,
    is_class_variable,
    is_made_module,
    is_own_class,
)
from ....statediff.registry import registered
from ...in_place import original
from ...loading.loop_steps import CHECK, COUNT
from ...loading.own_code import OwnCode, OwnLoader
from ...patches import Patches
from ...shims.threads.scheduler import THREAD_FIELD
from .main_module import run_as_main

_MOST_SPARE = 200  # containers that are kept for the locals of functions that have returned
_STAR = ("*",)
_MISSING = object()
_ENTRY = run_as_main.__code__
_dotted = cache(".{}".format)
_MODULE_INTERNALS = (
    "__all__",
    "__annotations__",
    "__builtins__",
    "__conditional_annotations__",
    "__path__",
    "__warningregistry__",
)
_NAMED_TUPLE_INTERNALS = ("_fields", "_field_defaults")
_is_enum_internal = re.compile(r"_[a-z]\w*[a-z]_").fullmatch

# Format 2 has a reader for these. This one is for format 1, which compared them only in scripts.
registered[CACHED] = lambda function: {"<cache>": cached_results(function)}


class ScriptState:
    def __init__(
        self, code: OwnCode, patches: Patches, main_name: str, format: int = FORMAT
    ) -> None:
        self._code, self._patches, self._is_format_1 = code, patches, format == 1
        self._owns, self._built_in = patches.owns, {*vars(builtins), COUNT, CHECK}
        # Keep the name the same in a locale that cannot encode it.
        self._main_name = os.fsencode(main_name).decode(errors="surrogateescape")
        self._spaces: dict[str, Namespace] = {}
        self._dicts: list[dict[str, Any]] = []
        self._sizes: list[int] = []
        self._shown: dict[str, Namespace] = {}
        #: The values of the namespaces that hold only code. A state machine may bind one again.
        self._unshown: list[ValuesView[Any]] = []
        self._unshown_values: list[Any] = []
        self._starred: list[list[str]] = []
        self._classes: dict[tuple[int, str], type] = {}
        self._running: dict[str, Variables] = {}
        self._labels: dict[int, tuple[str, CodeType]] = {}
        self._root = Variables()

    def gather(
        self, frame: FrameType | None, threads: Iterable[tuple[int, FrameType]] = ()
    ) -> Variables:
        """Returns the state. It reuses its containers, so that the capture plan stays valid."""
        sizes = [len(self._code.loaded), *map(len, self._dicts)]
        if sizes != self._sizes or any(map(is_not, chain(*self._unshown), self._unshown_values)):
            self._find_namespaces()
        self._root.update(self._shown)
        self._add_locals(frame, "")
        for number, innermost in threads:
            self._add_locals(innermost, f".{THREAD_FIELD}[{number}]")
        if len(self._running) > len(self._root) + _MOST_SPARE:  # as threads come and go
            self._running = {label: x for label, x in self._running.items() if label in self._root}
        return self._root

    def _add_locals(self, frame: FrameType | None, prefix: str) -> None:
        stack, labels = [], self._labels
        while frame:
            if (known := labels.get(id(code := frame.f_code))) is None:
                known = labels[id(code)] = self._label(code), code
            if known[0]:
                stack.append((prefix + known[0], frame))
            elif code is _ENTRY:  # under `record_play`, the script's first run lies further out
                break
            frame = frame.f_back
        for name, frame in reversed(stack):
            label = name
            while label in self._root:
                label = f"{name}#{sum(known.startswith(name) for known in self._root) + 1}"
            if label not in self._running:
                self._running[label] = Variables()
            self._root[label] = variables = self._running[label]
            found = frame_locals(frame)
            variables.update(zip(map(_dotted, found), found.values(), strict=True))

    def _label(self, code: CodeType) -> str:
        """Empty unless it is a function of the game's."""
        is_own = code.co_flags & inspect.CO_OPTIMIZED and self._owns(code.co_filename)
        return f".{code.co_qualname.replace('.<locals>', '')}()" if is_own else ""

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
        self._dicts, self._shown, self._unshown = [], {}, []
        for name, module in [*self._code.loaded.items()]:
            label, variables = f".{self._main_name if name == '__main__' else name}", vars(module)
            self._add(label, variables, partial(self._is_global, module))
            for path, kind in self._classes_of(module).items():
                self._add(f"{label}.{path}", class_dict(kind), self._is_class_variable)
                for key, member in self._members(kind).items():
                    self._add(f"{label}.{path}.{key}", vars(member), _is_member_state)
        if not self._is_format_1:
            self._add(".builtins", vars(builtins), lambda key, _: key not in self._built_in)
        for name in self._code.bare_packages():
            if (package := sys.modules.get(name)) and not getattr(package, "__file__", None):
                self._add(f".{name}", vars(package), partial(self._is_global, package))
        self._sizes = [len(self._code.loaded), *map(len, self._dicts)]
        self._unshown_values = [*chain(*self._unshown)]

    def _classes_of(self, module: ModuleType) -> dict[str, type]:
        """A class that is made in a function is left to whatever holds it."""
        variables = vars(module)
        if self._is_format_1:
            found = {}
            for (home, path), made in self._classes.items():
                if home == id(variables) and not issubclass(made, enum.Enum | tuple):
                    # A decorator such as `dataclass(slots=True)` puts another class in its place.
                    kind = variables.get(path)
                    found[path] = kind if isinstance(kind, type) and kind.__name__ == path else made
            return found
        scopes, found = [("", variables)], {}
        for prefix, scope in scopes:
            for key, kind in [*scope.items()]:
                is_named = issubclass(type(kind), type) and kind.__qualname__ == f"{prefix}{key}"
                if is_named and class_dict(kind).get("__module__") == variables.get("__name__"):
                    found[kind.__qualname__] = kind
                    scopes.append((f"{kind.__qualname__}.", class_dict(kind)))
        return found

    def _members(self, kind: type) -> dict[str, enum.Enum]:
        is_enum = issubclass(kind, enum.Enum) and not self._is_format_1
        return {member._name_: member for member in kind} if is_enum else {}  # type: ignore[attr-defined]

    def _add(
        self, label: str, variables: dict[str, Any], is_state: Callable[[str, Any], bool]
    ) -> None:
        space, is_state = self._spaces.get(label), partial(_may_be_state, is_state)
        if space is None or space.variables is not variables:
            space = self._spaces[label] = Namespace.of(variables, is_state)
        self._dicts.append(variables)
        if variables.get("__file__") or any(starmap(is_state, [*variables.items()])):
            self._shown[label] = space
        elif not (self._is_format_1 or variables is vars(builtins)):
            if space.sort(variables.copy())[0]:
                self._shown[label] = space
            else:
                self._unshown.append(variables.values())

    def _is_class_variable(self, key: str, value: Any) -> bool:
        if self._is_format_1:
            inner = value.__func__ if type(value) in (staticmethod, classmethod) else value
            if type(inner) in (FunctionType, CACHED):
                return not _is_python_internal(key) and holds_variables(inner, self._owns)
            return not (_is_python_internal(key) or hasattr(type(inner), "__get__"))
        is_member = issubclass(type(value), enum.Enum) and key in type(value).__members__
        is_machinery = is_member or key in _NAMED_TUPLE_INTERNALS or _is_enum_internal(str(key))
        return not is_machinery and is_class_variable(key, value, self._owns)

    def _is_global(self, module: ModuleType, key: str, value: Any) -> bool:
        """Definitions and imports are code. A variable that holds a function is state."""
        kind = type(value)
        if _is_python_internal(key):
            is_mutable = is_among(kind, (list, dict, set)) or is_own_class(kind, self._owns)
            return not self._is_format_1 and is_mutable and key not in _MODULE_INTERNALS
        if kind is FunctionType:
            is_own = self._owns(value.__code__.co_filename)
            return holds_variables(value, self._owns) or (value.__name__ != key and is_own)
        if kind is CACHED:
            return holds_variables(value, self._owns)
        if is_among(kind, (staticmethod, classmethod)):
            return self._is_class_variable(key, value)
        if issubclass(kind, ModuleType):
            return not self._is_format_1 and is_made_module(value)
        if getattr(kind, "__module__", None) in ("typing", "__future__"):
            return False
        if not self._is_format_1 and not issubclass(kind, type) and is_own_class(kind, self._owns):
            return True
        if callable(value) and getattr(value, "__name__", None) == key:
            is_class = issubclass(kind, type) and not self._is_format_1
            return is_class and is_made_class(value, self._owns)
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
    pairs = pairwise(step for step in steps if step.opname != "EXTENDED_ARG")
    return [b.argval for a, b in pairs if b.opname == "IMPORT_NAME" and a.argval == _STAR]


def _may_be_state(is_state: Callable[[str, Any], bool], key: str, value: Any) -> bool:
    """A value on which `is_state` raises counts as state, so the rest of its module is seen."""
    try:
        return is_state(key, value)
    except Exception:
        return True


def _is_python_internal(key: object) -> bool:
    return not isinstance(key, str) or key == "_abc_impl" or key[:2] == key[-2:] == "__"


def _is_member_state(key: str, value: Any) -> bool:
    """An enum member's attributes, and its value if that can change."""
    return not (_is_python_internal(key) or _is_enum_internal(key)) or (
        key == "_value_" and is_among(type(value), (list, dict, set))
    )
