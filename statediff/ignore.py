"""Ignore patterns, matched one step of a name at a time, so that a walk never builds a name.

A pattern is a field's name in which `*` stands for any text and `[*]` for any one index or key.
It covers the field that it matches and everything below it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property

ANY_ITEM = "[*]"
#: An attribute that no pattern spells out, and so only a `*` matches.
UNKNOWN_LABEL = ".\0"

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_FEW = "{0,300}+"  # with no bound, a run of open brackets would take quadratic time
_TOKEN = re.compile(
    rf"""\[(?:{_QUOTED}|[^\]'"]){_FEW}\]|\{{(?:{_QUOTED}|[^}}'"]){_FEW}\}}|.""", re.DOTALL
)
_DOUBLE_QUOTED = re.compile(r'''"([^"'\\]*)"''')

_Position = tuple[int, int]  # a pattern, and how many of its tokens are matched


def _tokens(text: str) -> list[str]:
    """Single characters, except that an index, key or set member is one token."""
    return [f"[{token[1:-1]}]" if len(token) > 1 else token for token in _TOKEN.findall(text)]


class Patterns:
    """A set of patterns, and which of them have matched something."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self.texts = tuple(patterns)
        self.tokens = [self._parse(text) for text in self.texts]
        self._matched: set[int] = set()
        self._scopes: dict[frozenset[_Position], Scope] = {}
        self.ignored = Scope(self, frozenset(), ignored=True)
        start = self.widen((number, 0) for number in range(len(self.texts)))
        self.root = Scope(self, start, root=True)

    @staticmethod
    def _parse(text: str) -> list[str]:
        text = _DOUBLE_QUOTED.sub(r"'\1'", text.strip()).removeprefix("state()")
        return _tokens(text if text.startswith(("*", "[", ".")) else f".{text}")

    def unmatched(self) -> list[str]:
        """Patterns that matched nothing. One that names an item may only await that item."""
        return [
            text
            for number, text in enumerate(self.texts)
            if number not in self._matched and all(len(token) == 1 for token in self.tokens[number])
        ]

    def scope(self, positions: frozenset[_Position]) -> Scope:
        if positions not in self._scopes:
            self._scopes[positions] = Scope(self, positions)
        return self._scopes[positions]

    def expected(self, position: _Position) -> str | None:
        number, done = position
        return self.tokens[number][done] if done < len(self.tokens[number]) else None

    def widen(self, positions: Iterable[_Position]) -> frozenset[_Position]:
        """Adds the positions reached by letting a `*` match nothing."""
        found = set()
        for number, done in positions:
            found.add((number, done))
            while self.expected((number, done)) == "*":
                done += 1
                found.add((number, done))
        return frozenset(found)

    def advance(self, positions: frozenset[_Position], token: str) -> frozenset[_Position]:
        found = []
        for number, done in positions:
            expected = self.expected((number, done))
            if expected == "*":
                found.append((number, done))
            elif expected == token or (expected == ANY_ITEM and len(token) > 1):
                found.append((number, done + 1))
        return self.widen(found)

    def accept(self, positions: frozenset[_Position]) -> bool:
        complete = {position[0] for position in positions if self.expected(position) is None}
        self._matched |= complete
        return bool(complete)


class Scope:
    """How far each pattern has matched at one place in a world."""

    def __init__(
        self,
        patterns: Patterns,
        positions: frozenset[_Position],
        *,
        ignored: bool = False,
        root: bool = False,
    ) -> None:
        self._patterns, self._positions = patterns, positions
        self._steps: dict[str, Scope] = {"": self}
        self.ignored, self.root = ignored, root
        expected = (patterns.expected(position) or "" for position in positions)
        #: The indexes and keys that a pattern spells out here.
        self.items = {token for token in expected if len(token) > 1 and token != ANY_ITEM}
        #: Whether one item here can be ignored while its neighbour is not.
        self.picky = bool(positions) and (root or bool(self.items))

    @cached_property
    def branches(self) -> list[Scope]:
        """A scope for each way in which a pattern may go on to match below this place."""
        if self.ignored or self.root:
            return [self]
        patterns = self._patterns
        return [
            patterns.scope(patterns.widen([(number, done)]))
            for number, done in sorted(self._positions)
            if patterns.tokens[number][done - 1 : done] != ["*"]
        ]

    def step(self, label: str) -> Scope:
        """The scope of the field whose name is this one's and then `label`."""
        if not (self._positions or self.root):
            return self
        if label.startswith(("[", "{")) and f"[{label[1:-1]}]" not in self.items:
            label = ANY_ITEM
        if label not in self._steps:
            self._steps[label] = self._follow(label)
        return self._steps[label]

    def _follow(self, label: str) -> Scope:
        patterns, positions = self._patterns, self._positions
        for count, token in enumerate(_tokens(label)):
            if count and (token == "." or len(token) > 1) and patterns.accept(positions):
                return patterns.ignored
            positions = patterns.advance(positions, token)
        return patterns.ignored if patterns.accept(positions) else patterns.scope(positions)
