"""Variables that belong to no object, such as a module's or a class's, and which are state."""

import enum
import functools
import gc
import itertools
import sys
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

from .insides import class_dict, is_among
from .labels import ATOMS
from .origins import is_left_out, pinned

#: Whether a source file is the game's own.
Owns = Callable[[str], bool]

CACHED = type(functools.cache(int))
#: The names of a module or a class that Python itself binds, at times that are no part of play.
_PYTHONS_OWN = {
    *("__annotations__", "__annotations_cache__", "__conditional_annotations__", "__builtins__"),
    *("__doc__", "__loader__", "__path__", "__slotnames__", "__spec__", "__warningregistry__"),
    *("__abstractmethods__", "_abc_impl", "__init__", "__hash__", "__repr__", "__cached__"),
}
_FIXED = (enum.Enum, frozenset, tuple, ModuleType)


@pinned("namespaces.Variables")
class Variables(dict[str, object]):
    """Values under labels, such as `.main()`, that are taken as they are."""


@pinned("namespaces.LastVariables")
class LastVariables(dict[str, object]):
    """As `Variables`, but they name only what nothing else leads to."""


@pinned("namespaces.Unordered")
class Unordered(list[Any]):
    """Values whose order means nothing. Unlike a set, it calls no `__hash__` of theirs."""


class Namespace:
    """Those of a live dict's names that `is_state` admits at first sight, or that change later."""

    def __init__(self, variables: dict[str, Any], is_state: Callable[[str, Any], bool]) -> None:
        self.variables, self.is_state = variables, is_state
        #: What each name that is not state was bound to at first sight, and if it had attributes.
        self._code: dict[str, tuple[Any, bool]] = {}
        self._state: set[str] = set()

    def sort(self, variables: dict[str, Any]) -> tuple[list[str], dict[str, Any]]:
        """Returns the names that are state, and the code that would be state if it changed."""
        for name, value in variables.items():
            if name in self._code:
                was, had_attributes = self._code[name]
                if value is not was or _has_attributes(value) > had_attributes:
                    del self._code[name]
                    self._state.add(name)
            elif name in self._state or self.is_state(name, value):
                self._state.add(name)
            elif type(name) is str and name not in _PYTHONS_OWN:
                self._code[name] = value, _has_attributes(value)
        code = {name: value for name, value in variables.items() if name in self._code}
        return [name for name in variables if name in self._state], code

    @classmethod
    def of(cls, variables: dict[str, Any], is_state: Callable[[str, Any], bool]) -> "Namespace":
        # A class each, since what a capture learns of a namespace is kept with its type.
        own: type[Namespace] = type("namespace", (cls,), {"__module__": "builtins"})
        return own(variables, is_state)


def _has_attributes(value: object) -> bool:
    return type(value) is FunctionType and bool(vars(value))


def is_made_module(module: ModuleType) -> bool:
    """Whether it came from calling `ModuleType`, and not from an import."""
    variables = object.__getattribute__(module, "__dict__")
    is_imported = variables.get("__spec__") is not None or "__file__" in variables
    return not is_imported and variables.get("__name__") != "__main__"


def cached_results(function: Any) -> list[Any]:
    """Returns the results in a `functools.cache`. For a `get_game()` that is the whole state."""
    seen = gc.get_referents(function)
    if function.cache_parameters()["maxsize"] is None:
        return [x for x in seen if type(x) is dict and x is not vars(function)]
    entries = itertools.takewhile(lambda x: x is not function.__wrapped__, seen)
    return [x for x in entries if not isinstance(x, type)]


def is_own_class(kind: type, owns: Owns) -> bool:
    name = class_dict(kind).get("__module__")
    if type(name) is not str or is_left_out(name):
        return False
    if name in ("abc", "types"):  # which a class is given if their code makes it
        return not hasattr(sys.modules[name], kind.__name__)
    file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
    return owns(file) if type(file) is str else name not in sys.modules or name == "__main__"


def is_class_variable(name: object, value: object, owns: Owns) -> bool:
    """Methods and properties are code, unless they hold variables of their own."""
    if type(name) is not str or name == "_abc_impl" or name[:2] == name[-2:] == "__":
        return False
    kind = type(value)
    if is_among(kind, (staticmethod, classmethod)):
        return is_class_variable(name, value.__func__, owns)  # type: ignore[attr-defined]
    if kind is property:
        return is_class_variable(name, value.fget or property, owns)  # type: ignore[attr-defined]
    if kind is FunctionType or kind is CACHED:
        return holds_variables(value, owns)
    if issubclass(kind, type) and value.__name__ in (name, "property"):  # type: ignore[attr-defined]
        return False
    is_descriptor = any("__get__" in vars(base) for base in kind.__mro__)
    return not is_descriptor or is_own_class(kind, owns)


def holds_variables(function: Any, owns: Owns) -> bool:
    """Whether a function of the game's has a cache, a closure, attributes or a mutable default."""
    if type(function) is CACHED:
        return owns(getattr(getattr(function.__wrapped__, "__code__", None), "co_filename", "<>"))
    if not owns(function.__code__.co_filename):
        return False
    defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    is_closure = bool({*function.__code__.co_freevars} - {"__class__"})
    return is_closure or bool(vars(function)) or any(map(_can_change, defaults))


def _can_change(value: object) -> bool:
    if type(value) is tuple:
        return any(map(_can_change, value))
    kind = type(value)
    return not (is_among(kind, (*ATOMS, object)) or callable(value) or issubclass(kind, _FIXED))
