"""What a search has reached: the game's lines and functions, and its distinct screens."""

import ast
import contextlib
import io
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageChops, ImageStat

from ...engine.loading.line_marks import FUNCTION, LINE, markable, marked_lines
from ...engine.loading.recompiling import FUNCTIONS, statements
from ...engine.wording import shown_path

_MOST_SCREENS = 48
_SKETCH = 24, 18  # pixels
_LEAST_DIFFERENCE = 5.0  # of 255, as a mean over a sketch


class Tally(NamedTuple):
    reached: int
    total: int

    def __str__(self) -> str:
        return f"{self.reached:,} of {self.total:,} ({self.reached / max(1, self.total):.0%})"


@dataclass(slots=True)
class _File:
    statements: set[int] = field(default_factory=set)
    #: Names by line.
    functions: dict[int, str] = field(default_factory=dict)
    #: The marks of all rollouts together, as one number.
    marks: int = 0

    def lines(self, kind: int) -> list[int]:
        return marked_lines(self.marks.to_bytes(self.marks.bit_length() // 8 + 1, "little"), kind)


class CodeReach:
    """It counts the modules that any rollout has loaded."""

    def __init__(self) -> None:
        self._files: dict[str, _File] = {}
        self._tallies: tuple[Tally, Tally] | None = None

    def add(self, marked: Iterable[tuple[str, bytes]]) -> dict[str, int]:
        """Returns how many of each file's marks are new, if any are."""
        found = {}
        for name, marks in marked:
            file = self._files.get(name) or self._files.setdefault(name, _read(name))
            if new := int.from_bytes(marks, "little") & ~file.marks:
                file.marks, self._tallies, found[name] = file.marks | new, None, new.bit_count()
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
    with contextlib.suppress(OSError, SyntaxError, ValueError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree = ast.parse(Path(name).read_bytes())
        classes = (node for node in statements(tree) if isinstance(node, ast.ClassDef))
        owners = {member: f"{node.name}." for node in classes for member in node.body}
        functions = (node for node in statements(tree) if isinstance(node, FUNCTIONS))
        return _File(
            {statement.lineno for statement in markable(tree)},
            {node.lineno: owners.get(node, "") + node.name for node in functions},
        )
    return _File()


class Screen(NamedTuple):
    jpeg: bytes
    frame: int
    #: Of the search, when it was found.
    seconds: float


class Screens:
    """When it is full, it keeps those that differ most."""

    def __init__(self) -> None:
        self._least = _LEAST_DIFFERENCE
        self._kept: list[tuple[Image.Image, Screen]] = []

    def add(self, bitmap: bytes, frame: int, seconds: float) -> bool:
        """Returns whether it is unlike the others."""
        picture = Image.open(io.BytesIO(bitmap)).convert("RGB")
        if is_new := self._is_new(sketch := picture.resize(_SKETCH, Image.Resampling.BOX)):
            picture.save(file := io.BytesIO(), "JPEG", quality=80)
            self._kept.append((sketch, Screen(file.getvalue(), frame, seconds)))
        while len(self._kept) > _MOST_SCREENS:
            self._least, before, self._kept = self._least * 1.2, self._kept, []
            self._kept.extend(each for each in before if self._is_new(each[0]))
        return is_new

    def _is_new(self, sketch: Image.Image) -> bool:
        differences = (ImageChops.difference(sketch, other) for other, _ in self._kept)
        return all(max(ImageStat.Stat(each).rms) > self._least for each in differences)

    def distinct(self) -> tuple[Screen, ...]:
        return tuple(screen for _, screen in self._kept)
