"""Levels such as `puzzle:7`: chunks chosen by the level's name, and joined floor to floor."""

import hashlib
import re
from collections.abc import Sequence

from simreplay.engine import LevelError

from .chunk_library import Chunk, library
from .map_text import Map, parse_map
from .map_tiles import BODIES, DOORS, EMPTY, SOLID, SWITCHED_RAYS, SWITCHES, Tiles

#: Each kind of generated level, with its theme.
KINDS = {"puzzle": "cave", "runner": "dusk"}
MOST_CHUNKS = 5  # between the start and the end
FEWEST_COLUMNS, MOST_COLUMNS = 50, 70
MOST_BODIES = 3  # a bot copies every body for each move that it tries
FEWEST_ROWS = 15  # a window's height: in a lower map, walls would end in mid-air
SKY_ROWS, GROUND_ROWS = 5, 2


def is_generated(level: str) -> bool:
    kind, colon, _ = level.partition(":")
    return bool(colon) and kind in KINDS


def generate_map(level: str) -> Map:
    rows = "\n".join(join(choose_chunks(level)))
    return parse_map(f"theme: {KINDS[level.partition(':')[0]]}\n{rows}", level)


def choose_chunks(level: str) -> list[Chunk]:
    """The level's chunks from left to right, with the start and the end."""
    kind, _, seed = level.partition(":")
    if not re.fullmatch("[0-9]{1,20}", seed):
        raise LevelError(
            f"The seed of the level {level[:60]!r} is not a whole number of 1 to 20 digits. "
            f"Use a name such as {kind}:7."
        )

    # Not random.shuffle, whose order a new Python may change under every recording.
    def rank(chunk: Chunk) -> bytes:
        return hashlib.sha256(f"{kind}:{int(seed)}:{chunk.name}".encode()).digest()

    others = dict(library(kind))
    start, end = others.pop("start"), others.pop("end")
    middle: list[Chunk] = []
    for chunk in sorted(others.values(), key=rank):
        if len(middle) < MOST_CHUNKS and _fit([start, *middle, chunk, end]):
            middle.append(chunk)
    return [start, *middle, end]


def join(chunks: Sequence[Chunk]) -> Tiles:
    """Sets the chunks side by side, each shifted so that its floor goes on from the last."""
    tops, floor = [], 0
    for chunk in chunks:
        tops.append(floor - chunk.entry)
        floor = tops[-1] + chunk.exit
    bottom = GROUND_ROWS + max(t + len(c.tiles) for t, c in zip(tops, chunks, strict=True))
    top = min(min(tops) - SKY_ROWS, bottom - FEWEST_ROWS)
    strips, taken = [], 0
    for chunk, its_top in zip(chunks, tops, strict=True):
        tiles = _renumbered(chunk, taken)
        taken += len(chunk.holds(SWITCHES))
        # Ground in the top row goes on up to the map's top, or a door could be jumped over.
        above = [_ground_of(tiles[0])] * (its_top - top)
        below = [_ground_of(tiles[-1])] * (bottom - its_top - len(tiles))
        strips.append([*above, *tiles, *below])
    return tuple("".join(parts) for parts in zip(*strips, strict=True))


def _fit(chunks: Sequence[Chunk]) -> bool:
    text = "".join(line for chunk in chunks for line in chunk.tiles)
    return (
        sum(chunk.width for chunk in chunks) <= MOST_COLUMNS
        and sum(map(text.count, SWITCHES)) <= len(SWITCHES)
        and sum(map(text.count, BODIES)) <= MOST_BODIES
    )


def _renumbered(chunk: Chunk, taken: int) -> Tiles:
    """Its switches, doors and rays, numbered on from the `taken` switches before it."""
    table = {
        ord(series[SWITCHES.index(switch)]): series[number]
        for number, switch in enumerate(sorted(chunk.holds(SWITCHES)), taken)
        for series in (SWITCHES, DOORS, SWITCHED_RAYS)
    }
    return tuple(line.translate(table) for line in chunk.tiles)


def _ground_of(line: str) -> str:
    return "".join("#" if tile in SOLID else EMPTY for tile in line)
