"""Finds the globals of libraries that hold the game's objects, as an entity system's do."""

import gc
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterator
from functools import cache
from itertools import islice, repeat
from operator import is_not
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

from ...statediff.capture.readers import LIBRARIES
from ...statediff.insides import class_dict, is_among
from ...statediff.labels import ATOMS
from ...statediff.namespaces import LastVariables, is_own_class
from .own_code import OwnCode, names_used
from .own_files import TOOL

_CODE = (type, ModuleType, FunctionType, BuiltinFunctionType, CodeType, FrameType)
_GROWING = (list, dict, set, deque, defaultdict, OrderedDict)
_MOST_SEARCHED, _MOST_WATCHED = 1000, 8  # objects, for each global
_FULL_SEARCH_EVERY = 512  # frames
_ALWAYS_SEARCHED = 16  # changes of a global; after these, only at powers of two
# Those with readers have no globals that hold a world, and are large to search.
_NOT_SEARCHED = {*sys.stdlib_module_names, *LIBRARIES, TOOL}
# A game may be defined in a test's file, and pytest's globals lead to every test and plugin.
_NOT_SEARCHED |= {"pytest", "_pytest"}


class _Global(NamedTuple):
    module: str
    name: str


class LibraryState:
    """A global is state from the first frame on which it leads to an object of a game's class.

    It is searched when it is first bound or a container in it changes size, and now and then.
    """

    def __init__(self, code: OwnCode) -> None:
        self._code, self._owns = code, cache(code.owns)
        self._named: set[str] = set()
        self._known_code = 0
        self._modules: dict[str, dict[str, Any]] = {}
        self._found: dict[_Global, None] = {}
        self.has_found = False
        self._seen: tuple[int, int] | None = None
        self._sizes: list[int] = []
        self._name_count = 0
        self._watch([], [])

    def variables(self) -> dict[str, LastVariables]:
        found: dict[str, LastVariables] = {}
        for module, name in self._found:
            found.setdefault(f".{module}", LastVariables())[f".{name}"] = self._value(module, name)
        return found

    def look(self, frame: int) -> None:
        """Call it once for each frame, before the capture."""
        if (len(sys.modules), len(self._code.compiled)) != self._seen:
            self._seen = len(sys.modules), len(self._code.compiled)
            if self._find_modules():
                return self._search_all()
        if not self._modules:
            return None
        has_new_names = sum(map(len, self._modules.values())) != self._name_count
        if has_new_names or frame % _FULL_SEARCH_EVERY == 0 or frame & (frame - 1) == 0:
            return self._search_all()
        sizes = [*map(len, self._containers)]
        unset = [*map(dict.get, self._unset_dicts, self._unset_names)]
        if sizes != self._sizes or any(map(is_not, unset, repeat(None))):
            pairs = zip(self._holders, sizes, self._sizes, strict=True)
            changed = [each for each, now, was in pairs if now != was]
            changed += (
                each for each, value in zip(self._unset, unset, strict=True) if value is not None
            )
            self._sizes = sizes
            self._search_changed(dict.fromkeys(changed))
        return None

    def _search_changed(self, changed: dict[_Global, None]) -> None:
        """A cache changes all the time, so one that holds nothing is searched ever less often."""
        self._changes.update(changed.keys())
        found_before = len(self._found)
        for each in changed:
            count = self._changes[each]
            if each not in self._found and (count < _ALWAYS_SEARCHED or count.bit_count() == 1):
                self._search(each)
        if len(self._found) > found_before:
            self._search_all()

    def _find_modules(self) -> bool:
        """Returns whether there are new ones, among the packages that the game's code names."""
        for compiled in self._code.compiled[self._known_code :]:
            self._named |= names_used(compiled) - _NOT_SEARCHED
        self._named |= {*self._bound_packages()} - _NOT_SEARCHED
        self._known_code, count = len(self._code.compiled), len(self._modules)
        for name in sorted(
            name for name in [*sys.modules] if name.partition(".")[0] in self._named
        ):
            if name not in self._modules and type(module := sys.modules.get(name)) is ModuleType:
                file = vars(module).get("__file__")
                if type(file) is str and not self._code.owns(file):
                    self._modules[name] = vars(module)
        return len(self._modules) > count

    def _bound_packages(self) -> Iterator[str]:
        """A class that is given to the Python API was imported before its code could be seen."""
        folder = str(self._code.folder)
        for module in [*sys.modules.values()] if not self._code.compiled else ():
            file = vars(module).get("__file__") if type(module) is ModuleType else None
            if type(file) is str and file.startswith(folder) and self._owns(file):
                for value in (x for x in [*vars(module).values()] if issubclass(type(x), _CODE)):
                    key = "__name__" if type(value) is ModuleType else "__module__"
                    yield str(getattr(value, key, "")).partition(".")[0]

    def _is_own(self, kind: type) -> bool:
        """Whether it is the game's class. One whose module is not loaded counts as a library's."""
        name = class_dict(kind).get("__module__")
        return is_own_class(kind, self._owns) and (name in sys.modules or name in self._code.loaded)

    def _value(self, module: str, name: str) -> Any:
        return self._modules[module].get(name)

    def _search_all(self) -> None:
        unset, containers = [], list[tuple[_Global, Any]]()
        for module in sorted(self._modules):
            for name, value in [*self._modules[module].items()]:
                if (each := _Global(module, name)) in self._found or name.startswith("__"):
                    continue
                if value is None:
                    unset.append(each)
                elif _may_hold_objects(value):
                    containers += ((each, found) for found in self._search(each))
        self._watch(unset, containers)

    def _watch(self, unset: list[_Global], containers: list[tuple[_Global, Any]]) -> None:
        """`look` watches these globals that are None, and the sizes of these containers."""
        self._unset, self._changes = unset, Counter[_Global]()
        self._unset_dicts = [self._modules[x.module] for x in unset]
        self._unset_names = [x.name for x in unset]
        self._holders, self._containers = [x for x, _ in containers], [x for _, x in containers]
        self._sizes = [*map(len, self._containers)]
        self._name_count = sum(map(len, self._modules.values()))

    def _search(self, each: _Global) -> list[Any]:
        """Notes a global that is state. For any other, returns the nearest containers to watch."""
        reached = [*islice(_reached(self._value(*each)), _MOST_SEARCHED)]
        if any(map(self._is_own, {id(type(x)): type(x) for x in reached}.values())):
            self._found[each], self.has_found = None, True
            return []
        return [x for x in reached if is_among(type(x), _GROWING)][:_MOST_WATCHED]


def _may_hold_objects(thing: object) -> bool:
    return not (is_among(type(thing), ATOMS) or issubclass(type(thing), _CODE))


def _reached(start: object) -> Iterator[object]:
    """Breadth first, and not through code."""
    found, seen = [start], {id(start)}
    for thing in found:
        if _may_hold_objects(thing):
            yield thing
            new = {id(x): x for x in gc.get_referents(thing)[:_MOST_SEARCHED] if id(x) not in seen}
            found += new.values()
            seen.update(new)
