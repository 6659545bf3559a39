"""The named pieces of map in chunks/, from which levels are generated."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from simreplay.engine import LevelError

from .map_text import parse_map
from .map_tiles import SOLID, Tiles

FOLDER = Path(__file__).parent / "chunks"
HEADING = re.compile(r"^\[([\w-]+)\] *$", re.MULTILINE)


@dataclass(frozen=True)
class Chunk:
    name: str
    tiles: Tiles
    #: The rows of the floor in its first and last columns.
    entry: int
    exit: int

    @property
    def width(self) -> int:
        return len(self.tiles[0])

    def holds(self, characters: str) -> list[str]:
        return [tile for line in self.tiles for tile in line if tile in characters]


@cache
def library(kind: str) -> dict[str, Chunk]:
    path = FOLDER / f"{kind}.txt"
    return parse_chunks(path.read_text(encoding="utf-8"), str(path))


def parse_chunks(text: str, source: str) -> dict[str, Chunk]:
    """Each chunk under its `[name]`. A LevelError names the line and column of the first fault."""
    chunks: dict[str, Chunk] = {}
    headings = list(HEADING.finditer(text))
    ends = [heading.start() for heading in headings[1:]] + [len(text)]
    for heading, end in zip(headings, ends, strict=True):
        name, above = heading[1], text.count("\n", 0, heading.start())
        place = f"{source}, line {above + 1}, column 1"
        if name in chunks:
            raise LevelError(f"{place}: this is a second chunk {name!r}. Give it another name.")
        # The blank lines make the map's line numbers those of the file.
        tiles = parse_map("\n" * above + text[heading.end() : end], source, needed="").tiles
        first, last = _floor(tiles, 0), _floor(tiles, -1)
        if len(tiles) in (first, last):
            raise LevelError(
                f"{place}: chunk {name!r} has no floor to join. "
                "Put '#' at both ends of its last row."
            )
        chunks[name] = Chunk(name, tiles, first, last)
    return chunks


def _floor(tiles: Tiles, column: int) -> int:
    return len("".join(line[column] for line in tiles).rstrip(SOLID))
