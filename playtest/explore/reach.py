"""What a search has reached: the game's lines and functions."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ...engine.loading.line_marks import FUNCTION, LINE, markable, marked_lines
from ...engine.loading.recompiling import FUNCTIONS, parsed
from ...engine.wording import shown_path

_TYPABLE = re.compile("[A-Za-z0-9][A-Za-z0-9 ]{0,23}")


class Tally(NamedTuple):
    reached: int
    total: int

    def __str__(self) -> str:
        if not self.total:
            return "none defined"
        return f"{self.reached:,} of {self.total:,} ({self.reached / self.total:.0%})"


@dataclass(slots=True)
class _File:
    statements: set[int] = field(default_factory=set)
    #: Names by line.
    functions: dict[int, str] = field(default_factory=dict)
    #: For each line within a function, the line of the innermost one.
    owners: dict[int, int] = field(default_factory=dict)
    #: The texts and numbers that the code compares with, or looks up, each with its line.
    words: list[tuple[str, int]] = field(default_factory=list)
    #: The marks of all rollouts together, as one number.
    marks: int = 0

    def lines(self, kind: int) -> list[int]:
        return marked_lines(self.marks.to_bytes(self.marks.bit_length() // 8 + 1, "little"), kind)


class CodeReach:
    """It counts the modules that any rollout has loaded."""

    def __init__(self) -> None:
        self._files: dict[str, _File] = {}
        self._tallies: tuple[Tally, Tally] | None = None
        self._words: list[str] | None = None

    def add(self, marked: Iterable[tuple[str, bytes]]) -> dict[str, int]:
        """Returns how many of each file's marks are new, if any are."""
        found = {}
        for name, marks in marked:
            file = self._files.get(name) or self._files.setdefault(name, _read(name))
            if new := int.from_bytes(marks, "little") & ~file.marks:
                file.marks, found[name] = file.marks | new, new.bit_count()
                self._tallies = self._words = None
        return found

    def left_in(self, name: str) -> int:
        """About how much of a file has not run."""
        file = self._files[name]
        return max(0, len(file.statements) + len(file.functions) - file.marks.bit_count())

    def tallies(self) -> tuple[Tally, Tally]:
        """Of functions, and of lines."""
        if not self._tallies:
            files = self._files.values()
            functions = [(x.functions.keys(), x.lines(FUNCTION)) for x in files]
            lines = [(x.statements, x.lines(LINE)) for x in files]
            self._tallies = _tally(functions), _tally(lines)
        return self._tallies

    def unreached(self) -> dict[str, tuple[tuple[int, str], ...]]:
        """The line and name of each function that never ran, by file."""
        found = {}
        for name, file in sorted(self._files.items()):
            if lines := sorted(file.functions.keys() - {*file.lines(FUNCTION)}):
                found[shown_path(name)] = tuple((line, file.functions[line]) for line in lines)
        return found

    def unreached_lines(self) -> dict[str, tuple[int, ...]]:
        """Leaves out those of the functions that never ran."""
        found = {}
        for name, file in sorted(self._files.items()):
            entered, left = {0, *file.lines(FUNCTION)}, file.statements - {*file.lines(LINE)}
            if lines := sorted(line for line in left if file.owners.get(line, 0) in entered):
                found[shown_path(name)] = tuple(lines)
        return found

    def words(self) -> list[str]:
        """What may be worth typing: what the code that has run compares its input with."""
        if self._words is None:
            ran = ((file.words, {*file.lines(LINE)}) for file in self._files.values() if file.words)
            self._words = [*{word: 0 for words, lines in ran for word, at in words if at in lines}]
        return self._words

    def coverage_data(self, folder: Path) -> bytes:
        """As coverage.py's data file, which is made in this folder."""
        from coverage import CoverageData

        data = CoverageData(str(path := folder / "coverage"))
        data.add_lines({name: file.lines(LINE) for name, file in self._files.items()})
        data.write()
        return path.read_bytes()


def _tally(files: Iterable[tuple[Iterable[int], list[int]]]) -> Tally:
    sets = [({*known}, reached) for known, reached in files]
    return Tally(sum(len(x.intersection(y)) for x, y in sets), sum(len(x) for x, _ in sets))


def _read(name: str) -> _File:
    """A module that the game itself has written is in no folder of ours, and counts as empty."""
    try:
        source = Path(name).read_bytes()
    except OSError:
        return _File()
    file, prefixes = _File(), dict[ast.stmt, str]()
    for node in markable(parsed(source)):  # which yields a statement before those within it
        file.statements.add(node.lineno)
        file.words += ((word, node.lineno) for word in _words_in(node))
        if isinstance(node, ast.ClassDef):
            prefixes |= dict.fromkeys(node.body, f"{node.name}.")
        elif isinstance(node, FUNCTIONS):
            file.functions[node.lineno] = prefixes.get(node, "") + node.name
            body = range(node.body[0].lineno, (node.end_lineno or 0) + 1)
            file.owners |= dict.fromkeys(body, node.lineno)
    return file


def _words_in(statement: ast.stmt) -> Iterator[str]:
    """From its own line or lines, and not from the statements within it."""
    heads = [getattr(statement, name, None) for name in ("test", "value")]
    heads += (case.pattern for case in getattr(statement, "cases", ()))
    for node in (inner for head in heads if head for inner in ast.walk(head)):
        if isinstance(node, ast.Compare | ast.MatchValue | ast.Dict):
            parts = filter(None, node.keys) if isinstance(node, ast.Dict) else ast.walk(node)
            values = (x.value for x in parts if isinstance(x, ast.Constant))
            texts = (str(x) for x in values if type(x) is str or (type(x) is int and x > 9))
            yield from filter(_TYPABLE.fullmatch, texts)
