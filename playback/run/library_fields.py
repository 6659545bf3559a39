"""Finds the differences that lie in a library's private state, and the patterns to ignore them.

A pattern is offered only if it hides nothing of the game's, of pygame's or of pymunk's.
"""

import linecache
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from types import ModuleType
from typing import Any

from ...engine.crash import Owns
from ...engine.third_party import library_of
from ...statediff import Comparison
from ...statediff.compare.decode import decode
from ...statediff.graph import Node
from ...statediff.ignore import Patterns, Scope
from ...statediff.labels import any_index
from ...statediff.naming import fields_of, name_nodes, name_of
from ...statediff.origins import name_and_module
from ..model.results import LibraryFields

_MOST_ROUNDS = 4
_RANGE = re.compile(r"\[\d+\.\.\d+\]")
_MANGLING = re.compile(r"^_[A-Z]\w*?(?=__)")
_STEP = re.compile(r"(?=[.\[{])|$")


def find(
    found: Comparison,
    compare_ignoring: Callable[[Sequence[str]], Comparison],
    replayed: bytes,
    ignored: Sequence[str],
    owns: Owns,
) -> tuple[LibraryFields, ...]:
    if not any("._" in name for name in _names(found)):
        return ()
    state = _State(replayed, ignored, owns)
    libraries: dict[str, str] = {}
    # More can show once these are ignored: those past the list's end, and a value's other names.
    for _ in range(_MOST_ROUNDS):
        more = dict(filter(None, map(state.pattern_for, _names(found))))
        if more.keys() <= libraries.keys():
            break
        libraries |= more
        found = compare_ignoring([*libraries])
    return tuple(
        LibraryFields(library, tuple(x for x in libraries if libraries[x] == library))
        for library in dict.fromkeys(libraries.values())
    )


def _names(found: Comparison) -> list[str]:
    suspects = (_RANGE.sub("[*]", each.field) for each in found.suspects)
    return [*(each.field for each in found.differences), *suspects]


class _Classes:
    """Tells whose a node's class is. A snapshot has only its name, so all of that name count."""

    def __init__(self, owns: Owns) -> None:
        self._owns = owns
        self._by_name: dict[tuple[str, str], list[type]] = defaultdict(list)
        kinds: list[type] = [object]
        seen = set()
        for kind in kinds:
            if id(kind) not in seen:
                seen.add(id(kind))
                self._by_name[name_and_module(kind)].append(kind)
                kinds += type.__subclasses__(kind)
        self.may_be_hidden, self.owner = cache(self._may_be_hidden), cache(self._owner)
        self.is_named_by_game = cache(self._is_named_by_game)

    def _may_be_hidden(self, name: str, module: str) -> bool:
        kinds = self._by_name[name, module]
        return bool(kinds) and all(_is_plain(kind) or self._library(kind) for kind in kinds)

    def _owner(self, name: str, module: str, label: str) -> str | None:
        """The library whose class has this attribute. The game's subclass must not name it."""
        bases = (x for kind in self._by_name[name, module] for x in kind.__mro__)
        naming = (x for x in bases if not _is_plain(x) and _has_word(_variables(x), label))
        libraries = [*map(self._library, naming)]
        return libraries[0] if libraries and all(libraries) else None

    def _is_named_by_game(self, label: str) -> bool:
        modules = (vars(x) for x in [*sys.modules.values()] if type(x) is ModuleType)
        return any(_has_word(x, label) for x in modules if self._owns(str(x.get("__file__", "<>"))))

    def _library(self, kind: type) -> str | None:
        return library_of(_variables(kind), self._owns)


def _is_plain(kind: type) -> bool:
    package = str(kind.__module__).partition(".")[0]
    return package in sys.stdlib_module_names or package == "numpy"


def _variables(kind: type) -> dict[str, Any]:
    return getattr(sys.modules.get(str(kind.__module__)), "__dict__", {})


def _has_word(module: dict[str, Any], label: str) -> bool:
    """Whether the source of the module with these globals has an attribute's name."""
    source = "".join(linecache.getlines(str(module.get("__file__"))))
    return bool(re.search(rf"\b{re.escape(_MANGLING.sub('', label[1:]))}\b", source))


class _State:
    def __init__(self, data: bytes, ignored: Sequence[str], owns: Owns) -> None:
        self._nodes, self._classes = name_nodes(decode(data), Patterns(ignored)), _Classes(owns)
        self._is_safe = cache(self._hides_only_libraries)
        #: For each private attribute of a library's, and each attribute below it, by its name:
        #: the library, and the end of the name from that private attribute on.
        self._private: dict[str, tuple[str, str]] = {}
        tails: dict[Node, str] = {}
        for node in self._nodes:
            if node.parent and (tail := self._tail(node.parent, node.label, tails)):
                tails[node] = tail
            for label in node.fields:
                tail = self._tail(node, label, tails)
                if tail and (library := self._owner(node, label)):
                    self._private[any_index(name_of(node, label))] = library, tail

    def _owner(self, node: Node, label: str) -> str | None:
        return self._classes.owner(node.kind, node.module, label) if label[:1] == "." else None

    def _tail(self, node: Node, label: str, tails: dict[Node, str]) -> str | None:
        if label.startswith("._") and self._owner(node, label):
            return label
        return tails[node] + label if node in tails else None

    def pattern_for(self, field: str) -> tuple[str, str] | None:
        """The widest safe pattern, which also covers objects yet to be made; and the library."""
        for end in reversed([*_STEP.finditer(field)]):
            name = field[: end.start()]
            if known := self._private.get(any_index(name)):
                library, tail = known
                patterns = [any_index(name), name]
                # The game may yet make an object of its own with an attribute of that name.
                if not self._classes.is_named_by_game(_STEP.split(tail)[1]):
                    patterns.insert(0, f"*{any_index(tail)}")
                pattern = next(filter(self._is_safe, patterns), None)
                return (pattern, library) if pattern else None
        return None

    def _hides_only_libraries(self, pattern: str) -> bool:
        scopes: dict[Node, Scope] = {self._nodes[0]: Patterns([pattern]).root}
        for node in self._nodes:
            if node.parent:
                scopes[node] = scopes[node.parent].step(node.label)
            scope = scopes[node]
            for label, cell in fields_of(node):
                if not scope.step(label).ignored:
                    continue
                if type(cell) is Node and not self._classes.may_be_hidden(cell.kind, cell.module):
                    return False
                if not (scope.ignored or any_index(name_of(node, label)) in self._private):
                    return False
        return True
